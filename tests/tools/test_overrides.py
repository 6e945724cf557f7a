"""A resume does not forget a --set, and the journal holds each change that it accepts."""

import pytest
from support.attempts import contents, events, inject
from support.engine import LIQUID, run, write
from support.outputs import assert_same_run, checkpoints

SECOND = '[[stage]]\nname = "late"\nsteps = 40\ndt = 0.005\nintegrator = { kind = "nve" }\n'
RDF = '{ kind = "rdf", every = 10, r_max = 2, stages = [0] }'


@pytest.fixture
def config(tmp_path):
    return write(tmp_path / "job.toml", LIQUID + SECOND)


def go(config, *arguments, name="run", **options):
    return run(config, config.with_name(name), "--threads", 1, *arguments, **options)


def killed(config, settings, step=120):
    go(config, *inject(f"kill@{step}"), settings=settings, expect=-9)
    return config.with_name("run")


def changes(directory):
    return [
        (each["key"], each["before"], each["after"], each["cause"]) for each in events(directory, "change")
    ]


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("stage.late.dt", 0.002, "stage.1.dt was 0.002"),
        ("stage.1.force_limit", 50, "stage.1.force_limit was 50"),
        ("stage.0.steps", 150, "stage.0.steps was 150"),
        ("stage.1.steps", 90, "stage.1.steps was 90"),
        ("stage.2", '{ steps = 5, dt = 0.001, integrator.kind = "nve" }', "stage.2.steps was 5"),
        ("stage.0.equilibration_steps", 30, "stage.0.equilibration_steps was 30"),
        ("analysis.0", RDF, "analysis.0.r_max was 2"),
    ],
)
def test_a_dropped_set_is_refused_by_name(config, key, value, named):
    directory = killed(config, {key: value})
    before = contents(directory)
    assert named in go(config, expect=2).stderr
    assert contents(directory) == before
    go(config, settings={key: value})
    go(config, name="whole", settings={key: value})
    assert_same_run(directory, config.with_name("whole"))
    assert not changes(directory)


def test_a_set_is_remembered_before_any_checkpoint_holds_it_and_without_resolved_toml(config):
    directory = killed(config, {})
    killed(config, {"stage.1.dt": 0.002}, 130)
    go(config, expect=2)
    killed(config, {"stage.1.dt": 0.002}, 160)
    (directory / "resolved.toml").unlink()
    go(config, expect=2)


def test_resuming_from_resolved_toml_forgets_nothing(config):
    directory = killed(config, {"stage.1.dt": 0.002})
    run(directory / "resolved.toml", directory, *inject("kill@160"), expect=-9)
    go(config, expect=2)


def test_a_trajectory_still_to_come_is_not_dropped(config):
    killed(config, {"trajectory.from_step": 150, "trajectory.every": 5})
    write(config, LIQUID + "from_step = 150\n" + SECOND)
    assert "trajectory.every was 5" in go(config, expect=2).stderr


def test_a_dropped_keep_removes_no_checkpoints(config):
    directory = killed(config, {"checkpoint.keep": 100, "checkpoint.every": 10})
    assert "checkpoint.keep was 100" in go(config, expect=2).stderr
    assert len(checkpoints(directory)) == 12


def test_a_finished_run_keeps_the_averages_that_a_set_chose(config):
    go(config, settings={"stage.0.equilibration_steps": 100})
    before = contents(config.with_name("run"))
    assert "equilibration_steps was 100" in go(config).stdout
    assert contents(config.with_name("run")) == before
    assert "made averages.csv again" in go(config, "--accept-config-change").stdout
    assert changes(config.with_name("run")) == [("stage.0.equilibration_steps", "100", "", "config")]


def test_changes_that_are_meant_are_taken_and_journalled(config):
    directory = killed(config, {"stage.1.dt": 0.002, "tuning.skin": 0.2, "stage.1.steps": 30})
    write(
        config,
        LIQUID + SECOND.replace("40", "30").replace("nve", "brownian") + "[watchdog]\ntimeout = '1h'\n",
    )
    killed(config, {"stage.1.dt": 0.00001, "stage.1.integrator.temperature": 1}, 160)
    assert changes(directory) == [
        ("stage.1.dt", "0.002", "1e-05", "--set"),
        ("stage.1.integrator.kind", '"nve"', '"brownian"', "config"),
        ("stage.1.integrator.temperature", "", "1", "--set"),
        ("tuning.skin", "0.2", "", "config"),
        ("watchdog.timeout", "", '"1h"', "config"),
    ]
    write(config, LIQUID + SECOND)
    go(config, "--accept-config-change")
    assert ("stage.1.dt", "1e-05", "0.005", "config") in changes(directory)
