"""Water with virtual sites, fixed atoms and larger clusters from OpenMM, beside OpenMM's own RATTLE."""

import lzma

import numpy as np
import pytest
from support.dynamics import simulate, stage, thermostat
from support.engine import reference

openmm = pytest.importorskip("openmm")

FILES = {"file": "system.xml", "state": "state.xml"}


def read(case):
    folder = reference("molecular") / case
    texts = (
        lzma.decompress((folder / f"{name}.xml.xz").read_bytes()).decode() for name in ("system", "state")
    )
    return [openmm.XmlSerializer.deserialize(text) for text in texts]


def started(folder, system, state):
    """A context on the constraints, of which a step is half of RATTLE's. Its system and state are saved.

    A CustomIntegrator places the sites only as its step ends, so the forces must come in another step.
    """
    halves = openmm.CustomIntegrator(0.002)
    halves.setConstraintTolerance(1e-10)
    halves.addGlobalVariable("is_late", 0)
    halves.addPerDofVariable("free", 0)
    halves.addComputePerDof("v", "v + dt/2 * f/m")
    halves.beginIfBlock("is_late = 0")
    halves.addComputePerDof("free", "x + dt*v")
    halves.addComputePerDof("x", "free")
    halves.addConstrainPositions()
    halves.addComputePerDof("v", "v + (x - free)/dt")
    halves.endBlock()
    halves.addConstrainVelocities()
    halves.addComputeGlobal("is_late", "1 - is_late")
    context = openmm.Context(system, halves, openmm.Platform.getPlatformByName("Reference"))
    context.setPeriodicBoxVectors(*state.getPeriodicBoxVectors())
    context.setPositions(state.getPositions())
    context.setVelocities(state.getVelocities())
    context.applyConstraints(1e-10)
    context.applyVelocityConstraints(1e-10)
    (folder / "system.xml").write_text(openmm.XmlSerializer.serialize(system))
    (folder / "state.xml").write_text(
        openmm.XmlSerializer.serialize(context.getState(positions=True, velocities=True))
    )
    return context


def constrain_all_bonds(system):
    bonds = next(force for force in system.getForces() if isinstance(force, openmm.HarmonicBondForce))
    for k in range(bonds.getNumBonds()):
        system.addConstraint(*bonds.getBondParameters(k)[:3])


def fix_ions(system):
    held = {i for k in range(system.getNumConstraints()) for i in system.getConstraintParameters(k)[:2]}
    for i in set(range(system.getNumParticles())) - held:
        system.setParticleMass(i, 0)


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ("omm_tip4pew", None),
        ("omm_tip5p_rf", None),
        ("omm_amber14", constrain_all_bonds),
        ("omm_amber14", fix_ions),
    ],
)
def test_steps_are_openmms(tmp_path, device, case, change):
    system, state = read(case)
    if change:
        change(system)
    context = started(tmp_path, system, state)
    for _ in range(2 * 5):
        context.getIntegrator().step(1)
        context.setPositions(context.getState(positions=True).getPositions())  # so that no old force is used
    end = context.getState(positions=True, velocities=True)
    steps = [stage(5, {"kind": "nve"}, dt=0.002)]
    result = simulate(tmp_path / "run", FILES, [], steps, device, every=5, frames=5, units="md")
    assert np.abs(result.unwrapped()[-1] - end.getPositions(asNumpy=True)._value).max() < 1e-6
    moves = result.constant("mass") > 0
    assert np.abs(result.frames("velocity")[-1] - end.getVelocities(asNumpy=True)._value)[moves].max() < 1e-4


def test_fire_converges_in_md_units(tmp_path, device):
    started(tmp_path, *read("omm_tip4pew"))
    steps = [stage(2000, {"kind": "fire", "force_tolerance": 100.0}, dt=0.002)]
    result = simulate(tmp_path / "run", FILES, [], steps, device, every=2000, units="md")
    assert result["converged"][-1] == 1
    assert result["potential_energy"][-1] < 1.15 * result["potential_energy"][0] < 0


@pytest.mark.unsanitized
def test_the_mesh_does_not_set_the_system_moving(tmp_path, device):
    started(tmp_path, *read("omm_tip3p"))
    steps = [stage(100, thermostat("bussi", 300.0), dt=0.002)]
    result = simulate(tmp_path / "run", FILES, [], steps, device, frames=1, units="md")
    momenta = np.linalg.norm(result.constant("mass") @ result.frames("velocity"), axis=-1)
    assert momenta[100] < 1e-3 < 1e-2 < momenta[11:100].max()
