"""Particle-mesh Ewald, against sums without a mesh and against published values."""

import csv
import re

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, reference, run, status, thermo
from support.ewald import data_file, ewald_sum, reciprocal_sum
from support.forces import Chain, config_of, measure, relative_error, virial_error

CUBE = 8 * np.eye(3)
FINE = {"kind": "pme", "cutoff": 2.0, "accuracy": 1e-6}


def scattered(count, cell=CUBE, seed=0):
    """Unit charges at random, no two much nearer than their mean spacing."""
    random = np.random.default_rng(seed)
    side = round(count ** (1 / 3))
    sites = np.indices([side] * 3).reshape(3, -1).T + random.uniform(0.2, 0.8, (count, 3))
    return sites / side @ cell, random.permutation(np.arange(count) % 2 * 2.0 - 1)


def check(config, device, expected, scale=1, tolerance=1e-5):
    result, forces = measure(config, device)
    energy, expected_forces, virial = expected
    assert result["potential_energy"] == pytest.approx(scale * energy, rel=tolerance)
    assert relative_error(forces, scale * expected_forces) < tolerance
    assert (
        virial_error(result["virial"], {key: scale * value for key, value in virial.items()}) < 3 * tolerance
    )


@pytest.mark.parametrize("weights", [[1, 1, 1], [0, 0, 0], [0, 0.25, 0.8333]])
def test_a_charged_chain_in_a_tilted_box(tmp_path, device, weights):
    chain = Chain()
    by_pair = np.array([1, *weights, *[1] * 60])[chain.j - chain.i]
    force = {**FINE, "dielectric": 4, "bonded_weights": weights}
    expected = ewald_sum(chain.x, chain.charges, chain.cell, by_pair)
    check(config_of(tmp_path, chain.data_file(tmp_path), force), device, expected, scale=1 / 4)


@pytest.mark.parametrize(
    ("order", "grid"),
    [(4, [243, 140, 256]), (5, [98, 100, 99]), (6, [67, 64, 75]), (7, [49, 58, 50]), (8, [45, 47, 48])],
)
def test_every_order_and_radix(tmp_path, device, order, grid):
    x, q = scattered(64)
    force = {"kind": "pme", "cutoff": 3.9, "alpha": 1.0, "grid": grid, "order": order}
    check(config_of(tmp_path, data_file(tmp_path, x, q, CUBE), force), device, ewald_sum(x, q, CUBE))


@pytest.mark.parametrize("cutoff", [0.7, 2.0, 3.9])
def test_the_accuracy_is_met_and_not_far_exceeded(tmp_path, cutoff):
    x, q = scattered(216)
    system, expected = data_file(tmp_path, x, q, CUBE), ewald_sum(x, q, CUBE)[1]
    for accuracy in (1e-2, 1e-3, 1e-4, 1e-5):
        _, forces = measure(
            config_of(tmp_path, system, {"kind": "pme", "cutoff": cutoff, "accuracy": accuracy})
        )
        assert accuracy / 30 < relative_error(forces, expected) < accuracy


def test_a_colloid_does_not_drown_its_counterions(tmp_path, device):
    x, q = scattered(125)
    q = np.r_[-3000, np.full(124, 0.01)]
    _, forces = measure(config_of(tmp_path, data_file(tmp_path, x, q, CUBE), FINE), device)
    assert relative_error(forces[1:], ewald_sum(x, q, CUBE)[1][1:]) < 1e-4


@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("net", [0, 3])
def test_a_slab_has_the_forces_of_an_endless_sheet(tmp_path, device, axis, net):
    x, q = scattered(64)
    q[np.argsort(x[:, axis])[:8]] = 1
    q += (net - q.sum()) / 64
    tall = CUBE.copy()
    tall[axis, axis] = height = 48
    energy, forces, virial = ewald_sum(x, q, tall)
    z, scale = x[:, axis], 2 * np.pi / np.linalg.det(tall)
    slab = scale * ((q @ z) ** 2 - net * q @ z**2 - (net * height) ** 2 / 12)
    forces[:, axis] -= 2 * scale * q * (q @ z - net * z)
    for other, key in enumerate(("xx", "yy", "zz")):
        virial[key] += -slab if other == axis else slab
    system = {**data_file(tmp_path, x, q, CUBE), "periodic": [other != axis for other in range(3)]}
    check(config_of(tmp_path, system, FINE), device, (energy + slab, forces, virial))


