"""Bonded terms on the chain of support.forces, in NumPy. All of it takes complex steps."""

import numpy as np
from support.forces import Chain, length, text_rows

# In a box that is wide enough for terms that skip beads, and across its faces.
CHAIN = Chain()
CHAIN.cell = CHAIN.strained_cell = 2 * CHAIN.cell
CHAIN.x -= 2
# Each bead in the middle with its two neighbours and the next, in no order along the chain.
IMPROPERS = np.array([[i, i - 1, i + 2, i + 1] for i in range(1, 62)])
DIHEDRALS, CROSSTERMS = (np.arange(65 - size)[:, None] + np.arange(size) for size in (4, 5))
UNUSED = ["bonds", "angles", "dihedrals", "impropers", "crossterms", "charges"]


def data_file(folder):
    """The chain, with impropers and crossterms whose types are 1 and 2 in turn."""
    system = CHAIN.data_file(folder)
    path = folder / system["file"]
    counts = f"{len(IMPROPERS)} impropers\n{len(CROSSTERMS)} crossterms\n2 improper types\n"
    text = path.read_text().replace("2 atom types", counts + "2 atom types")
    for section, terms in (("Impropers", IMPROPERS), ("CMAP", CROSSTERMS)):
        rows = text_rows([k + 1, k % 2 + 1, *(term + 1)] for k, term in enumerate(terms))
        text += "\n".join(["", section, "", *rows, ""])
    path.write_text(text)
    return system


def by_type(terms, first, second):
    return np.where(np.arange(len(terms)) % 2, second, first)


def arctan2(y, x):
    return np.arctan2(y.real, x.real) + 1j * (x.real * y.imag - y.real * x.imag) / (x.real**2 + y.real**2)


def dihedrals(x, terms):
    a, b, c = (x[terms[:, k + 1]] - x[terms[:, k]] for k in range(3))
    m, n = np.cross(a, b), np.cross(b, c)
    return arctan2(length(b) * (a * n).sum(axis=1), (m * n).sum(axis=1))


def wrapped(angle):
    return angle - 2 * np.pi * np.rint(angle.real / (2 * np.pi))


def energy_map(size, seed):
    """Rough, and with no symmetry that would hide a swapped axis or sign."""
    return np.random.default_rng(seed).uniform(-3, 5, size * size).tolist()
