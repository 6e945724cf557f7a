#!/usr/bin/env python3
"""Times workloads through `perdure run`, alone or beside another engine or program. See docs/performance.md.

A case is WORKLOAD:CELLS, for about 4 CELLS^3 particles. Without :CELLS, a workload runs at the device's usual
sizes. `suite` stands for the suite's workloads, and `all` for every one.
Rates are in million particle-steps a second. That of `sweep` is the total of --replicas runs of `lj`, and
that of `nvt_sweep` the same of `nvt`. A case after `lj` of its size is also given as a share of that.

The programs of --beside are not part of this repository:
  lammps    `lmp` on PATH, on one core
  gromacs   with --device cpu, `gmx` on PATH; on a GPU, BENCH/run_peers.py with the build in PEERS
  openmm    BENCH/run_molecular.py with the build in PEERS, for `dhfr`. So does gromacs, for `water`
  hoomd     PEERS/hoomd/bin/python3.13, a conda environment with HOOMD-blue, and BENCH/suite.py
  probe     BENCH/lj_probe.cu, compiled with the `nvcc` on PATH
"""

from __future__ import annotations

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import molecules, peers
from benchmarks.programs import output_of
from benchmarks.timing import Timing, read_journal, time_case
from benchmarks.workloads import HEADERS, HERE, ROOT, SUITE, WORKLOADS, Case, make_case

SHARED = ROOT.parent / "shared"
NEP_FILE = "reference/materials/more_models/Si_2022_NEP4_4body.txt.xz"
GROUPS = {"suite": SUITE, "all": WORKLOADS}


def parse_case(text: str) -> tuple[list[str], int | None]:
    """The workloads, and the cells if they are given."""
    name, colon, cells = text.partition(":")
    if name not in [*WORKLOADS, *GROUPS] or (colon and not (cells.isdecimal() and int(cells) > 0)):
        raise argparse.ArgumentTypeError(
            f"{text} is not WORKLOAD or WORKLOAD:CELLS; the workloads are {', '.join(WORKLOADS)}"
        )
    return GROUPS.get(name, [name]), int(cells) if colon else None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"the suite: {', '.join(SUITE)}\nother workloads: {', '.join(WORKLOADS[len(SUITE) :])}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", type=parse_case, default=[(SUITE, None)], metavar="CASE", help="default: suite")
    add("--engine", type=Path, help="default: build/bin/perdure, which is built if it is missing")
    add("--baseline", type=Path, metavar="ENGINE", help="another engine, to run in turn and compare with")
    add("--least-ratio", type=float, default=0, help="exit with 1 if a ratio to the baseline is below this")
    add("--repeats", type=int, default=1, help="runs of each case; the median counts")
    add("--device", default="auto", help="cpu, gpu or gpu:N; default: a GPU if there is one")
    add("--work", type=float, help="billion particle-steps to time; default: 6, or 0.01 on a CPU")
    add("--least-steps", type=int, help="default: 2000, or 500 on a CPU")
    add("--most-steps", type=int, default=100_000)
    add("--replicas", type=int, default=64, help="of the sweep")
    add("--eam-file", type=Path, default=SHARED / "reference/eam/Cu_u3.eam", help="the potential of `copper`")
    add("--nep-file", type=Path, default=SHARED / NEP_FILE, help="the potential of `nep`, packed with xz")
    add("--pass-on", default="", help="more options for perdure run or sweep")
    add("--domains", type=int, help="divide the system in one process, and compare with the whole")
    add("--launcher", default="", help='the same with --mpi, as in "mpirun -n 16"')
    add("--resume", action="store_true", help="also time a resume")
    add("--verbose", action="store_true", help="show what perdure prints")
    add("--beside", action="append", default=[], choices=["probe", "gromacs", "hoomd", "lammps", "openmm"])
    add("--bench", type=Path, default=SHARED / "bench", help="holds the peers' scripts")
    add("--peers", type=Path, default=Path("peers"), help="holds the unpacked peers")
    options = parser.parse_intermixed_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.least_ratio and not (options.baseline or options.domains or options.launcher):
        parser.error("--least-ratio needs --baseline")
    return options


