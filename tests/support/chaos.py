"""What the tests in chaos/ share: a tiny run, and ways to watch and disturb its file operations."""

import os
import random
import shutil
from collections import Counter

from support import engine
from support.analysis import analysis_bytes
from support.outputs import checkpoints, datasets, gsd_frames
from support.power_cut import read_trace

FULL = os.environ.get("PERDURE_CHAOS") == "full"
SEED = int(os.environ.get("PERDURE_CHAOS_SEED", "1"))

# Enough frames for a second H5MD segment and a moved GSD index, and enough checkpoints for pruning.
TINY = {
    "system.cells": "[3, 3, 3]",
    "force.0.cutoff": 1.3,
    "stage.0.steps": 20,
    "checkpoint.every": 7,
    "checkpoint.keep": 2,
    "thermo.every": 2,
    "trajectory.every": 1,
    "analysis": '[{ kind = "msd", every = 2 }]',
}


def sample(items, count, purpose):
    """A seeded few, in their order; or all of them."""
    if FULL or len(items) <= count:
        return list(items)
    return [items[i] for i in sorted(random.Random(f"{SEED} {purpose}").sample(range(len(items)), count))]


def numbered(operations):
    """Each as (kind, name, n), which names it however the threads interleave."""
    seen = Counter()
    labels = []
    for kind, name, *_ in operations:
        labels.append((kind, name, seen[kind, name]))
        seen[kind, name] += 1
    return labels


def newest_step(directory):
    return max((int(path.stem[5:]) for path in checkpoints(directory)), default=-1)


def tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def final_bytes(directory):
    """Stricter than outputs.results, and quicker: the last checkpoint and all the output, byte for byte."""
    paths = [checkpoints(directory)[-1], *directory.glob("*.csv"), *directory.glob("trajectory.*")]
    found = {path.name: path.read_bytes() for path in (*paths, *directory.glob("trajectory/*"))}
    return found | analysis_bytes(directory)


def frames(directory):
    """Sequences that only grow as a run goes on."""
    if (directory / "trajectory.h5").exists():
        return {name: data.tobytes() for name, data in datasets(directory / "trajectory.h5").items()}
    if (directory / "trajectory.gsd").exists():
        return {"frames": gsd_frames(directory / "trajectory.gsd")}
    return {}


class Rig:
    """One config, the results of its unbroken run, and a directory in which to break it."""

    def __init__(self, folder, trajectory_format, settings=None):
        self.folder = folder
        self.directory = folder / "run"
        self.fired = folder / "fired"
        self.config = engine.write(folder / "tiny.toml")
        self.settings = {**TINY, "trajectory.format": f'"{trajectory_format}"', **(settings or {})}
        self.run()
        self.unbroken = final_bytes(self.directory)
        self.unbroken_frames = frames(self.directory)
        self.reset()

    def reset(self, copy_of=None):
        shutil.rmtree(self.directory, ignore_errors=True)
        self.fired.unlink(missing_ok=True)
        if copy_of:
            shutil.copytree(copy_of, self.directory)

    def keep_copy(self):
        return shutil.copytree(self.directory, self.folder / "copy")

    def arguments(self):
        place = ["--dir", self.directory, "--device", "cpu", "--threads", "1"]
        return [self.config, *place, *engine.sets(self.settings)]

    def run(self, *arguments, **options):
        return engine.perdure("run", *self.arguments(), *arguments, **options)

    def preload(self, fault=()):
        return {
            "LD_PRELOAD": str(engine.BUILD / "tests" / "file_faults.so"),
            "CHAOS_DIRECTORY": str(self.directory),
            "CHAOS_FIRED": str(self.fired),
            "CHAOS_FAULT": " ".join(map(str, fault)),
        }

    def trace(self, fault=(), expect=0):
        path = self.folder / "trace"
        path.unlink(missing_ok=True)
        self.run(env={**self.preload(fault), "CHAOS_TRACE": str(path)}, expect=expect)
        return read_trace(path)

    def assert_finished(self, context):
        found = final_bytes(self.directory)
        differing = [name for name in found | self.unbroken if found.get(name) != self.unbroken.get(name)]
        assert not differing, f"{context}, seed {SEED}"

    def assert_frames_are_sound(self, context):
        """Whatever trajectory a reader finds at this moment is the start of the unbroken one."""
        for name, found in frames(self.directory).items():
            assert found == self.unbroken_frames[name][: len(found)], (context, name)
