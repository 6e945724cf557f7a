"""The worked examples of docs/kernels.md, built as a user builds them."""

import json
import math
import re
import shutil

import numpy as np
import pytest
from support.attempts import NO_BACKOFF, events, exits, inject
from support.engine import ROOT, loop, perdure, run, sets, thermo
from support.kernels import EXAMPLES, check_kernels, example_engine, specimen_engine
from support.outputs import assert_same_run

pytestmark = pytest.mark.unsanitized

NAMES = sorted(path.stem for path in EXAMPLES.glob("*.hpp"))
SHORT = {
    "yukawa": {"system.cells": "[5, 5, 5]", "stage.0.steps": 200},
    "substrate": {"stage.0.steps": 60, "stage.1.steps": 140},
    "thermostat": {"system.cells": "[4, 4, 4]", "stage.0.steps": 200},
}
OFTEN = {"checkpoint.every": 30, "thermo.every": 10}


def rows_of(name, directory, settings):
    run(EXAMPLES / f"{name}.toml", directory, "--threads", 1, settings=settings, engine=example_engine())
    return thermo(directory)


def column(rows, name):
    return np.array([row[name] for row in rows])


def test_the_tutorial_shows_these_files():
    shown = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/kernels.md").read_text(), re.DOTALL)
    assert NAMES == sorted(SHORT)
    for path in [*EXAMPLES.glob("*.hpp"), *EXAMPLES.glob("*.toml")]:
        assert path.read_text() in shown, f"docs/kernels.md does not show {path.name} as it is"


@pytest.mark.parametrize("name", NAMES)
def test_an_example_survives_kills_with_the_bits_of_the_cpu(name, tmp_path, device):
    settings = SHORT[name] | OFTEN
    rows_of(name, tmp_path / "whole", settings)
    options = ("--engine", example_engine(), "--threads", 1, *inject("kill@47", "kill@133"))
    config = EXAMPLES / f"{name}.toml"
    loop(config, tmp_path / "cut", *options, device=device, settings=settings, env=NO_BACKOFF)
    assert len(events(tmp_path / "cut", "start")) == 3 and exits(tmp_path / "cut") == [0]
    assert_same_run(tmp_path / "cut", tmp_path / "whole")


@pytest.mark.parametrize("name", NAMES)
def test_an_example_passes_test_kernels(name, device):
    lines = check_kernels(EXAMPLES / f"{name}.toml", device=device, engine=example_engine())
    assert lines["FAILED"] == []
    assert lines["skipped"] == (["all stages: CPU against GPU: no GPU is in use"] if device == "cpu" else [])


def test_the_yukawa_crystal_has_its_lattice_sum_and_keeps_its_energy(tmp_path):
    unshifted = sets(SHORT["yukawa"] | {"force.0.shift": "none"})
    found = perdure(
        "energy", EXAMPLES / "yukawa.toml", "--device", "cpu", *unshifted, engine=example_engine()
    )
    cells = np.mgrid[-3:4, -3:4, -3:4].reshape(3, -1).T
    r = np.linalg.norm(np.vstack([cells, cells + 0.5]), axis=1) * (2 / 0.5) ** (1 / 3)
    r = r[(r > 0) & (r < 3.5)]
    expected = 250 / 2 * np.sum(20 * np.exp(-2 * r) / r)
    assert json.loads(found.stdout)["potential_energy"] == pytest.approx(expected, rel=1e-5)

    rows = rows_of("yukawa", tmp_path, SHORT["yukawa"] | OFTEN)
    assert np.ptp(column(rows, "total_energy")) < 2e-3 * np.ptp(column(rows, "kinetic_energy"))


@pytest.mark.parametrize("drive", [1.0, 2.0])
def test_lone_cold_discs_slide_as_adlers_equation_says(tmp_path, drive):
    settings = {
        "force.0.active": "false",
        "stage.0.steps": 0,
        "stage.1.steps": 5000,
        "stage.1.dt": 0.01,
        "stage.1.integrator.temperature": 0,
        "stage.1.forces.substrate.drive": drive,
        "thermo.every": 10,
    }
    velocity = column(rows_of("substrate", tmp_path, settings), "drift_velocity")
    threshold = 2 * math.pi * 8 / 40
    if drive < threshold:
        assert abs(velocity[-1]) < 1e-4
    else:
        assert velocity.mean() == pytest.approx(math.sqrt(drive**2 - threshold**2), rel=0.01)


def test_the_thermostat_holds_its_temperature_and_its_conserved_energy(tmp_path):
    rows = rows_of("thermostat", tmp_path, SHORT["thermostat"] | {"stage.0.steps": 3000, "thermo.every": 5})
    assert column(rows, "temperature")[200:].mean() == pytest.approx(1.5, rel=0.02)
    assert np.ptp(column(rows, "conserved_energy")) < 2e-3 * np.ptp(column(rows, "total_energy"))
    assert column(rows, "friction").min() < 0 < column(rows, "friction").max()


def test_an_edited_kernel_resumes_only_on_request(tmp_path):
    config = shutil.copy(EXAMPLES / "yukawa.toml", tmp_path)
    directory, settings = tmp_path / "run", SHORT["yukawa"] | OFTEN
    run(config, directory, *inject("kill@47"), settings=settings, engine=example_engine(), expect=-9)
    edited = {"settings": settings, "engine": specimen_engine()}
    message = run(config, directory, expect=2, **edited).stderr
    assert all(part in message for part in ('"my_yukawa"', "specimens.hpp", "--accept-kernel-change"))
    run(config, directory, "--accept-kernel-change", **edited)
    (note,) = events(directory, "note")
    assert '"my_yukawa"' in note["message"]


def test_list_describes_a_users_kernels():
    (listed,) = json.loads(perdure("list", "my_thermostat", "--json", engine=example_engine()).stdout)
    assert (listed["family"], listed["source"]) == ("integrator", "thermostat.hpp")
    assert listed["observables"] == ["friction", "conserved_energy"]
    assert [(part["name"], part["scope"]) for part in listed["state"]] == [
        ("friction", "global"),
        ("integral", "global"),
    ]
    text = perdure("list", "my_yukawa", engine=example_engine()).stdout
    assert "yukawa.hpp" in text and "real, at least 0, default 1.0: inverse screening length" in text
