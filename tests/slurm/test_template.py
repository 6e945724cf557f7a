"""The Slurm template on a real scheduler."""

import os
import signal

import pytest
from support.attempts import ENDLESS, await_stepping, events
from support.engine import ENGINE, digest_of_run, sets, status, write
from support.slurm import facts, is_pending, slurm, submit, wait_for_end
from support.waiting import wait_for


def engine_script(folder, body):
    script = write(folder / "my engine", f"#!/bin/bash\n{body}\n")
    script.chmod(0o755)
    return ["--engine", script]


def test_a_run_spans_a_warning_a_requeue_and_a_kill(tmp_path):
    config, directory = write(tmp_path / "job.toml"), tmp_path / "job.run"
    settings = {"stage.0.steps": 20000, "checkpoint.every": 500, "trajectory.every": 500}
    engine = engine_script(tmp_path, f'echo $$ >> pids; exec "{ENGINE}" "$@"')
    options = [
        "job.toml",
        "--device",
        "cpu",
        "--threads",
        1,
        "--inject",
        "kill@19800",
        *engine,
        *sets(settings),
    ]
    job = submit(tmp_path, [], [*options, "--watchdog", "10min"])

    # The engine is held still, so that the warning finds the run unfinished on a machine of any speed.
    wait_for(lambda: len(list(directory.glob("checkpoints/step-*.h5"))) > 1, interval=0.005)
    pid = int((tmp_path / "pids").read_text())
    os.kill(pid, signal.SIGSTOP)
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    wait_for(lambda: is_pending(pid, signal.SIGUSR1))
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    os.kill(pid, signal.SIGCONT)

    end = wait_for_end(job)
    log = (tmp_path / f"slurm-{job}.out").read_text()
    assert (end["JobState"], end["Restarts"]) == ("COMPLETED", "1"), log
    assert all(
        text in log for text in ("start 1 on a", "SIGUSR1", "requeueing", "start 2 on a", "exit 137")
    ), log
    unbroken = tmp_path / "unbroken"
    assert status(directory)["digest"] == digest_of_run(config, unbroken, "--threads", 1, settings=settings)
    assert (directory / "thermo.csv").read_bytes() == (unbroken / "thermo.csv").read_bytes()


def test_a_cancelled_job_checkpoints_and_stays_cancelled(tmp_path):
    directory = tmp_path / "job.run"
    settings = {"stage.0.steps": 10**9, "checkpoint.every": '"1h"', "trajectory.every": 10**6}
    options = [write(tmp_path / "job.toml"), "--device", "cpu", "--threads", 1, *sets(settings)]
    job = submit(tmp_path, [], options)
    wait_for(lambda: (directory / "thermo.csv").exists() and status(directory)["step"] > 0, interval=0.3)
    slurm("scancel", job)
    end = wait_for_end(job)
    assert (end["JobState"], end["Restarts"]) == ("CANCELLED", "0")
    assert status(directory)["state"] == "stopped"


def test_the_wall_time_comes_from_the_job(tmp_path):
    engine = engine_script(
        tmp_path, 'echo "$PERDURE_DEADLINE $(SLURM_TIME_FORMAT=%s squeue -hj $SLURM_JOB_ID -o %e)" > ends'
    )
    job = submit(tmp_path, ["--time=1-00:00:00"], ["job.toml", *engine])
    assert wait_for_end(job)["JobState"] == "COMPLETED"
    deadline, end = map(float, (tmp_path / "ends").read_text().split())
    assert 60 < end - deadline <= 91


def test_an_array_task_requeues_only_itself(tmp_path):
    body = """
echo $SLURM_ARRAY_TASK_ID >> starts
[[ $SLURM_ARRAY_TASK_ID == 1 && -z $SLURM_RESTART_COUNT ]] && exit 75
until [[ $(grep -c 1 starts) == 2 ]]; do sleep 0.1; done"""
    wait_for_end(submit(tmp_path, ["--array=0-1"], ["job.toml", *engine_script(tmp_path, body)]))
    assert sorted((tmp_path / "starts").read_text().split()) == ["0", "1", "1"]