@pytest.mark.parametrize("name", ["spce_sample_config_periodic1.txt", "spce_sample_config_periodic4.txt"])
def test_nist_spce_water(tmp_path, device, name):
    with open(reference("nist_spce/expected.csv"), newline="") as file:
        nist = {
            row["term"]: float(row["E_over_kB_recomputed_K"])
            for row in csv.DictReader(file)
            if row["file"] == name
        }
    path = reference(f"nist_spce/{name}")
    edge = float(path.read_text().split()[0])
    x = np.loadtxt(path, skiprows=2, usecols=(1, 2, 3))
    is_hydrogen = np.arange(len(x)) % 3 > 0
    q, cell, alpha = np.where(is_hydrogen, 0.4238, -0.8476), edge * np.eye(3), 5.6 / edge
    kelvin = 167100.956632
    # NIST leaves out the shorter waves, which a mesh has.
    assert kelvin * reciprocal_sum(x, q, cell, alpha, 26)[0] == pytest.approx(nist["fourier"], rel=1e-9)
    coulomb = nist["real"] + nist["self"] + nist["intra"] + kelvin * reciprocal_sum(x, q, cell, alpha)[0]

    bonds = [(k - k % 3, k) for k in np.flatnonzero(is_hydrogen)]
    system = data_file(tmp_path, x, q, cell, is_hydrogen.astype(int), bonds)
    common = {"cutoff": 10.0, "bonded_weights": [0, 0, 0]}
    lj = {**common, "epsilon": 0.0, "sigma": 3.16555789, "params": {"1": {"1": {"epsilon": 78.19743111}}}}
    pme = {**common, "alpha": alpha, "grid": [48] * 3, "order": 6, "dielectric": 1 / kelvin}
    forces = [
        {"kind": "lj", **lj},
        {"kind": "lj", "name": "with_tail", **lj, "tail_correction": True},
        {"kind": "pme", **pme},
        {"kind": "lj_pme", **lj, **pme, "tail_correction": True},
    ]
    energies = measure(config_of(tmp_path, system, *forces), device)[0]["terms"]
    assert energies["lj"] == pytest.approx(nist["disp"], rel=2e-6)
    assert energies["with_tail"] - energies["lj"] == pytest.approx(nist["lrc"], rel=2e-6)
    assert energies["pme"] == pytest.approx(coulomb, rel=2e-6)
    assert energies["lj_pme"] == pytest.approx(coulomb + nist["disp"] + nist["lrc"], rel=2e-6)


SALT = {
    "lattice": "sc",
    "cells": [8, 8, 8],
    "number_density": 0.6,
    "temperature": 1.0,
    "types": {"A": {"fraction": 0.5, "charge": 1.5}, "B": {"fraction": 0.5, "charge": -1.5}},
}
LJ_PME = {"kind": "lj_pme", "cutoff": 3.0, "epsilon": 1.0, "sigma": 1.0}
NPT = {"kind": "npt", "temperature": 1.0, "damping_time": 0.2, "pressure": 1.0, "pressure_damping_time": 1.0}


def stage(steps, integrator=None, **more):
    return {"steps": steps, "dt": 0.004, "integrator": integrator or {"kind": "nve"}, **more}


def test_one_pass_gives_the_forces_of_two(tmp_path, device):
    chain = Chain()
    lj = {"cutoff": 2.0, "mixing": "geometric", "bonded_weights": [0, 0.5, 1], "tail_correction": True}
    lj["params"] = {"1": {"1": {"epsilon": 1.0, "sigma": 0.9}}, "2": {"2": {"epsilon": 0.3, "sigma": 0.7}}}
    apart = [{"kind": "lj", **lj}, {**FINE, "bonded_weights": lj["bonded_weights"]}]
    result, forces = measure(config_of(tmp_path, chain.data_file(tmp_path), *apart))
    together = config_of(tmp_path, chain.data_file(tmp_path), {**FINE, **lj, "kind": "lj_pme"})
    check(together, device, (result["potential_energy"], forces, result["virial"]))


@pytest.mark.unsanitized
def test_a_barostat_conserves_its_energy(tmp_path, device):
    lj = {"kind": "lj", "cutoff": 3.0, "epsilon": 1.0, "sigma": 1.0, "switch_from": 2.5}
    pme = {"kind": "pme", "cutoff": 3.0, "accuracy": 1e-5}
    stages = [
        stage(100, {"kind": "langevin", "temperature": 1.0, "damping_time": 0.1}),
        stage(400, NPT, dt=0.001),
    ]
    run(
        config_of(tmp_path, SALT, lj, pme, stage=stages, thermo={"every": 20}),
        tmp_path / "run",
        device=device,
    )
    rows = thermo(tmp_path / "run")[6:]
    spread = {key: np.ptp([row[key] for row in rows]) for key in ("conserved_energy", "total_energy")}
    assert spread["conserved_energy"] < 0.005 * spread["total_energy"]


