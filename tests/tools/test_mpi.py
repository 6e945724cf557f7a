"""One system over the ranks of an MPI job. tests/physics/test_domains.py has the physics."""

import os
import shutil
import signal

import pytest
from support.attempts import await_stepping, contents, events, exits, inject, started
from support.chaos import final_bytes
from support.engine import ENGINE, LOOP, call, perdure, run, sets, status, write
from support.outputs import checkpoints
from support.ranks import LOCAL, MPIS, await_exit, launcher, loop_ranks, pids, run_ranks, started_ranks
from support.waiting import wait_for

LIMIT = 160 << 20
LARGER = {"system.cells": "[7, 7, 7]", "analysis": '[{ kind = "rdf", every = 20, r_max = 3.0 }]'}


@pytest.fixture(params=MPIS)
def mpi(request):
    return request.param


@pytest.fixture
def config(tmp_path):
    return write(tmp_path / "liquid.toml")


@pytest.fixture
def unbroken(config, tmp_path):
    run(config, tmp_path / "unbroken", settings=LARGER)
    return final_bytes(tmp_path / "unbroken")


def heedless_launcher(ranks):
    """It is late to hear of a death, as srun is unless it is told to mind."""
    return [*launcher("mpich", ranks), "sh", "-c", '"$@"; sleep 30', "sh"]


def blamed(directory):
    return [(entry["ending"], entry.get("rank")) for entry in events(directory, "end")]


def test_any_number_of_ranks_writes_the_bytes_of_one_process(mpi, device, config, unbroken, tmp_path):
    for ranks in (1, 2, 3, 4, 8):
        directory = tmp_path / f"on{ranks}"
        said = run_ranks(mpi, ranks, config, directory, settings=LARGER, device=device).stdout
        assert final_bytes(directory) == unbroken
        assert said.count("finished at step 200") == 1
        named = events(directory, "rank")
        assert [entry["rank"] for entry in named] == list(range(ranks))
        assert len({entry["pid"] for entry in named}) == ranks
        assert all(entry["host"] and bool(entry["uuid"]) == (device == "gpu") for entry in named)
        assert not list(directory.glob("*.draft"))


def test_a_run_resumes_on_any_other_number(config, unbroken, tmp_path):
    directory = tmp_path / "run"
    for mpi, ranks, step in ("openmpi", 4, 60), ("mpich", 3, 120):
        run_ranks(mpi, ranks, config, directory, *inject(f"kill@{step}:rank=2"), settings=LARGER, expect=None)
    run(config, directory, *inject("kill@160"), settings=LARGER, expect=-signal.SIGKILL)
    run_ranks("openmpi", 2, config, directory, settings=LARGER)
    assert [entry["step"] for entry in events(directory, "start")] == [0, 50, 100, 150]
    assert final_bytes(directory) == unbroken


def test_a_sticky_error_in_one_rank_is_blamed_on_it_and_loses_nothing(
    mpi, device, config, unbroken, tmp_path
):
    directory = tmp_path / "run"
    loop_ranks(mpi, 3, config, directory, *inject("sticky@120:rank=2"), settings=LARGER, device=device)
    assert exits(directory) == [80, 0]
    end, culprit = events(directory, "end")[0], events(directory, "rank")[2]
    assert (end["rank"], end["host"], end["uuid"]) == (2, culprit["host"], culprit["uuid"])
    assert status(directory)["history"][0]["rank"] == 2
    assert end["simulated"] == (device == "cpu")
    assert f"in rank 2 on host {culprit['host']}" in end["message"]
    assert final_bytes(directory) == unbroken


def test_a_fault_that_repeats_names_its_kernel_and_its_rank(device, config, tmp_path):
    directory = tmp_path / "run"
    loop_ranks("mpich", 2, config, directory, *inject("sticky@120:rank=1:always"), device=device, expect=70)
    assert exits(directory) == [80, 80, 70]
    last = events(directory, "end")[-1]
    assert (last["rank"], last["kernel"], last["last_suspect_step"]) == (1, "injected_illegal_address", 120)


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize(
    ("fault", "ending", "code"), [("crash", "crash", 139), ("stall", "hang", 81), ("kill", "killed", 137)]
)
def test_each_fault_ends_all_ranks_and_names_its_own(fault, ending, code, rank, config, unbroken, tmp_path):
    directory = tmp_path / "run"
    patience = ("--watchdog", "3s") if fault == "stall" else ()
    words = heedless_launcher(3)
    with started_ranks(
        words, config, directory, *inject(f"{fault}@120:rank={rank}"), *patience, settings=LARGER
    ):
        await_exit(pids(directory, 3))
    assert blamed(directory) == [(ending, rank)]
    assert exits(directory) == [code]
    run(config, directory, settings=LARGER)
    assert final_bytes(directory) == unbroken


