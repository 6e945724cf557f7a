"""A run that a script extends, and that script run again."""

import copy

import numpy as np
import perdure
import pytest

CPU = {"device": "cpu", "threads": 1, "progress": False}


def stage_at(temperature):
    integrator = {"kind": "bussi", "temperature": temperature, "damping_time": 0.1}
    return {"steps": 100, "dt": 0.005, "integrator": integrator}


def everything(run):
    return {
        "state": [run.digest, run.step, run.state, run.config, run.checkpoint.exists()],
        "tables": [dict(run.thermo), dict(run.averages), run.analyses],
        "frames": [run.trajectory.steps, run.trajectory[-1].positions, run.last_frame.positions],
    }


def protocol(config, directory, **last_options):
    """Each stage depends on the results so far. Returns what the script saw after each."""
    config = config | {"analysis": [{"kind": "rdf", "every": 20, "r_max": 2, "stages": "all"}]}
    run = perdure.run(config, directory, **CPU)
    seen = [everything(run)]
    seen.append(everything(run.extend(steps=40)))
    seen.append(everything(run.extend(stage_at(run.average("temperature").mean / 2))))
    msd = {"kind": "msd", "every": 10, "stages": [2]}
    run.extend(stage_at(run.analyses["rdf"]["g"].max()), analysis=[msd], **last_options)
    return [*seen, everything(run)]


def test_a_script_run_again_sees_the_same_and_repeats_no_step(liquid):
    first = protocol(liquid, "run")
    attempts = perdure.open("run").status["attempts"]
    np.testing.assert_equal(protocol(liquid, "run"), first)
    assert perdure.open("run").status["attempts"] == attempts == 4
    assert [seen["state"][1] for seen in first] == [200, 240, 340, 440]
    assert perdure.run(perdure.open("run").config, "at once", **CPU).digest == first[-1]["state"][0]


@pytest.mark.parametrize("step", [345, 420])  # before and after the last stage's first checkpoint
def test_a_script_that_died_goes_on_to_the_same_bits(liquid, step):
    with pytest.raises(perdure.Killed):
        protocol(liquid, "broken", inject=f"kill@{step}:always", max_retries=1)
    np.testing.assert_equal(protocol(liquid, "broken"), protocol(liquid, "unbroken"))


def test_a_longer_config_extends_too_and_the_earlier_run_stays_as_it_was(liquid):
    short = perdure.run(liquid, "run", **CPU)
    seen = everything(short)
    assert perdure.run(liquid | {"stage": [*liquid["stage"], stage_at(1)]}, "run", **CPU).step == 300
    np.testing.assert_equal(everything(short), seen)
    assert perdure.run(liquid, "run", set={"checkpoint.keep": 5}, **CPU).digest == short.digest
    assert perdure.open("run").extend(stage_at(2), **CPU).thermo["step"][-1] == 400


@pytest.mark.parametrize(
    "key, value",
    [("seed", 8), ("force.0.cutoff", 2), ("stage.0.dt", 0.001), ("stage.0.equilibration_steps", 50)],
)
def test_an_edited_script_is_not_given_the_old_results(liquid, key, value):
    digest = perdure.run(copy.deepcopy(liquid), "run", **CPU).extend(stage_at(1)).digest
    with pytest.raises(perdure.BadInput, match=key.rpartition(".")[2]):
        perdure.run(liquid, "run", set={key: value}, **CPU)
    assert perdure.open("run").digest == digest


def test_a_stage_that_blew_up_can_be_replaced(liquid):
    run = perdure.run(liquid, "run", **CPU)
    with pytest.raises(perdure.Unstable):
        run.extend(stage_at(1) | {"dt": 10})
    assert run.step == 200
    expected = perdure.run(liquid, "sound", **CPU).extend(stage_at(1)).digest
    assert perdure.run(liquid, "run", **CPU).extend(stage_at(1)).digest == expected


def test_a_script_that_replaces_a_failed_stage_can_be_run_again(liquid):
    def script():
        run, failures = perdure.run(liquid, "run", **CPU), []
        for dt in (10, 0.005):
            try:
                run.extend(stage_at(1) | {"dt": dt})
            except perdure.Unstable as error:
                failures.append(str(error))
                with pytest.raises(perdure.BadInput, match="the last extension failed"):
                    run.extend(steps=10)
        return failures, run.extend(steps=10).digest

    first = script()
    assert script() == first and len(first[0]) == 1


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda run: run.extend(set={"stage.0.equilibration_steps": 50}),
        lambda run: run.extend(stage_at(1) | {"steps": 0}),
        lambda run: run.extend(analysis=[{"kind": "rdf", "every": 20, "r_max": 2, "stages": "all"}]),
        lambda run: run.extend(
            set={"stage.0.name": "a"}, analysis=[{"kind": "msd", "every": 5, "stages": ["a"]}]
        ),
    ],
)
def test_an_extension_without_steps_is_seen_again_too(liquid, change, goes_on):
    def script():
        run = perdure.run(liquid, "run", **CPU)
        return [everything(run), everything(change(run)), goes_on and everything(run.extend(stage_at(2)))]

    np.testing.assert_equal(script(), script())


def test_an_extension_takes_the_scripts_config_as_it_is_now(liquid):
    perdure.run(liquid, "run", **CPU).extend(stage_at(1))
    liquid["checkpoint"] = {"every": 10, "keep": 8}
    run = perdure.run(liquid, "run", **CPU).extend(stage_at(1)).extend(stage_at(2))
    assert len(list(run.directory.glob("checkpoints/*"))) == 8