def test_the_same_bits_however_it_is_run(tmp_path, device):
    stages = [stage(60), stage(60, box={"number_density": 0.4}), stage(80, NPT)]
    config = config_of(tmp_path, SALT, LJ_PME, stage=stages, checkpoint={"every": 25}, thermo={"every": 50})
    expected = digest_of_run(config, tmp_path / "plain", "--threads", "1", settings={"tuning.fuse": "false"})
    assert digest_of_run(config, tmp_path / "threads", "--threads", "3", device=device) == expected
    for steps in (10, 45, 80):
        run(config, tmp_path / "resumed", device=device, settings={"stage.2.steps": steps})
    assert status(tmp_path / "resumed")["digest"] == expected
    run(config, tmp_path / "killed", "--inject", "kill@90", device=device, expect=-9)
    run(config, tmp_path / "killed", device=device)
    assert status(tmp_path / "killed")["digest"] == expected


def test_a_stage_with_a_larger_box_gets_a_finer_grid(tmp_path):
    stages = [stage(10), stage(10, box={"number_density": 0.075})]
    plan = perdure("plan", config_of(tmp_path, SALT, LJ_PME, stage=stages)).stdout
    first, second = map(int, re.findall(r"grid (\d+) x", plan))
    assert 1.8 * first < second < 2.2 * first


@pytest.mark.parametrize("lengths", [[8, 8, 1], [16, 16, 8]])
@pytest.mark.unsanitized
def test_a_slab_that_is_flattened_keeps_its_gap(tmp_path, lengths):
    x, q = scattered(64)
    slab = {"periodic": [True, True, False]}
    stages = [stage(1, dt=1e-9, box={"lengths": lengths})]
    config = config_of(
        tmp_path, {**data_file(tmp_path, x, q, CUBE), **slab}, FINE, stage=stages, thermo={"every": 1}
    )
    run(config, tmp_path / "run")
    flat = {**data_file(tmp_path, x * lengths / 8, q, np.diag(lengths)), **slab}
    expected = measure(config_of(tmp_path, flat, FINE))[0]["potential_energy"]
    assert thermo(tmp_path / "run")[-1]["potential_energy"] == pytest.approx(expected, rel=3e-6)


def test_a_box_that_outgrows_its_mesh_stops_the_run(tmp_path, device):
    boiling = {**NPT, "temperature": 5.0, "pressure": 0.01, "pressure_damping_time": 0.3}
    config = config_of(tmp_path, SALT, {**LJ_PME, "accuracy": 1e-2}, stage=[stage(2000, boiling)])
    assert "outgrown the mesh" in run(config, tmp_path / "run", device=device, expect=65).stderr


@pytest.mark.parametrize(
    ("system", "keys", "message"),
    [
        ({}, {"accuracy": 0}, "accuracy: must be from"),
        ({}, {"grid": [8, 8]}, "three numbers"),
        ({}, {"grid": [8, 8, 257]}, "prime factor"),
        ({}, {"grid": [4, 8, 8]}, "at least `order`"),
        ({}, {"grid": [2048] * 3}, "over 2^30 points"),
        ({}, {"order": 9}, "order"),
        ({}, {"alpha": 0.03}, "about 3 is usual"),
        ({}, {"dielectric": 0}, "dielectric"),
        ({}, {"accuracy": 1e-3, "alpha": 1.0, "grid": [8] * 3}, "has no effect"),
        ({}, {"slab_factor": 3}, "no slab"),
        ({}, {"switch_from": 2.0}, "a force of its own"),
        ({}, {"params": {"A": {"B": {"cutoff": 2.0}}}}, "one value of this"),
        ({}, {"cutoff": 0.001}, "use a longer cutoff"),
        ({"periodic": [True, True, False]}, {"slab_factor": 1.1}, "as wide as the cutoff"),
        ({"periodic": [True, False, False]}, {}, "at least two axes"),
        ({"lattice": "square", "cells": [8, 8]}, {}, "three dimensions"),
    ],
)
def test_what_is_refused(tmp_path, system, keys, message):
    config = config_of(tmp_path, {**SALT, **system}, {**LJ_PME, **keys})
    assert message in perdure("energy", config, expect=2).stderr
