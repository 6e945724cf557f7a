"""Averages and fluctuations against published and exact values; see docs/validation.md.

PERDURE_VALIDATION=full adds the slower ones, and pytest -s prints a table row for each value.
"""

import csv
import os

import numpy as np
import pytest
from support.dynamics import cell_rescaling, npt, shortened, simulate, stage, thermostat
from support.engine import reference

pytestmark = pytest.mark.unsanitized

FULL = os.environ.get("PERDURE_VALIDATION") == "full"
BLOCKS = 20
LJ = {"kind": "lj", "epsilon": 1.0, "sigma": 1.0}
WCA = LJ | {"kind": "wca"}


def slow(test):
    test.__test__ = FULL
    return test


def cases(quick, slower):
    return quick + (slower if FULL else [])


class Comparison:
    def __init__(self, subject):
        self.subject = subject
        self.misses = []

    def __call__(self, quantity, samples, expected, expected_error=0.0, blocks=BLOCKS):
        """Within 4 combined standard errors or 0.3%, whichever is larger."""
        means = samples[len(samples) % blocks :].reshape(blocks, -1).mean(axis=1)
        mean, error = means.mean(), means.std(ddof=1) / np.sqrt(blocks)
        allowed = max(4 * np.hypot(error, expected_error), 0.003 * abs(expected))
        row = f"| {self.subject} | {quantity} | {mean:.5g} ± {error:.2g} | {expected:.5g} | {allowed:.2g} |"
        print(f"\n{row}")
        if not abs(mean - expected) <= allowed:
            self.misses.append(row)


def spread(samples):
    """Samples whose mean is the variance."""
    return (samples - samples.mean()) ** 2


def nist_row(temperature, density):
    with open(reference("state_points/nist_lj_nvt_mc.csv"), newline="") as file:
        rows = [{key: float(cell or 0) for key, cell in row.items()} for row in csv.DictReader(file)]
    return next(row for row in rows if (row["T"], row["rho"]) == (temperature, density))


def nist_cases(*kinds):
    return [(kind, *state) for kind in kinds for state in [(0.9, 0.776), (0.85, 0.86)]]


@pytest.mark.parametrize(
    ("kind", "temperature", "density"),
    cases(nist_cases("langevin"), nist_cases("bussi", "nose_hoover", "npt", "cell_rescaling")),
)
def test_nist_liquid(tmp_path, kind, temperature, density):
    row = nist_row(temperature, density)
    system = {"lattice": "fcc", "cells": [5, 5, 5], "number_density": density, "temperature": 4.0}
    barostats = {
        "npt": npt(temperature, row["p"]),
        "cell_rescaling": cell_rescaling(temperature, row["p"], 0.1),
    }
    held = barostats.get(kind, thermostat(kind, temperature))
    stages = [
        stage(1000, thermostat("langevin", 3.0, 0.2), dt=0.003),
        stage(1000, thermostat("langevin", temperature, 0.2)),
        stage(11000, held),
    ]
    result = simulate(
        tmp_path / "run", system, [LJ | {"cutoff": 3.0, "tail_correction": True}], stages, every=20
    )
    compare = Comparison(f"T = {temperature}, ρ = {density}, `{kind}`")
    compare("U / N", result.after(3000, "potential_energy") / 500, row["U"], row["U_sd"])
    if kind in barostats:
        compare("ρ", 500 / result.after(3000, "volume"), density)
    else:
        compare("p", result.after(3000, "pressure"), row["p"], row["p_sd"])
    assert not compare.misses


@slow
def test_kob_andersen_liquid(tmp_path):
    """Pedersen, Schroder and Dyre, Phys. Rev. Lett. 120, 165501 (2018)."""

    def pair(epsilon, sigma):
        return {"epsilon": epsilon, "sigma": sigma, "cutoff": 2.5 * sigma}

    types = {"A": {"fraction": 0.8}, "B": {"fraction": 0.2}}
    system = {"lattice": "sc", "cells": [10, 10, 10], "number_density": 1.2, "temperature": 2, "types": types}
    params = {"A": {"A": pair(1, 1), "B": pair(1.5, 0.8)}, "B": {"B": pair(0.5, 0.88)}}
    stages = [
        stage(2000, thermostat("langevin", 3.0, 0.2), dt=0.002),
        stage(4000, thermostat("bussi", 1.028, 0.2)),
        stage(12000, thermostat("nose_hoover", 1.028, 0.2), dt=0.004),
    ]
    result = simulate(
        tmp_path / "run", system, [{"kind": "lj", "shift": "energy", "params": params}], stages, every=20
    )
    compare = Comparison("Kob-Andersen")
    compare("U / N", result.after(6000, "potential_energy") / 1000, -5.974)
    compare("p", result.after(6000, "pressure"), 10.19)
    assert not compare.misses


