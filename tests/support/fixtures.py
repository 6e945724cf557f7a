"""The archives of directories that releases wrote."""

import contextlib
import json
import tarfile
import tempfile
from pathlib import Path

import h5py
from support.engine import ROOT
from support.outputs import checkpoints

FIXTURES = ROOT / "tests" / "io" / "fixtures"


def version(directory, kind):
    with h5py.File(checkpoints(directory)[-1]) as file:
        return int(file.attrs[f"{kind}_version"])


def unpack(path, folder):
    with tarfile.open(path) as archive:
        archive.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return folder


def anonymise(folder):
    for lock in folder.rglob("lock"):
        lock.write_text("")
    for journal in folder.rglob("journal.jsonl"):
        entries = [json.loads(line) for line in journal.read_text().splitlines()]
        entries = [{**entry, "host": "node"} if "host" in entry else entry for entry in entries]
        journal.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


@contextlib.contextmanager
def packing(path):
    """Gives a folder, and then makes a fixture of the directories in it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield folder
        anonymise(folder)
        with tarfile.open(path, "w:xz") as archive:
            for directory in sorted(folder.iterdir()):
                archive.add(directory, directory.name)
