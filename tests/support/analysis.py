"""Reads the files of a run's analyses."""

import csv

import numpy as np


def table(directory, name):
    """Each column as an array, with nan for an empty cell."""
    with open(directory / "analysis" / f"{name}.csv", newline="") as file:
        header, *rows = csv.reader(file)
    cells = np.array([[cell or "nan" for cell in row] for row in rows], float).reshape(-1, len(header))
    return dict(zip(header, cells.T, strict=True))


def analysis_bytes(directory):
    return {f"analysis/{path.name}": path.read_bytes() for path in directory.glob("analysis/*")}


def every_kind(every, r_max, **more):
    """All but chain_size, which needs bonds."""
    kinds = [
        {"kind": "rdf", "r_max": r_max, "bins": 20},
        {"kind": "structure_factor", "k_max": 8.0, "bins": 10, "vectors": 8},
        {"kind": "msd", "remove_drift": True, "non_gaussian": True},
        {"kind": "self_scattering", "k": 7.0},
        {"kind": "density_profile", "axis": "x", "bins": 8},
    ]
    return [{**kind, "every": every, **more} for kind in kinds]