def own_engine() -> Path:
    """This checkout's engine. If there is none yet, it is built as tools/demo.sh builds it."""
    engine = ROOT / "build/bin/perdure"
    if not engine.exists():
        print(f"building {engine}", flush=True)
        for script, *words in (["setup.sh"], ["build.sh", "--quick", "-DPERDURE_TESTS=OFF"]):
            if subprocess.run([ROOT / "tools" / script, *words]).returncode != 0:
                sys.exit(f"tools/{script} failed; name an engine with --engine")
    return engine


def choose_device(options: argparse.Namespace) -> list[int]:
    """Settles the options whose defaults depend on the device. Returns its usual sizes, in cells."""
    if options.device == "auto":
        with tempfile.TemporaryDirectory() as folder:
            small = ["--set", "system.cells=[5,5,5]", "--set", "stage.0.steps=0", "--set", "stage.1.steps=1"]
            output_of(options.engine, "run", HERE / "lj.toml", "--dir", Path(folder, "run"), *small)
            events = read_journal(Path(folder, "run"))
        name = next(event["name"] for event in events if event["event"] == "device")
        options.device = "cpu" if name == "cpu" else "gpu"
    on_cpu = options.device == "cpu"
    if options.work is None:
        options.work = 0.01 if on_cpu else 6
    if options.least_steps is None:
        options.least_steps = 500 if on_cpu else 2000
    return [10] if on_cpu else [10, 20, 64]


def with_user_kernels(engine: Path, workloads: set[str], output: Path) -> Path:
    """The engine itself if it has the kernels that these workloads need, or else one that it builds."""
    headers = [header for workload, header in HEADERS.items() if workload in workloads]
    listed = output_of(engine, "list").split()
    if all(header.stem in listed for header in headers):
        return engine
    print(f"building {', '.join(header.name for header in headers)} with {engine}", flush=True)
    output_of(engine, "build", *headers, "-o", output)
    return output


def lacks_a_kernel(engine: Path, case: Case) -> bool:
    kinds = re.findall(r'kind = "(\w+)"', case.config.read_text())
    return not set(kinds) <= set(output_of(engine, "list").split())


def time_in_turn(
    options: argparse.Namespace, engines: list[Path], case: Case, directory: Path
) -> list[list[Timing]]:
    """Each engine's timings. They take turns to go first, so that a drift in the machine's speed cancels."""
    timings: list[list[Timing]] = [[] for _ in engines]
    whole = argparse.Namespace(**vars(options) | {"domains": None, "launcher": ""})
    for repeat in range(options.repeats):
        for k in sorted(range(len(engines)), reverse=repeat % 2 == 0):
            shutil.rmtree(directory, ignore_errors=True)
            timings[k].append(time_case(whole if k else options, engines[k], case, directory))
    return timings


def median_rate(timings: list[Timing]) -> float:
    return statistics.median(timing.rate for timing in timings)


def print_comparison(ours: list[Timing], baseline: list[Timing]) -> float:
    """Returns the median of the ratios of the runs that were made one after the other."""
    ratios = [timing.rate / baseline[k].rate for k, timing in enumerate(ours)]
    ratio = statistics.median(ratios)
    spread = f" ({min(ratios):.3f} to {max(ratios):.3f})" if len(ratios) > 1 else ""
    digest = "the same digest" if ours[0].digest == baseline[0].digest else "ANOTHER DIGEST"
    print(f"  {'baseline':22} {median_rate(baseline) / 1e6:8.2f} M/s  ratio {ratio:.3f}{spread}  {digest}")
    return ratio


