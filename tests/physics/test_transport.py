"""The viscosity and the thermal conductivity."""

import numpy as np
import pytest
from support.analysis import table
from support.dynamics import shortened, simulate, stage, thermostat, write_config
from support.engine import perdure, run
from support.forces import Chain
from support.images import write_xyz
from support.materials import SILICON, Atoms, material, zincblende
from support.outputs import assert_same_run
from support.shares import with_shares

NVE = {"kind": "nve"}
LJ = {"kind": "lj", "epsilon": 1.0, "sigma": 1.0, "cutoff": 2.5, "shift": "force"}
LIQUID = {"lattice": "fcc", "cells": [3, 3, 3], "number_density": 0.8, "temperature": 2.0}
BOLTZMANN = {"reduced": 1, "metal": 8.617343e-5}
PRESSURE = {"reduced": 1, "metal": 1.6021765e6}  # of an energy per volume
KINETIC = {"reduced": 1, "metal": 1.0364269e-4}  # the energy of a mass times a velocity squared


def both(every=1, max_lag=10, **more):
    return [
        {"kind": kind, "every": every, "max_lag": max_lag, **more}
        for kind in ("viscosity", "thermal_conductivity")
    ]


def fluxes(result):
    series = table(result.directory, "thermal_conductivity.series")
    return np.stack([series[f"flux_{axis}"] for axis in "xyz"], axis=1)


def integral(currents, lags, interval):
    """Of the autocorrelation, over all origins and components, at each lag."""
    correlation = np.array(
        [(currents[lag:] * currents[: len(currents) - lag]).mean() for lag in range(lags + 1)]
    )
    return np.r_[0, np.cumsum(correlation[1:] + correlation[:-1]) * interval / 2]


def in_vacuum(folder, species, positions, temperature):
    atoms = Atoms([species] * len(positions), positions - positions.mean(axis=0) + 15, 30 * np.eye(3))
    return atoms.system(folder) | {"temperature": temperature}


def free_chain(folder):
    chain = Chain()
    chain.cell, chain.types = 30 * np.eye(3), 0 * chain.types
    chain.x += 12
    chain.velocities -= chain.velocities.mean(axis=0)
    return chain.data_file(folder) | {"ignore": ["charges"]}


FCC = zincblende(3.6).repeated(2).x.reshape(-1, 8, 3)[:, :4].reshape(-1, 3)
BONDED = [
    {"kind": "harmonic_bond", "k": 3.0, "r0": 1.1},
    {"kind": "harmonic_angle", "k": 1.0, "theta0": 110.0},
    {"kind": "periodic_dihedral", "k": 0.02, "n": 2, "phi0": 30.0},
]
CLUSTERS = {
    "pairs": lambda folder: (in_vacuum(folder, "A", FCC / 2.3, 0.5), [LJ], "reduced", 1),
    "bonded terms": lambda folder: (free_chain(folder), BONDED, "reduced", 1),
    "eam": lambda folder: (
        in_vacuum(folder, "Cu", FCC, 900.0) | {"types": {"Cu": {"mass": 63.5}}},
        [{"kind": "eam", "file": material("per_atom_eam/Cu_u3.eam")}],
        "metal",
        63.5,
    ),
    "tersoff": lambda folder: (
        in_vacuum(folder, "Si", zincblende(5.43).repeated(2).x, 900.0) | {"types": {"Si": {"mass": 28.0}}},
        [{"kind": "tersoff", "file": str(SILICON)}],
        "metal",
        28.0,
    ),
}


