"""Rounding costs a force under 1e-5 of the contributions that its type feels, whatever else acts."""

import itertools

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, run, write
from support.forces import config_of, length, measure, text_rows
from support.outputs import checkpoints, datasets

# U and -dU/dr, for a strength of 1 and a size of 1.
PAIRS = {
    "lj": (lambda r: 4 * (r**-12 - r**-6), lambda r: 48 * r**-13 - 24 * r**-7),
    "gaussian": (lambda r: np.exp(-(r**2) / 2), lambda r: r * np.exp(-(r**2) / 2)),
    "yukawa": (lambda r: np.exp(-2 * r) / r, lambda r: np.exp(-2 * r) * (1 + 2 * r) / r**2),
}


def pair_parameters(kind, strength, size):
    if kind == "yukawa":
        return {"a": strength * size, "kappa": 2 / size}
    return {"epsilon": strength, "sigma": size}


def data_file(folder, cell, x, types, charges=None, bonds=(), angles=()):
    lines = ["test", "", f"{len(x)} atoms", f"{max(types) + 1} atom types"]
    for name, terms in (("bond", bonds), ("angle", angles)):
        lines += [f"{len(terms)} {name}s", f"1 {name} types"] if len(terms) else []
    lines += [f"0 {cell[k, k]:.17g} {axis}lo {axis}hi" for k, axis in enumerate("xyz")]
    lines += [f"{cell[1, 0]:.17g} 0 0 xy xz yz", "", "Atoms # full", ""]
    charges = np.zeros(len(x)) if charges is None else charges
    lines += text_rows(np.c_[np.arange(len(x)) + 1, np.ones(len(x)), np.add(types, 1), charges, x])
    for name, terms in (("Bonds", bonds), ("Angles", angles)):
        rows = text_rows([k + 1, 1, *np.add(term, 1)] for k, term in enumerate(terms))
        lines += ["", name, "", *rows] if rows else []
    return {"file": write(folder / "system.data", "\n".join(lines) + "\n").name}


class Reference:
    """Forces in double precision, and the sum of the sizes of their contributions."""

    def __init__(self, x, cell):
        shares = (x[:, None] - x[None]) @ np.linalg.inv(cell)
        self.apart = x[:, None] - x[None] - np.rint(shares) @ cell
        self.r = length(self.apart) + np.diag(np.full(len(x), 1e30))
        self.forces, self.felt = np.zeros(x.shape), np.zeros(len(x))

    def add_pairs(self, repulsion, cutoff):
        repulsion = np.where(self.r < cutoff, repulsion, 0)
        self.forces += ((repulsion / self.r)[..., None] * self.apart).sum(1)
        self.felt += abs(repulsion).sum(1)

    def add(self, forces):
        self.forces += forces
        self.felt += length(forces)

    def worst_error(self, forces, types):
        """Against what the particle's type feels, or the particle itself if that is more."""
        usual = np.sqrt(np.bincount(types, self.felt**2) / np.bincount(types).clip(1))[types]
        return (length(forces - self.forces) / np.maximum(usual, self.felt)).max()


