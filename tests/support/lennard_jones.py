"""Lennard-Jones systems as files, and their forces by a plain loop over all pairs in double precision."""

import numpy as np
from support.engine import write

LJ = '[[force]]\nkind = "lj"\nepsilon = 1\nsigma = 1\n'


def write_data(path, edges, positions, types=None, velocities=None):
    """`edges` is the three lengths, and may go on with xy, xz and yz."""
    types = np.ones(len(positions), int) if types is None else types
    edges = [float(edge) for edge in edges]
    lines = ["test", "", f"{len(positions)} atoms", f"{max(types)} atom types"]
    lines += [f"0 {edge!r} {axis}lo {axis}hi" for edge, axis in zip(edges, "xyz", strict=False)]
    lines += ["{!r} {!r} {!r} xy xz yz".format(*edges[3:])] if len(edges) > 3 else []
    lines += ["", "Masses", "", *(f"{kind} 1" for kind in range(1, max(types) + 1)), "", "Atoms # atomic", ""]
    lines += [f"{i + 1} {types[i]} {numbers(row)}" for i, row in enumerate(positions)]
    if velocities is not None:
        lines += ["", "Velocities", "", *(f"{i + 1} {numbers(row)}" for i, row in enumerate(velocities))]
    return write(path, "\n".join(lines) + "\n")


def numbers(row):
    return " ".join(repr(float(value)) for value in row)


def config_for(data, text, folder=None):
    return write((folder or data.parent) / "config.toml", f'[system]\nfile = "{data}"\n{text}')


def cell_of(edges):
    lx, ly, lz, xy, xz, yz = [*edges, 0, 0, 0][:6]
    return np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, lz]], float)


def all_pairs(edges, positions, epsilon, sigma, cutoff):
    """The energy and the forces. A parameter is a number, or a matrix with an entry for each pair."""
    cell = cell_of(edges)
    shares = (positions[:, None] - positions[None]) @ np.linalg.inv(cell)
    apart = (shares - np.rint(shares)) @ cell
    r2 = (apart**2).sum(-1) + np.diag(np.full(len(positions), np.inf))
    s6 = np.where(r2 < np.square(cutoff), (np.square(sigma) / r2) ** 3, 0)
    forces = ((24 * epsilon * s6 * (2 * s6 - 1) / r2)[..., None] * apart).sum(1)
    return (2 * epsilon * s6 * (s6 - 1)).sum(), forces


def scattered(edges, count, random, nearest=0.85):
    """Random places, no two nearer than `nearest`."""
    cell, shares = cell_of(edges), np.empty((0, 3))
    while len(shares) < count:
        trial = random.random(3)
        apart = shares - trial
        if (np.linalg.norm((apart - np.rint(apart)) @ cell, axis=1) >= nearest).all():
            shares = np.vstack([shares, trial])
    return shares @ cell