@pytest.mark.parametrize("rank", [0, 2])
def test_a_stopped_rank_is_found_by_its_silence(rank, config, tmp_path):
    directory = tmp_path / "run"
    with started_ranks(heedless_launcher(3), config, directory, "--watchdog", "2s"):
        ranks = pids(directory, 3)
        os.kill(ranks[rank], signal.SIGSTOP)
        await_exit(ranks[:rank] + ranks[rank + 1 :])
        os.kill(ranks[rank], signal.SIGCONT)  # it must not blame the others for having gone
        await_exit(ranks)
    assert blamed(directory) == [("hang", rank)]


def test_a_signal_to_any_rank_stops_all_with_one_checkpoint(mpi, config, tmp_path):
    directory = tmp_path / "run"
    with started_ranks(launcher(mpi, 3), config, directory) as job:
        os.kill(pids(directory, 3)[2], signal.SIGTERM)
        assert job.wait(60) == 75
    (end,) = events(directory, "end")
    assert "stopped by SIGTERM" in end["message"]
    assert end["step"] == events(directory, "checkpoint")[-1]["step"]
    run(
        config,
        tmp_path / "alone",
        settings={"stage.0.steps": end["step"], "thermo.every": 1000, "trajectory.every": 1000},
    )
    assert status(tmp_path / "alone")["digest"] == end["digest"]


def test_the_loop_passes_a_signal_through_the_launcher(mpi, config, tmp_path):
    directory = tmp_path / "run"
    with started_ranks(launcher(mpi, 2), config, directory, in_loop=True) as job:
        pids(directory, 2)
        job.terminate()
        assert job.wait(60) == 75
    assert exits(directory) == [75]


def test_the_ranks_die_with_their_loop(config, tmp_path):
    directory = tmp_path / "run"
    with started_ranks(launcher("mpich", 2), config, directory, in_loop=True) as job:
        ranks = pids(directory, 2)
        job.kill()
        job.wait()
        await_exit(ranks)
    assert len(events(directory, "start")) == 1


def test_the_loop_goes_by_the_journal_and_not_by_the_launcher(config, tmp_path):
    forgetful = write(tmp_path / "forgetful", f'#!/bin/sh\n{" ".join(launcher("mpich", 2))} "$@"\nexit 0\n')
    forgetful.chmod(0o755)
    words = ("--mpi", "--launcher", forgetful, "--dir", tmp_path / "run", "--device", "cpu")
    call(LOOP, config, *words, *inject("sticky@20:rank=1"), "--set", "stage.0.steps=60", env=LOCAL)
    assert exits(tmp_path / "run") == [80, 0]


def test_a_blow_up_has_the_message_of_one_process(mpi, config, tmp_path):
    reckless = {"stage.0.dt": 0.08}
    alone = run(config, tmp_path / "alone", settings=reckless, expect=65).stderr
    assert loop_ranks(mpi, 3, config, tmp_path / "run", settings=reckless, expect=65).stderr.count(alone) == 1


def test_a_flipped_bit_in_one_rank_is_computed_again(config, unbroken, tmp_path):
    run_ranks("mpich", 3, config, tmp_path / "run", *inject("flip-exponent@120:rank=1"), settings=LARGER)
    assert blamed(tmp_path / "run") == [("unstable", 1), ("finished", None)]
    assert final_bytes(tmp_path / "run") == unbroken


def test_a_mistake_is_told_once_and_leaves_nothing(mpi, config, tmp_path):
    said = loop_ranks(mpi, 3, config, tmp_path / "run", settings={"force.0.cutof": 1}, expect=2).stderr
    assert said.count("perdure: error") == 1
    assert "cutof" in said
    assert not (tmp_path / "run").exists()


def test_ranks_that_lack_the_option_are_told_of_it(config, tmp_path):
    with started(config, tmp_path / "run"):
        await_stepping(tmp_path / "run")
        assert "add --mpi" in run(config, tmp_path / "run", env={"MPI_LOCALNRANKS": "2"}, expect=73).stderr


def test_a_finished_run_is_left_as_it_is(config, tmp_path):
    run(config, tmp_path / "run")
    before = contents(tmp_path / "run")
    assert "already finished" in loop_ranks("mpich", 2, config, tmp_path / "run").stdout
    assert {path: data for path, data in contents(tmp_path / "run").items() if path.name != "lock"} == {
        path: data for path, data in before.items() if path.name != "lock"
    }


