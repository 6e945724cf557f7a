"""Run directories that releases wrote still open, whole, and go on.

A fixture holds, for each trajectory format, every_state.toml's run as a kill at step 75 left it, and the
finished run. When a format version is added, make its fixture, and keep the old ones:

    PYTHONPATH=tests python tests/io/test_released.py tests/io/fixtures/format-N.tar.xz
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import h5py
import pytest
from support.engine import perdure, run, status
from support.outputs import assert_same_run, checkpoints, last_state

FIXTURES = Path(__file__).parent / "fixtures"
CONFIG = FIXTURES / "every_state.toml"
FORMATS = ["h5md", "gsd"]


def run_in(directory, form, *arguments, **options):
    return run(CONFIG, directory, *arguments, settings={"trajectory.format": f'"{form}"'}, **options)


def version(directory, kind):
    with h5py.File(checkpoints(directory)[-1]) as file:
        return int(file.attrs[f"{kind}_version"])


@pytest.fixture(params=sorted(FIXTURES.glob("format-*.tar.xz")), ids=lambda path: path.name)
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return tmp_path


@pytest.mark.parametrize("form", FORMATS)
def test_a_killed_run_goes_on(released, form):
    killed, finished = released / f"{form}-killed", released / f"{form}-finished"
    assert (status(killed)["state"], status(killed)["step"]) == ("failed", 60)
    run_in(killed, form)
    assert (status(killed)["state"], status(killed)["attempts"]) == ("finished", 2)
    if version(killed, "numerics") == version(finished, "numerics"):
        assert_same_run(killed, finished)


@pytest.mark.parametrize("form", FORMATS)
def test_a_finished_run_stays_finished_and_can_be_exported(released, form):
    finished = released / f"{form}-finished"
    before = last_state(finished)
    run_in(finished, form)
    assert last_state(finished) == before == (120, status(finished)["digest"])
    perdure("export", finished, released / "last.xyz")
    assert (released / "last.xyz").read_text().split()[0] == "64"


def test_the_present_format_has_a_fixture_and_the_bits_of_its_numerics_version(released):
    run_in(released / "today", "h5md")
    assert (FIXTURES / f"format-{version(released / 'today', 'format')}.tar.xz").exists()
    if version(released / "today", "numerics") == version(released / "h5md-finished", "numerics"):
        assert last_state(released / "today") == last_state(released / "h5md-finished")


def anonymise(directory):
    (directory / "lock").write_text("")
    entries = [json.loads(line) for line in (directory / "journal.jsonl").read_text().splitlines()]
    entries = [{**entry, "host": "node"} if "host" in entry else entry for entry in entries]
    (directory / "journal.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def make_fixture(path):
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path, "w:xz") as archive:
        for form in FORMATS:
            run_in(Path(folder) / f"{form}-killed", form, "--inject", "kill@75", expect=-9)
            run_in(Path(folder) / f"{form}-finished", form)
        for directory in sorted(Path(folder).iterdir()):
            anonymise(directory)
            archive.add(directory, directory.name)


if __name__ == "__main__":
    make_fixture(sys.argv[1])
