"""Telling a hardware fault from a bug. On a GPU the faults are real; on the CPU they take the same paths."""

import json
import shlex

import pytest
from support.attempts import NO_BACKOFF, events, exits, flip_a_byte, inject
from support.engine import ENGINE, loop, perdure, run, status
from support.outputs import assert_same_run, checkpoints


@pytest.mark.parametrize(
    "fault, error",
    [("sticky", "IllegalAddress"), ("misaligned", "MisalignedAddress"), ("trap", "LaunchFailure")],
)
def test_a_sticky_error_that_is_not_reproduced(liquid, unbroken, tmp_path, device, fault, error):
    message = loop(liquid, tmp_path, *inject(f"{fault}@73"), device=device).stderr
    first, second = status(tmp_path)["history"]
    assert all(
        part in message for part in (error, "steps 73 to ", first["host"], first["uuid"] or "simulated")
    )
    assert (first["exit"], first["steps_done"], first["steps_lost"], second["first_step"]) == (80, 72, 22, 50)
    assert first["not_reproduced"] and first["simulated"] == (device == "cpu")
    (replay,), (passed,) = events(tmp_path, "replay"), events(tmp_path, "not_reproduced")
    assert replay["skin"] == events(tmp_path, "end")[0]["skin"] > 0
    assert replay["threads_per_particle"] == events(tmp_path, "end")[0]["threads_per_particle"] > 0
    assert replay["check_kernels"] and passed["step"] == replay["until"] >= 73
    assert passed["step"] in [entry["step"] for entry in events(tmp_path, "checkpoint")]
    story = perdure("status", tmp_path).stdout
    assert all(part in story for part in ("not reproduced", "22 steps lost", "failures by host"))
    assert_same_run(tmp_path, unbroken)


def test_a_fault_that_repeats_is_a_bug_in_its_kernel(liquid, tmp_path, device):
    directory = tmp_path / "it's here"
    message = loop(
        liquid, directory, *inject("sticky@73:always"), device=device, expect=70, env=NO_BACKOFF
    ).stderr
    assert exits(directory) == [80, 80, 70]
    assert "kernel injected_illegal_address has faulted at step 73" in message
    (command,) = [shlex.split(line) for line in message.splitlines() if "compute-sanitizer" in line]
    assert command[3] == str(ENGINE)
    perdure(*command[4:], "--device", device)
    assert status(directory)["state"] == "finished"


def test_checked_kernels_are_named_at_once(liquid, tmp_path, device):
    message = run(liquid, tmp_path, "--check-kernels", *inject("trap@73"), device=device, expect=80).stderr
    assert "'injected_trap' at step 73" in message


def test_the_loop_gives_up_without_progress(liquid, tmp_path):
    loop(liquid, tmp_path, "--max-retries", 2, *inject("kill@73:always"), expect=137, env=NO_BACKOFF)
    assert [failure["count"] for failure in status(tmp_path)["failures"]] == [3]


def test_crashes_with_progress_between_them_are_survived(liquid, unbroken, tmp_path):
    loop(liquid, tmp_path, *inject("crash@20", "crash@120"), env=NO_BACKOFF)
    assert exits(tmp_path) == [139, 139, 0]
    assert_same_run(tmp_path, unbroken)


def test_faults_at_the_first_and_last_steps_and_at_a_checkpoint(liquid, unbroken, tmp_path):
    loop(liquid, tmp_path, *inject("kill@0", "sticky@100", "kill@100", "sticky@200"), env=NO_BACKOFF)
    assert [entry["step"] for entry in events(tmp_path, "start")] == [0, 0, 50, 50, 150]
    assert_same_run(tmp_path, unbroken)


def test_a_flipped_exponent_is_replayed_not_called_a_blow_up(liquid, unbroken, tmp_path, device):
    run(liquid, tmp_path, *inject("flip-exponent@73"), device=device)
    first, _ = status(tmp_path)["history"]
    assert (first["ending"], first["exit"], first["not_reproduced"]) == ("unstable", None, True)
    assert_same_run(tmp_path, unbroken)


def test_a_blow_up_that_repeats_is_65(liquid, tmp_path, device):
    run(liquid, tmp_path, *inject("flip-exponent@73:always"), device=device, expect=65)
    assert exits(tmp_path) == [None, 65]
    assert status(tmp_path)["step"] == 50


def test_recomputed_steps_expose_silent_corruption(liquid, unbroken, tmp_path, device):
    faults = inject("flip-low@60", "kill@90")
    run(liquid, tmp_path, *faults, device=device, expect=-9)
    message = run(liquid, tmp_path, *faults).stderr
    history = status(tmp_path)["history"]
    assert [(past["ending"], past["outvoted"]) for past in history] == [
        ("killed", True),
        ("mismatch", False),
        ("finished", False),
    ]
    assert all(part in message for part in ("mismatch at step", "(cpu)", history[0]["uuid"] or "attempt 1"))
    assert_same_run(tmp_path, unbroken)


def test_three_results_for_one_step_are_a_bug(liquid, tmp_path):
    run(liquid, tmp_path, *inject("kill@90"), expect=-9)
    with open(tmp_path / "journal.jsonl", "a") as journal:
        for value in "12":
            print(json.dumps({"event": "fingerprint", "step": 70, "value": value}), file=journal)
    assert "three results" in run(liquid, tmp_path, expect=70).stderr
    assert status(tmp_path)["step"] == 50


def test_verify_finds_a_flipped_low_bit(liquid, tmp_path, device):
    run(liquid, tmp_path, *inject("flip-low@120"), device=device)
    message = perdure("verify", tmp_path, "--device", "cpu", expect=70).stderr
    assert "steps 100 to 150" in message and "attempt 1" in message
    assert "steps 150 to 200" in perdure("verify", tmp_path, "--device", device, "--from", 150).stdout
    assert "100 150 200" in perdure("verify", tmp_path, "--from", 7, expect=2).stderr


def test_verify_names_a_damaged_file(liquid, tmp_path):
    run(liquid, tmp_path)
    for path in (checkpoints(tmp_path)[1], tmp_path / "thermo.csv"):
        flip_a_byte(path)
        assert path.name in perdure("verify", tmp_path, "--device", "cpu", expect=66).stderr
        flip_a_byte(path)
    perdure("verify", tmp_path, "--device", "cpu")
