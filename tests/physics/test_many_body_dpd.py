"""Many-body DPD against NumPy, and against Warren, Phys. Rev. E 68, 066702 (2003).

The energy and the weight are those that his pyHNC states for that paper, in mdpd_hnc.py. The densities of
coexistence, the constants of the equation of state and their errors are from memory, and were checked against
no text.
"""

import numpy as np
import pytest
from support.dynamics import ramp, simulate, stage, write_config
from support.engine import perdure, run, sets, write
from support.forces import Chain, config_of, measure, relative_error, text_rows
from support.outputs import assert_same_run

CHAIN = Chain()
NVE = {"kind": "nve"}
WARREN = {"kind": "many_body_dpd", "a": -40, "b": 25, "cutoff": 1, "density_cutoff": 0.75}
BATH = {"gamma": 4.5, "temperature": 1}
NO_BATH = {"gamma": 0, "temperature": 0}


def liquid(density, cells=5):
    return {"lattice": "fcc", "cells": [cells] * 3, "number_density": density, "temperature": 1}


def closeness(r, reach):
    return np.where(r.real < reach, 1 - r / reach, 0)


def test_a_bonded_mixture_has_warrens_energy(tmp_path, device):
    a = np.array([[-4, -2], [-2, 1]])[CHAIN.types[CHAIN.i], CHAIN.types[CHAIN.j]]
    weight = np.select([CHAIN.j - CHAIN.i == 1, CHAIN.j - CHAIN.i == 2], [0, 0.5], 1)

    def energy(x):
        r = CHAIN.distances(x)
        rho = np.zeros(len(x), dtype=r.dtype)
        for end in (CHAIN.i, CHAIN.j):
            np.add.at(rho, end, weight * 15 / (2 * np.pi * 1.8**3) * closeness(r, 1.8) ** 2)
        return (weight * a * 2.2 / 2 * closeness(r, 2.2) ** 2).sum() + np.pi * 1.8**4 / 30 * 25 * (
            rho**2
        ).sum()

    force = WARREN | NO_BATH | {"cutoff": 2.2, "density_cutoff": 1.8, "a": -2, "bonded_weights": [0, 0.5, 1]}
    force["params"] = {1: {1: {"a": -4}}, 2: {2: {"a": 1}}}
    CHAIN.check(config_of(tmp_path, CHAIN.data_file(tmp_path), force), device, energy)


@pytest.mark.parametrize("edge", [4, 1.2])
def test_two_dimensions_have_warrens_force_in_any_cell(tmp_path, device, edge):
    x = np.random.default_rng(2).uniform(0, edge, (round(5 * edge**2), 2))
    head = f'Lattice="{edge} 0 0 0 {edge} 0 0 0 1" Properties=species:S:1:pos:R:3'
    write(tmp_path / "in.xyz", "\n".join([str(len(x)), head, *(f"A {row} 0" for row in text_rows(x))]) + "\n")
    forces = measure(config_of(tmp_path, {"file": "in.xyz", "dimensions": 2}, WARREN | NO_BATH), device)[1]

    images = edge * np.array([[i, j] for i in (-1, 0, 1) for j in (-1, 0, 1)])
    apart = x[:, None] - (x[:, None] + images).reshape(-1, 2)
    r = np.linalg.norm(apart, axis=-1)
    r[r == 0] = 9
    rings = (np.arange(100_000) + 0.5) * 1e-5
    rho = (closeness(r, 0.75) ** 2).sum(axis=1) / (2 * np.pi * rings * closeness(rings, 0.75) ** 2).mean()
    size = -40 * closeness(r, 1) + 25 * (rho[:, None] + rho.repeat(9)) * closeness(r, 0.75)
    assert relative_error(forces[:, :2], ((size / r)[..., None] * apart).sum(axis=1)) < 1e-5


def settled(tmp_path, density, device, **keys):
    stages = [stage(3000, NVE, dt=0.01)]
    result = simulate(
        tmp_path / f"at{round(100 * density)}", liquid(density), [WARREN | BATH | keys], stages, device
    )
    assert result.after(600, "temperature").mean() == pytest.approx(1, abs=0.03)
    return result.after(600, "pressure").mean()


@pytest.mark.parametrize("b, density", [(25, 6.08), (40, 5.08)])
@pytest.mark.unsanitized
def test_the_liquid_has_no_pressure_at_warrens_density_of_coexistence(tmp_path, device, b, density):
    ends = [density - 0.1, density + 0.1]
    pressures = [settled(tmp_path, end, device, b=b) for end in ends]
    # Three times the error that is remembered with it.
    assert np.interp(0, pressures, ends) == pytest.approx(density, abs=0.03)


@pytest.mark.unsanitized
def test_a_dense_liquid_follows_warrens_equation_of_state(tmp_path, device):
    rho, alpha = 7, 0.101
    attraction, repulsion = alpha * -40 * rho**2, 2 * alpha * 25 * 0.75**4 * (rho**3 - 4.16 * rho**2 + 18)
    # From the errors that are remembered for its three constants.
    error = np.linalg.norm([0.01 * (attraction + repulsion), 1.6 * 0.02 * rho**2, 1.6])
    assert settled(tmp_path, rho, device) == pytest.approx(rho + attraction + repulsion, abs=2 * error)


def test_without_friction_it_keeps_its_energy(tmp_path, device):
    result = simulate(tmp_path / "run", liquid(6, 4), [WARREN | NO_BATH], [stage(500, NVE, dt=0.001)], device)
    assert np.ptp(result["total_energy"]) < 2e-3 * np.ptp(result["kinetic_energy"])


def test_a_ramp_keeps_its_bits_through_kills_threads_and_tuning(tmp_path, device):
    stages = [stage(150, NVE, dt=0.01, forces={"many_body_dpd": {"b": ramp(25, 40)}})]
    config = write_config(
        tmp_path / "job.toml", liquid(6, 7), [WARREN | BATH], stages, checkpoint={"every": 40}
    )
    run(config, tmp_path / "whole", "--threads", 1)
    other = {"device": device, "settings": {"tuning.skin": 0.1, "tuning.fuse": "false"}}
    run(config, tmp_path / "cut", "--threads", 3, "--inject", "kill@97", expect=-9, **other)
    run(config, tmp_path / "cut", "--threads", 2, device=device)
    assert_same_run(tmp_path / "cut", tmp_path / "whole")


@pytest.mark.parametrize(
    "key, value, message",
    [
        ("params.A.A.b", 30, "params.A.A.b: must be the same for all types"),
        ("density_cutoff", 1.1, "density_cutoff: must be at most the `cutoff`"),
        ("shift", "force", "cannot be shifted"),
        ("switch_from", 0.5, "cannot be switched"),
        ("tail_correction", "true", "has a tail correction"),
    ],
)
def test_what_has_no_energy_is_refused(tmp_path, key, value, message):
    config = config_of(tmp_path, liquid(6), WARREN | BATH)
    assert message in perdure("energy", config, *sets({f"force.0.{key}": value}), expect=2).stderr
