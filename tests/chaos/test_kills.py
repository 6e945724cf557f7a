"""kill -9 at random moments, start-up and resume included."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest
from support import engine
from support.chaos import FULL, SEED, Rig, newest_step

pytestmark = pytest.mark.unsanitized

LONGER = {"stage.0.steps": 300, "checkpoint.every": 25, "trajectory.every": 3}


def timed_rig(folder, trajectory_format):
    """And how long one run takes on this machine, which only scales the delays."""
    rig = Rig(folder, trajectory_format, LONGER)
    start = time.monotonic()
    rig.run()
    return rig, time.monotonic() - start


def start(*command, **options):
    return subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL, **options)


def test_random_kills_change_nothing(folder, trajectory_format):
    rig, seconds = timed_rig(folder, trajectory_format)
    chance = random.Random(f"{SEED} {trajectory_format}")
    wanted = 500 if FULL else 25
    runs, steps_at_kills = 0, []
    while len(steps_at_kills) < wanted:
        rig.reset()
        while len(steps_at_kills) < wanted:
            with start(engine.ENGINE, "run", *rig.arguments(), stdout=subprocess.DEVNULL) as process:
                time.sleep(seconds * chance.random() ** 2)  # early moments most of all
                process.kill()
            if process.returncode == 0:
                seconds *= 0.9
                break
            assert process.returncode == -signal.SIGKILL
            steps_at_kills.append(newest_step(rig.directory))
        rig.run()
        rig.assert_finished(f"run {runs}")
        assert not list(rig.directory.glob("checkpoints/*.h5.*"))
        engine.perdure("verify", rig.directory, "--device", "cpu")
        runs += 1
    print(f"{trajectory_format}: {wanted} kills in {runs} runs, after {len(set(steps_at_kills))} checkpoints")


def test_the_loop_outlasts_random_kills(folder, trajectory_format):
    rig, seconds = timed_rig(folder, trajectory_format)
    chance = random.Random(f"{SEED} loop {trajectory_format}")
    wanted, kills = 25 if FULL else 4, 0
    command = [engine.LOOP, *rig.arguments(), "--max-retries", 1000]
    while kills < wanted:
        rig.reset()
        with start(*command, stdout=subprocess.DEVNULL, env={**os.environ, "PERDURE_BACKOFF": "0"}) as loop:
            while loop.poll() is None and kills < wanted:
                time.sleep(seconds * chance.random() / 2)
                kills += kill_engine_of(loop.pid, rig.directory)
        assert loop.returncode == 0
        rig.assert_finished("under the loop")


def kill_engine_of(loop, directory):
    """Kills the process that signed the lock, if it is still that loop's child."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError, IndexError):
        process = int((directory / "lock").read_text().split()[1])
        with open(f"/proc/{process}/stat") as file:
            state, parent = file.read().rpartition(")")[2].split()[:2]
        if int(parent) == loop and state != "Z":
            os.kill(process, signal.SIGKILL)
            return True
    return False
