"""verify covers the averages, the analyses' files and their sums."""

import shutil

import pytest
from support.analysis import every_kind
from support.attempts import inject
from support.chaos import Rig
from support.dynamics import toml
from support.engine import perdure, run
from support.outputs import checkpoints, edit_last_checkpoint

ANALYSES = {"analysis": toml(every_kind(10, 2.0))}


@pytest.fixture(scope="module", params=["finished", "killed"])
def original(request, liquid, tmp_path_factory):
    directory = tmp_path_factory.mktemp("verified")
    faults = inject("kill@170") if request.param == "killed" else ()
    run(liquid, directory, "--threads", 1, *faults, settings=ANALYSES, expect=-9 if faults else 0)
    return directory


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def verify(directory, **options):
    return perdure("verify", directory, "--device", "cpu", "--threads", 1, **options)


def test_every_result_is_named_as_checked(original):
    sound = [line for line in verify(original).stdout.splitlines() if line.startswith("ok")]
    assert all(any(str(path) in line for line in sound) for path in original.rglob("*.csv"))


@pytest.mark.parametrize("name", ["averages.csv", "analysis/msd.csv"])
def test_a_changed_or_missing_result_is_damage_that_a_run_mends(liquid, copy, name):
    path = copy / name
    text = path.read_text()
    for harmed in text.replace("1", "2", 1), text[: text.rindex("\n", 0, -1) + 1], None:
        path.unlink() if harmed is None else path.write_text(harmed)
        assert name in verify(copy, expect=66).stderr
    run(liquid, copy, "--threads", 1, settings=ANALYSES)
    verify(copy)


def test_a_wrong_sum_is_found_by_the_replay(liquid, copy):
    def miscount(file):
        file["state/analysis/rdf/totals"][-1] += 1

    edit_last_checkpoint(copy, miscount)
    assert "analysis/rdf/totals" in verify(copy, expect=70).stderr


def test_a_lost_last_checkpoint_leaves_results_that_nothing_vouches_for(copy):
    newest = checkpoints(copy)[-1]
    newest.unlink()
    assert verify(copy, expect=66).stderr.split()[-1] == str(newest)


def test_rows_added_to_a_finished_log_are_damage(unbroken, tmp_path):
    log = shutil.copytree(unbroken, tmp_path / "run") / "thermo.csv"
    log.write_text(log.read_text() + log.read_text().splitlines()[-1] + "\n")
    assert "thermo.csv" in verify(log.parent, expect=66).stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["checkpoints/step-000000000014.h5", "analysis/msd.csv", "averages.csv"])
def test_a_kill_between_a_checkpoint_and_its_results_is_no_damage(tmp_path, name):
    rig = Rig(tmp_path, "h5md", {"checkpoint.keep": 1})
    rig.run(env=rig.preload(("kill", "rename", f"{name}.draft", 0 if "step" in name else 2)), expect=-9)
    verify(rig.directory)


def test_an_analysis_added_at_a_checkpoint_that_is_gone_is_no_mismatch(liquid, tmp_path):
    run(liquid, tmp_path, "--threads", 1, *inject("kill@170"), expect=-9)
    run(liquid, tmp_path, "--threads", 1, settings=ANALYSES)
    checkpoints(tmp_path)[1].unlink()
    assert "steps 100 to 200, replayed" in verify(tmp_path).stdout
