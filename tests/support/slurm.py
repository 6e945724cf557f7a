"""Jobs on the private cluster that tests/slurm/run.sh starts."""

import os
import re
from pathlib import Path

from support.engine import LOOP, ROOT, call
from support.waiting import wait_for

TEMPLATE = ROOT / "tools" / "templates" / "slurm.sh"


def slurm(*command, **options):
    assert "perdure-slurm" in os.environ.get("SLURM_CONF", ""), "run these tests by tests/slurm/run.sh"
    return call(*command, **options).stdout.strip()


def submit(folder, sbatch_options, loop_options):
    """Submits the template as it stands, and returns the job's id."""
    env = {"PATH": f"{LOOP.parent}:{os.environ['PATH']}", "PERDURE_BACKOFF": "0"}
    return slurm("sbatch", "--parsable", *sbatch_options, TEMPLATE, *loop_options, cwd=folder, env=env)


def facts(job):
    return dict(re.findall(r"(\S+?)=(\S*)", slurm("scontrol", "show", "job", job)))


def wait_for_end(job):
    wait_for(lambda: not slurm("squeue", "--noheader", "--jobs", job), seconds=180, interval=0.3)
    return facts(job)


def is_pending(pid, number):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields["ShdPnd"], 16) >> (number - 1) & 1
