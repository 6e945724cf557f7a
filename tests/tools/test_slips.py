"""Slips of the hand lose nothing, and are told apart."""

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
PUSH = '{ kind = "constant_force", force = [1, 0, 0], params.A.force = [0, 1, 0] }'


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"trajectory.from_step": 201}, "the trajectory will have no frame"),
        ({"stage.0.equilibration_steps": 201}, "stage 0 will have no averages"),
        ({"force.0.epsilon": 2}, "force.0.epsilon has no effect"),
        ({"force.1": PUSH}, "force.1.force has no effect"),
        ({"trajectory.from_step": 200, "stage.0.equilibration_steps": 200}, None),
        ({"system.types": TWO_TYPES, "force.0.epsilon": 2, "force.0.sigma": 1}, None),
    ],
)
def test_a_setting_that_comes_to_nothing_gets_one_warning(tmp_path, settings, warning):
    config = write(tmp_path / "job.toml", SMALL)
    many = write_sweep(tmp_path, "system.temperature = [1, 2]", name="many.toml")
    for result in (
        perdure("plan", config, "--device", "cpu", *sets(settings)),
        run(config, tmp_path / "run", "--threads", 1, settings=settings),
        sweep(many, "--list", *sets(settings)),
    ):
        assert result.stderr.count(warning) == 1 if warning else result.stderr == ""
