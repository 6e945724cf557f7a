"""The bonded terms of molecular force fields, against NumPy and OpenMM."""

import gsd.hoomd
import numpy as np
import openmm
import pytest
from support.attempts import inject
from support.bonded import (
    CHAIN,
    CROSSTERMS,
    DIHEDRALS,
    IMPROPERS,
    UNUSED,
    by_type,
    data_file,
    dihedrals,
    energy_map,
    wrapped,
)
from support.dynamics import ramp, stage, thermostat, write_config
from support.engine import digest_of_run, perdure, run
from support.forces import config_of, measure, relative_error
from support.outputs import checkpoints

RB = {"c0": 9.28, "c1": 12.16, "c2": -13.12, "c3": -3.06, "c4": 26.24, "c5": -31.5}
SERIES = {"k": [1.5, -0.7, 0.4, 2.0], "n": [1, 2, 6, 0], "phi0": [20, 180, -75, 0]}
TWISTS = {
    "opls_dihedral": (
        {"k1": 1.3, "k2": -0.5, "k3": 0.8, "k4": 0.3},
        lambda p: (
            (1.9 + 1.3 * np.cos(p) + 0.5 * np.cos(2 * p) + 0.8 * np.cos(3 * p) - 0.3 * np.cos(4 * p)) / 2
        ),
    ),
    "rb_dihedral": (RB, lambda p: sum(c * np.cos(p - np.pi) ** n for n, c in enumerate(RB.values()))),
    "charmm_dihedral": (
        SERIES,
        lambda p: sum(
            k * (1 + np.cos(n * p - np.radians(d))) for k, n, d in zip(*SERIES.values(), strict=True)
        ),
    ),
    "harmonic_improper": ({"k": 7, "phi0": 150}, lambda p: 3.5 * wrapped(p - np.radians(150)) ** 2),
    "periodic_improper": ({"k": -2, "n": 2, "phi0": 35}, lambda p: -2 - 2 * np.cos(2 * p - np.radians(35))),
}


@pytest.mark.parametrize("on", ["dihedrals", "impropers"])
@pytest.mark.parametrize("kind", TWISTS)
def test_a_kernel_of_the_dihedral_angle_acts_on_either_kind_of_term(tmp_path, device, kind, on):
    keys, function = TWISTS[kind]
    force = {"kind": kind, **keys} | ({} if kind.endswith(on[:-1]) else {"on": on})
    terms = DIHEDRALS if on == "dihedrals" else IMPROPERS
    config = config_of(tmp_path, data_file(tmp_path), force)
    CHAIN.check(config, device, lambda x: function(dihedrals(x, terms)).sum())


def test_an_improper_may_ignore_its_sign(tmp_path, device):
    force = {
        "kind": "harmonic_improper",
        "absolute": True,
        "phi0": 35,
        "params": {"1": {"k": 2}, "2": {"k": 6}},
    }

    def energy(x):
        phi = dihedrals(x, IMPROPERS)
        return (by_type(IMPROPERS, 1, 3) * (phi * np.sign(phi.real) - np.radians(35)) ** 2).sum()

    CHAIN.check(config_of(tmp_path, data_file(tmp_path), force), device, energy)


@pytest.mark.parametrize(
    "force, function",
    [
        ({"kind": "urey_bradley", "k": 8, "r0": 1.7}, lambda r: 4 * (r - 1.7) ** 2),
        ({"kind": "formula", "on": "angle_ends", "energy": "3 / r"}, lambda r: 3 / r),
        (
            {"kind": "wca_bond", "on": "angle_ends", "epsilon": 2, "sigma": 1.7},
            lambda r: np.where(r.real < 1.7 * 2 ** (1 / 6), 8 * ((1.7 / r) ** 12 - (1.7 / r) ** 6) + 2, 0),
        ),
    ],
)
def test_a_bond_kernel_acts_between_the_ends_of_angles(tmp_path, device, force, function):
    system = data_file(tmp_path)
    ends = CHAIN.j - CHAIN.i == 2
    CHAIN.check(
        config_of(tmp_path, system, force), device, lambda x: function(CHAIN.distances(x)[ends]).sum()
    )