def test_a_job_leaves_a_failing_node_and_gives_up_when_none_is_left(tmp_path):
    engine = engine_script(tmp_path, "echo $SLURMD_NODENAME >> nodes; exit 80")
    job = submit(tmp_path, ["--partition=two"], ["job.toml", "--max-retries", 2, *engine])
    end = wait_for_end(job)
    assert (end["JobState"], end["ExitCode"]) == ("FAILED", "80:0")
    first = facts(job)["ExcNodeList"]
    assert (tmp_path / "nodes").read_text().split() == [first] * 2 + list({"a", "b"} - {first}) * 2


@pytest.mark.parametrize(
    ("options", "count"),
    [(["--gpus=2"], 2), (["--gpus-per-node=2"], 2), (["--gres=gpu:1"], 1), (["--gres=none"], 0), ([], 0)],
)
def test_any_of_slurms_options_asks_for_the_gpus(tmp_path, options, count):
    engine = engine_script(tmp_path, 'echo "${CUDA_VISIBLE_DEVICES//,/ }" > gpus')
    assert wait_for_end(submit(tmp_path, options, ["job.toml", *engine]))["JobState"] == "COMPLETED"
    assert len((tmp_path / "gpus").read_text().split()) == count


def test_a_job_that_was_given_no_gpu_takes_none(tmp_path):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/nvidia0").touch()
    # The engine sees a /dev in which there is a card, as on a node without ConstrainDevices.
    with_card = ("unshare", "--mount", "sh", "-c", 'mount --bind dev /dev && exec "$@"', "sh")
    energy = (*with_card, ENGINE, "energy", write(tmp_path / "job.toml"), "--threads", 1)
    slurm("srun", *energy, cwd=tmp_path)
    slurm("srun", *energy, "--device", "gpu", cwd=tmp_path, expect=2)
    broken = {"PERDURE_INJECT_CUDA": "cudaGetDeviceCount:100"}
    slurm("srun", "--gpus=1", *energy, cwd=tmp_path, env=broken, expect=69)


def test_the_users_excluded_nodes_are_no_failures(tmp_path):
    engine = engine_script(tmp_path, "echo $SLURMD_NODENAME >> nodes; [[ $SLURM_RESTART_COUNT ]] || exit 80")
    options = ["--partition=two", "--exclude=c,spare[1-3]", "--comment=my own"]
    job = submit(tmp_path, options, ["job.toml", "--max-retries", 1, *engine])
    assert wait_for_end(job)["JobState"] == "COMPLETED"
    first, second = (tmp_path / "nodes").read_text().split()
    excluded = slurm("scontrol", "show", "hostnames", facts(job)["ExcNodeList"]).split()
    assert first != second and set(excluded) == {first, "c", "spare1", "spare2", "spare3"}
    assert "Comment=my own perdure-failures=1" in slurm("scontrol", "show", "job", job)


@pytest.mark.parametrize(("failures", "state"), [(2, "COMPLETED"), (3, "FAILED")])
def test_a_requeued_job_waits_for_an_owner_as_long_as_it_may_fail(tmp_path, failures, state):
    engine = engine_script(tmp_path, "codes=(75 73 0); exit ${codes[${SLURM_RESTART_COUNT:-0}]}")
    job = submit(tmp_path, [f"--comment=perdure-failures={failures}"], ["job.toml", *engine])
    assert wait_for_end(job)["JobState"] == state


def test_a_preempted_job_checkpoints_when_its_grace_time_begins(tmp_path):
    directory = tmp_path / "job.run"
    options = [write(tmp_path / "job.toml"), "--device", "cpu", "--threads", 1, *sets(ENDLESS)]
    job = submit(tmp_path, ["--partition=low"], options)
    try:
        await_stepping(directory)
        wait_for(lambda: "perdure-signals" in slurm("squeue", "--steps", "--jobs", job, "--format=%j"))
        # The grace time is an hour, so this ends only if the job makes way by itself.
        wait_for_end(slurm("sbatch", "--parsable", "--partition=high", "--wrap=true", cwd=tmp_path))
        await_stepping(directory, attempt=2)
        assert "SIGTERM" in events(directory, "end")[0]["message"]
        assert events(directory, "start")[1]["digest"] == events(directory, "end")[0]["digest"]
    finally:
        slurm("scancel", job)
