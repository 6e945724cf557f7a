"""What only a real GPU can show. Run with -s to see the times."""

import os
import shutil
import signal

import pytest
from support.attempts import NO_BACKOFF, events, exits, inject, started
from support.engine import ENGINE, LOOP, call, loop, run, sets, status
from support.outputs import assert_same_run
from support.waiting import wait_for

pytestmark = pytest.mark.gpu


def test_a_million_particles_survive_a_sticky_error_and_kills_alone(liquid, tmp_path):
    million = {
        "system.cells": [64, 64, 64],
        "stage.0.steps": 1500,
        "checkpoint.every": 500,
        "thermo.every": 100,
        "trajectory.every": 750,
    }
    run(liquid, tmp_path / "whole", settings=million, device="gpu")
    broken, faults = tmp_path / "broken", inject("kill@300", "sticky@620", "kill@1100")
    options = {"program": [LOOP], "settings": million, "device": "gpu", "env": {**os.environ, **NO_BACKOFF}}
    with started(liquid, broken, *faults, **options) as process:
        (first,) = wait_for(lambda: events(broken, "start"), interval=0.005)
        os.kill(first["pid"], signal.SIGKILL)  # as it starts the GPU
        assert process.wait() == 0
    assert [past["ending"] for past in status(broken)["history"]].count("killed") == 3
    assert exits(broken) == [80, 0]
    assert_same_run(broken, tmp_path / "whole")

    error = events(broken, "end")[0]
    assert error["error"] == "cudaErrorIllegalAddress" and not error["simulated"]
    again = min(entry["time"] for entry in events(broken, "stepping") if entry["time"] > error["time"])
    print(f"\nfrom a sticky error to stepping again, 1,048,576 particles: {again - error['time']:.2f} s")


def test_twenty_sticky_errors_leave_the_bits_and_the_free_memory_alone(liquid, unbroken, tmp_path):
    faults = inject(*(f"sticky@{step}" for step in range(5, 200, 10)))
    loop(liquid, tmp_path, *faults, device="gpu:0", env=NO_BACKOFF)
    assert exits(tmp_path) == [80] * 20 + [0]
    assert_same_run(tmp_path, unbroken)
    free = [past["free_bytes"] for past in status(tmp_path)["history"]]
    print(f"\nfree memory at the 21 starts: {min(free)} to {max(free)} bytes")
    assert free[-1] >= free[0] > 0


def test_a_stalled_kernel_is_81_alone(liquid, unbroken, tmp_path):
    assert (
        "while stepping"
        in run(liquid, tmp_path, "--watchdog", "3s", *inject("stall@73"), device="gpu", expect=81).stderr
    )
    run(liquid, tmp_path, device="gpu")
    assert_same_run(tmp_path, unbroken)


def test_a_real_blow_up_is_replayed_once(liquid, tmp_path):
    hot = {"stage.0.dt": 0.2}
    on_gpu = run(liquid, tmp_path / "gpu", settings=hot, device="gpu", expect=65).stderr
    assert exits(tmp_path / "gpu") == [None, 65]
    assert run(liquid, tmp_path / "cpu", settings=hot, expect=65).stderr.splitlines()[-1] in on_gpu


def test_the_journal_knows_the_gpu_and_kernels_can_be_timed(liquid, unbroken, tmp_path):
    assert "mean (us)" in run(liquid, tmp_path, "--time-kernels", "--separate-buffers", device="gpu").stdout
    (attempt,) = status(tmp_path)["history"]
    assert all(attempt[key] for key in ("device", "uuid", "driver_version", "runtime_version", "free_bytes"))
    assert_same_run(tmp_path, unbroken)


def test_compute_sanitizer_finds_nothing(liquid, tmp_path):
    sanitizer = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    assert sanitizer, "compute-sanitizer comes with the CUDA toolkit"
    size = sets({"system.cells": [7, 8, 9], "stage.0.steps": 60})
    options = ["--dir", tmp_path, "--device", "gpu", "--separate-buffers", "--watchdog", "5min", *size]
    result = call(sanitizer, "--tool", "memcheck", "--error-exitcode", 1, ENGINE, "run", liquid, *options)
    assert "ERROR SUMMARY: 0 errors" in result.stdout
