"""Small sweeps, and their points run alone."""

import json

from support.engine import LIQUID, digest_of_run, perdure, status, write

SMALL = LIQUID.replace("[4, 4, 4]", "[3, 3, 3]").replace("cutoff = 2.5", "cutoff = 1.5")
TWELVE = """
replicas = 2
system.number_density = [0.7, 0.8]
"stage.0.integrator.temperature" = { from = 0.5, to = 2, count = 3, scale = "log" }
"""
QUICK = {"PERDURE_BACKOFF": "0"}


def write_sweep(folder, table, base=SMALL, name="job.toml"):
    return write(folder / name, f"{base}\n[sweep]\n{table}\n")


def directory_of(config):
    return config.with_suffix(".sweep")


def sweep(config, *arguments, device="cpu", env=None, **options):
    words = ("sweep", config.name, "--device", device, "--threads", 1, *arguments)
    return perdure(*words, cwd=config.parent, env={**QUICK, **(env or {})}, **options)


def listing(config, *arguments):
    """Each point's seed, by its name."""
    rows = [line.split() for line in sweep(config, "--list", *arguments).stdout.splitlines()[1:]]
    return {name: int(seed) for _, name, seed, _ in rows}


def points(config):
    return {point["name"]: point for point in status(directory_of(config))["points"]}


def digests(config):
    """Of the finished points."""
    return {name: point["digest"] for name, point in points(config).items() if point["state"] == "finished"}


def solo_digests(config, folder):
    return {
        name: digest_of_run(config, folder / name, "--point", name, "--threads", 1)
        for name in listing(config)
    }


def journal(config, name):
    lines = (directory_of(config) / name / "journal.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]