def test_ranks_with_different_engines_refuse_to_start(mpi, config, tmp_path):
    other = shutil.copy(ENGINE, tmp_path / "other")
    with open(other, "ab") as file:
        file.write(b"\0")
    words = ("run", config, "--mpi", "--dir", tmp_path / "run")
    said = call(*launcher(mpi, 2), ENGINE, *words, ":", "-n", 1, other, *words, env=LOCAL, expect=2).stderr
    assert "rank 2 on host" in said
    assert "runs another engine" in said
    assert not (tmp_path / "run").exists()


def test_a_rank_without_its_gpu_is_named(config, tmp_path):
    words = (ENGINE, "run", config, "--mpi", "--dir", tmp_path / "run", "--device")
    result = call(
        *launcher("mpich", 1), *words, "cpu", ":", "-n", 1, *words, "gpu:99", env=LOCAL, expect=None
    )
    (end,) = events(tmp_path / "run", "end")
    assert end["rank"] == 1
    assert end["exit"] == result.returncode != 0
    assert end["message"].startswith("rank 1 on host")


def test_the_mpi_of_another_launcher_is_refused(config, tmp_path):
    launcher("openmpi", 1)
    said = run_ranks(
        "mpich", 2, config, tmp_path / "run", env={"MPICC": "mpicc.openmpi", "PERDURE_MPI_SHIM": ""}, expect=2
    ).stderr
    assert "the launcher has started 2 ranks, but the MPI that was loaded sees only one" in said
    assert not (tmp_path / "run").exists()


def test_nodes_without_a_compiler_take_a_shim_from_elsewhere(config, tmp_path):
    launcher("mpich", 1)
    bare = {"MPICC": "no-such-mpicc", "PERDURE_MPI_SHIM": ""}
    assert "perdure build-mpi" in run_ranks("mpich", 1, config, tmp_path / "run", env=bare, expect=2).stderr
    perdure("build-mpi", tmp_path / "shim.so", env={"MPICC": "mpicc.mpich"})
    run_ranks(
        "mpich", 2, config, tmp_path / "run", env=bare | {"PERDURE_MPI_SHIM": str(tmp_path / "shim.so")}
    )
    assert exits(tmp_path / "run") == [0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--mpi"], "--mpi needs a launcher"),
        (["--launcher", "mpirun -n 2"], "--launcher needs --mpi"),
        (["--mpi", "--launcher", "no-such-launcher -n 2"], "cannot run the launcher"),
        (["--domains", "0"], "--domains must be from 1"),
        (["--domains", "2", "--inject", "kill@5:rank=2"], "the last rank is 1"),
    ],
)
def test_options_that_cannot_work_are_refused(words, message, config, tmp_path):
    assert message in call(LOOP, config, "--dir", tmp_path / "run", *words, expect=2).stderr


def test_a_replay_takes_ranks_too(config, tmp_path):
    run(config, tmp_path / "run")
    words = (
        "--replay",
        tmp_path / "run",
        "--from",
        110,
        "--to",
        150,
        "--dir",
        tmp_path / "again",
        "--device",
        "cpu",
    )
    call(LOOP, *words, "--mpi", "--launcher", " ".join(launcher("mpich", 3)), env=LOCAL)
    wait_for(lambda: events(tmp_path / "again", "proof"))
    assert len(events(tmp_path / "again", "rank")) == 3


@pytest.mark.unsanitized
def test_no_rank_needs_the_memory_of_the_whole_system(config, tmp_path):
    """Each may have less than the files that it helps to write."""
    big = {"system.cells": "[100, 100, 50]", "force": "[]", "stage.0.steps": 2, "trajectory.every": 1}
    limit = ("prlimit", f"--data={LIMIT}")
    run(config, tmp_path / "whole", settings=big | {"stage.0.steps": 4})
    words = (ENGINE, "run", config, "--dir", tmp_path / "run", "--device", "cpu", *sets(big))
    assert "memory" in call(*limit, *words, expect=71).stderr
    for ranks, steps in (16, 2), (15, 4):
        more = ("--mpi", "--set", f"stage.0.steps={steps}")
        call(*launcher("mpich", ranks), *limit, *words, *more, env=LOCAL)
    assert status(tmp_path / "run")["digest"] == status(tmp_path / "whole")["digest"]
    assert checkpoints(tmp_path / "run")[-1].stat().st_size > LIMIT
