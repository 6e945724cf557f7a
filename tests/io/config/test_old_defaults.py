"""Runs that 0.1.0 began keep its defaults, with their configs unedited.

The fixture holds each case's config and inputs, its run as a kill at step 25 left it, and the finished run.
The engine of release 0.1.0 made it:

    PERDURE_BUILD=<that release's build> PYTHONPATH=tests python tests/io/config/test_old_defaults.py
"""

import shutil
import tomllib

import numpy as np
import pytest
from support.analysis import table
from support.attempts import contents, events, flip_a_byte, inject
from support.dynamics import stage, thermostat, write_config
from support.engine import perdure, run, status, thermo
from support.fixtures import FIXTURES, packing, unpack
from support.outputs import assert_same_run, checkpoints

ARCHIVE = FIXTURES / "defaults-0.1.0.tar.xz"
NVE, BATH = {"kind": "nve"}, thermostat("langevin", 1.0, 0.2)
LJ = {"kind": "lj", "cutoff": 1.5, "epsilon": 1.0, "sigma": 1.0}
CRYSTAL = {"lattice": "fcc", "cells": [2, 2, 2], "number_density": 0.9}
LIQUID = CRYSTAL | {"temperature": 1.0}
RDF = {"kind": "rdf", "every": 5, "r_max": 1.6, "bins": 4}


def data_file(rows, terms="", counts=""):
    box = "".join(f"0 12 {axis}lo {axis}hi\n" for axis in "xyz")
    atoms = "".join(f"{i} 1 1 {' '.join(map(str, row))}\n" for i, row in enumerate(rows, 1))
    return (
        f"made for a test\n\n{len(rows)} atoms\n1 atom types\n{counts}{box}\nAtoms # full\n\n{atoms}{terms}"
    )


