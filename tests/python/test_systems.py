"""Systems from arrays, ASE and GSD."""

import os
import shutil

import ase.build
import ase.calculators.lj
import ase.constraints
import gsd.hoomd
import numpy as np
import perdure
import pytest
from support.engine import write

CPU = {"device": "cpu", "threads": 1, "progress": False}
NO_STEP = {"stage": [{"steps": 0, "dt": 0.001, "integrator": {"kind": "nve"}}]}
GRID = np.indices((5, 5, 5)).reshape(3, -1).T * 1.2


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_arrays_arrive_whole(dimensions, seed):
    draw, count = np.random.default_rng(seed), 30
    box = np.diag(draw.uniform(20, 30, dimensions)) + np.tril(draw.uniform(-3, 3, (dimensions,) * 2), -1)
    given = {
        "types": draw.choice(["b", "Ö 1", "A"], count),
        "masses": draw.uniform(1, 2, count).astype("f"),
        "charges": draw.normal(size=count).astype("f"),
        "diameters": draw.uniform(1, 2, count).astype("f"),
        "molecules": draw.integers(1, 5, count),
        "bonds": [[0, 1], [5, 2]],
        "bond_types": ["x", "w"],
        "angles": [[3, 4, 5]],
    }
    origin, velocities = draw.normal(size=dimensions), draw.normal(size=(count, dimensions)).astype("f")
    positions = draw.normal(size=(count, dimensions)) + 100
    system = perdure.System(positions, box, origin=origin, velocities=velocities, **given)
    table = {"file": system, "ignore": ["bonds", "angles", "charges"]}
    frame = perdure.run(NO_STEP | {"system": table}, "run", **CPU).last_frame
    np.testing.assert_allclose(frame.unwrapped[:, :dimensions], positions, rtol=1e-14)
    np.testing.assert_allclose(frame.box[:dimensions, :dimensions], box, rtol=1e-15)
    np.testing.assert_equal(frame.origin[:dimensions], origin)
    np.testing.assert_equal(frame.velocities[:, :dimensions], velocities)
    for name, values in given.items():
        np.testing.assert_equal(getattr(frame.topology, name), values)
    assert frame.topology.dimensions == dimensions


def test_each_way_to_give_a_system_is_one_run_that_may_be_moved(liquid, tmp_path):
    system = perdure.System(GRID, 6)
    digest = perdure.run(liquid | {"system": system}, "run", **CPU).digest
    shutil.move("run", "moved")
    assert perdure.run(liquid | {"system": {}}, "moved", system=system, **CPU).status["attempts"] == 1
    config = write(tmp_path / "liquid.toml")
    assert perdure.run(config, system=system, set={"system": {}}, **CPU).digest == digest
    with pytest.raises(perdure.BadInput, match="system.file"):
        perdure.run(liquid | {"system": perdure.System(GRID + 0.01, 6)}, "moved", **CPU)
    assert len(os.listdir("moved/inputs")) == 1


@pytest.mark.parametrize(
    "system, message",
    [
        (perdure.System(GRID.T, 6), r"positions must have the shape \(N, 3\)"),
        (perdure.System(GRID, 6, masses=[1, 2]), r"masses must have the shape \(125,\)"),
        (perdure.System(GRID, 6, velocities=[1, 2, 3]), "velocities must have the shape"),
        (perdure.System(GRID, np.ones((3, 3))), "first edge along x"),
        (perdure.System(GRID, [6, 6, 0]), "positive lengths"),
        (perdure.System(GRID, 6, bonds=[[0, 125]]), "from 0 to 124"),
        (perdure.System(GRID, 6, bonds=[[0, -1]]), "from 0 to 124"),
        (perdure.System(GRID, 6, masses=-1), "mass"),
        (perdure.System(GRID * np.nan, 6), "position|finite"),
        (perdure.System(GRID, 6, origin=np.inf), "origin|box"),
        (GRID, "not a ndarray"),
    ],
)
def test_wrong_arrays_are_named_and_leave_nothing(system, message):
    with pytest.raises(perdure.BadInput, match=message):
        perdure.run(NO_STEP, "run", system=system, **CPU)
    assert os.listdir() == []


