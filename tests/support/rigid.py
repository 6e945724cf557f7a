"""Small molecules with constraints and virtual sites, in reduced units, and their dynamics in NumPy."""

import itertools

import numpy as np
from support.engine import write

LENGTH, ANGLE = 0.5, 104.0
MASSES = {"heavy": 8.0, "light": 1.0, "centre": 12.0, "site": 1.0}
TYPES = {name: str(number) for number, name in enumerate(MASSES, 1)}
SOFT = {"kind": "gaussian", "epsilon": 3.0, "sigma": 0.35, "cutoff": 2.2, "bonded_weights": [1, 1, 1]}
SITES = [(3, 0.15, 0.2, 0.0), (4, -0.3, -0.3, 1.2)]  # place in the molecule, u, v, w

_A, _B = LENGTH * np.array([[1, 0, 0], [np.cos(np.radians(ANGLE)), np.sin(np.radians(ANGLE)), 0]])
_O, _Z = np.zeros(3), np.array([0, 0, LENGTH])
_RING = [LENGTH * np.array([np.cos(k * np.pi / 3), np.sin(k * np.pi / 3), 0]) for k in range(6)]

# Types, positions, bonds and fixed angles.
KINDS = {
    "atom": (["heavy"], [_O], [], []),
    "pair": (["light", "heavy"], [_O, _A], [(0, 1)], []),
    "bent": (["light", "heavy", "light"], [_A, _O, _B], [(0, 1), (1, 2)], []),
    "water": (["heavy", "light", "light"], [_O, _A, _B], [(0, 1), (0, 2)], [(1, 0, 2)]),
    "methyl": (["light", "light", "heavy", "light"], [_A, _B, _O, _Z], [(0, 2), (2, 1), (3, 2)], []),
    "chain": (
        ["light", "heavy", "heavy", "light", "light"],
        [_A, _O, _B, _B + _Z, _B - _A],
        [(0, 1), (1, 2), (2, 3), (2, 4)],
        [(0, 1, 2)],
    ),
    "ring": (["heavy", "light"] * 3, _RING, [(k, (k + 1) % 6) for k in range(6)], []),
    "sited": (
        ["centre", "light", "light", "site", "site"],
        [_O, _A, _B, _O, _O],
        [(0, 1), (0, 2)],
        [(1, 0, 2)],
    ),
}


