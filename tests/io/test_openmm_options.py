"""Options of OpenMM's Forces that the reference cases lack, against OpenMM itself."""

import itertools

import numpy as np
import openmm
import pytest
from support.engine import digest_of_run, perdure
from support.forces import measure, relative_error
from support.openmm_files import NVE, md_config, save_system

SIDE, SPACING, CUTOFF = 6, 0.42, 1.1
COUNT = SIDE**3
RANDOM = np.random.default_rng(3)
POSITIONS = SPACING * np.array(list(itertools.product(range(SIDE), repeat=3))) + RANDOM.normal(
    0, 0.02, (COUNT, 3)
)
CHAINS = [range(first, first + 3) for first in range(0, COUNT, 3)]
BONDS = [pair for chain in CHAINS for pair in itertools.pairwise(chain)]
CHARGES = np.resize([0.5, 0, -0.5], COUNT)
KINDS = np.arange(COUNT) % 4
DEPTHS = np.add.outer(np.arange(1, 5), np.arange(1, 5)) ** 1.5 / 8


def nonbonded(method, switch=None):
    force = openmm.NonbondedForce()
    force.setNonbondedMethod(getattr(force, method))
    force.setCutoffDistance(CUTOFF)
    force.setUseSwitchingFunction(switch is not None)
    force.setSwitchingDistance(switch or -1)
    for charge, kind in zip(CHARGES, KINDS, strict=True):
        force.addParticle(charge, 0.3 + 0.02 * kind, 0.4 * kind)
    for a, b in BONDS:
        force.addException(a, b, 0.1, 0.35, 0.2)
    return force


def ewald():
    force = nonbonded("Ewald")
    force.setEwaldErrorTolerance(1e-6)
    return [force]


def reaction_field(dielectric):
    force = nonbonded("CutoffPeriodic")
    force.setReactionFieldDielectric(dielectric)
    return [force]


def offsets():
    force = nonbonded("PME")
    force.addGlobalParameter("lam", 0)
    force.addParticleParameterOffset("lam", 3, 0.2, 0.01, 0.1)
    force.addExceptionParameterOffset("lam", 2, 0.1, 0.02, 0.3)
    return [force]


def custom_pairs(energy, method="CutoffPeriodic", tail=False, switch=None):
    force = openmm.CustomNonbondedForce(energy)
    force.setNonbondedMethod(getattr(force, method))
    force.setCutoffDistance(CUTOFF)
    force.setUseLongRangeCorrection(tail)
    force.setUseSwitchingFunction(switch is not None)
    force.setSwitchingDistance(switch or -1)
    force.addPerParticleParameter("type")
    force.addPerParticleParameter("q")
    force.addGlobalParameter("lam", 1)
    force.addTabulatedFunction("A", openmm.Discrete2DFunction(4, 4, 4 * 0.36**12 * DEPTHS.ravel()))
    force.addTabulatedFunction("B", openmm.Discrete2DFunction(4, 4, 4 * 0.36**6 * DEPTHS.ravel()))
    force.addTabulatedFunction("size", openmm.Discrete1DFunction([0.3, 0.32, 0.35, 0.37]))
    force.addTabulatedFunction("C", openmm.Discrete3DFunction(4, 2, 3, np.arange(24.0)))
    for values in zip(KINDS, CHARGES, strict=True):
        force.addParticle(values)
    for pair in BONDS:
        force.addExclusion(*pair)
    return force


def computed_values():
    force = custom_pairs(
        "w1*w2*(cutoff/r)^8*(C(type1,1,2)+C(type2,1,2)); cutoff=size(type1)+size(type2)", tail=True
    )
    force.addComputedValue("w", "g/100; g=lam+type")
    return [force]


def martini():
    field = "crf = 1/rcut + krf*rcut^2; krf = 1/(2*rcut^3); f = 138.935458/15; rcut = 1.1;"
    pairs = custom_pairs(
        "step(rcut-r)*(LJ - corr + f*q1*q2*(1/r + krf*r^2 - crf)); LJ = a/r^12 - b/r^6;"
        f"corr = a/rcut^12 - b/rcut^6; a = A(type1, type2); b = B(type1, type2); {field}"
    )
    excluded = openmm.CustomBondForce(f"step(rcut-r)*f*q*(krf*r^2 - crf); {field}")
    excluded.addPerBondParameter("q")
    for index in map(int, np.flatnonzero(CHARGES)):
        excluded.addBond(index, index, [CHARGES[index] ** 2 / 2])
    for chain in CHAINS:
        excluded.addBond(chain[0], chain[2], [-0.25])
    return [pairs, excluded]


def force_switch():
    return [
        custom_pairs(
            "step(on-r)*(a*(r^-12 - (on*off)^-6) - b*(r^-6 - (on*off)^-3)) + step(r-on)*step(off-r)*outer"
            " - step(r-on)*step(on-r)*outer;"
            "outer = a*off^6/(off^6 - on^6)*(r^-6 - off^-6)^2 - b*off^3/(off^3 - on^3)*(r^-3 - off^-3)^2;"
            "a = A(type1, type2); b = B(type1, type2); on = 0.9; off = 1.1"
        )
    ]