@pytest.mark.parametrize("name", CLUSTERS)
def test_the_heat_flux_is_the_rate_at_which_energy_moves(tmp_path, device, name):
    system, forces, units, mass = CLUSTERS[name](tmp_path)
    keys, dt = with_shares(1, both()[1]), 0.0005
    result = simulate(tmp_path / "run", system, forces, [stage(200, NVE, dt)], device, units=units, **keys)
    kinetic = KINETIC[units] * mass / 2 * (result.frames("velocity") ** 2).sum(axis=2)
    energies = result.frames("quantities/energy") + kinetic
    moments = (energies[:, :, None] * (result.unwrapped() - 15)).sum(axis=1)[1:]
    currents = 30**3 * fluxes(result)
    moved = np.cumsum(currents[1:] + currents[:-1], axis=0) * dt / 2
    assert moved == pytest.approx(moments[1:] - moments[0], abs=2e-3 * np.abs(moved).max())


ARGON = {"kind": "lj", "epsilon": 0.0103, "sigma": 3.4, "cutoff": 7.0}
DEFINED = {
    "metal units": (
        LIQUID | {"number_density": 0.02, "temperature": 200.0, "types": {"A": {"mass": 40.0}}},
        ARGON,
        "metal",
    ),
    "two dimensions": (
        {"lattice": "hex", "cells": [8, 5], "number_density": 0.7, "temperature": 2.0},
        LJ,
        "reduced",
    ),
}


@pytest.mark.parametrize("name", DEFINED)
def test_the_integrals_follow_from_the_logs(tmp_path, device, name):
    system, force, units = DEFINED[name]
    keys = {"every": 2, "units": units, "analysis": both(2, 40)}
    result = simulate(tmp_path / "run", system, [force], [stage(400, NVE)], device, **keys)
    is_flat = name == "two dimensions"
    temperature = result.after(0, "temperature").mean()
    factor = result["volume"][0] / (BOLTZMANN[units] * temperature)
    shear = np.stack(
        [result.after(0, f"pressure_{plane}") for plane in ("xy", "xz", "yz")[: 1 if is_flat else 3]], 1
    )
    viscosity = factor / PRESSURE[units] * integral(shear, 20, 0.01)
    assert table(result.directory, "viscosity")["viscosity"] == pytest.approx(viscosity, rel=1e-5)
    conductivity = factor / temperature * integral(fluxes(result)[:, : 2 if is_flat else 3], 20, 0.01)
    assert table(result.directory, "thermal_conductivity")["conductivity"] == pytest.approx(
        conductivity, rel=1e-5
    )


def test_viscosity_counts_a_mesh_and_constraints(tmp_path, device):
    steps = {"minimise": 20, "melt": 20, "density": 0, "diffusion": 30}
    more = {"analysis": '[{ kind = "viscosity", stages = ["diffusion"], every = 1, max_lag = 5 }]'}
    more |= {"thermo.every": 1, "stage.density.equilibration_steps": 0, "force.0.cutoff": 0.8}
    result = shortened(tmp_path, device, "water", {"replicate": [2, 2, 2]}, steps, more=more)
    factor = result["volume"][-1] / (0.0083144626 * result.after(40, "temperature").mean()) / 16.6053907
    shear = np.stack([result.after(40, f"pressure_{plane}") for plane in ("xy", "xz", "yz")], axis=1)
    expected = factor * integral(shear, 5, 0.002)
    # With constraints, the logged kinetic energy has a term of order dt^2 that the analysis leaves out.
    assert table(result.directory, "viscosity")["viscosity"] == pytest.approx(expected, rel=0.01)


def test_neither_drift_nor_a_zero_of_energy_changes_the_result(tmp_path, device):
    random = np.random.default_rng(4)
    positions = np.indices((5, 5, 5)).reshape(3, -1).T * 1.1 + random.normal(0, 0.03, (125, 3))
    species, velocities = random.choice(["A", "B"], 125).tolist(), random.normal(size=(125, 3))

    def correlations(name, drift, *forces):
        system = write_xyz(
            tmp_path / f"{name}.xyz", 5.5 * np.eye(3), positions, species, velo=velocities + drift
        )
        system["types"] = {"B": {"mass": 3.0}}
        simulate(
            tmp_path / name, system, [LJ, *forces], [stage(60, NVE)], device, analysis=both(remove_drift=True)
        )
        shear, heat = (table(tmp_path / name, kind["kind"]) for kind in both())
        return np.r_[shear["stress_correlation"][:4], heat["flux_correlation"][:4]]

    plain = correlations("plain", 0)
    assert correlations("drifting", [3.0, -2.0, 1.0]) == pytest.approx(plain, rel=1e-3)
    offsets = {
        "kind": "formula",
        "on": "particles",
        "energy": "u",
        "params": {"A": {"u": 50.0}, "B": {"u": -20.0}},
    }
    assert correlations("offset", 0, offsets) == pytest.approx(plain, rel=1e-5)


