"""perdure-loop against a fake engine that follows a script of endings."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from support.engine import LOOP, call
from support.waiting import wait_for

# Each word of $ENDINGS is one attempt: an exit code, kill, wait or save, after "+" for a new checkpoint.
FAKE = r"""#!/usr/bin/env bash
printf '%s\n' "$@" > arguments
echo "${PERDURE_DEADLINE:-none} $PERDURE_LOOP_PID $PPID" >> attempts
count=$(wc -l < attempts)
read -ra endings <<< "$ENDINGS"
ending=${endings[count - 1]}
if [[ $ending == +* ]]; then
  mkdir -p "$RUN/checkpoints" && touch "$RUN/checkpoints/step-00$((count * 4)).h5"
fi
case ${ending#+} in
  kill) kill -9 $$ ;;
  wait)
    for name in TERM INT USR1 USR2; do trap "echo $name > got; exit $AFTER_SIGNAL" $name; done
    touch ready
    while :; do sleep 0.02; done ;;
  save)
    trap 'trap "" TERM; sleep 0.05; touch saved; exit 75' TERM
    touch ready
    while :; do sleep 0.02; done ;;
  *) exit "${ending#+}" ;;
esac
"""
SIGNALS = ["TERM", "INT", "USR1", "USR2"]

pytestmark = pytest.mark.unsanitized


@pytest.fixture(autouse=True)
def fake_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUN", "job.run")
    monkeypatch.setenv("PERDURE_BACKOFF", "0")
    (tmp_path / "fake engine").write_text(FAKE)
    (tmp_path / "fake engine").chmod(0o755)


def lines(name):
    with open(name) as file:
        return file.read().splitlines()


def loop(endings, *options, expect=0, **env):
    command = [LOOP, "configs/job.toml", "--engine", "fake engine", *options]
    return call(*command, expect=expect, env={"ENDINGS": endings, **env}, timeout=60)


@contextlib.contextmanager
def start(endings, **env):
    command = [LOOP, "job.toml", "--engine=./fake engine"]
    environment = {**os.environ, "ENDINGS": endings, **env}
    process = subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("code", [0, 1, 2, 65, 66, 70, 71, 73, 75])
def test_final_codes_end_the_loop(code):
    loop(f"{code} 0", expect=code)
    assert len(lines("attempts")) == 1


@pytest.mark.parametrize("ending", ["69", "74", "80", "81", "82", "kill"])
def test_passing_faults_are_retried(ending):
    loop(f"{ending} {ending} 0")
    assert len(lines("attempts")) == 3


def test_gives_up_with_the_last_code():
    assert "giving up" in loop("80 kill 74 0", "--max-retries=3", expect=74).stderr
    assert len(lines("attempts")) == 3


def test_outgrown_lists_are_no_faults_unless_they_never_end():
    loop("82 80 82 82 82 0", "--max-retries=2")
    os.remove("attempts")
    loop("82 " * 101, expect=82)
    assert len(lines("attempts")) == 100


@pytest.mark.parametrize("directory", [None, "my run"])
def test_a_newer_checkpoint_starts_the_count_again(directory):
    options = ["--dir", directory] if directory else []
    loop("80 +80 +80 80 +80 80 81 0", "--max-retries", 2, *options, expect=81, RUN=directory or "job.run")
    assert len(lines("attempts")) == 7


def test_options_reach_the_engine_whole():
    loop("0", "--set", 'a="x  *"', "--max-retries", 1, "--set=b=2", "--check-kernels", "--new=1")
    expected = ["run", "configs/job.toml", "--set", 'a="x  *"', "--set", "b=2", "--check-kernels", "--new=1"]
    assert lines("arguments") == expected
    deadline, loop_pid, parent = lines("attempts")[0].split()
    assert (deadline, loop_pid) == ("none", parent)


@pytest.mark.parametrize(
    "endings, pauses",
    [
        ("80 80 80 0", [0, 2, 4]),
        ("+80 +kill +81 0", [0, 0, 0]),
        ("82 82 82 0", [0, 0, 0]),
        ("69 69 74 0", [5, 12, 24]),
    ],
)
def test_backs_off_only_when_that_can_help(endings, pauses):
    log = loop(endings, PERDURE_BACKOFF="0.001").stderr
    assert [round(1000 * float(pause)) for pause in re.findall(r"again in (\S+) s", log)] == pauses


@pytest.mark.parametrize(
    "text, seconds",
    [
        ("3h50min", 13800),
        ("450s", 450),
        ("100.5s", 100.5),
        ("08:09:10", 29350),
        ("1d", 86400),
        ("2-00:10:00", 173400),
        ("10:00", 600),
        ("1h 5m", 3900),
    ],
)
def test_one_deadline_serves_all_attempts(text, seconds):
    before = time.time()
    loop("80 0", "--walltime", text)
    (deadline,) = {line.split()[0] for line in lines("attempts")}
    assert before - 0.001 <= float(deadline) - seconds <= time.time()


def test_an_earlier_deadline_from_outside_holds():
    loop("80 0", "--walltime=1h", expect=75, PERDURE_DEADLINE="1000")
    assert [line.split()[0] for line in lines("attempts")] == ["1000"]


def test_the_deadline_cuts_a_back_off_short():
    loop("69 0", "--walltime=0.5s", expect=75, PERDURE_BACKOFF="1000")
    assert len(lines("attempts")) == 1


@pytest.mark.parametrize(
    "name, ending, code", [*((name, 75, 75) for name in SIGNALS), ("TERM", 80, 75), ("TERM", 0, 0)]
)
def test_signals_are_forwarded_and_nothing_restarts(name, ending, code):
    with start("wait 0", AFTER_SIGNAL=str(ending)) as process:
        wait_for(lambda: os.path.exists("ready"))
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert process.wait(60) == code
    assert lines("got") == [name]
    assert len(lines("attempts")) == 1


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_ends_a_back_off(name):
    with start("69 0", PERDURE_BACKOFF="1000") as process:
        assert "starting again" in process.stderr.readline()
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert process.wait(60) == 75
    assert len(lines("attempts")) == 1


def test_finds_the_engine_beside_itself_then_on_path(tmp_path):
    for folder in ("bin", "path"):
        os.mkdir(folder)
    script = shutil.copy(LOOP, tmp_path / "bin")
    os.symlink("/bin/false", "path/perdure")
    env = {"ENDINGS": "65", "PATH": f"{tmp_path / 'path'}:{os.environ['PATH']}"}
    call(script, "job.toml", env=env, expect=1)
    shutil.copy("fake engine", "bin/perdure")
    call(script, "job.toml", env=env, expect=65)


@pytest.mark.parametrize(
    "options",
    [
        ["--max-retries", "-1"],
        ["--max-retries"],
        ["--walltime", "soon"],
        ["--walltime=5"],
        ["--engine", "./no"],
    ],
)
def test_bad_options_are_named(options):
    assert options[0].split("=")[0] in loop("0", *options, expect=2).stderr
    assert not os.path.exists("attempts")


def test_a_burst_of_signals_does_not_end_the_loop_before_its_engine(tmp_path):
    """Slurm signals every process of a job, and the batch script passes the same signal on."""
    for spacing in range(20):
        for name in ("attempts", "ready", "saved"):
            (tmp_path / name).unlink(missing_ok=True)
        with start("save") as process:
            wait_for((tmp_path / "ready").exists, interval=0.005)
            for count in range(20):
                process.terminate()
                time.sleep(1e-5 * (spacing + count))
            assert process.wait() == 75
            assert (tmp_path / "saved").exists()
