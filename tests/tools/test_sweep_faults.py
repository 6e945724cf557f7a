"""Faults in a sweep whose points share a process."""

import os
import signal
import subprocess

import pytest
from support.attempts import await_stepping, events, exits
from support.engine import ENGINE, require_cuda, sets, status
from support.sweeps import (
    QUICK,
    digests,
    directory_of,
    journal,
    listing,
    points,
    solo_digests,
    sweep,
    write_sweep,
)
from support.waiting import wait_for

THREE = ["replica=0", "replica=1", "replica=2"]
QUIET = {"checkpoint.every": '"1h"', "thermo.every": 0, "trajectory.every": 0}
ENDLESS = sets({"stage.0.steps": 10**9, **QUIET})


@pytest.fixture(scope="module")
def solo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solo")
    return solo_digests(write_sweep(folder, "replicas = 3"), folder)


@pytest.fixture
def config(tmp_path):
    return write_sweep(tmp_path, "replicas = 3")


def test_an_unstable_point_stops_no_other_and_is_tried_again_only_on_request(tmp_path, device):
    config = write_sweep(tmp_path, "stage.0.dt = [0.5, 0.005]")
    unstable = directory_of(config) / "dt=0.5,replica=0"
    assert "error: dt=0.5,replica=0: " in sweep(config, device=device, expect=65).stderr
    assert list(digests(config)) == ["dt=0.005,replica=0"]
    assert points(config)[unstable.name]["ending"] == "unstable"
    assert "--retry-failed" in sweep(config, device=device, expect=65).stdout
    assert exits(unstable).count(65) == 1
    sweep(config, "--retry-failed", device=device, expect=65)
    sweep(config, device=device, expect=65)
    assert exits(unstable).count(65) == 2


def test_an_outgrown_capacity_is_mended_within_the_process(tmp_path, config, solo):
    sweep(config, "--once", "--only", THREE[0], "--set", "tuning.max_neighbors=1")
    assert exits(directory_of(config) / THREE[0]) == [82, 0] and digests(config)[THREE[0]] == solo[THREE[0]]


@pytest.mark.parametrize(
    ("fault", "ending", "code"),
    [
        ("sticky", "gpu_error", 80),
        ("crash", "crash", 139),
        pytest.param("stall", "hang", 81, marks=pytest.mark.unsanitized, id="stall alone"),
    ],
)
def test_what_ends_the_process_is_told_in_every_open_journal(tmp_path, device, fault, ending, code):
    # The guilty point takes the place of a short one, by when the others have come in.
    config = write_sweep(tmp_path, "stage.0.steps = [1e9, 2e9, 100, 3e9]")
    *endless, short, guilty = (directory_of(config) / name for name in listing(config))
    watchdog = ("--watchdog", "2s") if fault == "stall" else ()
    words = ("--once", "--at-once", 3, "--inject", f"{fault}@100", "--inject-into", guilty.name, *watchdog)
    result = sweep(config, *words, *sets(QUIET), device=device, expect=None)
    assert result.returncode in (code, 128 - code), result.stderr
    assert exits(short) == [0]
    for directory in (*endless, guilty):
        [end] = events(directory, "end")
        assert (end["ending"], end["exit"], end["shared"]) == (ending, code, True)


@pytest.mark.parametrize("fault", ["sticky", "kill"])
def test_after_one_fault_all_go_on_from_their_checkpoints(config, solo, device, fault):
    sweep(config, "--at-once", 3, "--inject", f"{fault}@120", "--inject-into", THREE[1], device=device)
    assert digests(config) == solo
    assert [start["step"] for start in events(directory_of(config) / THREE[1], "start")] == [0, 100]
    assert all(point["steps_lost"] <= 100 and point["attempts"] <= 2 for point in points(config).values())


@pytest.mark.unsanitized
@pytest.mark.parametrize(("fault", "code"), [("sticky", 70), ("crash", 70), ("kill", 137)])
def test_a_fault_that_repeats_is_pinned_on_its_point(tmp_path, device, fault, code):
    # The fault comes long before the first checkpoint, so that the innocent points die with the guilty one.
    config = write_sweep(tmp_path, "stage.0.steps = [2000, 2001, 2002]")
    guilty = "steps=2001,replica=0"
    quiet = sets({**QUIET, "checkpoint.every": 1000})
    words = ("--at-once", 3, "--inject", f"{fault}@100:always", "--inject-into", guilty, *quiet)
    sweep(config, *words, device=device, expect=code)
    after = points(config)
    assert [point["state"] for point in after.values()] == ["finished", "failed", "finished"]
    if fault != "kill":
        assert "shared" not in events(directory_of(config) / guilty, "end")[-1]
        assert after[guilty]["exit"] == 70
    innocent = [entry for name in after if name != guilty for entry in journal(config, name)]
    assert all(not entry.get("kernel") and entry.get("exit") != 70 for entry in innocent)


def started_sweep(config, *arguments):
    words = (ENGINE, "sweep", config, "--device", "cpu", "--threads", 1, "--at-once", 2, *ENDLESS, *arguments)
    return subprocess.Popen(
        [str(word) for word in words],
        cwd=config.parent,
        env={**os.environ, **QUICK},
        stdout=subprocess.DEVNULL,
    )


def states(config):
    return sorted(point["state"] for point in points(config).values())


def test_a_signal_stops_every_point_with_a_checkpoint_and_a_kill_leaves_none_running(config):
    for attempt, (number, code, state) in enumerate(
        [(signal.SIGUSR1, 75, "stopped"), (signal.SIGKILL, -9, "failed")]
    ):
        with started_sweep(config) as process:
            try:
                for name in THREE[:2]:
                    await_stepping(directory_of(config) / name, attempt + 1)
                assert status(directory_of(config))["state"] == "running"
            finally:
                process.send_signal(number)
            assert process.wait() == code
        wait_for(lambda: "running" not in states(config))
        assert states(config) == sorted([state, state, "pending"])


def test_the_wall_time_stops_a_sweep_and_the_same_command_resumes(config, solo):
    assert "3 left" in sweep(config, "--walltime", "1ms", expect=75).stdout
    assert states(config) == ["pending", "pending", "stopped"]
    sweep(config)
    assert digests(config) == solo


def test_a_missing_gpu_ends_the_sweep_without_trying_every_point(config):
    require_cuda()
    sweep(config, "--max-retries", 1, device="gpu:99", expect=69)
    assert states(config) == ["failed", "pending", "pending"]
