"""Forces in motion: stages, ramps, push-off, walls and the DPD thermostat."""

import numpy as np
import pytest
from support.engine import run, thermo, write
from support.forces import Chain, config_of, length
from support.outputs import assert_same_run, datasets

NVE = {"kind": "nve"}
LANGEVIN = {"kind": "langevin", "temperature": 1, "damping_time": 0.1}
WCA = {"kind": "wca", "epsilon": 1, "sigma": 1}


def stage(steps, dt, integrator=NVE, **keys):
    return {"steps": steps, "dt": dt, "integrator": integrator, **keys}


def column(directory, name):
    return np.array([row[name] for row in thermo(directory)])


def last_frame(directory, *names):
    saved = datasets(directory / "trajectory.h5")
    return [saved[f"particles/trajectory/{name}/value"][-1] for name in names]


def test_stages_switch_and_ramp_forces(tmp_path, device):
    """The steps are too short for anything to move, so the energy shows the parameters alone."""
    chain = Chain()
    forces = (WCA, {"kind": "cosine_core", "a": 1, "cutoff": 1.5, "active": False})
    stages = [
        stage(2, 1e-12),
        stage(2, 1e-12, forces={"wca": False, "cosine_core": {"a": {"from": 0, "to": 8}}}),
        stage(2, 1e-12, forces={"wca": {"sigma": {"from": 1, "to": 1.2}}, "cosine_core": True}),
    ]
    run(
        config_of(tmp_path, chain.xyz_file(tmp_path), *forces, stage=stages, thermo={"every": 1}),
        tmp_path / "run",
        device=device,
    )

    r = chain.distances(chain.x)
    soft = (1 + np.cos(np.pi * r[r < 1.5] / 1.5)).sum()
    core = [((2 * (s / r[r < s * 2 ** (1 / 6)]) ** 6 - 1) ** 2).sum() for s in (1, 1.1, 1.2)]
    expected = [core[0]] * 3 + [4 * soft, 8 * soft, core[1] + soft, core[2] + soft]
    assert column(tmp_path / "run", "potential_energy") == pytest.approx(expected, rel=1e-5)


def test_a_run_resumes_in_the_middle_of_ramps(tmp_path, device):
    dpd = {
        "kind": "dpd",
        "a": 25,
        "gamma": 4.5,
        "temperature": 1,
        "cutoff": 1.4,
        "bonded_weights": [0, 0.5, 1],
    }
    trap = {"kind": "trap", "k": 1, "center": [1, 2, 3], "velocity": [1, 0, 0]}
    ramps = {"dpd": {"a": {"from": 5, "to": 40}}, "harmonic_bond": {"r0": {"from": 1.2, "to": 0.8}}}
    ramps["trap"] = {"center": {"from": [1, 2, 3], "to": [2, 2, 2]}}
    forces = (dpd, trap, {"kind": "harmonic_bond", "k": 50, "r0": 1}, {"kind": "cosine_angle", "k": 2})
    outputs = {"thermo": {"every": 10}, "checkpoint": {"every": 30}}
    stages = [stage(20, 0.01, forces={"trap": False}), stage(80, 0.01, forces=ramps)]
    system = Chain().data_file(tmp_path) | {"ignore": ["dihedrals", "charges"]}
    config = config_of(tmp_path, system, *forces, stage=stages, **outputs)
    run(config, tmp_path / "whole")
    run(config, tmp_path / "cut", "--inject", "kill@70", device=device, expect=-9)
    run(config, tmp_path / "cut", device=device)
    assert_same_run(tmp_path / "cut", tmp_path / "whole")


def test_a_force_limit_removes_overlaps_and_pulls_back_overstretched_bonds(tmp_path, device):
    system = {"chains": 10, "chain_length": 20, "number_density": 0.5, "bond_length": 1.7}
    forces = (WCA | {"bonded_weights": [1, 1, 1]}, {"kind": "fene", "k": 30, "r_max": 1.5})
    stages = [stage(1000, 0.002, LANGEVIN, force_limit=200), stage(200, 0.005, LANGEVIN)]
    config = config_of(tmp_path, system, *forces, stage=stages, trajectory={"every": 1200})
    run(config, tmp_path / "run", device=device)
    x, image, edges = last_frame(tmp_path / "run", "position", "image", "box/edges")
    assert length(np.diff((x + image @ edges).reshape(10, 20, 3), axis=1)).mean() == pytest.approx(
        0.967, abs=0.01
    )

    unlimited = config_of(tmp_path, system, forces[1], stage=stages[1:])
    assert '"fene"' in run(unlimited, tmp_path / "unlimited", device=device, expect=65).stderr


