"""The engine's CSV files as columns of NumPy arrays."""

import csv
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

COUNTS = {
    "step",
    "stage",
    "samples",
    "count",
    "lag",
    "origins",
    "length",
    "replica",
    "replicas",
    "point_seed",
    "seed",
}
EMPTY_CELL = re.compile(r"(?<![^,])(?![^,])")
# The apostrophe keeps a spreadsheet from taking a text for a formula.
GUARDED_TEXT = re.compile(r"'(?=\t|[ '\t]*[=+@-])")


class Table(dict[str, NDArray[Any]]):
    """A dict of columns by name. An empty cell is NaN."""

    def __missing__(self, name: str) -> NDArray[Any]:
        raise KeyError(f"there is no column {name!r}; the columns are {', '.join(self) or 'none'}")

    def rows(self, chosen: Any) -> "Table":
        """Those that a mask, a slice or a list of indices chooses."""
        return Table({name: column[chosen] for name, column in self.items()})

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self)


def original_text(cell: str) -> str:
    return cell[1:] if GUARDED_TEXT.match(cell) else cell


def whole_lines(path: Path) -> Iterator[str]:
    """A live run may have written only a part of the last line, or no file yet."""
    if path.exists():
        with path.open(encoding="utf-8-sig") as file:
            yield from (line[:-1] for line in file if line.endswith("\n"))


def names_in(header: str) -> list[str]:
    return [original_text(cell) for cell in next(csv.reader([header]))]


def column_names(path: Path) -> list[str]:
    return names_in(next(whole_lines(path), ""))


def read_numbers(path: Path) -> Table:
    """For a table of numbers alone, which may be long."""
    lines = whole_lines(path)  # of one file, although a live run may replace it
    names = names_in(next(lines, ""))
    dtype = np.dtype([(str(i), np.int64 if name in COUNTS else float) for i, name in enumerate(names)])
    filled = (EMPTY_CELL.sub("nan", line) if ",," in f",{line}," else line for line in lines)
    first = next(filled, None)
    rows = (
        np.loadtxt(itertools.chain([first], filled), dtype, delimiter=",", ndmin=1)
        if first
        else np.empty(0, dtype)
    )
    return Table({name: rows[str(i)].copy() for i, name in enumerate(names)})


def column_of(name: str, cells: list[str]) -> NDArray[Any]:
    if cells and set(cells) <= {"true", "false"}:
        return np.array([cell == "true" for cell in cells])
    try:
        if name in COUNTS and all(cells):
            return np.array([int(cell) for cell in cells], np.int64)
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)


def read_table(path: Path, texts: Collection[str]) -> Table:
    """`texts` names the columns that stay text even where they look like numbers."""
    rows = [[original_text(cell) for cell in row] for row in csv.reader(whole_lines(path))]
    columns = {name: cells for name, *cells in zip(*rows, strict=True)}
    return Table(
        {
            name: np.array(cells, str) if name in texts else column_of(name, cells)
            for name, cells in columns.items()
        }
    )
