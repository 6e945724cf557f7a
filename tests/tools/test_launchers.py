"""What the variables of launchers and of OpenMP do to a sweep, and the LSF template with stand-ins."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.attempts import events
from support.engine import LOOP, ROOT, call, perdure, write
from support.sweeps import digests, directory_of, sweep, write_sweep


def host_facts(folder, env):
    result = perdure("doctor", "--json", "--device", "cpu", "--threads", 1, cwd=folder, env=env)
    return json.loads(result.stdout)["checks"][0]["facts"]


@pytest.mark.parametrize("how", [(), ("--once",)])
def test_a_rank_whose_fellows_never_come_runs_their_points_too(tmp_path, how):
    config = write_sweep(tmp_path, "replicas = 4")
    sweep(config, *how, env={"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "4"})
    assert len(digests(config)) == 4


def test_a_failure_in_an_absent_ranks_share_is_the_launchers_too(tmp_path):
    config = write_sweep(tmp_path, "stage.0.dt = [0.005, 0.5]")
    sweep(config, env={"PMI_RANK": "0", "PMI_SIZE": "2"}, expect=65)


def test_a_share_that_was_asked_for_says_what_it_leaves(tmp_path):
    config = write_sweep(tmp_path, "replicas = 4")
    assert "3 other points" in sweep(config, "--share", "1/4").stdout
    assert list(digests(config)) == ["replica=1"]


def test_the_ranks_of_pals_share_the_points_once_their_number_is_known(tmp_path):
    config = write_sweep(tmp_path, "replicas = 4")
    assert "--ranks" in sweep(config, env={"PALS_RANKID": "0"}, expect=2).stderr
    with ThreadPoolExecutor() as pool:
        printed = list(
            pool.map(lambda rank: sweep(config, "--ranks", 2, env={"PALS_RANKID": rank}).stdout, "01")
        )
    assert all("2 of 2 points finished" in text for text in printed)
    assert [len(events(directory_of(config) / name, "start")) for name in digests(config)] == [1] * 4


@pytest.mark.parametrize("name", ["OMP_PROC_BIND=true", "OMP_PLACES=threads", "GOMP_CPU_AFFINITY=0"])
def test_openmps_binding_takes_no_core_away(tmp_path, name):
    cores = host_facts(tmp_path, {})["cores"]
    if cores == 1:
        pytest.skip("needs two cores")
    assert host_facts(tmp_path, dict([name.split("=")]))["cores"] == cores


def test_ranks_plan_for_their_share_of_the_node(tmp_path):
    whole = host_facts(tmp_path, {})
    for env in ({"OMPI_COMM_WORLD_LOCAL_SIZE": "4"}, {"PALS_LOCAL_SIZE": "4"}, {"SLURM_GTIDS": "4,5,6,7"}):
        share = host_facts(tmp_path, env)
        assert share["memory_bytes"] == whole["memory_bytes"] // 4
        assert share["cores"] <= max(os.cpu_count() // 4, 1)
    assert (
        host_facts(tmp_path, {"SLURM_GTIDS": "0,1,2,3", "SLURM_PROCID": "0", "SLURM_PTY_PORT": "1"}) == whole
    )
    crowded = {"MPI_LOCALNRANKS": str(whole["memory_bytes"] // 10_000)}
    config = write(tmp_path / "job.toml")
    assert "ranks" in perdure("run", config, "--device", "cpu", cwd=tmp_path, env=crowded, expect=71).stderr


def test_the_lsf_template_keeps_its_log_and_leaves_a_few_hosts(tmp_path):
    write(tmp_path / LOOP.name, "#!/bin/sh\necho what the loop said; exit $CODE\n").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LSB_JOBID": "7"}
    codes = [
        call(
            "bash", ROOT / "tools/templates/lsf.sh", env={**env, "CODE": code}, cwd=tmp_path, expect=None
        ).returncode
        for code in ("75", "80", "69", "81", "80")
    ]
    assert codes == [75, 76, 76, 76, 80]
    assert (tmp_path / "perdure-7.log").read_text().count("what the loop said") == 5
