"""Starts, resumes, extends and reads a run."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from perdure.checkpoints import newest_checkpoint, read_frame, read_topology
from perdure.configs import Config, directory_for, final_step, stored_config
from perdure.engines import Kernels, engine_for
from perdure.errors import BadInput
from perdure.frames import Frame
from perdure.inputs import prepared
from perdure.milestones import facts_of, passed_milestone, require_same_run, save_milestone
from perdure.process import PathLike, follow, words_of
from perdure.programs import program
from perdure.progress import Progress
from perdure.reports import report_in_frame, status_of
from perdure.tables import Table, read_numbers, read_table
from perdure.trajectories import Trajectory
from perdure.trajectory_files import GsdFile, H5mdFile, TrajectoryFile


class Average(NamedTuple):
    mean: float
    error: float  # NaN if it cannot be told
    converged: bool


class Run:
    """A run's directory. Each property reads the files as they are now.

    One from `perdure.run` or `extend` shows the run up to the end of that call's config, and no further.
    """

    def __init__(self, directory: PathLike) -> None:
        self.directory = Path(directory).absolute()
        self._last_step: int | None = None
        self._options: dict[str, Any] = {}  # those that an extension keeps
        self._thermo: tuple[object, Table] = (None, Table())  # with its file's size and time

    def __repr__(self) -> str:
        status = self.status
        where = f"{status['state']} at step {status['step']} of {status['total_steps']}"
        return f"<perdure.Run {self.directory.name}: {where}>"

    def _repr_html_(self) -> str:
        return report_in_frame(self.directory)

    @property
    def _milestone(self) -> Path | None:
        return None if self._last_step is None else passed_milestone(self.directory, self._last_step)

    @property
    def _results(self) -> Path:
        return self._milestone or self.directory

    @property
    def status(self) -> dict[str, Any]:
        """What `perdure status --json` gives."""
        milestone = self._milestone
        status: dict[str, Any] = facts_of(milestone)["status"] if milestone else status_of(self.directory)
        return status

    @property
    def state(self) -> str:
        return str(self.status["state"])

    @property
    def step(self) -> int:
        return int(self.status["step"])

    @property
    def digest(self) -> str | None:
        """Of the newest checkpoint."""
        digest: str | None = self.status["digest"]
        return digest

    @property
    def config(self) -> dict[str, Any]:
        return stored_config(self._results)

    @property
    def thermo(self) -> Table:
        path = self.directory / "thermo.csv"
        version = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
        if self._thermo[0] != version:
            self._thermo = version, read_numbers(path)
            for column in self._thermo[1].values():
                column.flags.writeable = False  # or an edit would show in every later reading
        table = Table(self._thermo[1])
        if table and self._last_step is not None:
            table = table.rows(slice(np.searchsorted(table["step"], self._last_step, "right")))
        milestone = self._milestone
        return (
            Table({name: table[name] for name in facts_of(milestone)["thermo_columns"]})
            if milestone
            else table
        )

    @property
    def averages(self) -> Table:
        """A row for each stage and quantity."""
        return read_table(self._results / "averages.csv", texts={"name", "quantity"})

    def average(self, quantity: str, stage: int | str = -1) -> Average:
        """Over one stage, by its number or its name."""
        names = [each.get("name") for each in self.config["stage"]]
        if stage not in (names if isinstance(stage, str) else range(-len(names), len(names))):
            raise KeyError(f"there is no stage {stage!r} among the run's {len(names)}")
        index = len(names) - 1 - names[::-1].index(stage) if isinstance(stage, str) else stage % len(names)
        table = self.averages
        of_stage = table.rows(table["stage"] == index) if table else Table(quantity=np.empty(0, str))
        if quantity not in of_stage["quantity"]:
            known = ", ".join(of_stage["quantity"]) or "none, since the thermo log has no row in it"
            raise KeyError(f"stage {index} has no average of {quantity!r}; it has {known}")
        row = of_stage.rows(of_stage["quantity"].tolist().index(quantity))
        return Average(float(row["mean"]), float(row["standard_error"]), bool(row["converged"]))

    @property
    def analyses(self) -> dict[str, Table]:
        """By their names, as of the newest checkpoint."""
        return {path.stem: read_numbers(path) for path in sorted(self._results.glob("analysis/*.csv"))}

    @property
    def checkpoint(self) -> Path:
        """The newest one, as for the `system.file` of a branch."""
        milestone = self._milestone
        path = milestone / "checkpoint.h5" if milestone else newest_checkpoint(self.directory)
        if path is None:
            raise BadInput(f"{self.directory} has no checkpoint yet")
        return path

    @property
    def last_frame(self) -> Frame:
        """All the particles of that checkpoint, with positions in double precision."""
        return read_frame(self.checkpoint)

    @property
    def trajectory(self) -> Trajectory:
        """Empty if the run has written none."""
        checkpoint = newest_checkpoint(self.directory)
        settings = stored_config(self.directory).get("trajectory", {}) if checkpoint else {}
        is_gsd = settings.get("format") == "gsd"
        path = self.directory / ("trajectory.gsd" if is_gsd else "trajectory.h5")
        if checkpoint is None or not path.exists():
            return Trajectory(None, range(0))
        file: TrajectoryFile = (GsdFile if is_gsd else H5mdFile)(path, read_topology(checkpoint))
        count = (
            len(file.steps)
            if self._last_step is None
            else np.searchsorted(file.steps, self._last_step, "right")
        )
        return Trajectory(file, range(count))

    def extend(
        self,
        *stages: Config,
        steps: int = 0,
        analysis: Sequence[Config] = (),
        set: Config | None = None,
        **options: Any,
    ) -> Self:
        """Adds `steps` to the last stage, then these stages and analyses, and runs to the new end.

        The kernels and options of the last call hold, except for `inject`, unless others are given.
        """
        config = self.config
        config["stage"][-1]["steps"] += steps
        config["stage"] += stages
        if analysis:
            config["analysis"] = [*config.get("analysis", []), *analysis]
        kept = dict(self._options)
        if "kernels" in options or "engine" in options:
            kept |= {"kernels": (), "engine": None}
        extended = run(config, self.directory, set=set, **(kept | options))
        self._last_step, self._options = extended._last_step, extended._options
        return self


def run(
    config: Config | PathLike,
    dir: PathLike | None = None,
    *,
    system: object = None,
    kernels: Kernels = (),
    engine: PathLike | None = None,
    set: Config | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Starts a run, resumes it, or finds it finished. After a fault it restarts the engine.

    `config` is a dict or the path of a TOML file, and `set` overrides its dotted keys. `system` is a
    `perdure.System`, ASE's Atoms or a GSD frame. `kernels` are headers to build an engine from. The other
    options are those of `perdure-loop`, such as `device="cpu"` or `walltime="4h"`.
    """
    directory = directory_for(config, dir, ".run")
    chosen = engine_for(kernels, engine, options.get("device"))
    with prepared(config, system, set, directory) as file:
        resolved = file.resolved(chosen, options.get("point"))
        last_step = final_step(resolved)
        if milestone := passed_milestone(directory, last_step):
            require_same_run(resolved, milestone, directory, chosen, options)
        else:
            if (directory / "resolved.toml").exists() and (directory / "journal.jsonl").exists():
                save_milestone(directory, last_step)
            words = words_of({"dir": directory, "engine": chosen, **options})
            with contextlib.closing(Progress(directory.name, progress)) as bar:
                follow([program("perdure-loop"), *file.words, *words], bar.read, file.draft)
    result = Run(directory)
    result._last_step = last_step
    kept = {name: value for name, value in options.items() if name not in ("inject", "point")}
    result._options = {"kernels": kernels, "engine": engine, "progress": progress, **kept}
    return result
