"""Each force of the library against its formula in NumPy."""

import itertools
import math

import numpy as np
import pytest
from support.engine import perdure, write
from support.forces import Chain, config_of, length, measure, relative_error

CHAIN = Chain()
CUTOFF = 2.2
WCA_RANGE = 2 ** (1 / 6)
IN_FULL = {"bonded_weights": [1, 1, 1]}
PRODUCTS = CHAIN.charges[CHAIN.i] * CHAIN.charges[CHAIN.j]
SIGMAS = (CHAIN.diameters[CHAIN.i] + CHAIN.diameters[CHAIN.j]) / 2


def lj(r, epsilon=1, sigma=1):
    return 4 * epsilon * ((sigma / r) ** 12 - (sigma / r) ** 6)


def within(r, reach, values):
    return np.where(r.real < reach, values, 0)


def erfc(x):
    """To first order in the imaginary part, which is all that a complex step needs."""
    return np.vectorize(math.erfc)(x.real) - 2j / np.sqrt(np.pi) * np.exp(-(x.real**2)) * x.imag


def force_shifted(function, r):
    there = function(CUTOFF + 1e-20j)
    return function(r) - there.real - (r - CUTOFF) * 1e20 * there.imag


PAIRS = {
    "wca": ({"epsilon": 2, "sigma": 1.1}, lambda r: within(r, 1.1 * WCA_RANGE, lj(r, 2, 1.1) + 2)),
    "mie": (
        {"epsilon": 2, "sigma": 0.9, "n": 14.5, "m": 7},
        lambda r: 14.5 / 7.5 * (14.5 / 7) ** (7 / 7.5) * 2 * ((0.9 / r) ** 14.5 - (0.9 / r) ** 7),
    ),
    "morse": ({"epsilon": 2, "alpha": 3, "r0": 1.1}, lambda r: 2 * (1 - np.exp(3 * (1.1 - r))) ** 2 - 2),
    "yukawa": ({"a": 5, "kappa": 1.5}, lambda r: 5 * np.exp(-1.5 * r) / r),
    "gaussian": ({"epsilon": 3, "sigma": 0.7}, lambda r: 3 * np.exp(-(r**2) / 0.98)),
    "harmonic_core": ({"epsilon": 9, "sigma": 1.5}, lambda r: within(r, 1.5, 4.5 * (1 - r / 1.5) ** 2)),
    "cosine_core": ({"a": 7}, lambda r: 7 * (1 + np.cos(np.pi * r / CUTOFF))),
    "dpd": ({"a": 25, "gamma": 0, "temperature": 1}, lambda r: 12.5 * CUTOFF * (1 - r / CUTOFF) ** 2),
    "coulomb": ({"dielectric": 4}, lambda r: 14.399645 / 4 * PRODUCTS / r),
    "coulomb_dsf": (
        {"alpha": 0.4},
        lambda r: 14.399645 * PRODUCTS * force_shifted(lambda s: erfc(0.4 * s) / s, r),
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_pairs(tmp_path, device, kind):
    keys, function = PAIRS[kind]
    config = config_of(
        tmp_path, CHAIN.data_file(tmp_path), {"kind": kind, "cutoff": CUTOFF, **keys} | IN_FULL, units="metal"
    )
    CHAIN.check(config, device, CHAIN.pair_energy(function, CUTOFF))


def test_a_force_shift_follows_the_charges(tmp_path, device):
    config = config_of(
        tmp_path, CHAIN.data_file(tmp_path), {"kind": "coulomb", "cutoff": CUTOFF, "shift": "force"} | IN_FULL
    )
    CHAIN.check(
        config, device, CHAIN.pair_energy(lambda r: PRODUCTS * force_shifted(np.reciprocal, r), CUTOFF)
    )


def test_dpd_friction(tmp_path, device):
    force = {"kind": "dpd", "a": 0, "gamma": 4.5, "temperature": 0, "cutoff": CUTOFF} | IN_FULL
    _, forces = measure(config_of(tmp_path, CHAIN.data_file(tmp_path), force), device)
    apart = CHAIN.separations(CHAIN.x)
    r = length(apart)
    speeds = ((CHAIN.velocities[CHAIN.i] - CHAIN.velocities[CHAIN.j]) * apart).sum(axis=1) / r
    on_first = within(r, CUTOFF, -4.5 * (1 - r / CUTOFF) ** 2 * speeds / r)[:, None] * apart
    expected = np.zeros_like(forces)
    np.add.at(expected, CHAIN.i, on_first)
    np.add.at(expected, CHAIN.j, -on_first)
    assert relative_error(forces, expected) < 1e-5


POLYDISPERSE = {
    "polydisperse_lj": (
        {"epsilon": 2, "relative_cutoff": 1.5},
        lambda r: within(r, 1.5 * SIGMAS, lj(r, 2, SIGMAS) - lj(1.5, 2)),
    ),
    "polydisperse_harmonic_core": ({"epsilon": 2}, lambda r: within(r, SIGMAS, (1 - r / SIGMAS) ** 2)),
}


@pytest.mark.parametrize("kind", POLYDISPERSE)
def test_diameters(tmp_path, device, kind):
    keys, function = POLYDISPERSE[kind]
    config = config_of(tmp_path, CHAIN.xyz_file(tmp_path), {"kind": kind, **keys})
    CHAIN.check(config, device, CHAIN.pair_energy(function, np.inf))
    assert (
        "too short for the largest"
        in perdure("energy", config, "--set", "force.0.cutoff=1.3", expect=2).stderr
    )


@pytest.mark.parametrize(
    ("rule", "mean"), [("lorentz-berthelot", np.mean), ("geometric", lambda x: np.prod(x) ** 0.5)]
)
def test_mixing_rules_and_bonded_weights(tmp_path, device, rule, mean):
    params = {
        1: {1: {"epsilon": 1, "sigma": 0.8, "cutoff": 1.5}},
        2: {2: {"epsilon": 4, "sigma": 1.1, "cutoff": CUTOFF}},
    }
    force = {"kind": "lj", "mixing": rule, "params": params, "bonded_weights": [0, 0.25, 0.5]}
    pair = CHAIN.types[CHAIN.i] + CHAIN.types[CHAIN.j]
    epsilon, sigma, cutoff = np.array(
        [(1, 0.8, 1.5), (2, mean([0.8, 1.1]), mean([1.5, CUTOFF])), (4, 1.1, CUTOFF)]
    )[pair].T
    weights = np.array([0, 0.25, 0.5, 1])[np.minimum(CHAIN.j - CHAIN.i, 4) - 1]
    config = config_of(tmp_path, CHAIN.data_file(tmp_path), force)
    CHAIN.check(config, device, CHAIN.pair_energy(lambda r: weights * lj(r, epsilon, sigma), cutoff))


@pytest.mark.parametrize("keys", [{"kind": "wca"}, {"kind": "lj", "cutoff": CUTOFF}])
def test_an_absent_giant_does_not_coarsen_the_sums(tmp_path, device, keys):
    """The mean spacing lies deep inside the core of the type B."""
    system = {"lattice": "sc", "cells": [9, 9, 9], "number_density": 0.8}
    system["types"] = {"A": {"fraction": 1}, "B": {"fraction": 0}}
    giant = {"sigma": 3.5} | ({"cutoff": 4.5} if "cutoff" in keys else {})
    force = keys | {"epsilon": 1, "sigma": 1.1, "params": {"B": {"B": giant}}}
    energies = [
        measure(config_of(tmp_path, system, force | extra), device)[0]["potential_energy"]
        for extra in ({}, {"params": {}})
    ]
    assert energies[0] == pytest.approx(energies[1], rel=1e-6)


def lengths(x):
    return length(np.diff(x, axis=0))


def angles(x):
    arms = np.diff(x, axis=0) / lengths(x)[:, None]
    return np.arccos(-(arms[1:] * arms[:-1]).sum(axis=1))


def dihedrals(x):
    """IUPAC: positive if, seen along the middle bond, the near bond turns clockwise onto the far one."""
    arms = np.diff(x, axis=0)
    near, far = np.cross(arms[:-2], arms[1:-1]), np.cross(arms[1:-1], arms[2:])
    sine, cosine = (arms[:-2] * far).sum(axis=1) * length(arms[1:-1]), (near * far).sum(axis=1)
    return np.arctan(sine / cosine) + np.pi * (cosine.real < 0)


TERMS = [
    ({"kind": "harmonic_bond", "k": 50, "r0": 1.1}, lambda x: 25 * (lengths(x) - 1.1) ** 2),
    ({"kind": "fene", "k": 30, "r_max": 2}, lambda x: -60 * np.log(1 - lengths(x) ** 2 / 4)),
    ({"kind": "harmonic_angle", "k": 6, "theta0": 120}, lambda x: 3 * (angles(x) - np.radians(120)) ** 2),
    ({"kind": "cosine_angle", "k": 2}, lambda x: 2 * (1 + np.cos(angles(x)))),
    (
        {"kind": "cosine_angle", "k": 2, "theta0": 100},
        lambda x: 2 * (1 - np.cos(angles(x) - np.radians(100))),
    ),
    (
        {"kind": "periodic_dihedral", "k": 2, "n": 3, "phi0": 40},
        lambda x: 2 * (1 + np.cos(3 * dihedrals(x) - np.radians(40))),
    ),
]


@pytest.mark.parametrize(("force", "energies"), TERMS, ids=[force["kind"] for force, _ in TERMS])
def test_bonded_terms(tmp_path, device, force, energies):
    CHAIN.check(config_of(tmp_path, CHAIN.data_file(tmp_path), force), device, lambda x: energies(x).sum())


def heights(x, axis):
    """Above the low face, and below the high one."""
    normal = np.linalg.inv(CHAIN.cell)[:, axis]
    return np.array([x @ normal, 1 - x @ normal]) / length(normal)


def nine_three(d):
    return 2 / 15 * (0.6 / d) ** 9 - (0.6 / d) ** 3


def trapped(x):
    images = np.array(list(itertools.product((-1, 0, 1), repeat=3))) @ CHAIN.cell
    squares = ((x[:, None] - [0.3, 4.1, 0.2] - images) ** 2 * [1, 1, 0.5]).sum(axis=2)
    return 1.5 * squares[np.arange(len(x)), squares.real.argmin(axis=1)]


FIELDS = [
    (
        {"kind": "soft_wall", "axis": "x", "k": 8, "range": 2},
        lambda x: within(d := heights(x, 0), 2, 4 * (2 - d) ** 2),
    ),
    (
        {"kind": "lj_wall", "axis": "y", "side": "high", "epsilon": 2, "sigma": 0.6},
        lambda x: within(d := heights(x, 1)[1], 0.6 * WCA_RANGE, lj(d, 2, 0.6) + 2),
    ),
    (
        {
            "kind": "lj_wall",
            "axis": "z",
            "side": "low",
            "epsilon": 2,
            "sigma": 0.6,
            "form": "9-3",
            "cutoff": 2,
        },
        lambda x: within(d := heights(x, 2)[0], 2, 2 * (nine_three(d) - nine_three(2))),
    ),
    ({"kind": "trap", "k": 3, "center": [0.3, 4.1, 0.2], "axes": [1, 1, 0.5]}, trapped),
    (
        {"kind": "constant_force", "force": [1, -2, 4], "group": {"types": ["2"]}},
        lambda x: -x[1::2] @ [1, -2, 4],
    ),
    (
        {"kind": "gravity", "acceleration": [0, 0, -1e-3]},
        lambda x: 48.88821291**2 * (1 + 2 * CHAIN.types) * 1e-3 * x[:, 2],
    ),
    (
        {"kind": "electric_field", "field": [0.1, 0, 0.3]},
        lambda x: -23.060549 * CHAIN.charges * (x @ [0.1, 0, 0.3]),
    ),
]


@pytest.mark.parametrize(("force", "energies"), FIELDS, ids=[force["kind"] for force, _ in FIELDS])
def test_external_forces(tmp_path, device, force, energies):
    force = force | {"allow_periodic": True} if "axis" in force else force
    config = config_of(tmp_path, CHAIN.data_file(tmp_path), force, units="real")
    CHAIN.check(config, device, lambda x: energies(x).sum(), has_virial=False)


def test_soft_particles_may_share_a_spot(tmp_path, device):
    write(tmp_path / "two.xyz", '2\nLattice="5 0 0 0 5 0 0 0 5"\nA 1 1 1\nA 1 1 1\n')
    soft = [
        {"kind": kind, "cutoff": 1, **PAIRS[kind][0]}
        for kind in ("gaussian", "harmonic_core", "cosine_core", "dpd")
    ]
    result, forces = measure(config_of(tmp_path, {"file": "two.xyz"}, *soft), device)
    assert list(result["terms"].values()) == pytest.approx([3, 4.5, 14, 12.5])
    assert not forces.any()


@pytest.mark.parametrize(
    ("force", "message"),
    [
        ({"kind": "mie", "epsilon": 1, "sigma": 1, "n": 6, "cutoff": 2}, "n above m"),
        ({"kind": "soft_wall", "axis": "z", "k": 1, "range": 1}, "has no z axis"),
        ({"kind": "polydisperse_harmonic_core", "epsilon": 1, "shift": "force"}, "cannot be shifted"),
    ],
)
def test_refusals(tmp_path, force, message):
    config = config_of(tmp_path, {"lattice": "square", "cells": [6, 6], "number_density": 1}, force)
    assert message in perdure("energy", config, expect=2).stderr
