"""perdure doctor, on sound and on broken nodes."""

import json
import subprocess

import pytest
from support.engine import ENGINE, call, perdure
from support.preload import preloading


def doctor(folder, *arguments, device="cpu", **options):
    return perdure("doctor", "--device", device, "--threads", 1, *arguments, cwd=folder, **options).stdout


def checks(folder, *arguments, **options):
    report = json.loads(doctor(folder, "--json", *arguments, **options))
    return {check["check"]: check for check in report["checks"]}


def test_a_node_without_a_gpu_is_sound_and_nothing_is_left_behind(tmp_path):
    found = checks(tmp_path, "--dir", "not/yet.run", device="auto", env={"CUDA_VISIBLE_DEVICES": ""})
    assert {name: check["verdict"] for name, check in found.items()} == dict.fromkeys(
        ["host", "cpu", "device", "directory"], "ok"
    )
    assert "no GPU is present" in found["device"]["message"]
    assert len(found["cpu"]["facts"]["digest"]) == 32
    assert found["directory"]["facts"]["locks"] is True
    assert list(tmp_path.iterdir()) == []


def test_a_broken_gpu_is_69_and_the_other_checks_still_run(tmp_path):
    env = {"CUDA_VISIBLE_DEVICES": "0", "PERDURE_INJECT_CUDA": "cudaGetDeviceCount:100"}
    found = checks(tmp_path, device="auto", env=env, expect=69)
    assert found["driver"]["verdict"] == "failed"
    assert "--device cpu" in found["driver"]["message"]
    assert found["directory"]["verdict"] == "ok"


def test_ranks_print_a_line_each_and_share_a_directory(tmp_path):
    launchers = {
        1: {"OMPI_COMM_WORLD_LOCAL_RANK": "1", "SLURM_LOCALID": "0"},
        2: {"SLURM_LOCALID": "2", "SLURM_STEP_ID": "0"},
    }
    command = [ENGINE, "doctor", "--device", "cpu", "--threads", "1", "--dir", tmp_path]
    ranks = {
        rank: subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        for rank, env in launchers.items()
    }
    for rank, process in ranks.items():
        (line,) = process.communicate(timeout=300)[0].splitlines()
        assert f" rank {rank}: ok" in line


def test_a_batch_script_gets_the_whole_table(tmp_path):
    lines = doctor(tmp_path, env={"SLURM_LOCALID": "0"}).splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["ok", name] for name in ("host", "cpu", "device", "directory")
    ]


def test_a_file_in_place_of_the_directory_is_74(tmp_path):
    (tmp_path / "file").write_text("kept")
    assert "another --dir" in doctor(tmp_path, "--dir", "file", expect=74)
    assert (tmp_path / "file").read_text() == "kept"


def test_a_disk_that_cannot_sync_is_74(tmp_path):
    source = "#include <errno.h>\nint fsync(int f) { errno = EIO; return -1; }\n"
    env = preloading(tmp_path, source + "int fdatasync(int f) { return fsync(f); }")
    assert "Input/output error" in checks(tmp_path, env=env, expect=74)["directory"]["message"]
    assert not list(tmp_path.glob(".perdure*"))


def test_a_hung_check_is_given_up(tmp_path):
    env = preloading(tmp_path, "#include <unistd.h>\nchar* mkdtemp(char* name) { for (;;) pause(); }")
    found = checks(tmp_path, "--timeout", "1s", env=env, expect=None)
    assert found["directory"]["verdict"] == "failed"
    assert "no answer within 1 s" in found["directory"]["message"]


@pytest.mark.parametrize("option", [("--timeout", "soon"), ("--timeout", "0s"), ("--device", "tpu")])
def test_a_bad_option_is_2(option):
    assert option[0] in perdure("doctor", *option, expect=2).stderr


@pytest.mark.gpu
def test_a_sound_gpu_passes_with_the_cpus_digest(tmp_path):
    found = checks(tmp_path, device="gpu:0")
    print(json.dumps(found, indent=1))
    assert found["run"]["facts"]["digest"] == found["cpu"]["facts"]["digest"]
    assert 0 < found["memory"]["facts"]["free_bytes"] < found["memory"]["facts"]["total_bytes"]
    assert found["copies"]["facts"]["download_bytes_per_second"] > 0
    assert found["health"]["verdict"] == "ok"
    listed = call("nvidia-smi", "--query-gpu=uuid,driver_version", "--format=csv,noheader").stdout
    assert f"{found['device']['facts']['uuid']}, {found['health']['facts']['driver']}" in listed


@pytest.mark.gpu
def test_a_gpu_without_code_is_told_how_to_rebuild(tmp_path):
    found = checks(
        tmp_path, device="gpu:0", env={"PERDURE_INJECT_CUDA": "cudaFuncGetAttributes:209"}, expect=69
    )
    assert f"-DCMAKE_CUDA_ARCHITECTURES={found['device']['facts']['architecture']}" in found["run"]["message"]
