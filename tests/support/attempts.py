"""Follows the attempts of a run, live or from their journal."""

import contextlib
import json
import subprocess

from support.engine import ENGINE, sets
from support.waiting import wait_for

ENDLESS = {"stage.0.steps": 10**9, "checkpoint.every": '"1h"', "thermo.every": 1000, "trajectory.every": 1000}
NO_BACKOFF = {"PERDURE_BACKOFF": "0"}


def events(directory, kind):
    """The whole lines of one kind in the journal."""
    path = directory / "journal.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [entry for entry in map(json.loads, lines) if entry["event"] == kind]


def exits(directory):
    return [entry.get("exit") for entry in events(directory, "end")]


def inject(*faults):
    return [word for fault in faults for word in ("--inject", fault)]


def contents(directory):
    """Every file's bytes and time of change."""
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@contextlib.contextmanager
def started(
    config, directory, *arguments, program=(ENGINE, "run"), settings=ENDLESS, device="cpu", **options
):
    """A run in the background, which is killed at the end if it is still there."""
    words = (
        *program,
        config,
        "--dir",
        directory,
        "--device",
        device,
        "--threads",
        1,
        *sets(settings),
        *arguments,
    )
    with subprocess.Popen(
        [str(word) for word in words], **{"stdout": subprocess.DEVNULL, **options}
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def await_stepping(directory, attempt=1):
    wait_for(lambda: len(events(directory, "stepping")) >= attempt)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)
