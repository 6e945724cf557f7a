"""A data file with Coeffs, and the energies of LAMMPS's styles as its manual defines them."""

import numpy as np
from support.engine import write
from support.forces import Chain, length, text_rows

TERMS = {"Bond": 2, "Angle": 3, "Dihedral": 4, "Improper": 4}


def section(title, rows):
    """Rows for the types 1, 2, ..., or by their pair of types."""
    numbered = rows.items() if isinstance(rows, dict) else enumerate(rows, 1)
    lines = [" ".join(map(str, [*np.atleast_1d(types), *row])) for types, row in numbered]
    return "\n".join(["", title, "", *lines, ""])


class Molecule(Chain):
    """The chain, with terms of the types 1 and 2 in turn along it, in a box that leaves each term whole."""

    def __init__(self):
        super().__init__()
        self.cell = self.strained_cell = 1.7 * self.cell

    def data_file(self, folder, *sections, title="a chain"):
        (lx, _, _), (xy, ly, _), (xz, yz, lz) = self.cell
        lines = [title, "", "64 atoms", "2 atom types"]
        for term, members in TERMS.items():
            lines += [f"{65 - members} {term.lower()}s", f"2 {term.lower()} types"]
        lines += [f"0 {lx} xlo xhi", f"0 {ly} ylo yhi", f"0 {lz} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
        lines += ["", "Masses", "", "1 1", "2 3", *sections, "", "Atoms # full", ""]
        lines += text_rows(np.c_[np.arange(1, 65), np.ones(64), self.types + 1, self.charges, self.x])
        for term, members in TERMS.items():
            rows = ([i, 2 - i % 2, *range(i, i + members)] for i in range(1, 66 - members))
            lines += ["", f"{term}s", "", *text_rows(rows)]
        return {"file": write(folder / "chain.data", "\n".join(lines) + "\n").name}

    def term_energy(self, term, function, rows):
        """`function` takes a term's length or angle, the distance between its ends, and its row."""
        apart = TERMS[term] - 1

        def energy(x):
            values, ends = coordinates(x, apart), length(x[apart:] - x[:-apart])
            return sum(function(values[t::2], ends[t::2], *row).sum() for t, row in enumerate(rows))

        return energy

    def energy_by_pair(self, function, rows, cutoff, bonds_apart=1):
        """`function` takes a distance and a row, which may end in a cutoff of its own."""
        low, high = np.sort([self.types[self.i] + 1, self.types[self.j] + 1], axis=0)
        columns = function.__code__.co_argcount - 1

        def energy(x):
            r, total = self.distances(x), 0
            for (a, b), row in rows.items():
                is_near = r.real < (row[columns] if len(row) > columns else cutoff)
                chosen = (low == a) & (high == b) & (self.j - self.i >= bonds_apart) & is_near
                total += function(r[chosen], *row[:columns]).sum()
            return total

        return energy


def coordinates(x, bonds):
    """The lengths, angles or dihedral angles along a chain."""

    def angle(a, b):
        return np.arccos((a * b).sum(axis=1) / (length(a) * length(b)))

    steps = x[1:] - x[:-1]
    if bonds < 3:
        return length(steps) if bonds == 1 else angle(-steps[:-1], steps[1:])
    normals = np.cross(steps[:-1], steps[1:])
    return np.sign((steps[:-2] * normals[1:]).sum(axis=1).real) * angle(normals[:-1], normals[1:])


def lennard_jones(r, epsilon, sigma):
    return 4 * epsilon * ((sigma / r) ** 12 - (sigma / r) ** 6)


def fene(r, _, k, r0, epsilon, sigma):
    repulsion = np.where(r.real < 2 ** (1 / 6) * sigma, lennard_jones(r, epsilon, sigma) + epsilon, 0)
    return repulsion - k / 2 * r0**2 * np.log(1 - (r / r0) ** 2)


def spring(angle, _, k, rest):
    return k * (np.sign(angle.real) * angle - np.radians(rest)) ** 2


def cosines(phi, _, *triples):
    return sum(k * (1 + np.cos(n * phi - np.radians(d))) for k, n, d in np.reshape(triples, (-1, 3)))


def signed_cosine(phi, _, k, d, n):
    return k * (1 + d * np.cos(n * phi))


def powers(phi, _, *factors):
    return sum(factor * np.cos(phi) ** n for n, factor in enumerate(factors))


def opls(phi, _, *factors):
    return sum(k / 2 * (1 - (-1) ** n * np.cos(n * phi)) for n, k in enumerate(factors, 1))


def charmm(phi, _, k, n, d, weight):
    return cosines(phi, _, k, n, d)


def mie(r, epsilon, sigma, n, m):
    return n / (n - m) * (n / m) ** (m / (n - m)) * epsilon * ((sigma / r) ** n - (sigma / r) ** m)


# The section, the style, its kind, its energy, and the rows of two types.
TERM_STYLES = [
    ("Bond", "harmonic", "harmonic_bond", lambda r, _, k, r0: k * (r - r0) ** 2, [(30, 1.0), (50, 1.3)]),
    ("Bond", "fene", "fene", fene, [(30, 1.9, 1.0, 1.0), (20, 2.1, 1.5, 1.1)]),
    ("Angle", "harmonic", "harmonic_angle", spring, [(3, 110), (5, 170)]),
    ("Angle", "cosine", "cosine_angle", lambda a, _, k: k * (1 + np.cos(a)), [(1.5,), (4,)]),
    (
        "Angle",
        "cosine/delta",
        "cosine_angle",
        lambda a, _, k, rest: k * (1 - np.cos(a - np.radians(rest))),
        [(1.5, 100), (4, 150)],
    ),
    (
        "Angle",
        "charmm",
        "harmonic_angle",
        lambda a, r, k, rest, k_ub, r_ub: spring(a, r, k, rest) + k_ub * (r - r_ub) ** 2,
        [(3, 110, 7, 1.8), (5, 170, 0, 0)],
    ),
    ("Dihedral", "opls", "opls_dihedral", opls, [(1.7, -0.2, 0.3, 0.5), (0, 1, -2, 0)]),
    ("Dihedral", "harmonic", "periodic_dihedral", signed_cosine, [(2, -1, 2), (1, 1, 3)]),
    ("Dihedral", "charmm", "periodic_dihedral", charmm, [(2, 1, 60, 0), (1, 3, -45, 0)]),
    ("Dihedral", "charmm", "charmm_dihedral", charmm, [(2, 0, 60, 0), (-1, 3, 180, 0)]),
    ("Dihedral", "multi/harmonic", "rb_dihedral", powers, [(1, 2, -3, 0.5, 0.7), (0, -1, 0, 2, 0)]),
    (
        "Dihedral",
        "nharmonic",
        "rb_dihedral",
        lambda phi, _, n, *factors: powers(phi, _, *factors),
        [(2, 1, 2), (6, 1, -1, 0.5, 2, -0.3, 0.9)],
    ),
    (
        "Dihedral",
        "fourier",
        "charmm_dihedral",
        lambda phi, _, m, *triples: cosines(phi, _, *triples),
        [(1, 2, 1, 30), (3, 0.5, 1, 0, -0.4, 2, 180, 1.2, 3, 77.5)],
    ),
    ("Improper", "harmonic", "harmonic_improper", spring, [(2, 0), (3, 35.3)]),
    ("Improper", "harmonic", "harmonic_improper", spring, [(2, 180), (3, 180)]),
    ("Improper", "harmonic", "harmonic_improper", spring, [(2, -180), (3, -35)]),
    ("Improper", "cvff", "periodic_improper", signed_cosine, [(10.5, -1, 2), (1, 1, 3)]),
]

PAIR_CUTOFF = 2.1

# The style, its kind, its energy, and the rows of 1-1, 1-2 and 2-2.
PAIR_STYLES = [
    ("lj/cut", "lj", lennard_jones, [(1, 1, 1.3), (0.5, 0.9), (2, 1.1, PAIR_CUTOFF)]),
    ("mie/cut", "mie", mie, [(1, 1, 12, 6), (0.5, 0.9, 14, 7), (2, 1.1, 9, 6, 1.7)]),
    (
        "buck",
        "buckingham",
        lambda r, a, rho, c: a * np.exp(-r / rho) - c / r**6,
        [(300, 0.3, 1), (900, 0.25, 2, 1.6), (50, 0.4, 0)],
    ),
    (
        "born",
        "born_mayer_huggins",
        lambda r, a, rho, sigma, c, d: a * np.exp((sigma - r) / rho) - c / r**6 + d / r**8,
        [(2, 0.3, 1, 1, -0.5), (3, 0.25, 1.2, 2, 0.4), (1, 0.4, 0.9, 0, 0, 1.5)],
    ),
    (
        "morse",
        "morse",
        lambda r, d, alpha, r0: d * (np.exp(-2 * alpha * (r - r0)) - 2 * np.exp(-alpha * (r - r0))),
        [(1, 2, 1.2), (0.5, 3, 1.1), (2, 1.5, 1.4, 1.9)],
    ),
    ("soft", "cosine_core", lambda r, a: a * (1 + np.cos(np.pi * r / PAIR_CUTOFF)), [(1,), (3,), (7,)]),
]


def by_pair(rows):
    return dict(zip([(1, 1), (1, 2), (2, 2)], rows, strict=True))