def jittered_lattice(random, dimensions, side):
    cells = np.array([[*cell, 0][:3] for cell in itertools.product(range(side), repeat=dimensions)])
    return 1.15 * cells + random.uniform(-0.08, 0.08, cells.shape) * (np.arange(3) < dimensions)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_strengths_units_and_boxes(tmp_path, device, seed):
    """Each type feels only forces of its own strength or less, and the strengths span twelve decades."""
    random = np.random.default_rng(seed)
    dimensions = 2 if seed % 5 == 4 else 3
    size, unit = (1e-9, 1e-21) if seed % 6 == 0 else 10 ** random.uniform([-3, -6], [3, 6])
    strengths = unit * 10 ** random.permutation([6, -6, *random.uniform(-6, 6, 2)])
    x = size * jittered_lattice(random, dimensions, {2: 14, 3: 6}[dimensions])
    types = random.choice(4, len(x), p=random.permutation([0.7, 0.15, 0.1, 0.05]))
    edge = size * 17 * 10 ** (random.uniform(0, 6) if seed % 2 else 0)
    cell = np.array([[edge, 0, 0], [0.3 * edge * (seed % 3 == 1), edge, 0], [0, 0, edge]])
    x[:, :dimensions] += edge * random.random(dimensions)

    reference, forces, energies = Reference(x, cell), [], []
    for kind in random.permutation(list(PAIRS))[: random.integers(1, 4)].tolist():
        of_pair = np.minimum.outer(strengths, strengths) * 10 ** random.uniform(-2, 0)
        params = {
            f"{a + 1}": {f"{b + 1}": pair_parameters(kind, of_pair[a, b], size) for b in range(a, 4)}
            for a in range(4)
        }
        cutoff = size * random.uniform(2, 4)
        forces.append({"kind": kind, "cutoff": cutoff, "params": params, "bonded_weights": [1, 1, 1]})
        strength, r = of_pair[np.ix_(types, types)], reference.r / size
        reference.add_pairs(strength / size * PAIRS[kind][1](r), cutoff)
        energies.append(np.where(reference.r < cutoff, strength * PAIRS[kind][0](r), 0) / 2)

    pushed, tied = random.integers(4, size=2)
    push = strengths[pushed] / size * np.array([1, 0.3, 0])
    forces.append({"kind": "constant_force", "force": push.tolist(), "group": {"types": [f"{pushed + 1}"]}})
    reference.add(np.outer(types == pushed, push))
    bonds = [
        (a, b) for a, b in itertools.pairwise(np.flatnonzero(types == tied)) if reference.r[a, b] < 5 * size
    ]
    if bonds:
        k = strengths[tied] / size**2
        forces.append({"kind": "harmonic_bond", "k": k, "r0": size / 2})
        stretch = np.zeros(reference.r.shape)
        for a, b in bonds:
            stretch[a, b] = stretch[b, a] = reference.r[a, b] - size / 2
        reference.add_pairs(-k * stretch, np.inf)

    system = {**data_file(tmp_path, cell, x, types, bonds=bonds), "dimensions": dimensions}
    result, found = measure(config_of(tmp_path, system, *forces), device)
    assert reference.worst_error(found, types) < 1e-5
    for force, terms in zip(forces, energies, strict=False):
        assert abs(result["terms"][force["kind"]] - terms.sum()) < 1e-5 * abs(terms).sum()


def test_one_macroion_leaves_the_other_ions_their_digits(tmp_path, device):
    random = np.random.default_rng(1)
    x, cell = jittered_lattice(random, 3, 6), np.diag([40.0, 40, 40])
    charges = random.choice([-1.0, 1.0], len(x))
    x[0], charges[0], x[1] = [25, 25, 25], 1e6, [26, 25, 25]
    reference = Reference(x, cell)
    reference.add_pairs(np.outer(charges, charges) / reference.r**2, 5)
    system = data_file(tmp_path, cell, x, np.zeros(len(x), int), charges)
    _, found = measure(config_of(tmp_path, system, {"kind": "coulomb", "cutoff": 5, "shift": "none"}), device)
    assert (length(found - reference.forces) / reference.felt).max() < 1e-6


def test_an_angle_in_metres(tmp_path, device):
    x = 1e-11 * np.array([[5.0, 5, 5], [6, 5, 5], [6, 6, 5]])
    system = data_file(tmp_path, 1e-10 * np.eye(3), x, [0, 0, 0], angles=[(0, 1, 2)])
    _, found = measure(
        config_of(tmp_path, system, {"kind": "harmonic_angle", "k": 1e-19, "theta0": 120}), device
    )
    assert found[0] * 1e8 == pytest.approx([0, -np.pi / 6, 0], abs=1e-6)


def test_a_formula_field_far_from_the_origin(tmp_path, device):
    system = data_file(tmp_path, 1e7 * np.eye(3), np.array([[5e6 + 0.125, 1, 1]]), [0])
    field = {"kind": "formula", "on": "particles", "energy": "(x - 5e6)^2"}
    assert measure(config_of(tmp_path, system, field), device)[1][0, 0] == pytest.approx(-0.25, rel=1e-6)


@pytest.mark.parametrize(
    ("edge", "force"),
    [
        (1e8, {"kind": "lj", "cutoff": 2.5, "epsilon": 1, "sigma": 1}),
        (1e10, {"kind": "fene", "k": 1, "r_max": 2}),
    ],
)
def test_a_box_too_large_to_resolve_is_refused(tmp_path, edge, force):
    bonds = [(0, 1)] if force["kind"] == "fene" else []
    system = data_file(tmp_path, edge * np.eye(3), np.array([[5, 5, 5], [6.05, 5, 5]]), [0, 0], bonds=bonds)
    assert "too large to resolve" in perdure("energy", config_of(tmp_path, system, force), expect=2).stderr


def ramp(start, end):
    return {"from": start, "to": end}


BATH = {"kind": "langevin", "temperature": 1, "damping_time": 1}
COLD = {"kind": "langevin", "temperature": 0, "damping_time": 0.2}
# The kind, the density, what the stage does, and epsilon at a share of the stage.
CHANGES = {
    "a ramp to nothing": ("lj", 0.8, {"integrator": COLD, "dt": 1e-4}, (1, 1e-9)),
    "a ramp from nothing": ("lj", 0.8, {"integrator": COLD, "dt": 1e-6}, (1e-6, 1e6)),
    "a gas that is compressed": ("lj", 0.01, {"integrator": BATH, "box": {"number_density": 0.9}}, (1, 1)),
    "a soft liquid that flies apart": (
        "gaussian",
        1,
        {"integrator": COLD, "box": {"number_density": 1e-3}},
        (1, 1),
    ),
}


