"""Choosing and starting a GPU. The errors named in PERDURE_INJECT_CUDA are injected; the others are real."""

import contextlib
import ctypes

import pytest
from support.engine import digest_of_run, has_cuda, loop, perdure, run, write


@pytest.fixture
def config(tmp_path):
    return write(tmp_path / "liquid.toml")


def refusal():
    """Without CUDA the binary is at fault, and not the node."""
    return 69 if has_cuda() else 71


def injecting(rules):
    return {"PERDURE_INJECT_CUDA": rules}


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (3, "Xid"),
        (34, "stubs"),
        (35, "580"),
        (100, "CUDA_VISIBLE_DEVICES"),
        (802, "fabricmanager"),
        (803, "reboot"),
        (804, "cuda-compat"),
        (805, "nvidia-cuda-mps-control"),
        (807, "try again"),
        (808, "fewer processes"),
        (999, "another GPU or node"),
    ],
)
def test_a_driver_error_is_69_with_advice(config, code, advice):
    result = perdure(
        "energy", config, "--device", "gpu", env=injecting(f"cudaGetDeviceCount:{code}"), expect=refusal()
    )
    assert (advice if result.returncode == 69 else "built without CUDA") in result.stderr


@pytest.mark.parametrize("assignment", ["CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS"])
def test_auto_never_falls_back_from_an_assigned_gpu(config, tmp_path, assignment):
    env = {assignment: "0", **injecting("cudaGetDeviceCount:100")}
    run(config, tmp_path / "run", device="auto", env=env, expect=refusal())
    assert not list(tmp_path.glob("run/checkpoints/*"))


def test_auto_takes_the_cpu_where_gpus_are_hidden(config):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    on_cpu = perdure("energy", config, "--device", "cpu").stdout
    assert perdure("energy", config, env=hidden).stdout == on_cpu
    perdure("energy", config, "--device", "gpu", env=hidden, expect=refusal())


@pytest.mark.gpu
def test_a_gpu_that_is_not_there_is_69(config):
    assert "no gpu:99" in perdure("energy", config, "--device", "gpu:99", expect=69).stderr


@pytest.mark.gpu
@pytest.mark.parametrize("rule", ["cudaHostAlloc:999", "cudaHostAlloc:999@2"])
def test_a_run_that_cannot_pin_memory_gives_the_same_bits(config, tmp_path, rule):
    assert "pageable" in run(config, tmp_path / "gpu", device="gpu", env=injecting(rule)).stderr
    assert digest_of_run(config, tmp_path / "gpu") == digest_of_run(config, tmp_path / "cpu")


@pytest.mark.gpu
@pytest.mark.parametrize("rule", ["cudaSetDevice:46", "cudaSetDevice:807", "cudaMalloc:2"])
def test_a_failed_start_is_69_and_names_the_gpu(config, tmp_path, rule):
    assert "GPU-" in run(config, tmp_path / "run", device="gpu", env=injecting(rule), expect=69).stderr


@pytest.mark.gpu
@pytest.mark.parametrize(
    "rule",
    [
        "cudaFuncGetAttributes:209",
        "cudaFuncGetAttributes:209@3",  # a user's kernel may lack what the engine has
        "cudaFuncGetAttributes:400@3",
        "cudaGetLastError:209",
        "cudaSetDevice:222",
    ],
)
def test_a_binary_without_code_for_the_card_says_so_once(config, tmp_path, rule):
    said = loop(config, tmp_path / "run", device="gpu", env=injecting(rule), expect=71).stderr
    assert said.count("no code for sm_") == 1 and "starting again" not in said


@pytest.mark.gpu
def test_an_mps_error_at_one_step_again_and_again_is_not_blamed_on_the_user(config, tmp_path):
    for _ in range(3):
        result = run(
            config, tmp_path / "gpu", device="gpu", env=injecting("cudaGetLastError:810@40"), expect=80
        )
        assert "MPS" in result.stderr
    assert digest_of_run(config, tmp_path / "gpu", device="gpu") == digest_of_run(config, tmp_path / "cpu")


@contextlib.contextmanager
def holding_all_but(spare_bytes):
    cuda = ctypes.CDLL("libcuda.so.1")
    context, block = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    try:
        assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
        assert cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(free.value - spare_bytes)) == 0
        yield
    finally:
        cuda.cuCtxDestroy_v2(context)


@pytest.mark.gpu
def test_memory_held_by_another_process_is_69_alone(config, tmp_path):
    large = {"system.cells": "[64, 64, 64]", "tuning.max_neighbors": 512, "stage.0.steps": 1}
    with holding_all_but(2 << 30):
        result = run(config, tmp_path / "run", device="gpu:0", settings=large, expect=69)
    assert "held by" in result.stderr