def test_special_pairs_have_values_of_their_own_and_are_no_bonds(tmp_path, device):
    frame = gsd.hoomd.Frame()
    frame.configuration.box = [20, 20, 20, 0, 0, 0]
    frame.particles.N, frame.particles.types = 3, ["A"]
    frame.particles.position = [[9.75, 0, 0], [-9.5, 0, 0], [9.75, 4, 0]]
    frame.particles.image = [[0, 0, 0], [1, 0, 0], [0, 0, 0]]
    frame.pairs.N, frame.pairs.types = 2, ["near", "far"]
    frame.pairs.typeid, frame.pairs.group = [0, 1], [[0, 1], [2, 0]]
    with gsd.hoomd.open(tmp_path / "three.gsd", "w") as file:
        file.append(frame)
    near, far = (
        {"epsilon": 2, "sigma": 0.7, "charge_product": -0.3},
        {"epsilon": 0, "sigma": 0, "charge_product": 1},
    )
    special = {"kind": "lj_coulomb", "dielectric": 4, "params": {"near": near, "far": far}}
    spring = {"kind": "harmonic_bond", "on": "special_pairs", "types": ["far"], "k": 2, "r0": 1}
    core = {"kind": "harmonic_core", "epsilon": 32, "sigma": 1}
    system = {"file": "three.gsd", "default_mass": 1}
    result, forces = measure(config_of(tmp_path, system, special, spring, core, units="md"), device)
    s6, c = (0.7 / 0.75) ** 6, 138.935457644 / 4
    assert result["potential_energy"] == pytest.approx(8 * s6 * (s6 - 1) - 0.4 * c + c / 4 + 9 + 1, rel=1e-5)
    push = (96 * s6**2 - 48 * s6 - 0.4 * c) / 0.75 + 8
    assert relative_error(forces[1:], np.array([[push, 0, 0], [0, c / 16 - 6, 0]])) < 1e-5
    config = config_of(tmp_path, system, spring, stage=[stage(1, {"kind": "nve"})])
    assert 'pairs of type "near"' in perdure("plan", config, "--device", "cpu", expect=2).stderr


def by_openmm(force):
    system = openmm.System()
    for _ in CHAIN.x:
        system.addParticle(1)
    system.addForce(force)
    context = openmm.Context(
        system, openmm.VerletIntegrator(1), openmm.Platform.getPlatformByName("Reference")
    )
    context.setPositions(CHAIN.x)
    state = context.getState(getEnergy=True, getForces=True)
    units = openmm.unit.md_unit_system
    return (
        state.getPotentialEnergy().value_in_unit_system(units),
        state.getForces(asNumpy=True).value_in_unit_system(units),
    )


def assert_as_openmm(tmp_path, device, force, theirs):
    result, forces = measure(config_of(tmp_path, data_file(tmp_path), force), device)
    energy, expected = by_openmm(theirs)
    assert result["potential_energy"] == pytest.approx(energy, rel=1e-5)
    assert relative_error(forces, expected) < 1e-5
    virial = CHAIN.x.T @ expected
    for key, (a, b) in {"xx": (0, 0), "zz": (2, 2), "xy": (0, 1), "yz": (1, 2)}.items():
        assert result["virial"][key] == pytest.approx(virial[a, b], abs=1e-5 * np.linalg.norm(expected))


@pytest.mark.parametrize("sizes", [(24, 7), (2, 3)])
def test_cmap_is_openmms(tmp_path, device, sizes):
    maps = [energy_map(size, size) for size in sizes]
    theirs = openmm.CMAPTorsionForce()
    for size, energies in zip(sizes, maps, strict=True):
        theirs.addMap(size, energies)
    for k, term in enumerate(CROSSTERMS.tolist()):
        theirs.addTorsion(k % 2, *term[:4], *term[1:])
    force = {"kind": "cmap", "energies": maps[0], "params": {"2": {"energies": maps[1]}}}
    assert_as_openmm(tmp_path, device, force, theirs)


def test_the_signs_of_angles_are_openmms(tmp_path, device):
    rb, periodic = openmm.RBTorsionForce(), openmm.PeriodicTorsionForce()
    for term in IMPROPERS.tolist():
        rb.addTorsion(*term, *RB.values())
        periodic.addTorsion(*term, 1, np.radians(50), 3)
    assert_as_openmm(tmp_path, device, {"kind": "rb_dihedral", "on": "impropers", **RB}, rb)
    assert_as_openmm(tmp_path, device, {"kind": "periodic_improper", "k": 3, "n": 1, "phi0": 50}, periodic)


