"""One system over the tasks of a Slurm job."""

import pytest
from support.attempts import events, exits
from support.chaos import final_bytes
from support.engine import ENGINE, LOOP, require_cuda, run, write
from support.ranks import LOCAL
from support.slurm import facts, slurm, submit, wait_for_end

CPU = ("--device", "cpu", "--threads", 1)


@pytest.fixture
def config(tmp_path):
    config = write(tmp_path / "job.toml")
    run(config, tmp_path / "unbroken")
    return config


@pytest.mark.parametrize(("plugin", "mpicc"), [("pmix", "mpicc.openmpi"), ("pmi2", "mpicc.mpich")])
def test_srun_starts_the_ranks_and_the_loop_survives_a_kill(plugin, mpicc, config, tmp_path):
    words = ("--mpi", "--launcher", f"srun --mpi={plugin} -n 3", "--inject", "kill@120:rank=1", *CPU)
    slurm(LOOP, config, *words, cwd=tmp_path, env=LOCAL | {"MPICC": mpicc})
    assert exits(tmp_path / "job.run") == [137, 0]
    assert events(tmp_path / "job.run", "end")[0]["rank"] == 1
    assert final_bytes(tmp_path / "job.run") == final_bytes(tmp_path / "unbroken")


@pytest.mark.parametrize(
    "size", ["--nodes=2 --ntasks-per-node=2", "--nodes=1-2 --ntasks-per-node=2", "--nodes=2 --ntasks=4"]
)
def test_the_template_goes_on_without_the_node_of_the_bad_rank(size, config, tmp_path, monkeypatch):
    require_cuda()
    for name, value in (LOCAL | {"SLURM_MPI_TYPE": "pmi2", "MPICC": "mpicc.mpich"}).items():
        monkeypatch.setenv(name, value)
    options = ["--partition=two", *size.split()]
    # On one node, the job is told of a card that is not there.
    engine = write(
        tmp_path / "engine",
        f'#!/bin/sh\n[ $SLURMD_NODENAME = b ] && export CUDA_VISIBLE_DEVICES=99\nexec "{ENGINE}" "$@"\n',
    )
    engine.chmod(0o755)
    job = submit(tmp_path, options, [config, "--mpi", "--max-retries", 1, "--threads", 1, "--engine", engine])
    assert wait_for_end(job)["JobState"] == "COMPLETED"
    directory = tmp_path / "job.run"
    nodes = [entry["node"] for entry in events(directory, "rank")]
    assert nodes == ["a", "a", "b", "b", "a", "a"]
    assert (exits(directory)[0], events(directory, "end")[0]["node"]) == (69, "b")
    assert facts(job)["ExcNodeList"] == "b"
    assert final_bytes(directory) == final_bytes(tmp_path / "unbroken")
