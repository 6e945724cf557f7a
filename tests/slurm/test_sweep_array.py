"""Sweeps on a real scheduler."""

import json
import os
import re
import signal
import tomllib

import perdure
import pytest
from support.attempts import events
from support.engine import ENGINE, write
from support.slurm import facts, is_pending, slurm, wait_for_end
from support.sweeps import TWELVE, digests, directory_of, points, solo_digests, sweep, write_sweep
from support.waiting import wait_for


def submit_sweep(config, *arguments, **options):
    slurm("sinfo")  # refuses any cluster but the private one
    printed = sweep(config, "--submit", *arguments, **options).stdout
    found = re.search(r"array (\d+)", printed)
    return found and found[1], printed


def test_twelve_points_as_an_array_through_kills_and_requeues(tmp_path):
    folder = tmp_path / "it's 100%j $(a) folder"
    folder.mkdir()
    config = write_sweep(folder, TWELVE)
    solo = solo_digests(config, tmp_path / "solo")
    names, directory = list(solo), directory_of(config)

    # Four points stall halfway, so that what befalls their tasks finds them unfinished on any machine.
    held = [word for name in names[:4] for word in ("--inject-into", name)]
    job, printed = submit_sweep(
        config, "--inject", "stall@120", *held, "--watchdog", "10min", "--sbatch=--cpus-per-task=1"
    )
    assert "12 points as 12 tasks" in printed
    assert "nothing to submit" in submit_sweep(config)[1]
    for name in names[:4]:
        wait_for(lambda name=name: events(directory / name, "inject"), seconds=60)
    engines = [events(directory / name, "start")[0]["pid"] for name in names[:4]]

    os.kill(engines[0], signal.SIGKILL)  # the loop starts it again
    slurm("scontrol", "requeue", f"{job}_1")  # as when a node fails: no time for a checkpoint
    os.kill(engines[1], signal.SIGKILL)
    os.kill(engines[2], signal.SIGSTOP)  # so that the signal can be seen to arrive
    slurm("scancel", "--batch", "--signal=USR1", f"{job}_2")  # the task requeues itself
    wait_for(lambda: is_pending(engines[2], signal.SIGUSR1))
    os.kill(engines[2], signal.SIGKILL)
    slurm("scancel", "--full", "--signal=KILL", f"{job}_3")  # gone for good
    wait_for_end(job)
    assert [facts(f"{job}_{task}")["Restarts"] for task in range(3)] == ["0", "1", "1"]
    assert set(digests(config)) == set(names) - {names[3]}
    assert "start 2 on a" in (directory / "jobs/1/task-2.log").read_text()

    job, printed = submit_sweep(config)
    assert "1 point as 1 task" in printed
    wait_for_end(job)
    assert digests(config) == solo
    assert [point["attempts"] > 1 for point in points(config).values()] == [True] * 4 + [False] * 8
    assert "nothing to submit" in submit_sweep(config)[1]


def test_an_array_stays_within_the_clusters_limit(tmp_path):
    config = write_sweep(tmp_path, "replicas = 2500")
    job, printed = submit_sweep(config, "--sbatch=--hold", "--tasks-at-once", 5)
    try:
        assert "2500 points as 200 tasks" in printed and facts(job)["ArrayTaskId"] == "0-199%5"
        assert "the queue has 2500 points" in submit_sweep(config)[1]
    finally:
        slurm("scancel", job)


def test_the_ranks_of_srun_share_the_points(tmp_path):
    config = write_sweep(tmp_path, "replicas = 3")
    printed = slurm(
        "srun", "--ntasks=2", ENGINE, "sweep", config, "--device", "cpu", "--threads", 1, cwd=tmp_path
    )
    assert "2 of 2 points finished" in printed and "1 of 1 points finished" in printed
    assert digests(config) == solo_digests(config, tmp_path / "solo")


@pytest.mark.parametrize("launch", ["pty", "submitted"])
def test_a_task_that_is_alone_runs_the_whole_sweep(tmp_path, launch):
    config = write_sweep(tmp_path, "replicas = 4")
    command = f"{ENGINE} sweep {config} --device cpu --threads 1"
    if launch == "pty":  # srun wants a terminal
        shell = write(tmp_path / "shell", f"#!/bin/sh\n[ $SLURM_PROCID != 0 ] || {command}\n")
        shell.chmod(0o755)
        slurm("script", "--quiet", "--return", "--command", f"srun -n 4 --pty {shell}", "log", cwd=tmp_path)
    else:  # the job inherits the step's variables
        submit = f"[ $SLURM_PROCID != 0 ] || sbatch --parsable --wrap '{command}'"
        job = slurm("srun", "--ntasks=4", "sh", "-c", submit, cwd=tmp_path)
        assert wait_for_end(job)["JobState"] == "COMPLETED"
    assert len(digests(config)) == 4


def test_no_rank_ends_while_another_is_at_work(tmp_path):
    config = write_sweep(tmp_path, "replicas = 2")
    slow = ("--inject", "stall@100", "--inject-into", "replica=1", "--watchdog", "6s")
    words = (ENGINE, "sweep", config, "--device", "cpu", "--threads", 1, *slow)
    slurm("srun", "--ntasks=2", "--wait=3", *words, cwd=tmp_path)
    assert len(digests(config)) == 2


def test_the_ranks_of_a_node_share_its_memory():
    def memory_of_each(ranks):
        lines = slurm("srun", f"--ntasks={ranks}", ENGINE, "doctor", "--json", "--dir", "/tmp").splitlines()
        return [json.loads(line)["checks"][0]["facts"]["memory_bytes"] for line in lines]

    assert memory_of_each(3) == [memory_of_each(1)[0] // 3] * 3


@pytest.mark.parametrize(("options", "wanted"), [([], "gpu:1"), (["--sbatch=--gpus=2"], "gpu:2")])
def test_an_array_asks_for_one_gpu_unless_told_otherwise(tmp_path, options, wanted):
    config = write_sweep(tmp_path, "")
    job, _ = submit_sweep(config, "--sbatch=--hold", *options, device="auto")
    found = [value for key, value in facts(job).items() if key.startswith("TresPer")]
    slurm("scancel", job)
    assert [value.removeprefix("gres:") for value in found] == [wanted]


def test_a_sweep_is_submitted_from_python(tmp_path, capsys):
    slurm("sinfo")
    config = write_sweep(tmp_path, "replicas = 2")
    submitted = perdure.sweep(
        tomllib.loads(config.read_text()), tmp_path / "sweep", submit=True, device="cpu"
    )
    wait_for_end(re.search(r"array (\d+)", capsys.readouterr().out)[1])
    assert {name: run.digest for name, run in submitted.items()} == solo_digests(config, tmp_path / "solo")
