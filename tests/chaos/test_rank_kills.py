"""Single ranks are killed at random, and hosts cut off, and the run ends on the bytes of an unbroken one."""

import contextlib
import os
import random
import shutil
import signal
import time

import pytest
from support.attempts import events
from support.chaos import FULL, SEED
from support.engine import call, run, write
from support.outputs import assert_same_run
from support.ranks import MPIS, await_exit, launcher, pids, started_ranks
from support.waiting import wait_for

RANKS = 4
BUSY = {
    "system.cells": "[7, 7, 7]",
    "stage.0.steps": 10**7,
    "checkpoint.every": 40,
    "analysis": '[{ kind = "msd", every = 10 }]',
}


def assert_nothing_is_lost(config, directory):
    """Takes the run a little further, and compares it with one that was never disturbed."""
    last = max(entry["step"] for entry in events(directory, "checkpoint")) + 80
    settings = BUSY | {"stage.0.steps": last}
    run(config, directory, "--accept-config-change", settings=settings)
    run(config, directory.with_name("unbroken"), settings=settings)
    assert_same_run(directory, directory.with_name("unbroken"))


@pytest.mark.parametrize("mpi", MPIS)
def test_random_kills_of_single_ranks(mpi, tmp_path):
    config, directory = write(tmp_path / "liquid.toml"), tmp_path / "run"
    draws = random.Random(f"{SEED} {mpi}")
    victims = [draws.randrange(RANKS) for _ in range(100 if FULL else 4)]
    with started_ranks(
        launcher(mpi, RANKS), config, directory, "--max-retries", 1000, in_loop=True, settings=BUSY
    ) as job:
        for attempt, victim in enumerate(victims, start=1):
            # From before the state is loaded, to a few checkpoints later.
            wait_for(
                lambda attempt=attempt: len(events(directory, "rank")) >= RANKS * attempt, interval=0.002
            )
            ranks = [entry["pid"] for entry in events(directory, "rank")[-RANKS:]]
            time.sleep(draws.uniform(0, 0.15))
            os.kill(ranks[victim], signal.SIGKILL)
            await_exit(ranks)
        pids(directory, RANKS, attempt=len(events(directory, "stepping")) + 1)
        job.terminate()
        assert job.wait(60) == 75
    assert_nothing_is_lost(config, directory)
    assert [entry.get("rank") for entry in events(directory, "end")][: len(victims)] == victims


@contextlib.contextmanager
def hosts_on_a_bridge(count):
    """Network namespaces that reach only each other. Yields their names; the first has the bridge."""
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("needs root, for network namespaces")
    names = [f"perdure-{os.getpid()}-{k}" for k in range(count)]
    with contextlib.ExitStack() as made:
        for name in names:
            if call("ip", "netns", "add", name, expect=None).returncode != 0:
                pytest.skip("needs network namespaces")
            made.callback(call, "ip", "netns", "delete", name)
            call("ip", "-n", name, "link", "set", "lo", "up")
        call("ip", "-n", names[0], "link", "add", "net", "type", "bridge")
        for k, name in enumerate(names):
            if k > 0:
                call(
                    "ip",
                    "-n",
                    names[0],
                    "link",
                    "add",
                    f"to{k}",
                    "type",
                    "veth",
                    "peer",
                    "net",
                    "netns",
                    name,
                )
                call("ip", "-n", names[0], "link", "set", f"to{k}", "master", "net", "up")
            call("ip", "-n", name, "address", "add", f"192.0.2.{k + 1}/24", "dev", "net")
            call("ip", "-n", name, "link", "set", "net", "up")
        yield names


def test_a_job_goes_on_without_a_host_that_is_cut_off(tmp_path):
    config, directory = write(tmp_path / "liquid.toml"), tmp_path / "run"
    mpirun = launcher("openmpi", 1)[0]
    with hosts_on_a_bridge(3) as hosts:
        # In place of ssh, and of a scheduler that knows which hosts are up.
        enter = write(
            tmp_path / "enter",
            "#!/bin/sh\nk=$((${1##*.} - 1))\nshift\n"
            f'exec ip netns exec {hosts[0][:-1]}$k unshare --uts sh -c "hostname node$k; $*"\n',
        )
        listed = write(tmp_path / "hosts", "192.0.2.1 slots=1\n192.0.2.2 slots=1\n192.0.2.3 slots=2\n")
        enter.chmod(0o755)
        words = ["ip", "netns", "exec", hosts[0], mpirun, "--hostfile", str(listed)]
        network = {
            "OMPI_MCA_plm_rsh_agent": str(enter),
            "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "net",
            "OMPI_MCA_oob_tcp_if_include": "net",
            "TMPDIR": str(tmp_path),
        }
        with started_ranks(
            words, config, directory, "--watchdog", "3s", in_loop=True, settings=BUSY, env=network
        ) as job:
            ranks = pids(directory, 4)
            wait_for(lambda: len(events(directory, "checkpoint")) > 2)
            write(listed, "192.0.2.1 slots=1\n192.0.2.2 slots=1\n")
            call("ip", "-n", hosts[0], "link", "set", "to2", "down")
            await_exit(ranks)
            pids(directory, 2, attempt=2)
            job.terminate()
            assert job.wait(60) == 75
    assert [entry["host"] for entry in events(directory, "rank")][1:4] == ["node1", "node2", "node2"]
    lost, stopped = events(directory, "end")
    assert (lost["ending"], lost["exit"], lost["host"]) == ("hang", 81, "node2")
    assert stopped["exit"] == 75
    assert len(events(directory, "rank")) == 6
    assert_nothing_is_lost(config, directory)