@pytest.mark.parametrize("missing", ["impropers", "crossterms"])
def test_terms_on_which_no_force_acts_are_refused(tmp_path, missing):
    system = data_file(tmp_path) | {"ignore": [name for name in UNUSED if name != missing]}
    force = (
        {"kind": "harmonic_improper", "k": 1}
        if missing == "impropers"
        else {"kind": "cmap", "energies": [0] * 4}
    )
    own_term = {"terms": [{"ids": list(range(1, 5 if missing == "impropers" else 6))}]}
    for more, expect in (({}, 0), ({"types": [1]}, 2), (own_term, 2)):
        config = config_of(tmp_path, system, force | more, stage=[stage(1, {"kind": "nve"})])
        message = perdure("plan", config, "--device", "cpu", expect=expect).stderr
        assert expect == 0 or f'add "{missing}" to system.ignore' in message


@pytest.mark.parametrize(
    "force, words",
    [
        ({"kind": "cmap", "energies": [1, 2, 3, 4, 5]}, "n * n numbers"),
        ({"kind": "cmap", "energies": []}, "n * n numbers"),
        ({"kind": "cmap", "energies": [1, 2, 3, 1e300]}, "energies.3: is beyond single precision"),
        ({"kind": "cmap", "on": "dihedrals"}, "does not act on dihedrals"),
        ({"kind": "charmm_dihedral", "k": [1, 2], "n": [1]}, "n: must have as many numbers as k"),
        ({"kind": "charmm_dihedral", "k": [], "n": []}, "from 1 to 100"),
        ({"kind": "charmm_dihedral", "k": [1], "n": [1.5]}, "a whole number"),
        ({"kind": "charmm_dihedral", "k": ramp(0, 1), "n": 1}, "cannot be ramped"),
        ({"kind": "lj_coulomb", "epsilon": 1, "sigma": 1, "charge_product": 1}, "has no special_pairs"),
        ({"kind": "harmonic_improper", "k": 1, "types": [3]}, "no such type"),
    ],
)
def test_bad_values_are_refused(tmp_path, force, words):
    assert words in perdure("energy", config_of(tmp_path, data_file(tmp_path), force), expect=2).stderr


def test_all_kinds_of_terms_together_keep_their_bits_through_a_resume(tmp_path, device):
    forces = [
        {"kind": "cmap", "energies": energy_map(6, 1)},
        {"kind": "harmonic_improper", "k": 0.5},
        {"kind": "harmonic_bond", "k": 200, "r0": 1.15},
        {"kind": "charmm_dihedral", **SERIES},
        {"kind": "harmonic_angle", "k": 20, "theta0": 110},
        {"kind": "urey_bradley", "k": 8, "r0": 1.7},
        {"kind": "opls_dihedral", **TWISTS["opls_dihedral"][0]},
        {"kind": "lj_coulomb", "epsilon": 1, "sigma": 1, "charge_product": 0.2, "terms": [{"ids": [1, 4]}]},
        {"kind": "rb_dihedral", "on": "impropers", "c0": 0, "c1": 1, "c2": 1, "c3": 1},
        {"kind": "gaussian", "epsilon": 2, "sigma": 0.4, "cutoff": 1.2, "bonded_weights": [0, 0, 1]},
    ]
    ramped = {
        "harmonic_improper": {"params": {"2": {"k": ramp(0.5, 2)}}},
        "opls_dihedral": {"k2": ramp(0, 1)},
    }
    stages = [stage(60, thermostat("langevin", 1), dt=0.001, forces=ramped, force_limit=500)]
    system = data_file(tmp_path) | {"ignore": ["charges"], "replicate": [2, 2, 2]}
    config = write_config(tmp_path / "job.toml", system, forces, stages, checkpoint={"every": 20})
    plain = digest_of_run(config, tmp_path / "plain", "--threads", 1, settings={"tuning.fuse": "false"})
    run(config, tmp_path / "split", "--threads", 1, *inject("kill@25"), device=device, expect=None)
    assert checkpoints(tmp_path / "split")[-1].stem.endswith("20")
    assert digest_of_run(config, tmp_path / "split", "--threads", 2, device=device) == plain


def test_a_term_that_constraints_hold_needs_no_force(tmp_path):
    system = {"chains": 2, "chain_length": 3, "bond_length": 1, "box": [9, 9, 9], "angles": True}
    bonds = {"bonds": {"backbone": 1}}
    for constraints, expect in ((bonds, 2), (bonds | {"angles": {"backbone": 100}}, 0)):
        config = write_config(
            tmp_path / "job.toml", system | {"constraints": constraints}, [], [stage(1, {"kind": "nve"})]
        )
        message = perdure("plan", config, "--device", "cpu", expect=expect).stderr
        assert ("no force acts on the angles" in message) == (expect == 2)
        assert ("with system.constraints" in message) == (expect == 2)
