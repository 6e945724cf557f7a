"""averages.csv of real runs. averages_test.cpp tries the estimator on series whose error is known."""

import csv
import signal

import numpy as np
import pytest
from support import engine
from support.chaos import Rig

SMALL = {"system.cells": "[2, 2, 2]", "force.0.cutoff": 1.5, "trajectory.every": 0, "thermo.every": 1}
DRIVEN = '{ name = "=a, b", steps = 45, dt = 0.002, integrator = { kind = "driven", velocity = [1, 0, 0] } }'


def run(folder, name, settings=None, *arguments, **options):
    config = engine.write(folder / "liquid.toml")
    settings = SMALL | (settings or {})
    return engine.run(config, folder / name, "--threads", 1, *arguments, settings=settings, **options)


def averages(directory):
    with open(directory / "averages.csv", newline="") as file:
        return {(int(row["stage"]), row["quantity"]): row for row in csv.DictReader(file)}


def text(directory):
    return (directory / "averages.csv").read_bytes()


def test_each_stage_and_column_has_the_mean_of_its_rows(tmp_path, device):
    settings = {"start_step": 7, "stage.0.equilibration_steps": 30, "stage.1": DRIVEN}
    run(tmp_path, "run", settings, device=device)
    found, log = averages(tmp_path / "run"), engine.thermo(tmp_path / "run")
    expected = {
        (stage, column): [row[column] for row in log if after < row["step"] <= last]
        for stage, (after, last) in enumerate([(37, 207), (207, 252)])
        for column in list(log[0])[2:]
    }
    expected = {key: values for key, values in expected.items() if None not in values}
    assert list(found) == list(expected)
    assert {(0, "pressure_xy"), (0, "conserved_energy"), (1, "force_x")} <= set(found)
    for key, values in expected.items():
        assert float(found[key]["mean"]) == pytest.approx(np.mean(values), rel=1e-12, abs=1e-13)
        assert int(found[key]["samples"]) == len(values)
    assert (found[0, "volume"]["standard_error"], found[0, "volume"]["converged"]) == ("0", "true")
    assert found[0, "temperature"]["converged"] == "false"
    assert (found[0, "volume"]["name"], found[1, "volume"]["name"]) == ("", "'=a, b")


def test_kills_and_extensions_leave_the_same_bytes(tmp_path, device):
    run(tmp_path, "whole", {"stage.1": DRIVEN})
    run(tmp_path, "short", {"stage.0.steps": 100})
    run(tmp_path, "cut", {"stage.0.steps": 73}, device=device)
    run(tmp_path, "cut", {}, "--inject", "kill@149", expect=-signal.SIGKILL, device=device)
    assert averages(tmp_path / "cut")[0, "pressure"]["samples"] in ("73", "100")  # as of a checkpoint
    run(tmp_path, "cut", {"stage.0.steps": 100}, device=device)
    assert text(tmp_path / "cut") == text(tmp_path / "short")
    run(tmp_path, "cut", {"stage.1": DRIVEN, "checkpoint.every": 13, "stage.0.steps": 200}, device=device)
    assert text(tmp_path / "cut") == text(tmp_path / "whole")


@pytest.mark.unsanitized
def test_a_kill_between_the_last_checkpoint_and_the_averages_is_made_good(tmp_path):
    rig = Rig(tmp_path, "gsd")
    last = sum(each[:2] == ("rename", "averages.csv.draft") for each in rig.trace()) - 1
    rig.reset()
    rig.run(env=rig.preload(("kill", "rename", "averages.csv.draft", last)), expect=-signal.SIGKILL)
    assert (rig.directory / "checkpoints/step-000000000020.h5").exists()
    assert averages(rig.directory)[0, "pressure"]["samples"] == "7"
    rig.run()
    rig.assert_finished("averages")
    assert not list(rig.directory.glob("*.draft"))


def test_the_equilibration_can_be_chosen_after_the_run(tmp_path):
    chosen = {"stage.0.equilibration_steps": 120}
    run(tmp_path, "before", chosen)
    run(tmp_path, "after")
    assert "made averages.csv again" in run(tmp_path, "after", chosen).stdout
    assert text(tmp_path / "after") == text(tmp_path / "before")
    assert "equilibration_steps = 120" in (tmp_path / "after/resolved.toml").read_text()
    assert engine.status(tmp_path / "after")["attempts"] == 1

    (tmp_path / "after/thermo.csv").unlink()
    assert "again" not in run(tmp_path, "after").stdout
    assert text(tmp_path / "after") == text(tmp_path / "before")

    run(tmp_path, "before", {"stage.0.equilibration_steps": 200})
    assert averages(tmp_path / "before") == {}
    refusal = run(tmp_path, "before", {"stage.0.equilibration_steps": -1}, expect=2)
    assert "equilibration_steps: must be at least 0" in refusal.stderr


@pytest.mark.unsanitized
def test_the_errors_match_the_scatter_between_seeds(tmp_path):
    settings = {
        "system.number_density": 0.4,
        "stage.0.steps": 5000,
        "stage.0.dt": 0.008,
        "stage.0.equilibration_steps": 500,
        "stage.0.integrator.temperature": 2.0,
        "stage.0.integrator.damping_time": 0.2,
        "thermo.every": 5,
        "checkpoint.every": 5000,
    }
    seeds = range(20)
    for seed in seeds:
        run(tmp_path, str(seed), settings | {"seed": seed})
    found = [averages(tmp_path / str(seed)) for seed in seeds]
    ratios = []
    for quantity in (
        "temperature",
        "potential_energy",
        "pressure",
        "pressure_xy",
        "pressure_xz",
        "pressure_yz",
    ):
        means, errors = (
            np.array([float(each[0, quantity][column]) for each in found])
            for column in ("mean", "standard_error")
        )
        ratios.append(errors.mean() / means.std(ddof=1))
        print(quantity, f"{ratios[-1]:.2f}", sum(each[0, quantity]["converged"] == "true" for each in found))
    # The scatter of 20 seeds is itself known to 16%, and the errors are meant to be on the large side.
    assert min(ratios) > 0.7 and 0.9 < np.mean(ratios) < 1.6, ratios
