"""Every row of the table in docs/faults.md, reached by the engine alone and under the loop."""

import pytest
from support.attempts import (
    ENDLESS,
    NO_BACKOFF,
    await_stepping,
    contents,
    exits,
    flip_a_byte,
    inject,
    started,
)
from support.engine import ENGINE, LOOP, call, require_cuda, run, sets, status
from support.outputs import assert_same_run, checkpoints


@pytest.fixture(params=[False, True], ids=["engine", "loop"])
def looped(request):
    return request.param


@pytest.fixture
def launch(looped, liquid, tmp_path):
    def launch(*arguments, expect, before=(), env=None):
        program = (LOOP, "--max-retries", 3) if looped else (ENGINE, "run")
        words = (*before, *program, liquid, "--dir", tmp_path, "--device", "cpu", "--threads", 1, *arguments)
        return call(*words, expect=expect, env={**NO_BACKOFF, **(env or {})})

    return launch


def test_0(launch, tmp_path):
    launch(expect=0)
    assert exits(tmp_path) == [0]


def test_2(launch):
    assert launch(*sets({"sed": 1}), expect=2).stderr.count('"seed"') == 1


def test_65(launch, tmp_path):
    message = launch(*sets({"stage.0.dt": 0.2}), expect=65).stderr
    assert "step" in message and "particle" in message
    assert exits(tmp_path) == [65]
    assert (status(tmp_path)["state"], status(tmp_path)["step"]) == ("failed", 0)


def test_66(launch, liquid, tmp_path):
    run(liquid, tmp_path, *inject("kill@70"), expect=-9)
    for path in checkpoints(tmp_path):
        flip_a_byte(path)
    before = contents(tmp_path)
    launch(expect=66)
    assert contents(tmp_path) == before


def test_69(launch, looped, tmp_path):
    require_cuda()
    launch("--device", "gpu", expect=69, env={"CUDA_VISIBLE_DEVICES": ""})
    assert exits(tmp_path) == [69] * (3 if looped else 1)


def test_70(launch, looped, tmp_path):
    if not looped:
        launch(*inject("crash@70:always"), expect=-11)
    assert "bug" in launch(*inject("crash@70:always"), expect=70).stderr
    assert exits(tmp_path) == [139, 70]


@pytest.mark.unsanitized
def test_71(launch, tmp_path):
    huge = sets({"system.cells": [500, 500, 500]})
    limited = ("sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh")
    assert "GiB" in launch(*huge, before=limited, expect=71).stderr
    assert not checkpoints(tmp_path)


def test_73(launch, liquid, tmp_path):
    with started(liquid, tmp_path) as owner:
        await_stepping(tmp_path)
        assert f"process {owner.pid}" in launch(*sets(ENDLESS), expect=73).stderr
        assert owner.poll() is None and status(tmp_path)["attempts"] == 1


def test_74(launch, looped, unbroken, tmp_path):
    small_files = ("sh", "-c", 'ulimit -f 16 && exec "$@"', "sh")
    assert "File too large" in launch(before=small_files, expect=74).stderr
    assert exits(tmp_path) == [74] * (3 if looped else 1)
    launch(expect=0)
    assert_same_run(tmp_path, unbroken)


def test_75(launch, tmp_path):
    launch("--walltime", "0.3s", *sets(ENDLESS), expect=75)
    assert exits(tmp_path) == [75]


@pytest.mark.parametrize(
    "code, options",
    [
        (80, inject("sticky@70")),
        (81, [*inject("stall@70"), *sets({"watchdog.timeout": '"2s"'})]),
        (82, sets({"tuning.max_neighbors": 20})),
        (-9, inject("kill@70")),
    ],
    ids=["80", "81", "82", "137"],
)
def test_codes_that_restart(launch, looped, unbroken, tmp_path, code, options):
    if not looped:
        launch(*options, expect=code)
        assert status(tmp_path)["state"] == "failed"
    launch(*options, expect=0)
    assert exits(tmp_path) == ([code, 0] if code > 0 else [0])
    assert status(tmp_path)["attempts"] == 2
    assert_same_run(tmp_path, unbroken)
