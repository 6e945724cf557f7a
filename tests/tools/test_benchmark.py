"""tools/benchmark.py runs every workload. No test here depends on how fast the engine is."""

import re
import shutil
import sys

import pytest
from support.engine import BUILD, ENGINE, ROOT, call, reference

BRIEF = ("--engine", ENGINE, "--most-steps", 20, "--replicas", 2, "--pass-on", "--threads 1")


def benchmark(*arguments, device="cpu", **options):
    # With -S, no installed package can be imported.
    script = (sys.executable, "-S", ROOT / "tools" / "benchmark.py")
    return call(*script, *BRIEF, "--device", device, *arguments, **options)


def particles_by_workload(result):
    return {name: int(count) for name, count in re.findall(r"^(\w+) +N=(\d+) .* M/s", result.stdout, re.M)}


@pytest.mark.unsanitized
def test_every_workload_runs_but_those_without_their_files(tmp_path):
    cache = {"PERDURE_CACHE": str(BUILD / "cache")}
    result = benchmark(
        "all:5", "--eam-file", tmp_path / "none.eam", "--bench", tmp_path, env=cache, timeout=1200
    )
    listed = re.search(r"the suite: (.*)\nother workloads: (.*)", benchmark("--help").stdout)
    workloads = {name for group in listed.groups() for name in group.split(", ")}
    assert workloads > {config.stem for config in (ROOT / "tools" / "benchmarks").glob("*.toml")}
    counts = particles_by_workload(result)
    assert counts.keys() == workloads - {"copper", "dhfr"}
    assert counts.pop("water") == 648  # the least that holds the cutoff
    assert all(450 <= count <= 550 for count in counts.values())
    assert "copper is skipped" in result.stdout and "dhfr is skipped" in result.stdout


@pytest.mark.unsanitized
def test_dhfr_runs_from_its_files():
    result = benchmark("dhfr", "--bench", reference("../bench/dhfr").parent)
    assert particles_by_workload(result) == {"dhfr": 23558}


def test_copper_runs_with_its_file():
    result = benchmark("copper:4", "--eam-file", reference("eam/Cu_u3.eam"))
    assert particles_by_workload(result) == {"copper": 256}


def test_a_checkout_without_an_engine_builds_one(tmp_path):
    tools = tmp_path / "tools"
    shutil.copytree(ROOT / "tools" / "benchmarks", tools / "benchmarks")
    shutil.copy(ROOT / "tools" / "benchmark.py", tools)
    stand_ins = {
        "setup.sh": f'mkdir -p "{tmp_path}/build/bin"',
        "build.sh": f'ln -s "{ENGINE}" "{tmp_path}/build/bin/perdure"',
    }
    for name, command in stand_ins.items():
        (tools / name).write_text(f"#!/bin/sh\n{command}\n")
        (tools / name).chmod(0o755)
    result = call(sys.executable, "-S", tools / "benchmark.py", "lj:4", "--most-steps", 20, "--device", "cpu")
    assert particles_by_workload(result) == {"lj": 256}


def test_two_engines_are_compared_case_by_case():
    result = benchmark("lj:4", "dpd:3", "--baseline", ENGINE, "--repeats", 2, "--resume", device="auto")
    assert len(re.findall(r"baseline .* ratio \S+ \(\S+ to \S+\)  the same digest", result.stdout)) == 2
    assert re.search(r"lowest ratio: \S+, of (lj:4|dpd:3)", result.stdout)


def test_a_ratio_below_the_least_fails():
    result = benchmark("lj:4", "--baseline", ENGINE, "--least-ratio", "inf", expect=1)
    assert "of the baseline: lj:4" in result.stderr


def test_a_baseline_with_other_results_is_pointed_out(tmp_path):
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\n[ "$1" = run ] && set -- "$@" --set seed=2\nexec "{ENGINE}" "$@"\n')
    other.chmod(0o755)
    assert "ANOTHER DIGEST" in benchmark("lj:4", "--baseline", other).stdout


def test_a_baseline_sits_out_a_workload_whose_kernel_it_lacks(tmp_path):
    older = tmp_path / "older"
    older.write_text(f'#!/bin/sh\n"{ENGINE}" "$@" | grep -v cell_rescaling\n')
    older.chmod(0o755)
    result = benchmark("rescaling:5", "lj:4", "--baseline", older)
    assert particles_by_workload(result) == {"rescaling": 500, "lj": 256}
    assert "the baseline lacks a kernel of rescaling" in result.stdout
    assert result.stdout.count("the same digest") == 1


@pytest.mark.parametrize("case", ["nothing", "lj:", "lj:0", "lj:big"])
def test_a_mistaken_case_is_refused(case):
    assert "is not WORKLOAD or WORKLOAD:CELLS" in benchmark(case, expect=2).stderr
