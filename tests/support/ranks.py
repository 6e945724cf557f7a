"""Runs under MPI, with each implementation that is installed."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.attempts import ENDLESS, NO_BACKOFF, events, started
from support.engine import ENGINE, LOOP, call, loop, sets
from support.waiting import wait_for

MPIS = ["openmpi", "mpich"]
# More ranks than cores, and no network but loopback.
LOCAL = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": os.environ.get("OMPI_MCA_btl", "self,vader"),  # noqa: SIM112
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sm",
    **NO_BACKOFF,
}


def launcher(mpi, ranks):
    program = shutil.which(f"mpirun.{mpi}")
    if not program:
        pytest.skip(f"needs mpirun.{mpi}")
    return [program, *(["-iface", "lo"] if mpi == "mpich" else []), "-n", str(ranks)]


def run_ranks(
    mpi, ranks, config, directory, *arguments, device="cpu", settings=None, engine=ENGINE, env=None, **options
):
    words = ("run", config, "--mpi", "--dir", directory, "--device", device, *sets(settings), *arguments)
    return call(*launcher(mpi, ranks), engine, *words, env=LOCAL | (env or {}), **options)


def loop_ranks(mpi, ranks, config, directory, *arguments, **options):
    words = ("--mpi", "--launcher", " ".join(launcher(mpi, ranks)))
    return loop(config, directory, *words, *arguments, env=LOCAL, **options)


def pids(directory, ranks, attempt=1):
    """Of that attempt's ranks, once it steps. Every attempt must have as many."""
    wait_for(lambda: len(events(directory, "stepping")) >= attempt)
    return [entry["pid"] for entry in events(directory, "rank")[-ranks:]]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def await_exit(pids, seconds=20):
    wait_for(lambda: not any(map(is_alive, pids)), seconds=seconds)


@contextlib.contextmanager
def started_ranks(words, config, directory, *arguments, in_loop=False, settings=ENDLESS, env=None, **options):
    """A job in the background, under the launcher `words`. Whatever is left of it is ended."""
    program = (LOOP, "--launcher", " ".join(words)) if in_loop else (*words, ENGINE, "run")
    environment = os.environ | LOCAL | (env or {})
    with started(
        config,
        directory,
        "--mpi",
        *arguments,
        program=program,
        settings=settings,
        env=environment,
        stdin=subprocess.DEVNULL,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            for entry in events(directory, "rank"):
                with contextlib.suppress(OSError):
                    if str(directory).encode() in Path(f"/proc/{entry['pid']}/cmdline").read_bytes():
                        os.kill(entry["pid"], signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