def argon():
    atoms = ase.build.bulk("Ar", a=5.3, cubic=True).repeat(4)
    atoms.rattle(0.1, seed=1)
    atoms.set_velocities(np.random.default_rng(1).normal(0, 0.01, (len(atoms), 3)))
    return atoms


@pytest.mark.parametrize("units, electronvolt", [("metal", 1), ("real", 23.060549)])
def test_atoms_have_the_energies_that_ase_gives(units, electronvolt):
    atoms = argon()
    atoms.calc = ase.calculators.lj.LennardJones(epsilon=0.01, sigma=3.4, rc=8)
    force = {"kind": "lj", "epsilon": 0.01 * electronvolt, "sigma": 3.4, "cutoff": 8, "shift": "energy"}
    run = perdure.run(NO_STEP | {"units": units, "force": [force]}, "run", system=atoms, **CPU)
    assert run.thermo["potential_energy"][0] / electronvolt == pytest.approx(
        atoms.get_potential_energy(), 1e-5
    )
    assert run.thermo["kinetic_energy"][0] / electronvolt == pytest.approx(atoms.get_kinetic_energy(), 1e-5)
    back = run.last_frame.to_ase(unwrapped=True)
    assert back.get_chemical_formula() == "Ar256"
    np.testing.assert_allclose(back.positions, atoms.positions, atol=1e-8)
    np.testing.assert_allclose(back.get_velocities(), atoms.get_velocities(), rtol=1e-5, atol=1e-9)


def test_atoms_lose_neither_their_units_nor_a_constraint_in_silence():
    atoms = argon()
    with pytest.raises(perdure.BadInput, match="metal"):
        perdure.run(NO_STEP, "run", system=atoms, **CPU)
    atoms.set_constraint(ase.constraints.FixBondLength(0, 1))
    with pytest.raises(perdure.BadInput, match="constraints"):
        perdure.run(NO_STEP | {"units": "metal"}, "run", system=atoms, **CPU)


def test_reduced_frames_return_through_ase(liquid):
    frame = perdure.run(liquid, "first", **CPU).last_frame
    again = perdure.run(NO_STEP, "second", system=frame.to_ase(), **CPU).last_frame
    np.testing.assert_allclose(again.velocities, frame.velocities, atol=1e-7)
    assert set(again.types) == {"A"}


def test_a_gsd_frame_gives_the_bits_of_its_file(liquid):
    frame = gsd.hoomd.Frame()
    frame.configuration.box = [6, 6, 6, 0.1, 0, 0]
    frame.particles.N, frame.particles.position = len(GRID), GRID - 2.5
    with gsd.hoomd.open("frame.gsd", "w") as file:
        file.append(frame)
    expected = perdure.run(liquid | {"system": {"file": "frame.gsd"}}, "file", **CPU).digest
    assert perdure.run(liquid | {"system": frame}, "frame", **CPU).digest == expected
    with gsd.hoomd.open("frame.gsd") as file:
        assert perdure.run(liquid | {"system": file[0]}, "read", **CPU).digest == expected


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("convert", [lambda frame: frame, perdure.Frame.to_ase])
def test_a_frame_keeps_its_walls_and_its_plane(convert, dimensions):
    sites = np.indices((3,) * dimensions).reshape(dimensions, -1).T + 0.5
    system = perdure.System(sites, 9, origin=-3, types="bead", velocities=sites, charges=1)
    table = {"periodic": [True, False, True][:dimensions], "ignore": ["charges"]}
    first = perdure.run(NO_STEP | {"system": table}, "first", system=system, **CPU).last_frame
    config = NO_STEP | {"system": {"ignore": ["charges"]}}
    second = perdure.run(config, "second", system=convert(first), **CPU).last_frame
    for name in ("positions", "velocities", "box", "origin"):
        np.testing.assert_allclose(getattr(second, name), getattr(first, name), atol=1e-12)
    np.testing.assert_equal(vars(second.topology), vars(first.topology))
