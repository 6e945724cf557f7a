"""A mistyped path or setting overwrites nothing, and gets a message that says what is wrong."""

import pytest
from support.engine import perdure, run, sets, write
from support.sweeps import SMALL, directory_of, sweep, write_sweep

RDF = '[[analysis]]\nkind = "rdf"\nevery = 100\nr_max = 2\n'


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    config = write_sweep(tmp_path_factory.mktemp("slips"), "replicas = 1", SMALL + RDF)
    sweep(config)
    return config


@pytest.fixture(params=["status", "energy"])
def table_to(request, config):
    """A command that ends in the path of a table."""
    if request.param == "status":
        return ("status", directory_of(config), "--csv")
    return ("energy", config, "--point", 0, "--device", "cpu", "--threads", 1, "--forces")


def test_a_table_replaces_no_config_and_no_file_of_a_run(config, table_to):
    point = directory_of(config) / "replica=0"
    names = ("thermo.csv", "averages.csv", "analysis/rdf.csv", "journal.jsonl", "trajectory.h5")
    for path in (config, *(point / name for name in names)):
        before = path.read_bytes()
        assert "that would replace" in perdure(*table_to, path, expect=2).stderr
        assert path.read_bytes() == before


def test_a_table_replaces_an_earlier_one(table_to, tmp_path):
    fresh = tmp_path / "table.dat"
    for path in (fresh, fresh, write(tmp_path / "thermo.csv", "old"), write(tmp_path / "empty", "")):
        perdure(*table_to, path)
        assert path.read_text() == fresh.read_text() != ""


def test_a_config_or_a_sweep_in_place_of_a_run_is_named_as_such(config):
    for command in ("status", "report"):
        refusal = perdure(command, config.name, cwd=config.parent, expect=2).stderr
        assert "that is a file; did you mean job.sweep?" in refusal
    for words in (("verify", "job.sweep"), ("export", "job.sweep", "out.xyz")):
        assert "a point in it" in perdure(*words, cwd=config.parent, expect=2).stderr


def test_a_late_trajectory_is_told_the_first_step_that_it_can_have(tmp_path):
    config, directory = write(tmp_path / "job.toml", SMALL), tmp_path / "run"
    run(config, directory, "--threads", 1, settings={"trajectory.every": 0})
    assert "from_step is 201 or later" in run(config, directory, expect=2).stderr
    run(config, directory, "--threads", 1, settings={"trajectory.from_step": 201, "stage.0.steps": 210})
    assert (directory / "trajectory.h5").exists()


TWO_TYPES = "{ A.fraction = 0.5, B.fraction = 0.5 }"


LATE, LONG = "the trajectory will have no frame", "stage 0 will have no averages"


@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({"trajectory.from_step": 201}, LATE),
        ({"stage.0.equilibration_steps": 201}, LONG),
        ({"stage.0.equilibration_steps": 101, "stage.0.steps": 100}, LONG),
        ({"trajectory.from_step": 200, "stage.0.equilibration_steps": 200}, None),
        ({"system.types": TWO_TYPES, "force.0.epsilon": 2, "force.0.sigma": 1}, None),
    ],
)
def test_a_setting_that_comes_to_nothing_is_refused(tmp_path, settings, refusal):
    config = write(tmp_path / "job.toml", SMALL)
    many = write_sweep(tmp_path, "system.temperature = [1, 2]", name="many.toml")
    code = 2 if refusal else 0
    for result in (
        perdure("plan", config, "--device", "cpu", *sets(settings), expect=code),
        run(config, tmp_path / "run", "--threads", 1, settings=settings, expect=code),
        sweep(many, "--list", *sets(settings), expect=code),
    ):
        assert (
            next(iter(settings)) in result.stderr and refusal in result.stderr
            if refusal
            else not result.stderr
        )


def test_a_trial_that_is_cut_short_is_told_what_it_will_lack(tmp_path):
    text = SMALL.replace("[[stage]]", "[[stage]]\nequilibration_steps = 50")
    config = write(tmp_path / "job.toml", text.replace("[trajectory]", "[trajectory]\nfrom_step = 50"))
    warnings = run(config, tmp_path / "run", "--threads", 1, settings={"stage.0.steps": 10}).stderr
    assert LATE in warnings and LONG in warnings
