"""Particles that lie over half a box apart: OpenMM's energy, or a refusal."""

import numpy as np
import openmm
import pytest
from support.engine import perdure
from support.forces import measure
from support.openmm_files import md_config, save_system

CUBE = 2.4 * np.eye(3)
DODECAHEDRON = 6 * np.array([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0.5**0.5]])
# The first two are 0.35 nm apart through a face.
POSITIONS = [[0.3, 0.3, 0.1], [0.3, 0.3, 2.15], [1.2, 1.1, 1.0]]


def ions(box=CUBE, charge=1):
    system, force = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*box)
    force.setNonbondedMethod(force.PME)
    for own in (charge, -1, 1 - charge):
        system.addParticle(20)
        force.addParticle(own, 0.3, 0.5)
    system.addForce(force)
    return system


def with_spring(system):
    force = openmm.HarmonicBondForce()
    force.setUsesPeriodicBoundaryConditions(True)
    force.addBond(0, 1, 0.3, 100)
    system.addForce(force)
    return system


def exclusion(is_periodic=False, charge=1):
    system = ions(charge=charge)
    system.getForce(0).addException(0, 1, 0, 1, 0)
    system.getForce(0).setExceptionsUsePeriodicBoundaryConditions(is_periodic)
    return system


def constraint():
    system = ions()
    system.addConstraint(0, 1, 2.05)
    return system


def site():
    system = ions()
    system.setParticleMass(2, 0)
    system.setVirtualSite(2, openmm.TwoParticleAverageSite(0, 1, 0.6, 0.4))
    return system


def field(energy):
    system, force = with_spring(ions()), openmm.CustomExternalForce(energy)
    force.addParticle(1)
    system.addForce(force)
    return system


@pytest.mark.parametrize(
    "make",
    [
        lambda: exclusion(is_periodic=True),
        lambda: exclusion(charge=0),
        lambda: field("100*periodicdistance(x, y, z, 0, 0, 0)^2"),
        lambda: field("periodicdistance(0, y, z, 0, 0, 0)^2 + 100*x^2"),
    ],
)
def test_where_the_image_does_not_matter_the_energy_is_that_of_openmm(tmp_path, make):
    state = save_system(tmp_path, make(), POSITIONS)
    energy = measure(md_config(tmp_path))[0]["potential_energy"]
    assert energy == pytest.approx(state.getPotentialEnergy()._value, rel=1e-5)


@pytest.mark.parametrize("make", [exclusion, constraint, site])
def test_what_openmm_measures_across_the_box_is_refused(tmp_path, make):
    save_system(tmp_path, make(), POSITIONS)
    assert "0 and 1 are 2.05 nm apart" in perdure("energy", md_config(tmp_path), expect=2).stderr


def test_a_bare_coordinate_beside_a_periodic_distance_needs_a_whole_molecule(tmp_path):
    save_system(tmp_path, field("periodicdistance(x, y, 0, 0, 0, 0)^2 + 100*(z-2)^2"), POSITIONS)
    assert "split by a face" in perdure("energy", md_config(tmp_path), expect=2).stderr


def test_a_long_bond_in_a_tilted_box_joins_the_nearest_images_or_is_refused(tmp_path):
    def saved(apart):
        first = np.array([3, 3, 1])
        return save_system(tmp_path, with_spring(ions(DODECAHEDRON)), [first, first + apart, [1, 1, 1]])

    expected = saved([2.5, 0, 0]).getPotentialEnergy()._value
    assert measure(md_config(tmp_path))[0]["potential_energy"] == pytest.approx(expected, abs=0.02)
    saved([-2, 0, 1.5])
    assert "half the width of this tilted box" in perdure("energy", md_config(tmp_path), expect=2).stderr