def changing(tmp_path, change):
    kind, density, stage, (first, last) = CHANGES[change]
    cutoff, sigma = (2.5, 1) if kind == "lj" else (2.5, 0.3)
    system = {"particles": 216, "number_density": density, "min_distance": 0.85, "temperature": 1}
    force = {"kind": kind, "cutoff": cutoff, "epsilon": 1, "sigma": sigma}
    stage = {"steps": 1200, "dt": 0.002, "forces": {kind: {"epsilon": ramp(first, last)}}, **stage}
    return config_of(tmp_path, system, force, stage=[stage], checkpoint={"every": 75, "keep": 100}), sigma


@pytest.mark.parametrize("change", CHANGES)
def test_forces_keep_their_digits_as_a_run_changes(tmp_path, device, change):
    kind, _, _, (first, last) = CHANGES[change]
    config, sigma = changing(tmp_path, change)
    run(config, tmp_path / "run", device=device)
    errors = []
    for path in checkpoints(tmp_path / "run"):
        state = datasets(path)
        edges = state["state/box/cell"].flat[3:6]
        reference = Reference(state["state/particles/position"] / 2.0**64 * edges, np.diag(edges))
        share = int(path.stem[5:]) / 1200
        epsilon = first * (1 - share) + last * share
        reference.add_pairs(epsilon / sigma * PAIRS[kind][1](reference.r / sigma), 2.5)
        if reference.felt.any():
            errors.append(reference.worst_error(state["state/particles/force"], np.zeros(216, int)))
    assert len(errors) > 8
    assert max(errors) < 1e-5


@pytest.mark.parametrize("edge", [8, 1e5])
def test_second_passes_give_the_same_bits_with_any_tuning_and_through_a_kill(tmp_path, device, edge):
    random = np.random.default_rng(2)
    types = random.choice(3, 216, p=[0.8, 0.1, 0.1])
    system = data_file(tmp_path, edge * np.eye(3), jittered_lattice(random, 3, 6), types)
    strengths = np.minimum.outer([1e-4, 1, 1e-10], [1e-4, 1, 1e-10])
    params = {f"{a + 1}": {f"{b + 1}": {"epsilon": strengths[a, b]} for b in range(a, 3)} for a in range(3)}
    force = {"kind": "lj", "cutoff": 2.5, "sigma": 1, "params": params}
    stage = {"steps": 1100, "dt": 0.002, "integrator": {"kind": "nve"}}
    config = config_of(tmp_path, system, force, stage=[stage])
    expected = digest_of_run(config, tmp_path / "plain")
    other = {"tuning.skin": 0, "tuning.threads_per_particle": 4, "thermo.every": 7, "checkpoint.every": 95}
    run(config, tmp_path / "cut", "--inject", "kill@105", device=device, settings=other, expect=-9)
    assert digest_of_run(config, tmp_path / "cut", device=device, settings=other) == expected


@pytest.mark.parametrize("size", [1e-1, 1e-3, 1e-6])
def test_a_few_small_particles_among_large_ones_keep_their_digits(tmp_path, device, size):
    """One cutoff serves both, so only the distances that occur can tell that the box is too coarse."""
    random = np.random.default_rng(3)
    x = np.r_[500 + jittered_lattice(random, 3, 6), 100 + size * jittered_lattice(random, 3, 2)]
    types = np.r_[np.zeros(216, int), np.ones(8, int)]
    force = {"kind": "lj", "cutoff": 2.5, "epsilon": 1, "sigma": 1, "params": {"2": {"2": {"sigma": size}}}}
    stage = {"steps": 20, "dt": 1e-3 * size, "integrator": {"kind": "nve"}}
    system = data_file(tmp_path, 1000 * np.eye(3), x, types)
    run(config_of(tmp_path, system, force, stage=[stage]), tmp_path / "run", device=device)
    for path in checkpoints(tmp_path / "run"):
        state = datasets(path)
        fractions = state["state/particles/position"][216:]
        reference = Reference((fractions - fractions[0]).astype(np.int64) / 2.0**64 * 1000, 1000 * np.eye(3))
        reference.add_pairs(PAIRS["lj"][1](reference.r / size) / size, 2.5)
        assert reference.worst_error(state["state/particles/force"][216:], np.zeros(8, int)) < 1e-5