def restraints():
    """Without periodicdistance, on positions outside the box, with names that a config uses otherwise."""
    force = openmm.CustomExternalForce("lam*((x-id)^2 + max(0, z-t)^2) + cube(y)")
    force.addGlobalParameter("lam", 1)
    force.addPerParticleParameter("id")
    force.addPerParticleParameter("t")
    for index in [*range(0, COUNT, 5), 0]:
        force.addParticle(index, [index / 50, -1])
    return [nonbonded("CutoffPeriodic"), force]


def springs(particles):
    force = openmm.CustomExternalForce("lam*d_0^2; d_0 = x - d")
    force.addGlobalParameter("lam", 1)
    force.addPerParticleParameter("d")
    for place, index in enumerate(particles):
        force.addParticle(index, [1 + place])
    return force


def unusual_terms():
    bonds, angles = openmm.HarmonicBondForce(), openmm.HarmonicAngleForce()
    torsions = openmm.CustomTorsionForce("select(step(theta), phi*sec(theta/4), floor(phi)*recip(2+theta^2))")
    torsions.addPerTorsionParameter("phi")
    for chain in CHAINS:
        bonds.addBond(chain[0], chain[2], 0.8, -300)
        angles.addAngle(*chain, 3.1415927, -200)
    for first in range(0, 20, 6):
        torsions.addTorsion(first, first + 1, first + 7, first + 43, [2.5])
    return [bonds, angles, torsions]


TABLED = "A(type1, type2)/r^12 - B(type1, type2)/r^6"
CASES = {
    "the mesh of OpenMM's choice": lambda: [nonbonded("PME")],
    "a switch with a tail": lambda: [nonbonded("PME", switch=0.8)],
    "Ewald": ewald,
    "no cutoff": lambda: [nonbonded("NoCutoff")],
    "a cutoff without a box": lambda: [nonbonded("CutoffNonPeriodic", switch=0.8)],
    "offsets": offsets,
    "a dielectric of 0": lambda: reaction_field(0),
    "a cutoff for each pair": lambda: [custom_pairs(f"step(size(type1) + size(type2) - r)*({TABLED})")],
    "Lennard-Jones from tables": lambda: [custom_pairs(TABLED, tail=True, switch=0.9)],
    "the tail of a formula": lambda: [custom_pairs(f"lam*({TABLED}) - r^-4/100", tail=True, switch=0.9)],
    "a formula without a cutoff": lambda: [custom_pairs(f"{TABLED} + q1*q2/r", "NoCutoff")],
    "computed values": computed_values,
    "Martini": martini,
    "CHARMM's force switch": force_switch,
    "restraints": restraints,
    "two restraints on each": lambda: [springs([0, 7, 0, 7])],
    "unusual terms": unusual_terms,
}


def saved(folder, forces):
    """OpenMM's State, with `lam` away from its default."""
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors(*SIDE * SPACING * np.eye(3))
    for _ in range(COUNT):
        system.addParticle(40)
    for force in forces:
        system.addForce(force)
    return save_system(folder, system, POSITIONS, lam=0.7)


@pytest.mark.parametrize("name", CASES)
def test_energy_and_forces_are_those_of_openmm(tmp_path, device, name):
    state = saved(tmp_path, CASES[name]())
    result, forces = measure(md_config(tmp_path), device, "--threads", 1)
    assert result["potential_energy"] == pytest.approx(state.getPotentialEnergy()._value, rel=1e-5)
    assert relative_error(forces, state.getForces(asNumpy=True)._value) < 2e-5


@pytest.mark.parametrize("name", ["no cutoff", "Martini", "restraints", "unusual terms"])
def test_a_run_has_the_same_bits_with_any_tuning(tmp_path, device, name):
    saved(tmp_path, CASES[name]())
    config = md_config(tmp_path, system={"temperature": 300}, stage=[NVE])
    plain = digest_of_run(config, tmp_path / "plain", "--threads", 2, settings={"tuning.fuse": "false"})
    assert digest_of_run(config, tmp_path / "run", "--threads", 1, device=device) == plain


def test_lennard_jones_in_any_spelling_needs_no_tables(tmp_path):
    def plan(energy):
        saved(tmp_path, [custom_pairs(energy)])
        return perdure("plan", md_config(tmp_path), "--device", "cpu").stdout

    assert "tables of" not in plan(
        "4*(u^2 - u)*sqrt(1 + type1*type2); u = cube(s/r)^2; s = size(type1+type2-min(type1,type2))"
    )
    assert "tables of" in plan(f"{TABLED} + 1/r^4")


@pytest.mark.parametrize("make", [lambda: custom_pairs(f"lam*({TABLED})"), lambda: springs([0, 0, 1, 0])])
def test_a_stage_can_change_a_global_parameter(tmp_path, make):
    force = make()
    stage = NVE | {"forces": {force.getName(): {"lam": 1.4}}}
    state = saved(tmp_path, [force])
    result, _ = measure(md_config(tmp_path, stage=[stage]), "cpu", "--threads", 1)
    assert result["potential_energy"] == pytest.approx(2 * state.getPotentialEnergy()._value, rel=1e-5)


@pytest.mark.parametrize("energy", ["step(r-1)*type1/r", "(1 + (lam-0.7)*type1)/r"])
def test_a_pair_energy_must_be_symmetric_at_all_distances_and_parameters(tmp_path, energy):
    saved(tmp_path, [custom_pairs(energy)])
    assert "depends on which of them comes first" in perdure("energy", md_config(tmp_path), expect=2).stderr
