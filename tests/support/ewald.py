"""The Ewald sum without a mesh, in double precision, and data files of charges."""

import itertools
import math

import numpy as np
from support.engine import write
from support.forces import COMPONENTS, length, text_rows

erfc = np.vectorize(math.erfc)


def waves(cell, alpha, most=None):
    """Half of all the wave vectors that matter, or of those with a squared index of up to `most`."""
    reach = np.ceil(1.6 * alpha * length(cell)).astype(int)
    indices = np.array(list(itertools.product(*(range(-n, n + 1) for n in reach))))
    indices = indices[len(indices) // 2 + 1 :]
    if most is not None:
        indices = indices[(indices**2).sum(axis=1) <= most]
    k = 2 * np.pi * indices @ np.linalg.inv(cell).T
    return k[length(k) < 10 * alpha]


def reciprocal_sum(x, q, cell, alpha, most=None):
    k = waves(cell, alpha, most)
    k2 = (k**2).sum(axis=1)
    phases = np.exp(1j * x @ k.T)
    rho = q @ phases
    green = 4 * np.pi / np.linalg.det(cell) * np.exp(-k2 / (4 * alpha**2)) / k2
    energies = green * abs(rho) ** 2
    forces = 2 * q[:, None] * (phases * rho.conj() * green).imag @ k
    virial = energies.sum() * np.eye(3) - 2 * (k.T * energies * (1 / k2 + 1 / (4 * alpha**2))) @ k
    return energies.sum(), forces, virial


def ewald_sum(x, q, cell, weights=None):
    """The energy, forces and virial. `weights` has one for each pair i < j, in the order of triu_indices."""
    alpha = 4.6 * 2 * length(np.linalg.inv(cell).T).max()
    energy, forces, virial = reciprocal_sum(x, q, cell, alpha)
    i, j = np.triu_indices(len(q), 1)
    apart = x[i] - x[j] - np.rint((x[i] - x[j]) @ np.linalg.inv(cell)) @ cell
    r = length(apart)
    screened = (erfc(alpha * r) - (0 if weights is None else 1 - weights)) / r
    pull = (q[i] * q[j] * (screened + 2 * alpha / np.sqrt(np.pi) * np.exp(-((alpha * r) ** 2))) / r**2)[
        :, None
    ]
    np.add.at(forces, i, pull * apart)
    np.add.at(forces, j, -pull * apart)
    background = -np.pi * q.sum() ** 2 / (2 * np.linalg.det(cell) * alpha**2)
    energy += (q[i] * q[j] * screened).sum() - alpha / np.sqrt(np.pi) * (q**2).sum() + background
    virial += apart.T @ (pull * apart) + background * np.eye(3)
    return energy, forces, {key: virial[place] for key, place in COMPONENTS.items()}


def data_file(folder, x, q, cell, types=None, bonds=()):
    """The [system] table of these charges. Types and the bonds' members count from 0."""
    (lx, _, _), (xy, ly, _), (xz, yz, lz) = cell
    types = np.zeros(len(q)) if types is None else types
    lines = ["charges", "", f"{len(q)} atoms", f"{int(types.max()) + 1} atom types"]
    lines += [f"{len(bonds)} bonds", "1 bond types"] if len(bonds) else []
    lines += [f"0 {lx} xlo xhi", f"0 {ly} ylo yhi", f"0 {lz} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
    lines += ["", "Atoms # full", "", *text_rows(np.c_[1 : len(q) + 1, np.ones(len(q)), types + 1, q, x])]
    if len(bonds):
        lines += ["", "Bonds", "", *text_rows([k, 1, a + 1, b + 1] for k, (a, b) in enumerate(bonds, 1))]
    return {"file": write(folder / "charges.data", "\n".join(lines) + "\n").name, "default_mass": 1}