class Molecules:
    """Molecules of these kinds in turn, on a lattice and turned at random. Some reach through the faces."""

    def __init__(self, kinds=tuple(KINDS), cells=3, edge=5.4, dimensions=3, tilt=0.6):
        random = np.random.default_rng(2)
        self.dimensions = dimensions
        self.cell = np.array([[edge, 0, 0], [tilt, edge, 0], [-tilt, tilt / 2, edge]])
        if dimensions == 2:
            self.cell[2] = [0, 0, 1]
        self.types, positions, self.bonds, self.angles, self.sites = [], [], [], [], []
        places = list(itertools.product(range(cells), range(cells), range(cells if dimensions == 3 else 1)))
        self.count = len(places)
        for place, kind in zip(places, itertools.cycle(kinds)):
            types, shape, bonds, angles = KINDS[kind]
            first, turn = len(self.types), np.eye(3)
            turn[:dimensions, :dimensions] = np.linalg.qr(random.normal(size=(dimensions, dimensions)))[0]
            positions += list((shape - np.mean(shape, axis=0)) @ turn + np.array(place) / cells @ self.cell)
            self.types += types
            self.bonds += [first + np.array(bond) for bond in bonds]
            self.angles += [first + np.array(angle) for angle in angles]
            self.sites += [(first + k, first, *weights) for k, *weights in SITES if kind == "sited"]
        self.x = self.placed(np.array(positions))
        self.masses = np.array([0 if name == "site" else MASSES[name] for name in self.types])
        self.inverse_masses = np.divide(1, self.masses, out=np.zeros(len(self.x)), where=self.masses > 0)
        self.ends = np.array(self.bonds + [angle[[0, 2]] for angle in self.angles])
        self.lengths = np.linalg.norm(self.across(self.x), axis=1)
        self.freedom = dimensions * np.count_nonzero(self.masses) - len(self.ends)
        self.v = random.normal(size=self.x.shape) * np.sqrt(self.inverse_masses)[:, None]
        self.v[:, dimensions:] = 0

    def system(self, folder, **more):
        """Writes a data file, and returns the [system] table."""
        (lx, _, _), (xy, ly, _), (xz, yz, lz) = self.cell
        lines = [
            "molecules",
            "",
            f"{len(self.x)} atoms",
            f"{len(self.bonds)} bonds",
            f"{len(self.angles)} angles",
        ]
        lines += [
            f"{len(MASSES)} atom types",
            "1 bond types",
            "1 angle types",
            f"0 {lx} xlo xhi",
            f"0 {ly} ylo yhi",
        ]
        lines += [f"{-lz / 2} {lz / 2} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
        sections = {
            "Masses": [[mass] for mass in MASSES.values()],
            "Atoms # molecular": [[1, TYPES[name], *x] for name, x in zip(self.types, self.x, strict=True)],
            "Velocities": list(self.v),
            "Bonds": [[1, *(bond + 1)] for bond in self.bonds],
            "Angles": [[1, *(angle + 1)] for angle in self.angles],
        }
        for name, rows in sections.items():
            lines += (
                ["", name, "", *(" ".join(map(str, [k, *row])) for k, row in enumerate(rows, 1))]
                if rows
                else []
            )
        system = {"file": write(folder / "molecules.data", "\n".join(lines) + "\n").name}
        system["constraints"] = {"bonds": {"1": LENGTH}} | ({"angles": {"1": ANGLE}} if self.angles else {})
        if self.sites:
            parents = {"parent_type": TYPES["centre"], "other_parents": [1, 2]}
            system["virtual_sites"] = [
                parents | {"site": k, "weights": [u, v], "out_of_plane": w} for k, u, v, w in SITES
            ]
        return system | ({"dimensions": 2} if self.dimensions == 2 else {}) | more

    def across(self, vectors):
        return vectors[..., self.ends[:, 0], :] - vectors[..., self.ends[:, 1], :]

    def length_error(self, x):
        return np.abs(np.linalg.norm(self.across(x), axis=-1) / self.lengths - 1).max()

    def placed(self, x):
        x = x.copy()
        for site, a, u, v, w in self.sites:
            b, c = x[a + 1] - x[a], x[a + 2] - x[a]
            x[site] = x[a] + u * b + v * c + w * np.cross(b, c)
        return x

    def pairs(self, x, cell):
        fractions = (x[:, None] - x[None]) @ np.linalg.inv(cell)
        apart = (fractions - np.rint(fractions.real)) @ cell
        energies = SOFT["epsilon"] * np.exp(-(apart**2).sum(axis=-1) / (2 * SOFT["sigma"] ** 2))
        np.fill_diagonal(energies, 0)
        return apart, energies

    def energy(self, x, strain=0):
        stretch = np.eye(3) + strain
        return self.pairs(self.placed(x @ stretch), self.cell @ stretch)[1].sum() / 2

    def forces(self, x):
        """Those on a site reach its parents through the derivatives of its place, by complex steps."""
        apart, energies = self.pairs(self.placed(x), self.cell)
        on_all = (energies[..., None] * apart).sum(axis=1) / SOFT["sigma"] ** 2
        forces = np.zeros_like(x)
        parents = np.array([site[1] for site in self.sites], dtype=int)
        for k, axis in itertools.product(range(3), range(3)):
            nudged = x.astype(complex)
            nudged[parents + k, axis] += 1e-20j
            moves = self.placed(nudged).imag * 1e20
            for site, a, *_ in self.sites:
                forces[a + k, axis] += moves[site] @ on_all[site]
        return forces + on_all * (self.masses > 0)[:, None]

    def gradients(self, x):
        """Of half the square of each length."""
        rows, result = np.arange(len(self.ends)), np.zeros((len(self.ends), *x.shape))
        result[rows, self.ends[:, 0]], result[rows, self.ends[:, 1]] = self.across(x), -self.across(x)
        return result

    def pushed(self, vectors, pushes, measures, errors):
        """Adds to the vectors what takes the errors out of their products with `measures`."""
        pushes = pushes * self.inverse_masses[:, None]
        matrix = np.tensordot(measures, pushes, ((1, 2), (1, 2)))
        amounts = np.linalg.solve(matrix + np.diag(np.diag(matrix) == 0), -errors)  # a frozen pair has no row
        return vectors + np.tensordot(amounts, pushes, 1)

    def projected(self, x, v):
        gradients = self.gradients(x)
        return self.pushed(v, gradients, gradients, np.tensordot(gradients, v, 2))

    def rattle(self, steps, dt):
        """Positions and velocities after the steps. A particle of inverse mass 0 stays where it is."""
        weights = self.inverse_masses[:, None]
        x, forces = self.x, self.forces(self.x)
        v = self.projected(x, self.v * (weights > 0))
        for _ in range(steps):
            moved = x + dt * (v + dt / 2 * weights * forces)
            for _ in range(5):
                errors = ((self.across(moved) ** 2).sum(axis=1) - self.lengths**2) / 2
                moved = self.pushed(moved, self.gradients(x), self.gradients(moved), errors)
            forces = self.forces(moved)
            x, v = moved, self.projected(moved, (moved - x) / dt + dt / 2 * weights * forces)
        return self.placed(x), v
