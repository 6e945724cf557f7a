"""Run directories that releases wrote still open, whole, and go on.

A fixture holds, for each trajectory format, every_state.toml's run as a kill at step 75 left it, and the
finished run. When a format version is added, make its fixture, and keep the old ones:

    PYTHONPATH=tests python tests/io/storage/test_released.py tests/io/fixtures/format-N.tar.xz
"""

import sys
from pathlib import Path

import pytest
from support.engine import perdure, run, status
from support.fixtures import FIXTURES, packing, unpack, version
from support.outputs import assert_same_run, datasets, gsd_frames, last_state

CONFIG = FIXTURES / "every_state.toml"
FORMATS = ["h5md", "gsd"]


def run_in(directory, form, *arguments, **options):
    settings = {"trajectory.format": f'"{form}"'}
    if not directory.exists() or version(directory, "format") > 1:
        settings["system.ignore"] = '["charges"]'  # a run of 0.1.0 goes on without it
    return run(CONFIG, directory, *arguments, settings=settings, **options)


def trajectory_steps(directory):
    if (directory / "trajectory.h5").exists():
        return list(datasets(directory / "trajectory.h5")["particles/trajectory/position/step"])
    frames = gsd_frames(directory / "trajectory.gsd")
    return [int.from_bytes(frame["configuration/step"], "little") for frame in frames]


@pytest.fixture(params=sorted(FIXTURES.glob("format-*.tar.xz")), ids=lambda path: path.name)
def released(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.mark.parametrize("form", FORMATS)
def test_a_killed_run_goes_on(released, form):
    killed, finished = released / f"{form}-killed", released / f"{form}-finished"
    assert (status(killed)["state"], status(killed)["step"]) == ("failed", 60)
    run_in(killed, form)
    assert (status(killed)["state"], status(killed)["attempts"]) == ("finished", 2)
    assert "replayed" in perdure("verify", killed, "--device", "cpu").stdout
    assert trajectory_steps(killed) == trajectory_steps(finished) == list(range(0, 121, 20))
    if version(killed, "numerics") == version(finished, "numerics"):
        assert_same_run(killed, finished)


@pytest.mark.parametrize("form", FORMATS)
def test_a_finished_run_stays_finished_and_can_be_exported(released, form):
    finished = released / f"{form}-finished"
    before = last_state(finished)
    run_in(finished, form)
    assert last_state(finished) == before == (120, status(finished)["digest"])
    perdure("verify", finished, "--device", "cpu")
    perdure("export", finished, released / "last.xyz")
    assert (released / "last.xyz").read_text().split()[0] == "64"


def test_the_present_format_has_a_fixture_and_the_bits_of_its_numerics_version(released):
    run_in(released / "today", "h5md")
    assert (FIXTURES / f"format-{version(released / 'today', 'format')}.tar.xz").exists()
    if version(released / "today", "numerics") == version(released / "h5md-finished", "numerics"):
        assert last_state(released / "today") == last_state(released / "h5md-finished")


if __name__ == "__main__":
    with packing(Path(sys.argv[1])) as folder:
        for form in FORMATS:
            run_in(folder / f"{form}-killed", form, "--inject", "kill@75", expect=-9)
            run_in(folder / f"{form}-finished", form)
