"""Starts, submits and reads a sweep."""

import contextlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from perdure.configs import Config, directory_for
from perdure.engines import Kernels, engine_for, headers_in
from perdure.inputs import kept_in, prepared
from perdure.process import PathLike, absolute, follow, output_of, words_of
from perdure.programs import program
from perdure.progress import Progress
from perdure.reports import report_in_frame, status_of
from perdure.runs import Run
from perdure.tables import Table, read_table


class Sweep(Mapping[str, Run]):
    """A sweep's directory: its points' runs by name, or by number."""

    def __init__(self, directory: PathLike) -> None:
        self.directory = absolute(directory)

    def __repr__(self) -> str:
        if not self.directory.exists():
            return f"<perdure.Sweep {self.directory.name}: pending>"
        counts = ", ".join(f"{count} {state}" for state, count in self.status["counts"].items() if count)
        return f"<perdure.Sweep {self.directory.name}: {counts}>"

    def _repr_html_(self) -> str | None:
        return report_in_frame(self.directory)

    @cached_property
    def _names(self) -> dict[str, None]:
        manifest = json.loads((self.directory / "sweep.json").read_text(encoding="utf-8"))
        return dict.fromkeys(point["name"] for point in manifest["points"])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, point: str | int) -> Run:
        name = point if isinstance(point, str) else list(self._names)[point]
        if name not in self._names:
            raise KeyError(f"the sweep has no point {name!r}; its first is {next(iter(self))!r}")
        return Run(self.directory / name)

    @property
    def status(self) -> dict[str, Any]:
        """What `perdure status --json` gives."""
        return status_of(self.directory)

    @property
    def state(self) -> str:
        return str(self.status["state"])

    @property
    def points(self) -> Table:
        """A row for each point: its name, the swept keys, its replica, state, step and digest."""
        points = self.status["points"]
        rows = [{"name": each["name"], **each["parameters"]} for each in points]
        for row, each in zip(rows, points, strict=True):
            row |= {key: each[key] for key in ("replica", "state", "step", "digest")}
        return Table({key: np.array([row[key] for row in rows]) for key in rows[0]})

    @property
    def averages(self) -> Table:
        """A row for each set of values and each stage, with means and errors over the finished replicas."""
        return self._table()

    @property
    def replica_averages(self) -> Table:
        """The same, with rows of its own for each point."""
        return self._table("--each-replica")

    def _table(self, *options: str) -> Table:
        with tempfile.TemporaryDirectory(prefix="perdure-") as folder:
            path = Path(folder, "averages.csv")
            output_of(program("perdure"), "status", self.directory, "--csv", path, *options)
            return read_table(path, texts={"point", "state", "stage_name", "unconverged"})


def sweep(
    config: Config | PathLike,
    dir: PathLike | None = None,
    *,
    submit: bool = False,
    system: object = None,
    kernels: Kernels = (),
    engine: PathLike | None = None,
    set: Config | None = None,
    progress: bool = True,
    **options: Any,
) -> Sweep:
    """Runs the unfinished points of the config's `sweep` here, or submits them as a Slurm array.

    The arguments are those of `perdure.run`, and the other options those of `perdure sweep`, such as
    `only="*replica=0"` or `sbatch=["--partition=gpu"]`.
    """
    directory = directory_for(config, dir, ".sweep")
    kernels = headers_in(kernels)
    chosen = engine_for(kernels, engine, options.get("device"), is_for_here=not submit)
    words = words_of({"dir": directory, "submit": submit, **options})
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(prepared(config, system, set, directory))
        if submit and kernels:  # the nodes may not see the cache
            chosen = stack.enter_context(kept_in(directory, chosen))
        bar = stack.enter_context(contextlib.closing(Progress(directory.name, progress)))
        on_line = print if submit or options.get("list") else bar.read
        follow([chosen, "sweep", *file.words, *words], on_line, file.draft)
    return Sweep(directory)
