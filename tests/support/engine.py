"""Runs the built programs as a user would."""

import csv
import functools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERDURE_BUILD", ROOT / "build")).resolve()
ENGINE = BUILD / "bin" / "perdure"
LOOP = BUILD / "bin" / "perdure-loop"
REFERENCE = Path(os.environ.get("PERDURE_REFERENCE", ROOT.parent / "shared" / "reference"))
DOMAINS = os.environ.get("PERDURE_TEST_DOMAINS")

LIQUID = """\
seed = 7

[system]
lattice = "fcc"
cells = [4, 4, 4]
number_density = 0.8442
temperature = 1.44

[[force]]
kind = "lj"
cutoff = 2.5
params.A.A = { epsilon = 1.0, sigma = 1.0 }

[[stage]]
steps = 200
dt = 0.005
integrator = { kind = "langevin", temperature = 1.0, damping_time = 1.0 }

[checkpoint]
every = 50

[thermo]
every = 10

[trajectory]
every = 20
"""


def call(program, *arguments, expect=0, env=None, cwd=None, timeout=300):
    """Runs a program to its end. With expect=None, any exit code will do."""
    result = subprocess.run(
        [str(word) for word in (program, *arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    assert expect is None or result.returncode == expect, f"exit {result.returncode}\n{result.stderr}"
    return result


def perdure(*arguments, engine=ENGINE, **options):
    return call(engine, *arguments, **options)


def write(path, text=LIQUID):
    path.write_text(text)
    return path


def sets(settings):
    """{"a.b": 1} as --set options; the values are TOML."""
    return [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]


def run(config, directory, *arguments, device="cpu", settings=None, **options):
    words = ("run", config, "--device", device, *sets(settings), *arguments)
    is_plain = not os.path.lexists(directory) and not {
        "--inject",
        "--walltime",
        "--domains",
        "--check",
    } & set(words)
    start = time.monotonic()
    result = perdure(*words, "--dir", directory, **options)
    is_short = time.monotonic() - start < 0.5
    if DOMAINS and is_plain and is_short and result.returncode == 0 and Path(directory).is_absolute():
        repeat_in_domains(words, Path(directory), options)
    return result


def repeat_in_domains(words, directory, options):
    """With PERDURE_TEST_DOMAINS set, every short, new run of every test is also a test of domains."""
    from support.outputs import assert_same_run

    with tempfile.TemporaryDirectory() as folder:
        perdure(*words, "--dir", Path(folder) / "twin", "--domains", DOMAINS, **options)
        assert_same_run(Path(folder) / "twin", directory)


def loop(config, directory, *arguments, device="cpu", settings=None, **options):
    return call(LOOP, config, "--dir", directory, "--device", device, *sets(settings), *arguments, **options)


def status(directory):
    return json.loads(perdure("status", directory, "--json").stdout)


def digest_of_run(config, directory, *arguments, **options):
    run(config, directory, *arguments, **options)
    return status(directory)["digest"]


def thermo(directory):
    with open(directory / "thermo.csv", newline="") as file:
        return [
            {key: float(cell) if cell else None for key, cell in row.items()} for row in csv.DictReader(file)
        ]


def reference(name):
    if not (REFERENCE / name).exists():
        pytest.skip(f"needs the reference data in {REFERENCE}")
    return REFERENCE / name


@functools.cache
def has_cuda():
    return "CPU and GPU" in perdure("--version").stdout


def require_cuda():
    if not has_cuda():
        pytest.skip("needs a build with CUDA")


@functools.cache
def gpu_problem():
    """Why no GPU can be used, or None."""
    with tempfile.TemporaryDirectory() as folder:
        result = perdure("energy", write(Path(folder) / "probe.toml"), "--device", "gpu", expect=None)
    assert result.returncode in (0, 2, 69, 71), result.stderr
    return result.stderr.strip() if result.returncode else None
