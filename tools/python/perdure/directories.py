"""Opens what a run or a sweep wrote."""

from typing import Any

from perdure.process import PathLike, absolute
from perdure.reports import status_of
from perdure.runs import Run
from perdure.sweeps import Sweep


def open(dir: PathLike) -> Run | Any:
    """A run or a sweep, live or finished. It changes nothing in the directory.

    Type checkers take the result for a run; `perdure.Sweep(dir)` is typed as a sweep.
    """
    directory = absolute(dir)
    return Sweep(directory) if "points" in status_of(directory) else Run(directory)
