"""Opens what a run or a sweep wrote."""

from pathlib import Path

from perdure.process import PathLike
from perdure.reports import status_of
from perdure.runs import Run
from perdure.sweeps import Sweep


def open(dir: PathLike) -> Run | Sweep:
    """A run or a sweep, live or finished. It changes nothing in the directory."""
    directory = Path(dir).absolute()
    return Sweep(directory) if "points" in status_of(directory) else Run(directory)
