"""Runs that start where another one ended, or from copies of its system."""

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, run, status, thermo, write
from support.forces import config_of
from support.input_files import NO_STEPS, newest_checkpoint, started, state_of
from support.kernels import specimen_engine

GAS = {"particles": 1000, "box": [30, 30, 30]}
DIFFUSION = {"steps": 20, "dt": 0.01, "integrator": {"kind": "brownian", "temperature": 1}}
LIQUID = {"lattice": "fcc", "cells": [3, 3, 3], "number_density": 0.8, "temperature": 2}
LJ = {"kind": "lj", "epsilon": 1, "sigma": 1, "cutoff": 2.5}


def diffused(folder, name, system, stage=DIFFUSION, **top):
    run(config_of(folder, system, stage=[stage], **top), folder / name, "--threads", 1)
    return state_of(folder / name)["unwrapped"]


def branch_of(directory):
    return {"file": str(newest_checkpoint(directory))}


def correlations(vectors):
    return np.abs(np.corrcoef([each.ravel() for each in vectors])[np.triu_indices(len(vectors), 1)])


@pytest.mark.parametrize("export", [None, "data", "gsd", "xyz"])
def test_no_generation_repeats_the_noise_of_an_earlier_one(tmp_path, export):
    system, moves = GAS, []
    for name in ("grandparent", "parent", "child"):
        start = started(tmp_path, system)["unwrapped"]
        moves.append(diffused(tmp_path, name, system) - start)
        system = branch_of(tmp_path / name)
        if export:
            perdure("export", tmp_path / name, tmp_path / f"{name}.{export}")
            system = {"file": f"{name}.{export}"}
    assert np.var(moves, axis=(1, 2)) == pytest.approx(0.4, rel=0.1)
    assert correlations(moves).max() < 0.07  # four standard errors


def test_a_branch_draws_new_velocities(tmp_path):
    first = started(tmp_path, GAS | {"temperature": 1})["velocity"]
    second = started(tmp_path, branch_of(next(tmp_path.glob("*/run"))) | {"temperature": 1})["velocity"]
    assert correlations([first, second]).max() < 0.07


def test_a_branch_that_keeps_the_step_goes_on_with_its_parents_noise(tmp_path):
    diffused(tmp_path, "root", GAS)
    system = branch_of(tmp_path / "root")
    whole = diffused(tmp_path, "whole", system, DIFFUSION | {"steps": 40})
    diffused(tmp_path, "half", system)
    assert diffused(tmp_path, "rest", branch_of(tmp_path / "half"), start_step=20) == pytest.approx(
        whole, abs=1e-9
    )


def test_a_branch_has_its_own_seed_and_outlives_its_parent(tmp_path):
    config = write(tmp_path / "a.toml")
    run(config, tmp_path / "parent")
    point = newest_checkpoint(tmp_path / "parent")
    branch = {"system": f"{{file = '{point}'}}"}
    for name, seed, steps in [("whole", 1, 40), ("split", 1, 20), ("other", 2, 40)]:
        run(config, tmp_path / name, settings={**branch, "seed": seed, "stage.0.steps": steps})
    assert "units" in run(config, tmp_path / "metal", settings={**branch, "units": "metal"}, expect=2).stderr
    point.unlink()
    run(config, tmp_path / "split", settings={**branch, "seed": 1, "stage.0.steps": 40})
    whole, split, other = (status(tmp_path / name)["digest"] for name in ("whole", "split", "other"))
    assert whole == split != other


@pytest.mark.unsanitized
def test_a_branch_keeps_a_users_per_particle_state(tmp_path):
    engine = {"engine": specimen_engine()}
    sliding = {"steps": 10, "dt": 1e-4, "integrator": {"kind": "slider"}}
    gas = {"particles": 100, "number_density": 0.5, "min_distance": 0.95}
    run(config_of(tmp_path, gas, LJ, stage=[sliding], thermo={"every": 10}), tmp_path / "parent", **engine)
    work = thermo(tmp_path / "parent")[-1]["work"]
    assert work > 0

    system = branch_of(tmp_path / "parent") | {"replicate": [2, 1, 1]}
    stages = [NO_STEPS | {"steps": 10, "dt": 1e-6}, sliding | {"dt": 1e-12}]
    config = config_of(tmp_path, system, LJ, stage=stages, thermo={"every": 10}, checkpoint={"every": 4})
    whole = digest_of_run(config, tmp_path / "whole", **engine)
    assert thermo(tmp_path / "whole")[-1]["work"] == pytest.approx(2 * work, rel=1e-5)
    run(config, tmp_path / "cut", "--inject", "kill@7", expect=-9, **engine)
    assert digest_of_run(config, tmp_path / "cut", **engine) == whole


@pytest.mark.parametrize("at_rest", [{}, {"temperature": 0}])
def test_replicated_copies_start_alike_and_part_ways(tmp_path, at_rest):
    stage = NO_STEPS | {"steps": 300, "dt": 0.005}
    run(config_of(tmp_path, LIQUID, LJ, stage=[stage]), tmp_path / "cell", "--threads", 1)
    system = branch_of(tmp_path / "cell") | at_rest
    run(config_of(tmp_path, system, LJ, stage=[NO_STEPS]), tmp_path / "one")
    config = config_of(tmp_path, system | {"replicate": [2, 1, 1]}, LJ, stage=[stage | {"steps": 5000}])
    run(config, tmp_path / "two", "--threads", 1)
    for column in ("kinetic_energy", "potential_energy"):
        assert thermo(tmp_path / "two")[0][column] == pytest.approx(
            2 * thermo(tmp_path / "one")[0][column], rel=1e-6
        )
    velocities = state_of(tmp_path / "two")["velocity"]
    assert correlations(np.split(velocities, 2)).max() < 0.25