@pytest.mark.unsanitized
def test_the_lennard_jones_liquid_has_the_published_values(tmp_path, device):
    more = {"analysis.viscosity.max_lag": 400, "analysis.thermal_conductivity.max_lag": 200}
    more |= {"analysis.viscosity.every": 8, "analysis.thermal_conductivity.every": 8}
    more |= {"stage.measure.equilibration_steps": 1000, "thermo.every": 1000}
    shortened(
        tmp_path, device, "lj_transport", {"cells": [4, 4, 4]}, {"melt": 2000, "measure": 40_000}, more=more
    )
    for kind, column, published in (
        ("viscosity", "viscosity", 3.24),
        ("thermal_conductivity", "conductivity", 6.93),
    ):
        means = table(tmp_path / "run", f"{kind}.means")
        assert 0.04 < means[f"{column}_error"][0] / published < 0.16
        assert abs(means[column][0] - published) < 3 * means[f"{column}_error"][0]


def test_the_files_survive_kills(tmp_path, device):
    stages = [stage(200, thermostat("nose_hoover", 1.0))]
    config = write_config(
        tmp_path / "job.toml", LIQUID, [LJ], stages, analysis=both(3, 30), checkpoint={"every": 60}
    )
    run(config, tmp_path / "whole", "--threads", 1)
    run(config, tmp_path / "killed", "--threads", 2, "--inject", "kill@130", device=device, expect=-9)
    run(config, tmp_path / "killed", "--threads", 1, device=device, settings={"tuning.fuse": "false"})
    assert_same_run(tmp_path / "killed", tmp_path / "whole")


DPD = {"kind": "dpd", "a": 25.0, "gamma": 4.5, "temperature": 1.0, "cutoff": 1.0}
VISCOSITY, CONDUCTIVITY = both(2)


@pytest.mark.parametrize(
    ("analysis", "force", "integrator", "words"),
    [
        (CONDUCTIVITY, LJ, thermostat("langevin", 1.0), "langevin"),
        (CONDUCTIVITY, DPD, NVE, "noise"),
        (VISCOSITY, DPD, NVE, "noise"),
        (VISCOSITY | {"group": {"ids": [1, 9]}}, LJ, NVE, "whole system"),
        (VISCOSITY | {"axes": "x"}, LJ, NVE, "two periodic axes"),
        ({"kind": "viscosity", "every": 1}, LJ, NVE, "max_lag"),
    ],
)
def test_what_would_give_a_wrong_value_is_refused(tmp_path, analysis, force, integrator, words):
    config = write_config(
        tmp_path / "job.toml", LIQUID, [force], [stage(100, integrator)], analysis=[analysis]
    )
    assert words in perdure("plan", config, expect=2).stderr


@pytest.mark.parametrize("analysis", [VISCOSITY, CONDUCTIVITY], ids=lambda analysis: analysis["kind"])
def test_a_ramp_neither_hides_noise_nor_counts_as_it(tmp_path, analysis):
    def plan(force, key, **options):
        ramped = stage(100, NVE) | {"forces": {force["kind"]: {key: {"from": 1.0, "to": 2.0}}}}
        config = write_config(tmp_path / "job.toml", LIQUID, [force], [ramped], analysis=[analysis])
        return perdure("plan", config, **options).stderr

    assert "noise" in plan(DPD, "a", expect=2)
    assert plan(LJ, "epsilon") == ""
