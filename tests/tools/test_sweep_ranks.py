"""Sweeps under a real mpirun."""

import shutil

import pytest
from support.engine import ENGINE, call
from support.sweeps import QUICK, TWELVE, digests, journal, solo_digests, write_sweep

pytestmark = pytest.mark.unsanitized

# mpirun listens on every address, whatever it is told, so it gets a network that has loopback alone.
ON_LOOPBACK = (
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'PATH=$PATH:/sbin ip link set lo up && exec "$@"',
    "sh",
)


def mpirun(config, *arguments, device="cpu", **options):
    if not shutil.which("mpirun") or call(*ON_LOOPBACK, "true", expect=None).returncode != 0:
        pytest.skip("needs Open MPI and a private network namespace")
    launcher = ("mpirun", "-n", 2, "--oversubscribe", "--allow-run-as-root", "--bind-to", "none")
    here = ("--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated", "--mca", "ras", "^slurm")
    words = (ENGINE, "sweep", config, "--device", device, "--threads", 1, *arguments)
    return call(*ON_LOOPBACK, *launcher, *here, *words, cwd=config.parent, env=QUICK, **options)


def test_two_ranks_share_twelve_points_through_faults(tmp_path, device):
    config = write_sweep(tmp_path, TWELVE)
    faults = (
        "--inject",
        "sticky@80",
        "--inject",
        "kill@160",
        "--inject-into",
        "*0.8,temperature=1,replica=1",
    )
    printed = mpirun(config, "--at-once", 2, *faults, device=device).stdout
    assert printed.count("6 of 6 points finished") == 2
    assert digests(config) == solo_digests(config, tmp_path / "solo") and len(digests(config)) == 12

    # Replica 0 falls to rank 0, whose one process the other rank's faults never touched.
    starts = {
        name: [entry["pid"] for entry in journal(config, name) if entry["event"] == "start"]
        for name in digests(config)
    }
    spared, struck = ({pid for name in starts if name.endswith(end) for pid in starts[name]} for end in "01")
    assert len(spared) == 1 and len(struck) == 3 and not spared & struck


def test_a_rank_with_an_unstable_point_waits_for_the_other(tmp_path):
    config = write_sweep(tmp_path, "stage.0.dt = [0.5, 0.005]")
    mpirun(config, "--inject", "stall@100", "--inject-into", "dt=0.005,*", "--watchdog", "3s", expect=65)
    assert list(digests(config)) == ["dt=0.005,replica=0"]