def time_peer(options: argparse.Namespace, peer: str, case: Case, folder: Path) -> float | None:
    """None if the peer does not run this workload."""
    if case.workload == "water" and peer == "lammps":
        return molecules.lammps(options.engine, folder / "run", case.cells)
    if case.workload == "tersoff" and peer == "lammps":
        return peers.lammps_tersoff(case.particles)
    if options.device != "cpu" and molecules.PEERS.get(case.workload) == peer:
        return molecules.on_gpu(options.bench, options.peers, case.workload)
    if peer == "hoomd" and case.workload in peers.HOOMD_WORKLOADS:
        state = folder / "state.gsd"
        output_of(options.engine, "export", folder / "run", state)
        return peers.hoomd(options.bench, options.peers, case.workload, state, case.particles)
    if peer == "gromacs" and options.device != "cpu" and case.workload in peers.GROMACS_RUNS:
        return peers.gromacs(options.bench, options.peers, peers.GROMACS_RUNS[case.workload], case.cells)
    if peer in ("hoomd", "openmm") or case.workload != "lj":
        return None
    if peer == "gromacs":
        return peers.gromacs_on_a_core(case.cells, folder)
    return peers.probe(options.bench, case.cells, folder) if peer == "probe" else peers.lammps(case.cells)


def measure(
    options: argparse.Namespace, engines: list[Path], workload: str, cells: int, lj_rates: dict[int, float]
) -> float | None:
    """Times one case and prints its lines. Returns its ratio to the baseline, if there is one."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case = make_case(workload, cells, options, folder)
        if engines[1:] and lacks_a_kernel(engines[1], case):
            print(f"the baseline lacks a kernel of {workload}")
            engines = engines[:1]
        ours, *baseline = time_in_turn(options, engines, case, folder / "run")
        rate, last = median_rate(ours), ours[-1]
        if options.verbose:
            print(last.printed)
        if workload == "lj":
            lj_rates[cells] = rate
        share = f"{rate / lj_rates[cells]:.2f} of lj  " if cells in lj_rates else ""
        if workload in molecules.WORKLOADS:
            share += f"{molecules.nanoseconds_a_day(rate, case.particles):.1f} ns/day  "
        print(
            f"{workload:12} N={case.particles:<9} {rate / 1e6:8.2f} M/s  {share}"
            f"digest {last.digest[:8]}  {last.device}  {last.details}"
        )
        ratio = print_comparison(ours, baseline[0]) if baseline else None
        for peer in options.beside:
            if theirs := time_peer(options, peer, case, folder):
                print(f"  {peer:22} {theirs / 1e6:8.2f} M/s  ours is {rate / theirs:.2f} times that")
    sys.stdout.flush()
    return ratio


def main() -> None:
    options = parse_options()
    options.engine = options.engine or own_engine()
    if options.domains or options.launcher:
        options.baseline = options.baseline or options.engine
    sizes = choose_device(options)
    cases = [
        (workload, size)
        for workloads, cells in options.cases
        for workload in workloads
        for size in ([18] if workload == "dhfr" else [cells] if cells else sizes)
    ]
    workloads = {workload for workload, _ in cases}
    for workload, needed, remedy in [
        ("copper", options.eam_file, "an EAM file with --eam-file"),
        ("nep", options.nep_file, "a NEP file with --nep-file"),
        ("dhfr", options.bench / "dhfr", "the folder above it with --bench"),
    ]:
        if workload in workloads and not needed.exists():
            print(f"{workload} is skipped: there is no {needed}; name {remedy}")
            cases = [case for case in cases if case[0] != workload]

    engines = [options.engine, *([options.baseline] if options.baseline else [])]
    ratios = []
    lj_rates: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        extended = [with_user_kernels(one, workloads, Path(folder, str(k))) for k, one in enumerate(engines)]
        for workload, cells in cases:
            if ratio := measure(
                options, extended if workload in HEADERS else engines, workload, cells, lj_rates
            ):
                ratios.append((ratio, f"{workload}:{cells}"))
    if ratios:
        print("lowest ratio: {:.3f}, of {}".format(*min(ratios)))
    if slower := [case for ratio, case in ratios if ratio < options.least_ratio]:
        sys.exit(f"below {options.least_ratio} of the baseline: {' '.join(slower)}")


if __name__ == "__main__":
    main()
