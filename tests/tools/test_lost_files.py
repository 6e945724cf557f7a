"""No start or resume overwrites results or inputs unless it is meant to replace them."""

import shutil

import h5py
import pytest
from support.attempts import contents, flip_a_byte, inject
from support.engine import LIQUID, perdure, run, write
from support.outputs import assert_same_run, checkpoints, datasets

RDF = '[[analysis]]\nkind = "rdf"\nevery = 10\nr_max = 2\n'
SHORTER = {"stage.0.steps": 120}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write(tmp_path_factory.mktemp("config") / "job.toml", LIQUID + RDF)


@pytest.fixture(scope="module")
def finished(config):
    go(config, config.with_suffix(".run"))
    return config.with_suffix(".run")


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def go(config, directory, *arguments, **options):
    return run(config, directory, "--threads", 1, *arguments, **options)


def outputs(directory):
    names = ("thermo.csv", "averages.csv", "analysis/rdf.csv", "resolved.toml")
    frames = datasets(directory / "trajectory.h5")["particles/trajectory/position/value"]
    return [(directory / name).read_bytes() for name in names] + [frames.tobytes()]


@pytest.mark.parametrize(
    "settings",
    [{}, SHORTER, {"trajectory.format": "gsd", "analysis": "[]"}],
    ids=["same", "shorter", "other"],
)
@pytest.mark.parametrize("folder_stays", [True, False])
def test_results_whose_checkpoints_are_gone_are_set_aside(config, finished, copy, settings, folder_stays):
    shutil.rmtree(copy / "checkpoints")
    if folder_stays:
        (copy / "checkpoints").mkdir()
    assert "set-aside-1" in go(config, copy, settings=settings).stderr
    assert outputs(copy / "set-aside-1") == outputs(finished)


@pytest.mark.parametrize(
    ("harm", "settings"),
    [
        ("removed", {}),
        ("removed", SHORTER),
        ("damaged", SHORTER),
        ("removed with the journal", SHORTER),
    ],
)
def test_results_beyond_the_checkpoints_that_are_left_are_copied(config, finished, copy, harm, settings):
    for path in checkpoints(copy)[1:]:
        flip_a_byte(path) if harm == "damaged" else path.unlink()
    if "journal" in harm:
        (copy / "journal.jsonl").unlink()
    assert "results after step 100" in go(config, copy, settings=settings).stderr
    assert outputs(copy / "set-aside-1") == outputs(finished)


def test_a_run_shortened_after_a_kill_keeps_the_rows_that_it_cuts_off(config, tmp_path):
    go(config, tmp_path, *inject("kill@145"), expect=-9)
    log = (tmp_path / "thermo.csv").read_bytes()
    go(config, tmp_path, settings=SHORTER)
    assert (tmp_path / "set-aside-1/thermo.csv").read_bytes() == log


def test_an_edited_log_is_kept(config, finished, copy):
    log = copy / "thermo.csv"
    edited = write(log, log.read_text().replace("\n180,", "\n# it melts here\n180,")).read_text()
    go(config, copy)
    assert (copy / "set-aside-1/thermo.csv").read_text() == edited
    assert_same_run(copy, finished)


def test_steps_that_are_computed_again_set_nothing_aside(config, finished, tmp_path):
    go(config, tmp_path, *inject("kill@145"), expect=-9)
    flip_a_byte(checkpoints(tmp_path)[-1])
    go(config, tmp_path)
    assert_same_run(tmp_path, finished)
    assert not [*tmp_path.glob("set-aside*"), *tmp_path.glob("starting")]


@pytest.mark.parametrize(
    "name",
    ["thermo.csv", "averages.csv", "resolved.toml", "trajectory.h5", "trajectory/a", "analysis/rdf.csv"],
)
def test_a_directory_with_other_peoples_files_in_the_way_is_refused(config, tmp_path, name):
    for folder in "checkpoints", "trajectory" if name == "trajectory/a" else "analysis":
        (tmp_path / folder).mkdir()
    write(tmp_path / name, "mine")
    before = contents(tmp_path)
    assert name.removesuffix("/a") in go(config, tmp_path, expect=2).stderr
    assert contents(tmp_path) == before


