"""Runs a case once, and takes its rate from the run's journal."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.programs import output_of
from benchmarks.workloads import SWEEPS, Case

WARM_UP_STEPS = 500  # of the timed stage, in which the engine tunes itself
LEAST_SECONDS = 0.2  # the journal's times are whole milliseconds


@dataclass
class Timing:
    rate: float  # in particle-steps a second
    device: str
    digest: str
    details: str
    printed: str  # by the engine


def read_journal(directory: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (directory / "journal.jsonl").read_text().splitlines()]


def steps_to_time(options: argparse.Namespace, particles: int) -> int:
    return int(min(max(round(options.work * 1e9 / particles), options.least_steps), options.most_steps))


def run_engine(
    options: argparse.Namespace, engine: Path, command: str, case: Case, settings: list[str], directory: Path
) -> str:
    words = [word for setting in case.settings + settings for word in ("--set", setting)]
    words += shlex.split(options.pass_on)
    words += ["--mpi"] if options.launcher else ["--domains", str(options.domains)] if options.domains else []
    return output_of(
        *shlex.split(options.launcher),
        engine,
        command,
        case.config,
        "--dir",
        directory,
        "--device",
        options.device,
        *words,
    )


def time_sweep(options: argparse.Namespace, engine: Path, case: Case, directory: Path) -> Timing:
    """From the first point's start to the last one's end, so with every start-up and checkpoint."""
    steps = steps_to_time(options, case.particles * options.replicas)
    settings = [f"stage.timed.steps={steps}", f"sweep.replicas={options.replicas}"]
    printed = run_engine(options, engine, "sweep", case, settings, directory)
    events = [event for point in sorted(directory.glob("replica=*")) for event in read_journal(point)]
    last = {event["event"]: event for event in events}
    seconds = max(event["time"] for event in events) - min(event["time"] for event in events)
    rate = options.replicas * case.particles * last["end"]["step"] / seconds
    details = f"{options.replicas} replicas"
    return Timing(rate, last["device"]["name"], last["checkpoint"]["digest"], details, printed)


def time_run(options: argparse.Namespace, engine: Path, case: Case, directory: Path) -> Timing:
    """Between the first and the last fingerprint that the journal notes after the warm-up."""

    def run_to(steps: int) -> tuple[str, float]:
        """What the engine prints, and the seconds from its launch until it steps."""
        launched = time.time()
        printed = run_engine(options, engine, "run", case, [f"stage.timed.steps={steps}"], directory)
        stepping = [event for event in read_journal(directory) if event["event"] == "stepping"]
        return printed, stepping[-1]["time"] - launched

    timed_steps = steps_to_time(options, case.particles)
    printed, start_seconds = run_to(WARM_UP_STEPS + timed_steps)
    events = read_journal(directory)
    last = {event["event"]: event for event in events}
    planned = re.findall(r"bytes, (\d+) a particle", printed)[0]
    details = f"{planned} bytes each  start {start_seconds:.2f} s"

    warm = last["end"]["step"] - timed_steps
    marks = [event for event in events if event["event"] == "fingerprint" and event["step"] >= warm]
    if not marks or marks[-1]["time"] - marks[0]["time"] < LEAST_SECONDS:
        marks = [last["stepping"], last["end"]]
        details += "  (too short to leave out the warm-up: raise --work or --most-steps)"
    rate = case.particles * (marks[-1]["step"] - marks[0]["step"]) / (marks[-1]["time"] - marks[0]["time"])
    if load := last.get("domains"):
        details += (
            f"  fullest {load['most_owned']} + {load['most_ghosts']} ghosts"
            f"  {load['bytes_a_step']} bytes a step  waiting {load['waiting_share']:.2f}"
            f"  {load['steps'] / max(load['lists'], 1):.1f} steps a list"
        )
    if options.resume:
        details += f"  resume {run_to(WARM_UP_STEPS + timed_steps + 1)[1]:.2f} s"
    return Timing(rate, last["device"]["name"], last["checkpoint"]["digest"], details, printed)


def time_case(options: argparse.Namespace, engine: Path, case: Case, directory: Path) -> Timing:
    return (time_sweep if case.workload in SWEEPS else time_run)(options, engine, case, directory)