def test_dpd_pressure(tmp_path):
    """P. B. Warren's value for DPD at this time step, from pyHNC."""
    system = {"particles": 1000, "number_density": 3.0, "temperature": 1.0}
    dpd = {"kind": "dpd", "cutoff": 1.0, "a": 25.0, "gamma": 4.5, "temperature": 1.0}
    result = simulate(tmp_path / "run", system, [dpd], [stage(6000, {"kind": "nve"}, dt=0.01)], every=5)
    compare = Comparison("DPD")
    compare("p", result.after(1000, "pressure"), 23.69, 0.02)
    assert not compare.misses


def test_kremer_grest_bond_length(tmp_path):
    steps = {"push_off": 2000, "equilibrate": 1500, "production": 4000}
    result = shortened(tmp_path, "cpu", "kremer_grest_melt", {"chains": 20}, steps, frames=100)
    bonds = np.diff(result.unwrapped()[-40:].reshape(-1, 20, 50, 3), axis=2)
    compare = Comparison("Kremer-Grest")
    compare("bond length", np.linalg.norm(bonds, axis=3).mean(axis=(1, 2)), 0.965)
    assert not compare.misses


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("kind", "speed"), [("brownian", 0), ("active_brownian", 3)])
def test_mean_square_displacement(tmp_path, kind, speed, dimensions):
    time, diffusion, rotational_diffusion = 2, 0.3, 1
    integrator = {"kind": kind, "temperature": 0.6, "friction": 2}
    integrator |= {"speed": speed, "rotational_diffusion": rotational_diffusion} if speed else {}
    system = {"particles": 20000, "number_density": 0.1, "dimensions": dimensions}
    result = simulate(tmp_path / "run", system, [], [stage(200, integrator, dt=0.01)], frames=200)
    start, end = result.unwrapped()

    tau = 1 / ((dimensions - 1) * rotational_diffusion)
    exact = 2 * dimensions * diffusion * time + 2 * (speed * tau) ** 2 * (time / tau + np.expm1(-time / tau))
    compare = Comparison(f"`{kind}`, {dimensions}D")
    compare("MSD", ((end - start) ** 2).sum(axis=1), exact, blocks=200)
    compare("T", result.after(0, "temperature"), 0.6)
    assert not compare.misses


@pytest.mark.parametrize(("kind", "freedom"), [("langevin", 24), ("bussi", 21), ("nose_hoover", 21)])
def test_kinetic_energy_of_a_small_system(tmp_path, kind, freedom):
    """It has a gamma distribution, with a mean of dof kT / 2 and a variance of dof (kT)^2 / 2."""
    system = {"lattice": "sc", "cells": [2, 2, 2], "number_density": 0.4, "temperature": 1.5}
    stages = [stage(200_000, thermostat(kind, 1.5, 0.1), dt=0.004)]
    result = simulate(tmp_path / "run", system, [WCA], stages, every=20)
    kinetic = result.after(2000, "kinetic_energy") / 1.5
    compare = Comparison(f"8 particles, `{kind}`")
    compare("K / kT", kinetic, freedom / 2)
    compare("its variance", spread(kinetic), freedom / 2)
    assert not compare.misses


