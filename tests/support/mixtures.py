"""Mixtures of very unlike sizes, in tilted, flat and open boxes."""

import numpy as np
from support.engine import write


def soft_force(cutoffs):
    """Its force is largest at the cutoff, so that a missed pair shows."""
    names = range(len(cutoffs))
    params = {f"T{a}": {f"T{b}": {"cutoff": float(cutoffs[a, b])} for b in names if b >= a} for a in names}
    return {"kind": "gaussian", "epsilon": 20.0, "sigma": 6.0, "shift": "none", "params": params}


def random_mixture(folder, seed):
    """A few large particles among many small ones. Also returns the forces that NumPy finds."""
    random = np.random.default_rng(seed)
    dimensions = 2 if seed % 3 == 2 else 3
    counts = [int(random.integers(1200, 1800)), *random.choice([1, 2, 33, 70], random.integers(1, 5))]
    radii = np.array([0.5, *random.choice([0.8, 1.5, 2.8], len(counts) - 1)])
    cutoffs = radii[:, None] + radii
    if seed % 4 == 1:
        cutoffs[0, :] = cutoffs[:, 0] = 1  # as for charged colloids
    cell = np.diag(random.uniform(13, 16, 3) * (3 if dimensions == 2 else 1))
    cell[1, 0] = 2.5 * (seed % 2)
    periodic = np.array([True, True, dimensions == 3 and seed % 5 != 0])
    types = random.permutation(np.repeat(range(len(counts)), counts))
    fractions = random.uniform(0.0, 1.0, (len(types), 3))
    fractions[:, 2] = (
        0 if dimensions == 2 else fractions[:, 2] if periodic[2] else 0.3 + 0.4 * fractions[:, 2]
    )
    head = f'Lattice="{" ".join(map(str, cell.flat))}" pbc="{" ".join("FT"[int(on)] for on in periodic)}"'
    rows = [f"T{k} {x} {y} {z}" for k, (x, y, z) in zip(types, fractions @ cell, strict=True)]
    write(folder / "mixture.xyz", "\n".join([str(len(rows)), head, *rows, ""]))

    apart = fractions[:, None] - fractions
    apart = (apart - periodic * np.round(apart)) @ cell
    r2 = (apart**2).sum(axis=2)
    over_r = np.where(r2 < cutoffs[types[:, None], types] ** 2, 20 / 36 * np.exp(-r2 / 72), 0)
    system = {"file": "mixture.xyz", "dimensions": dimensions, "temperature": 1.0}
    return system, soft_force(cutoffs), (over_r[..., None] * apart).sum(axis=1)
