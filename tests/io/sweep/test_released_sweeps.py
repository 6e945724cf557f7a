"""Sweeps that releases wrote still open, with their analyses, and go on.

A fixture holds every_analysis.toml's sweep as a kill at step 75 of its first point left it, and finished.
When a version of sweep.json is added, make its fixture, and keep the old ones:

    PYTHONPATH=tests python tests/io/sweep/test_released_sweeps.py tests/io/fixtures/sweep-N.tar.xz
"""

import csv
import json
import sys
from pathlib import Path

import pytest
from support.engine import perdure, status
from support.fixtures import FIXTURES, packing, unpack, version
from support.outputs import assert_same_run

CONFIG = FIXTURES / "every_analysis.toml"
LAST = "temperature=1.5,replica=0"  # had not begun at the kill


def sweep_in(directory, *arguments, **options):
    perdure("sweep", CONFIG, "--dir", directory, "--device", "cpu", "--threads", 1, *arguments, **options)


def assert_same_physics(directory, reference):
    """Over so few steps, other rounding leaves the first digits alone; another default does not."""
    for name in ("thermo.csv", *(f"analysis/{path.name}" for path in reference.glob("analysis/*.csv"))):
        ours, theirs = (
            list(csv.DictReader((each / name).read_text().splitlines())) for each in (directory, reference)
        )
        for our_row, their_row in zip(ours, theirs, strict=True):
            expected = {key: float(cell) for key, cell in their_row.items() if cell}
            assert {key: float(our_row[key]) for key in expected} == pytest.approx(
                expected, rel=1e-4, abs=1e-4
            ), name


@pytest.fixture(params=sorted(FIXTURES.glob("sweep-*.tar.xz")), ids=lambda path: path.name)
def released(request, tmp_path):
    return unpack(request.param, tmp_path)


def test_a_killed_sweep_goes_on(released):
    killed, finished = released / "killed", released / "finished"
    points = status(killed)["points"]
    assert [(point["state"], point["step"]) for point in points] == [("failed", 60), ("pending", 0)]
    sweep_in(killed)
    assert [point["attempts"] for point in status(killed)["points"]] == [2, 1]
    assert (FIXTURES / f"sweep-{json.loads((killed / 'sweep.json').read_text())['format']}.tar.xz").exists()
    for name in (point["name"] for point in points):
        assert len(list((killed / name / "analysis").glob("*.csv"))) == 6
        if version(killed / name, "numerics") == version(finished / name, "numerics"):
            assert_same_run(killed / name, finished / name)
        assert_same_physics(killed / name, finished / name)


def test_a_sweep_keeps_its_first_defaults_as_it_grows_and_without_its_manifest(released):
    killed, finished = released / "killed", released / "finished"
    (killed / "sweep.json").unlink()
    sweep_in(killed, "--set", "sweep.replicas=2", "--only", "*0.5,*")
    sweep_in(killed, "--set", "sweep.replicas=2")
    assert_same_physics(killed / LAST, finished / LAST)

    sweep_in(
        finished, "--set", "sweep.replicas=2"
    )  # and its new replicas are pooled with those of the release
    perdure("status", finished, "--csv", released / "means.csv")
    assert [row["replicas"] for row in csv.DictReader((released / "means.csv").read_text().splitlines())] == [
        "2",
        "2",
    ]


def test_a_finished_sweep_stays_finished_and_can_be_summed_up(released):
    finished = released / "finished"
    before = status(finished)
    sweep_in(finished)
    assert status(finished) == before and before["state"] == "finished"
    perdure("status", finished, "--csv", released / "means.csv")
    assert len((released / "means.csv").read_text().splitlines()) == 3
    assert perdure("report", finished).stderr == ""


if __name__ == "__main__":
    with packing(Path(sys.argv[1])) as folder:
        sweep_in(folder / "killed", "--once", "--inject", "kill@75", expect=-9)
        sweep_in(folder / "finished")
