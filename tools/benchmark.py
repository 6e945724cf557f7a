#!/usr/bin/env python3
"""Times workloads through `perdure run`, and other programs beside them. See docs/performance.md.

A case is WORKLOAD:CELLS, for about 4 CELLS^3 particles. Rates are in million particle-steps a second.
The workload `sweep` is --replicas of `lj` in one process, and its rate is their total.

The programs of --beside are not part of this repository:
  lammps    `lmp` on PATH, on one core
  gromacs   with --device cpu, `gmx` on PATH; on a GPU, BENCH/run_peers.py with the build in PEERS
  hoomd     PEERS/hoomd/bin/python3.13, a conda environment with HOOMD-blue
  probe     BENCH/lj_probe.cu, compiled with the `nvcc` on PATH
"""

import argparse
import itertools
import json
import re
import shlex
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import peers

TOOLS = Path(__file__).resolve().parent
WARM_UP_STEPS = 500
VARIANTS = {
    "lj": [],
    "langevin": ['stage.0.integrator={kind="langevin", temperature=0.7, damping_time=1.0}'],
    "nose_hoover": ['stage.0.integrator={kind="nose_hoover", temperature=0.7, damping_time=1.0}'],
    "thermo100": ["thermo.every=100"],
    "checkpoint1s": ['checkpoint.every="1s"'],
    "analysis": [
        'analysis.0={kind="rdf", every=1000, r_max=4.0}',
        'analysis.1={kind="structure_factor", every=1000, k_max=20.0}',
        'analysis.2={kind="msd", every=100}',
        'analysis.3={kind="self_scattering", every=100, k=7.0}',
        'analysis.4={kind="density_profile", every=100, axis="z"}',
    ],
    "formula": ['force.0={kind="formula", cutoff=2.5, energy="4*(r^-12-r^-6)"}'],
    "my_lj": ['force.0.kind="my_lj"'],
}
WORKLOADS = [*VARIANTS, "droplet", "glass", "melt", "sweep"]


@dataclass
class Timing:
    rate: float
    device: str
    bytes_per_particle: float
    digest: str
    printed: str
    start_seconds: float = 0
    resume_seconds: float = 0


def write_droplet(path: Path, cells: int) -> int:
    """A ball of lattice that fills about a fiftieth of its box. Returns the number of particles."""
    half_cell = (4 / 0.8442) ** (1 / 3) / 2
    radius = round(1.2407 * cells)
    side = 6 * radius * half_cell
    rows = [
        f"A {x * half_cell:.4f} {y * half_cell:.4f} {z * half_cell:.4f}\n"
        for x, y, z in itertools.product(range(-radius, radius + 1), repeat=3)
        if (x + y + z) % 2 == 0 and x * x + y * y + z * z <= radius * radius
    ]
    path.write_text(f'{len(rows)}\nLattice="{side} 0 0 0 {side} 0 0 0 {side}"\n' + "".join(rows))
    return len(rows)


def settings_of(workload: str, cells: int, folder: Path) -> tuple[int, list[str]]:
    """The number of particles, and what to set in the workload's config."""
    particles = 4 * cells**3
    if workload == "droplet":
        particles = write_droplet(folder / "droplet.xyz", cells)
        return particles, [f'system={{file="{folder}/droplet.xyz", temperature=1.44}}']
    if workload == "melt":
        return particles // 100 * 100, [f"system.chains={particles // 100}"]
    return particles, [f"system.cells=[{cells},{cells},{cells}]", *VARIANTS.get(workload, [])]


def read_journal(directory: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (directory / "journal.jsonl").read_text().splitlines()]


def read_timing(directory: Path, printed: str, particles: int, timed_steps: int) -> Timing:
    """Between the first and the last step that the journal notes after the warm-up."""
    events = read_journal(directory)
    last = {event["event"]: event for event in events}
    warm = last["end"]["step"] - timed_steps
    marks = [event for event in events if event["event"] == "fingerprint" and event["step"] >= warm]
    if len(marks) < 2:
        raise SystemExit("the run was too short to time: raise --work")
    rate = particles * (marks[-1]["step"] - marks[0]["step"]) / (marks[-1]["time"] - marks[0]["time"])
    planned = re.search(r"bytes, (\d+) a particle", printed)
    return Timing(
        rate,
        last["device"]["name"],
        float(planned[1]) if planned else float("nan"),
        last["checkpoint"]["digest"],
        printed,
    )


def steps_to_time(options: argparse.Namespace, particles: int) -> int:
    return int(min(max(round(options.work * 1e9 / particles), options.least_steps), options.most_steps))


def run_engine(
    options: argparse.Namespace, command: str, config: str, settings: list[str], folder: Path
) -> str:
    words = [word for setting in settings for word in ("--set", setting)] + shlex.split(options.pass_on)
    path = TOOLS / "benchmarks" / f"{config}.toml"
    return peers.output_of(
        options.engine, command, path, "--dir", folder / "run", "--device", options.device, *words
    )


