"""A FIFO in place of one of a run's files keeps no command waiting."""

import os
import shutil

import pytest
from support.engine import perdure
from support.sweeps import SMALL, directory_of, sweep, write_sweep

POINT = "replica=0"
CPU = ("--device", "cpu", "--threads", 1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    config = write_sweep(
        tmp_path_factory.mktemp("sweep"), "", SMALL + '[[analysis]]\nkind = "msd"\nevery = 10'
    )
    sweep(config)
    return config


@pytest.mark.parametrize(
    "name",
    ["journal.jsonl", "thermo.csv", "averages.csv", "analysis/msd.csv", "resolved.toml", "trajectory.h5",
     "checkpoints/step-000000000200.h5", "lock", "lock.owner", "../sweep.toml", "../sweep.json"],
)  # fmt: skip
def test_every_command_ends(finished, tmp_path, name):
    directory = shutil.copytree(directory_of(finished), tmp_path / "copy")
    point = directory / POINT
    (point / name).unlink(missing_ok=True)
    os.mkfifo(point / name)
    longer = ("--set", "stage.0.steps=210", *CPU)
    for words in [
        ("status", point),
        ("report", point),
        ("verify", point, *CPU),
        ("status", directory, "--csv", tmp_path / "means.csv"),
        ("report", directory),
        ("run", finished, "--point", POINT, "--dir", point, *longer),
        ("sweep", finished, "--dir", directory, "--max-retries", 1, *longer),
    ]:
        result = perdure(*words, expect=None, timeout=60)
        assert result.returncode in (0, 2, 66, 74), (words, result.stderr)
        if name == "journal.jsonl" and words == ("status", point):
            assert result.returncode == 74 and "journal.jsonl: it is a FIFO" in result.stderr