@pytest.mark.parametrize(("dimensions", "free"), [(3, 5), (2, 5), (3, 4)], ids=["3d", "2d", "one_frozen"])
@pytest.mark.parametrize(
    "barostat",
    [npt(2.0, 0.2, 0.2, 0.3), cell_rescaling(2.0, 0.2, 5, 0.2, 1.0, interval=1)],
    ids=lambda barostat: barostat["kind"],
)
def test_volume_of_an_ideal_gas(tmp_path, barostat, dimensions, free):
    """The weight V^N exp(-PV / kT) gives PV / kT a mean and a variance of N + 1."""
    system = {"particles": 5, "number_density": 0.1, "dimensions": dimensions, "temperature": 2.0}
    stages = [stage(300_000, barostat | {"group": {"ids": [1, free]}}, dt=0.01)]
    result = simulate(tmp_path / "run", system, [], stages, every=30)
    volume, kinetic = result.after(3000, "volume") * 0.2 / 2.0, result.after(3000, "kinetic_energy") / 2.0
    compare = Comparison(f"ideal gas of {free}, {dimensions}D, `{barostat['kind']}`")
    compare("PV / kT", volume, free + 1)
    compare("its variance", spread(volume), free + 1)
    compare("variance of K / kT", spread(kinetic), dimensions * 4 / 2)  # 4 moving, or 5 less their centre
    assert not compare.misses


@slow
@pytest.mark.parametrize("axes", ["z", "xy"])
@pytest.mark.parametrize("kind", ["npt", "cell_rescaling"])
def test_volume_of_a_dilute_gas_by_axis(tmp_path, kind, axes):
    """Only collisions share energy between axes. To first order they add (N - 1) B2 to the volume."""
    count, temperature, pressure, epsilon = 16, 1.0, 0.01, 1.0
    r = (np.arange(1000) + 0.5) / 1000 * 2 ** (1 / 6)
    mayer = -np.expm1(-epsilon * (4 * (r**-12 - r**-6) + 1) / temperature)
    second_virial = 2 * np.pi * (mayer * r**2).sum() * (r[1] - r[0])
    system = {"particles": count, "number_density": 0.01, "min_distance": 1.2, "temperature": temperature}
    barostat = {
        "npt": npt(temperature, pressure, 1.0, 2.0),
        "cell_rescaling": cell_rescaling(temperature, pressure, 1 / pressure, 1.0, 2.0),
    }[kind]
    stages = [stage(750_000, barostat | {"axes": axes}, dt=0.01)]
    result = simulate(tmp_path / "run", system, [WCA], stages, every=100)
    volume = result.after(30_000, "volume") * pressure / temperature
    compare = Comparison(f"dilute gas of 16, `{kind}` along {axes}")
    compare("PV / kT", volume, count + 1 + (count - 1) * second_virial * pressure / temperature)
    compare("its variance", spread(volume), count + 1)
    assert not compare.misses


def test_volume_at_the_longest_interval_of_cell_rescaling(tmp_path):
    """With ten couplings in a damping time, plain Euler steps would widen the variance by a twentieth."""
    count = 200
    system = {"particles": count, "number_density": 0.01, "temperature": 1.0}
    barostat = cell_rescaling(1.0, 0.01, 100, 0.01, 0.2, interval=2)
    result = simulate(tmp_path / "run", system, [], [stage(200_000, barostat, dt=0.01)], every=10)
    volume = result.after(2000, "volume") * 0.01
    compare = Comparison(f"ideal gas of {count}, `cell_rescaling` at 10 couplings")
    compare("PV / kT", volume, count + 1)
    compare("its variance", spread(volume), count + 1)
    assert not compare.misses


@slow
def test_volume_of_nists_liquid_under_cell_rescaling(tmp_path):
    """Its variance is kT V times the compressibility, which follows from the slope of NIST's isotherm."""
    temperature, density, count = 0.9, 0.84, 256
    densities = [0.776, 0.86, 0.9]
    isotherm = np.polynomial.Polynomial.fit(
        densities, [nist_row(temperature, at)["p"] for at in densities], 2
    )
    compressibility = 1 / (density * isotherm.deriv()(density))
    system = {"lattice": "fcc", "cells": [4, 4, 4], "number_density": density, "temperature": 4.0}
    barostat = cell_rescaling(temperature, isotherm(density), 0.1, 1.0, 5.0, interval=100)
    stages = [stage(1000, thermostat("langevin", 3.0, 0.2), dt=0.003), stage(1_000_000, barostat)]
    forces = [LJ | {"cutoff": 3.0, "tail_correction": True}]
    volume = simulate(tmp_path / "run", system, forces, stages, every=200).after(10_000, "volume")
    compare = Comparison("NIST's liquid, `cell_rescaling`")
    compare("V / N", volume / count, 1 / density)
    compare("variance of V / (kT V)", spread(volume) / (temperature * volume.mean()), compressibility)
    assert not compare.misses
