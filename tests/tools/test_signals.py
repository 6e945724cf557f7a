"""Signals, wall time, suspension, and logs that go away."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
from support.attempts import ENDLESS, await_stepping, events, started
from support.engine import ENGINE, LIQUID, LOOP, call, run, status, write
from support.outputs import assert_same_run, last_state
from support.waiting import wait_for

HEARS_HANGUP = ("env", "--default-signal=HUP")  # the tests themselves may run under nohup
# Not a preexec_fn: SciPy restarts its threads in a forked child, and one of them would take the signal.
WITH_SIGTERM_PENDING = (
    sys.executable,
    "-c",
    "import os, signal, sys\n"
    "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])\n"
    "os.kill(os.getpid(), signal.SIGTERM)\n"
    "os.execv(sys.argv[1], sys.argv[1:])",
)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGUSR2"])
def test_a_signal_gives_a_checkpoint_that_resumes_on_the_same_bits(liquid, tmp_path, name):
    directory = tmp_path / "stopped"
    with started(liquid, directory, program=(*HEARS_HANGUP, ENGINE, "run")) as engine:
        await_stepping(directory)
        assert status(directory)["state"] == "running"
        engine.send_signal(signal.Signals[name])
        assert engine.wait() == 75
    found = status(directory)
    assert (found["state"], found["steps_lost"]) == ("stopped", 0)
    assert (found["step"], found["digest"]) == last_state(directory)
    assert name in events(directory, "end")[0]["message"]

    shortened = {**ENDLESS, "stage.0.steps": found["step"] + 20}
    run(liquid, directory, settings=shortened)
    run(liquid, tmp_path / "whole", settings=shortened)
    assert_same_run(directory, tmp_path / "whole")


@pytest.mark.parametrize("resumed", [False, True])
def test_a_signal_during_start_up_is_kept(liquid, tmp_path, resumed):
    if resumed:
        run(liquid, tmp_path, settings={**ENDLESS, "stage.0.steps": 30})
    with started(liquid, tmp_path, program=(*WITH_SIGTERM_PENDING, ENGINE, "run")) as engine:
        assert engine.wait() == 75
    assert last_state(tmp_path)[0] == status(tmp_path)["step"] == (30 if resumed else 0)


def test_the_wall_time_gives_a_checkpoint(liquid, tmp_path):
    assert "wall time" in run(liquid, tmp_path, "--walltime", "0.5s", settings=ENDLESS, expect=75).stdout
    assert last_state(tmp_path)[0] == status(tmp_path)["step"] > 0


def test_the_loops_deadline_outranks_the_wall_time(liquid, tmp_path):
    run(liquid, tmp_path, "--walltime", "1d", expect=75, env={"PERDURE_DEADLINE": str(time.time())})
    run(liquid, tmp_path, "--walltime", "1ms", env={"PERDURE_DEADLINE": str(time.time() + 86400)})
    assert "PERDURE_DEADLINE" in run(liquid, tmp_path, expect=2, env={"PERDURE_DEADLINE": "noon"}).stderr


def test_checkpoints_follow_the_clock(liquid, tmp_path):
    with started(liquid, tmp_path, settings={**ENDLESS, "checkpoint.every": '"0.1s"'}):
        wait_for(lambda: len(events(tmp_path, "checkpoint")) >= 3)
    assert last_state(tmp_path)[0] > 0


def test_suspension_does_not_trip_the_watchdog(liquid, tmp_path):
    with started(liquid, tmp_path, "--watchdog", "3s") as engine:
        await_stepping(tmp_path)
        engine.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        seen = len(events(tmp_path, "fingerprint"))
        engine.send_signal(signal.SIGCONT)
        wait_for(lambda: engine.poll() is not None or len(events(tmp_path, "fingerprint")) > seen + 1)
        engine.terminate()
        assert engine.wait() == 75


def test_the_engine_dies_with_its_loop(liquid, tmp_path):
    with started(liquid, tmp_path, program=[LOOP]) as loop:
        await_stepping(tmp_path)
        loop.kill()
    wait_for(lambda: status(tmp_path)["state"] == "failed")
    assert "has ended" in run(liquid, tmp_path, expect=75, env={"PERDURE_LOOP_PID": str(loop.pid)}).stderr


@pytest.mark.parametrize("log", ["closed pipe", "blocked pipe", "full disk"])
def test_a_broken_log_does_not_end_the_run(liquid, unbroken, tmp_path, log):
    reader, writer = os.pipe()
    if log == "blocked pipe":
        os.write(writer, bytes(65536))
    else:
        os.close(reader)
    with open("/dev/full" if log == "full disk" else writer, "wb") as sink:
        with started(liquid, tmp_path, settings={}, stdout=sink, stderr=subprocess.STDOUT) as engine:
            assert engine.wait(120) == 0
    assert_same_run(tmp_path, unbroken)


def test_closed_streams_do_not_spill_into_the_run(liquid, unbroken, tmp_path):
    call(
        "sh",
        "-c",
        'exec "$@" <&- >&- 2>&-',
        "sh",
        ENGINE,
        "run",
        liquid,
        "--dir",
        tmp_path,
        "--device",
        "cpu",
    )
    assert len(events(tmp_path, "end")) == 1
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("width", [72, 80, 200])
def test_a_terminal_gets_a_bar_that_leaves_room_for_the_time_left(liquid, tmp_path, width):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    with started(liquid, tmp_path, stdout=terminal):
        os.close(terminal)
        shown = b""
        while shown.count(b"\x1b[K") < 2:
            shown += os.read(screen, 4096)
    os.close(screen)
    for line in shown[shown.index(b"\r[") :].split(b"\x1b[K")[:2]:
        assert re.fullmatch(rb"\r\[[# ]+\] step .* left", line) and len(line) <= width


@pytest.mark.parametrize("nohup", [False, True])
@pytest.mark.parametrize(
    "command", [(ENGINE, "run"), (LOOP,), (ENGINE, "sweep")], ids=["run", "loop", "sweep"]
)
def test_a_hangup_gives_a_checkpoint_unless_it_is_to_be_ignored(tmp_path, command, nohup):
    config, directory = (
        write(tmp_path / "job.toml", LIQUID + "[sweep]" * ("sweep" in command)),
        tmp_path / "out",
    )
    run_directory = directory / "replica=0" if "sweep" in command else directory
    program = (*(("nohup",) if nohup else HEARS_HANGUP), *command)
    with started(config, directory, program=program, start_new_session=True) as process:
        await_stepping(run_directory)
        if nohup:
            pid = events(run_directory, "start")[0]["pid"]
            assert int(re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1], 16) & 1
            os.killpg(process.pid, signal.SIGHUP)
        process.send_signal(signal.SIGTERM if nohup else signal.SIGHUP)
        assert process.wait() == 75
    (end,) = events(run_directory, "end")
    assert ("SIGTERM" if nohup else "SIGHUP") in end["message"] and status(run_directory)["steps_lost"] == 0
