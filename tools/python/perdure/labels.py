"""What a PDB file calls the particles."""

from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perdure.errors import BadInput

# A row of a checkpoint's labels.
RECORD = np.dtype(
    [
        ("names", "S4"),
        ("residue_names", "S4"),
        ("chains", "S4"),
        ("elements", "S2"),
        ("insertion_codes", "S1"),
        ("is_hetero", "?"),
        ("residue_numbers", "<i4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Labels:
    """A value for each particle, or one for all. As in a PDB file, a name has up to four characters."""

    names: ArrayLike
    _: KW_ONLY
    residue_names: ArrayLike = "MOL"
    residue_numbers: ArrayLike = 1
    chains: ArrayLike = "A"
    elements: ArrayLike = ""
    insertion_codes: ArrayLike = ""
    is_hetero: ArrayLike = False

    def columns(self, count: int) -> dict[str, NDArray[Any]]:
        given = {each.name: np.asarray(getattr(self, each.name)) for each in fields(self)}
        for name, values in given.items():
            if values.shape not in ((), (count,)):
                raise BadInput(f"Labels.{name} must have the shape ({count},), but has {values.shape}")
        return {name: np.broadcast_to(values, count) for name, values in given.items()}


def labels_in(rows: NDArray[Any]) -> Labels:
    records = rows.view(RECORD).ravel()
    columns = {each.name: records[each.name] for each in fields(Labels)}
    for name, values in columns.items():
        if values.dtype.kind == "S":
            columns[name] = np.char.strip(values.astype(str))
    return Labels(**columns | {"elements": np.char.capitalize(columns["elements"])})


def write_labels(labels: Labels, count: int, path: Path) -> Path:
    """As a PDB file without coordinates. Longer names are cut, as OpenMM and VMD cut them."""
    lines = []
    rows = zip(*(values.tolist() for values in labels.columns(count).values()), strict=True)
    for name, residue, number, chain, element, code, is_hetero in rows:
        aligned = name if len(name) > 3 or len(element) > 1 else f" {name}"
        # A fifth digit takes the place of the insertion code.
        place = f"{number % 100_000:05}" if number > 9999 else f"{number:4}{code:1.1}"
        lines.append(
            f"{'HETATM' if is_hetero else 'ATOM':6}    0 {aligned:4.4} {residue:4.4} {place}   "
            f"   0.000   0.000   0.000{'':18}{chain:4.4}{element.upper():>2.2}\n"
        )
    path.write_text("".join(lines), encoding="utf-8")
    return path