def time_sweep(options: argparse.Namespace, cells: int, folder: Path) -> str:
    """From the first point's start to the last one's end, so with every start-up and checkpoint."""
    particles, settings = settings_of("lj", cells, folder)
    steps = steps_to_time(options, particles * options.replicas)
    settings += [f"stage.timed.steps={steps}", f"sweep.replicas={options.replicas}"]
    run_engine(options, "sweep", "lj", settings, folder)
    events = [event for point in (folder / "run").glob("replica=*") for event in read_journal(point)]
    seconds = max(event["time"] for event in events) - min(event["time"] for event in events)
    device = next(event["name"] for event in events if event["event"] == "device")
    rate = options.replicas * particles * steps / seconds
    return f"{'sweep':12} N={particles:<9} {rate / 1e6:7.1f} M/s  {options.replicas} replicas  {device}"


def time_perdure(options: argparse.Namespace, workload: str, cells: int, folder: Path) -> tuple[int, Timing]:
    particles, settings = settings_of(workload, cells, folder)
    timed_steps = steps_to_time(options, particles)
    config = workload if workload in ("glass", "melt") else "lj"

    def run_to(steps: int) -> tuple[str, float]:
        """What it prints, and the seconds from its launch until it steps."""
        launched = time.time()
        printed = run_engine(options, "run", config, [*settings, f"stage.timed.steps={steps}"], folder)
        stepping = [event for event in read_journal(folder / "run") if event["event"] == "stepping"]
        return printed, stepping[-1]["time"] - launched

    printed, start_seconds = run_to(WARM_UP_STEPS + timed_steps)
    timing = read_timing(folder / "run", printed, particles, timed_steps)
    timing.start_seconds = start_seconds
    if options.resume:
        _, timing.resume_seconds = run_to(WARM_UP_STEPS + timed_steps + 1)
    return particles, timing


def time_peer(
    options: argparse.Namespace, peer: str, workload: str, cells: int, particles: int, folder: Path
) -> float | None:
    if peer == "hoomd" and workload in ("glass", "melt"):
        peers.output_of(options.engine, "export", folder / "run", folder / "state.gsd")
        return peers.hoomd(options.peers, workload, folder / "state.gsd", particles)
    if peer == "hoomd" or workload != "lj":
        return None
    if peer == "gromacs" and options.device == "cpu":
        return peers.gromacs_on_a_core(cells, folder)
    if peer == "gromacs":
        return peers.gromacs(options.bench, options.peers, cells)
    return peers.probe(options.bench, cells, folder) if peer == "probe" else peers.lammps(cells)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"workloads: {', '.join(WORKLOADS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", default=["lj:64"], metavar="CASE")
    add("--engine", type=Path, default=TOOLS.parent / "build/bin/perdure")
    add("--device", default="gpu")
    add("--beside", action="append", default=[], choices=["probe", "gromacs", "hoomd", "lammps"])
    add(
        "--bench",
        type=Path,
        default=TOOLS.parents[1] / "shared/bench",
        help="holds lj_probe.cu and run_peers.py",
    )
    add("--peers", type=Path, default=Path("peers"), help="holds the unpacked peers")
    add("--work", type=float, default=6, help="billion particle-steps to time")
    add("--least-steps", type=int, default=2000)
    add("--most-steps", type=int, default=100_000)
    add("--replicas", type=int, default=64, help="of the sweep")
    add("--pass-on", default="", help="more options for perdure run or sweep")
    add("--resume", action="store_true", help="also time a resume")
    add("--verbose", action="store_true", help="show what perdure prints")
    options = parser.parse_args()
    for case in options.cases:
        workload, _, cells = case.partition(":")
        if workload not in WORKLOADS or not cells.isdigit():
            parser.error(f"{case} is not WORKLOAD:CELLS; the workloads are {', '.join(WORKLOADS)}")
    return options


def main() -> None:
    options = parse_options()
    for case in options.cases:
        workload, cells = case.split(":")
        with tempfile.TemporaryDirectory() as folder:
            if workload == "sweep":
                print(time_sweep(options, int(cells), Path(folder)), flush=True)
                continue
            particles, ours = time_perdure(options, workload, int(cells), Path(folder))
            if options.verbose:
                print(ours.printed)
            print(
                f"{workload:12} N={particles:<9} {ours.rate / 1e6:8.2f} M/s  "
                f"{ours.bytes_per_particle:.0f} bytes each  start {ours.start_seconds:.2f} s  "
                f"digest {ours.digest[:8]}  {ours.device}",
                flush=True,
            )
            if options.resume:
                print(f"  resumed in {ours.resume_seconds:.2f} s", flush=True)
            for peer in options.beside:
                if rate := time_peer(options, peer, workload, int(cells), particles, Path(folder)):
                    print(
                        f"  {peer:22} {rate / 1e6:8.2f} M/s  ours is {ours.rate / rate:.2f} times that",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