def test_files_that_are_not_in_the_way_stay(config, tmp_path):
    (tmp_path / "analysis").mkdir()
    names = ("analysis/fit.csv", "analysis/paper.draft", "trajectory.gsd", "trajectory-notes.draft")
    paths = [write(tmp_path / name, "mine") for name in names]
    write(tmp_path / "journal.jsonl", '{"event":"start"}\n')  # an attempt that got no device
    go(config, tmp_path, *inject("kill@70"), expect=-9)
    go(config, tmp_path)
    assert all(path.read_text() == "mine" for path in paths)


def test_a_trajectory_that_is_added_sets_a_file_of_its_name_aside(config, tmp_path):
    go(config, tmp_path, settings={"trajectory.every": 0})
    write(tmp_path / "trajectory.gsd", "mine")
    added = {"trajectory.format": "gsd", "trajectory.from_step": 201, "trajectory.every": 20}
    go(config, tmp_path, settings=added | {"stage.0.steps": 220})
    assert (tmp_path / "set-aside-1/trajectory.gsd").read_text() == "mine"


def test_a_run_does_not_move_its_own_input(config, tmp_path):
    go(config, tmp_path, settings={"trajectory.format": "gsd"})
    shutil.rmtree(tmp_path / "checkpoints")
    before = contents(tmp_path)
    onward = {"system": f'{{ file = "{tmp_path}/trajectory.gsd" }}'}
    assert "system.file" in go(config, tmp_path, settings=onward, expect=2).stderr
    assert contents(tmp_path) == before


def positions(path):
    with h5py.File(path) as file:
        return file["particles/trajectory/position/value"][()]


@pytest.mark.parametrize("faults", [(), inject("kill@170")], ids=["finished", "unfinished"])
def test_a_trajectory_that_lacks_a_file_does_not_open(config, tmp_path, faults):
    directory = tmp_path / "run"
    go(config, directory, *faults, settings={"trajectory.every": 1}, expect=-9 if faults else 0)
    with pytest.raises((KeyError, RuntimeError)):
        positions(shutil.copy(directory / "trajectory.h5", tmp_path))
    parts = list((directory / "trajectory").iterdir())
    assert len(parts) > 6
    for path in parts:
        whole = path.read_bytes()
        for harm in path.unlink, lambda path=path, whole=whole: path.write_bytes(whole[:-100]):
            harm()
            with pytest.raises((KeyError, RuntimeError)):
                positions(directory / "trajectory.h5")
            perdure(
                "verify",
                directory,
                "--device",
                "cpu",
                "--from",
                checkpoints(directory)[-1].stem[-3:],
                expect=66,
            )
        path.write_bytes(whole)
    assert len(positions(directory / "trajectory.h5")) == (151 if faults else 201)


def test_a_trajectory_does_not_open_with_the_frames_of_another_run(config, finished, copy, tmp_path):
    go(config, tmp_path / "hot", settings={"stage.0.integrator.temperature": 2})  # the same first frame
    shutil.copy(tmp_path / "hot/trajectory.h5", copy)
    with pytest.raises((KeyError, RuntimeError)):
        positions(copy / "trajectory.h5")
    assert "trajectory.h5" in perdure("verify", copy, "--device", "cpu", "--from", 200, expect=66).stderr


def test_more_segments_than_hdf5_follows_links_still_open(config, tmp_path):
    for steps in range(20):
        go(config, tmp_path, settings={"trajectory.every": 1, "stage.0.steps": steps, "analysis": "[]"})
    assert len(list(tmp_path.glob("trajectory/frames-*"))) > 16
    assert len(positions(tmp_path / "trajectory.h5")) == 20
