"""A progress bar, fed with the engine's lines."""

import re
import sys
import warnings
from typing import Any

from perdure.process import LOG

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")  # a notebook then gets a bar of text
    from tqdm.auto import tqdm

STEPS = re.compile(r"step (\d+) of (\d+) \(")
FIRST_STEP = re.compile(r"attempt .*(?:starting at|resuming from) step (\d+) of (\d+)$")
POINTS_LEFT = re.compile(r"(\d+) of (\d+) points to run")
POINT_FINISHED = re.compile(r"\S+: finished at step ")


class Progress:
    """Counts a run's steps, or a sweep's points. It shows nothing if there is nothing to do."""

    def __init__(self, label: str, is_shown: bool) -> None:
        self.label, self.is_shown = label, is_shown
        self.bar: Any = None

    def read(self, line: str) -> None:
        if found := STEPS.match(line):
            return self.show(int(found[1]), int(found[2]), "step")
        LOG.info(line)
        if found := FIRST_STEP.match(line):
            self.show(int(found[1]), int(found[2]), "step")
        elif found := POINTS_LEFT.match(line):
            self.show(int(found[2]) - int(found[1]), int(found[2]), "point")
        elif POINT_FINISHED.match(line) and self.bar is not None:
            self.bar.update()

    def show(self, done: int, total: int, unit: str) -> None:
        if self.bar is None and self.is_shown:
            is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules  # otherwise it fills a log
            interval = 0.1 if is_watched else 300
            self.bar = tqdm(
                desc=self.label, initial=done, total=total, unit=unit, mininterval=interval, miniters=0
            )
        if self.bar is not None:
            self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