@pytest.mark.parametrize(
    "wall", [{"kind": "lj_wall", "epsilon": 1, "sigma": 0.5}, {"kind": "soft_wall", "k": 500, "range": 0.6}]
)
def test_walls_hold_a_plane_of_disks_and_follow_its_box(tmp_path, device, wall):
    system = {
        "lattice": "square",
        "cells": [10, 10],
        "lattice_constant": 1.5,
        "periodic": [True, False],
        "temperature": 1,
    }
    stages = [stage(2000, 0.002), stage(500, 0.002, box={"lengths": [15, 10]}), stage(500, 0.002)]
    outputs = {"thermo": {"every": 100}, "trajectory": {"every": 3000}}
    config = config_of(tmp_path, system, WCA, wall | {"axis": "y"}, stage=stages, **outputs)
    run(config, tmp_path / "run", device=device)
    energy = column(tmp_path / "run", "total_energy")
    assert energy[:21] == pytest.approx(energy[0], rel=2e-3)
    assert energy[25:] == pytest.approx(energy[25], rel=2e-3)
    x, origin = last_frame(tmp_path / "run", "position", "box/origin")
    assert 0.3 < (x - origin)[:, 1].min() < 1 and 9 < (x - origin)[:, 1].max() < 9.7
    assert not x[:, 2].any()

    bare = config_of(tmp_path, system, WCA, stage=stages)
    assert "Add a wall" in run(bare, tmp_path / "bare", device=device, expect=65).stderr


def test_a_moving_trap_drags_a_particle(tmp_path, device):
    """From rest at the centre, x = v t - (v / omega) sin(omega t); by then the trap has crossed the box."""
    system = {"lattice": "sc", "cells": [1, 1, 1], "lattice_constant": 4}
    trap = {"kind": "trap", "k": 4, "center": [0, 0, 0], "velocity": [1, 0, 0]}
    config = config_of(tmp_path, system, trap, stage=[stage(1000, 0.005)], trajectory={"every": 1000})
    run(config, tmp_path / "run", device=device)
    x, image = last_frame(tmp_path / "run", "position", "image")
    assert (x + 4 * image)[0] == pytest.approx([5 - np.sin(10) / 2, 0, 0], abs=1e-4)


@pytest.mark.parametrize(("units", "temperature", "time"), [("reduced", 1, 1), ("real", 503.2189, 48.88821)])
@pytest.mark.unsanitized
def test_dpd_holds_its_temperature_and_momentum(tmp_path, device, units, temperature, time):
    system = {"particles": 375, "number_density": 3, "default_mass": 1}
    force = {"kind": "dpd", "a": 25, "gamma": 4.5 * time, "temperature": temperature, "cutoff": 1}
    outputs = {"thermo": {"every": 10}, "trajectory": {"every": 1500}}
    run(
        config_of(tmp_path, system, force, units=units, stage=[stage(1500, 0.01 * time)], **outputs),
        tmp_path / "run",
        device=device,
    )
    # The temperature of 375 particles scatters by 4%, and these rows are about 50 independent samples.
    assert column(tmp_path / "run", "temperature")[40:].mean() == pytest.approx(temperature, rel=0.025)
    (velocities,) = last_frame(tmp_path / "run", "velocity")
    assert np.abs(velocities.mean(axis=0)).max() < 1e-6 / time


@pytest.mark.parametrize("lj_is_on", ["true", "false"])
def test_a_pair_force_whose_cutoffs_are_all_zero_exerts_none(tmp_path, device, lj_is_on):
    config = write(tmp_path / "liquid.toml")
    settings = {"stage.0.forces.lj": lj_is_on, "allow_unused_keys": "true"}
    run(config, tmp_path / "without", settings=settings)
    points = {"force.1": '{kind="wca", epsilon=1.0, sigma=0.0}'}
    run(config, tmp_path / "with", device=device, settings=settings | points)
    for column in ("potential_energy", "temperature", "pressure"):
        assert [row[column] for row in thermo(tmp_path / "with")] == [
            row[column] for row in thermo(tmp_path / "without")
        ]