INPUTS = {
    "molecule.data": data_file(
        [(0.1, 5, 5, 5), (-0.1, 6.2, 5, 5), (0.1, 6.2, 6.2, 5), (-0.1, 6.2, 6.2, 6.2)],
        "\nBonds\n\n1 1 1 2\n2 1 2 3\n3 1 3 4\n\nAngles\n\n1 1 1 2 3\n\nImpropers\n\n1 1 1 2 3 4\n",
        "3 bonds\n1 angles\n1 impropers\n1 bond types\n1 angle types\n1 improper types\n",
    ),
    "flat.data": data_file([(0.5, 1.2 * (i % 4) + 1, 1.2 * (i // 4) + 1, 6) for i in range(16)]),
    # The embedding energy ends at a density of 0.4, which the crystal exceeds.
    "short.eam": "made for a test\n29 63.5 3.6 fcc\n5 0.1 5 1.0 3.9\n"
    "0 -1 -1.6 -1.9 -2\n2 1 0.3 0.05 0\n0.5 0.3 0.15 0.05 0\n",
    "nm.csv": "r (nm),energy (kJ/mol)\n" + "".join(f"{r / 2},{(3 - r / 2) ** 2}\n" for r in range(1, 7)),
}

# Each as the arguments of write_config. Every one is refused today, or gives other results.
CASES = {
    "molecule": (
        {"file": "molecule.data", "temperature": 300.0},
        [
            LJ | {"cutoff": 3.0},
            {"kind": "coulomb", "cutoff": 5.0},
            {"kind": "harmonic_bond", "k": 50, "r0": 1.2},
        ],
        [stage(60, NVE, 0.5)],
        {"units": "real"},
    ),
    "flat": ({"file": "flat.data", "temperature": 1.0}, [LJ], [stage(60, NVE)], {}),
    "wall": (LIQUID, [LJ, {"kind": "soft_wall", "axis": "z", "k": 5.0, "range": 1.0}], [stage(60, NVE)], {}),
    "unused_key": (LIQUID, [LJ | {"params": {"A": {"A": {"epsilon": 2.0}}}}], [stage(60, NVE)], {}),
    "langevin": (LIQUID, [LJ], [stage(60, [BATH], 0.02)], {}),
    "fire": (LIQUID, [LJ], [stage(40, NVE), stage(20, {"kind": "fire", "force_tolerance": 1e-6})], {}),
    "at_rest": (CRYSTAL, [], [stage(40, NVE), stage(20, thermostat("nose_hoover", 1.0))], {}),
    "analyses": (
        LIQUID,
        [LJ],
        [stage(30, BATH, equilibration_steps=10), stage(30, NVE, equilibration_steps=40)],
        {
            "analysis": [
                RDF,
                {"kind": "msd", "every": 5},
                {"kind": "density_profile", "every": 5, "axis": "x"},
            ]
        },
    ),
    "slab": (
        LIQUID | {"periodic": [True, True, False]},
        [LJ, {"kind": "soft_wall", "axis": "z", "k": 500.0, "range": 0.5}],
        [stage(60, NVE)],
        {"analysis": [RDF]},
    ),
    "branch": ({"file": "parent.h5"}, [LJ], [stage(60, {"kind": "brownian", "temperature": 1}, 1e-4)], {}),
    "eam": (
        {"lattice": "fcc", "cells": [3, 3, 3], "lattice_constant": 3.6, "temperature": 300.0},
        [{"kind": "eam", "file": "short.eam"}],
        [stage(60, NVE, 1e-4)],
        {"units": "metal"},
    ),
    "table": (
        CRYSTAL | {"number_density": 0.1, "temperature": 300.0},
        [{"kind": "table", "file": "nm.csv", "cutoff": 3.0}],
        [stage(60, NVE, 0.5)],
        {"units": "real"},
    ),
}


@pytest.fixture
def folder(tmp_path):
    return unpack(ARCHIVE, tmp_path)


def go(folder, case, name, *arguments, **options):
    return run(folder / f"{case}.toml", folder / f"{case}-{name}", "--threads", 1, *arguments, **options)


def verify(directory, **options):
    return perdure("verify", directory, "--device", "cpu", "--threads", 1, **options).stdout


def numbers(directory):
    """The log and the analyses. Forces were rounded otherwise in 0.1.0, so only leading digits agree."""
    rows = thermo(directory)
    found = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    for path in directory.glob("analysis/*.csv"):
        found |= {f"{path.stem}/{name}": column for name, column in table(directory, path.stem).items()}
    return found


def differing(directory, reference):
    ours, theirs = numbers(directory), numbers(reference)
    scale = {name: np.abs(np.nan_to_num(column)).max() for name, column in theirs.items()}
    scale |= {name: scale["pressure"] for name in scale if name.startswith("pressure")}
    return [
        name
        for name, column in theirs.items()
        if ours[name].shape != column.shape
        or not np.allclose(ours[name], column, rtol=0, atol=1e-4 * scale[name] + 1e-12, equal_nan=True)
    ]


@pytest.mark.parametrize("case", CASES)
def test_a_run_finishes_under_the_physics_that_it_began_with(folder, case):
    killed, finished = folder / f"{case}-killed", folder / f"{case}-finished"
    perdure("plan", folder / f"{case}.toml", "--dir", killed, "--device", "cpu")
    shutil.copytree(killed, folder / f"{case}-unbroken")
    go(folder, case, "unbroken")
    go(folder, case, "killed", *inject("kill@22"), expect=-9)  # before its first checkpoint of today
    go(folder, case, "killed", *inject("kill@45"), expect=-9)
    go(folder, case, "killed")
    assert_same_run(killed, folder / f"{case}-unbroken")
    assert not differing(killed, finished)
    assert "replayed" in verify(killed) and perdure("report", killed).stderr == ""

    # A point of a sweep that has not begun builds its system from the same keys. A branch takes new noise.
    run(killed / "resolved.toml", folder / "again", "--threads", 1)
    assert case == "branch" or not differing(folder / "again", finished)

    anew = go(folder, case, "anew", expect=None)
    assert anew.returncode in (2, 65) or differing(folder / f"{case}-anew", finished)


def test_the_old_defaults_are_said_once_in_the_journal_and_in_resolved_toml(folder):
    directory = folder / "molecule-killed"
    go(folder, "molecule", "killed", *inject("kill@45"), expect=-9)
    go(folder, "molecule", "killed")
    said = [entry for entry in events(directory, "change") if entry["cause"] == "default of 0.1.0"]
    assert [entry["after"] for entry in said if entry["key"] == "force.1.shift"] == ['"none"']
    resolved = tomllib.loads((directory / "resolved.toml").read_text())
    assert resolved["force"][0]["bonded_weights"] == [1, 1, 1] and resolved["system"]["default_mass"] == 1

    # The checkpoints remember without that file.
    (directory / "resolved.toml").unlink()
    go(folder, "molecule", "killed", settings={"stage.0.steps": 70})
    assert status(directory)["step"] == 70


@pytest.mark.parametrize(
    ("case", "key", "old", "new"),
    [
        ("molecule", "force.0.bonded_weights", "[1, 1, 1]", "[0, 0, 0]"),
        ("langevin", "stage.0.integrator.0.kinetic_energy", "whole_step", "half_step"),
    ],
)
def test_an_old_default_may_be_spelled_out_but_not_changed(folder, case, key, old, new):
    assert key.split(".")[-1] in go(folder, case, "killed", settings={key: new}, expect=2).stderr
    go(folder, case, "killed", settings={key: old})


def test_a_change_to_a_later_stage_may_be_a_set_that_was_dropped(folder):
    later = {"stage.1.integrator.temperature": 2}
    config = folder / "at_rest.toml"
    config.write_text(config.read_text().replace('"temperature" = 1.0', '"temperature" = 2.0'))
    assert "temperature was 1, maybe by --set" in go(folder, "at_rest", "killed", expect=2).stderr
    go(folder, "at_rest", "killed", settings=later)


def test_a_finished_run_is_left_alone_and_verify_says_what_it_cannot_replay(folder):
    directory = folder / "analyses-finished"
    before = contents(directory)
    assert "already finished" in go(folder, "analyses", "finished").stdout
    text = verify(directory)
    assert "numerics version 1" in text and "DAMAGED" not in text and text.count(".csv: as the") == 4
    assert contents(directory) == before
    flip_a_byte(directory / "analysis/msd.csv")
    verify(directory, expect=66)


if __name__ == "__main__":
    with packing(ARCHIVE) as place:
        for file_name, text in INPUTS.items():
            (place / file_name).write_text(text)
        run(write_config(place / "parent.toml", LIQUID, [LJ], [stage(20, BATH)]), place / "parent")
        shutil.move(checkpoints(place / "parent")[-1], place / "parent.h5")
        shutil.rmtree(place / "parent")
        for each, (*parts, more) in CASES.items():
            write_config(place / f"{each}.toml", *parts, checkpoint={"every": 20, "keep": 2}, **more)
            go(place, each, "killed", *inject("kill@25"), expect=-9)
            go(place, each, "finished")
