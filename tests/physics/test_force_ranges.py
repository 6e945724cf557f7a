"""A bond, a table or a density beyond its range is right, or stops the run with that cause."""

import re

import numpy as np
import pytest
from support.engine import perdure, run, thermo, write
from support.forces import config_of, length, measure, text_rows
from support.outputs import checkpoints, datasets

RELAX = {
    "steps": 1000,
    "dt": 0.005,
    "force_limit": 100,
    "integrator": {"kind": "capped", "max_displacement": 0.01, "damping_time": 0.1},
}
SPRING = {"kind": "harmonic_bond", "k": 1, "r0": 1}


def dimer(folder, first, second, bonded=True):
    lines = ["dimer", "", "2 atoms", "1 atom types", *(["1 bonds", "1 bond types"] if bonded else [])]
    lines += [f"0 10 {axis}lo {axis}hi" for axis in "xyz"]
    lines += ["", "Atoms # bond", "", f"1 1 1 {first} 5 5 0 0 0", f"2 1 1 {second} 5 5 0 0 0"]
    lines += ["", "Bonds", "", "1 1 1 2"] if bonded else []
    return {"file": write(folder / "dimer.data", "\n".join(lines) + "\n").name}


def table(folder, low, high, energy, **keys):
    r = np.linspace(low, high, 400)
    write(folder / "u.table", "\n".join(text_rows(np.c_[r, energy(r)])) + "\n")
    return {"kind": "table", "file": "u.table", **keys}


def last_distance(directory):
    first, second = datasets(checkpoints(directory)[-1])["state/particles/position"]
    return length((first - second).astype(np.int64) / 2.0**64 * 10)


@pytest.mark.parametrize(("first", "second"), [(2, 3), (9.5, 0.5)], ids=["inside", "through a face"])
@pytest.mark.parametrize("pull", [3.5, 6, 150])
def test_a_bond_is_stretched_up_to_half_the_box_and_no_further(tmp_path, device, first, second, pull):
    ends = [
        {"kind": "constant_force", "name": name, "force": [sign * pull, 0, 0], "group": {"ids": [end, end]}}
        for name, sign, end in (("left", -1, 1), ("right", 1, 2))
    ]
    stage = {"steps": 1000, "dt": 0.01, "integrator": {"kind": "brownian", "temperature": 0}}
    config = config_of(tmp_path, dimer(tmp_path, first, second), SPRING, *ends, stage=[stage])
    result = run(config, tmp_path / "run", device=device, expect=0 if pull < 4 else 65)
    if pull < 4:
        assert last_distance(tmp_path / "run") == pytest.approx(1 + pull, rel=1e-4)
    else:
        assert "half the box" in result.stderr


@pytest.mark.parametrize("apart", [6, 7, 8])
def test_a_bond_whose_image_is_in_doubt_is_refused(tmp_path, apart):
    message = perdure("energy", config_of(tmp_path, dimer(tmp_path, 1, 1 + apart), SPRING), expect=2).stderr
    assert f"particles 2 and 1 are {apart} apart by their image counts" in message


def test_a_bond_may_be_longer_than_the_box_is_thin(tmp_path, device):
    system = dimer(tmp_path, 2, 6)
    path = tmp_path / system["file"]
    write(path, path.read_text().replace("0 10 zlo", "4 6 zlo"))
    assert measure(config_of(tmp_path, system, SPRING), device)[0]["potential_energy"] == pytest.approx(4.5)


@pytest.mark.parametrize("second", [5.2, 8.5])
def test_a_bond_outside_its_table_is_named_or_pulled_back(tmp_path, device, second):
    springs = table(tmp_path, 0.5, 3, lambda r: 20 * (r - 1) ** 2, on="bonds")
    config = config_of(tmp_path, dimer(tmp_path, 5, second), springs, stage=[RELAX])
    run(config, tmp_path / "run", device=device)
    assert last_distance(tmp_path / "run") == pytest.approx(1, abs=1e-3)
    config = config_of(tmp_path, dimer(tmp_path, 5, second), springs)
    assert "outside its table" in perdure("energy", config, "--device", device, expect=65).stderr


def test_a_formula_has_no_force_where_it_has_no_energy(tmp_path, device):
    fene = {"kind": "formula", "on": "bonds", "energy": "-15 * log(1 - (r / 1.5)^2)"}
    config = config_of(tmp_path, dimer(tmp_path, 5, 7), fene, stage=[RELAX])
    assert "no finite value" in run(config, tmp_path / "run", device=device, expect=65).stderr


@pytest.mark.parametrize("second", [5, 5.01, 5.7])
@pytest.mark.parametrize("kind", ["table", "lj", "mie"])
def test_a_force_limit_pushes_out_every_overlap(tmp_path, device, kind, second):
    force = {
        "table": table(tmp_path, 0.8, 2.5, lambda r: 4 * (r**-12 - r**-6)),
        "lj": {"kind": "lj", "epsilon": 1, "sigma": 1},
        "mie": {"kind": "mie", "epsilon": 1, "sigma": 1, "n": 50, "m": 49},
    }[kind]
    system = dimer(tmp_path, 5, second, bonded=False)
    run(config_of(tmp_path, system, {**force, "cutoff": 2.5}, stage=[RELAX]), tmp_path / "run", device=device)
    assert last_distance(tmp_path / "run") > 1


def test_a_density_beyond_the_embedding_table_needs_leave_to_extrapolate(tmp_path, device):
    def copper(density_max, **keys):
        r, density = np.linspace(0, 5, 100), np.linspace(0, density_max, 100)
        head = f"\n\n\n1 Cu\n100 {density[1]} 100 {r[1]} 5\n29 63.546 3.6 fcc\n"
        write(
            tmp_path / "cu.eam.alloy",
            head + "\n".join(text_rows([-2 * density, (1 - r / 5) ** 3, 0 * r])) + "\n",
        )
        system = {
            "lattice": "fcc",
            "cells": [4, 4, 4],
            "lattice_constant": 3.6,
            "types": {"Cu": {"mass": 63.546}},
        }
        return config_of(tmp_path, system, {"kind": "eam", "file": "cu.eam.alloy", **keys}, units="metal")

    expected = measure(copper(4), device)[0]["potential_energy"]
    assert "the density at particle" in perdure("energy", copper(1), "--device", device, expect=65).stderr
    limited = {"stage": "[{steps=1, dt=1e-3, force_limit=1e6, integrator={kind='nve'}}]"}
    assert (
        "the density" in run(copper(1), tmp_path / "run", device=device, settings=limited, expect=65).stderr
    )
    assert measure(copper(1, extrapolate=True), device)[0]["potential_energy"] == pytest.approx(
        expected, rel=1e-5
    )


def test_dpd_keeps_its_temperature_under_a_bonded_weight(tmp_path, device):
    """In a dilute gas of dimers, nearly all friction and noise is between bonded particles."""
    system = {"chains": 300, "chain_length": 2, "bond_length": 0.2, "number_density": 0.01, "temperature": 0}
    dpd = {"kind": "dpd", "a": 0, "gamma": 9, "temperature": 1, "cutoff": 1, "bonded_weights": [0.25, 1, 1]}
    spring = {**SPRING, "k": 100, "r0": 0.3}
    stage = {"steps": 1000, "dt": 0.005, "integrator": {"kind": "nve"}}
    run(
        config_of(tmp_path, system, dpd, spring, stage=[stage], thermo={"every": 10}),
        tmp_path / "run",
        device=device,
    )
    # Central forces heat only the stretching of a dimer, one of its six degrees of freedom.
    assert 6 * np.mean([row["temperature"] for row in thermo(tmp_path / "run")[50:]]) == pytest.approx(
        1, abs=0.15
    )


def test_a_weak_dpd_friction_is_not_rounded_away(tmp_path, device):
    def loss(gamma):
        system = {"particles": 500, "number_density": 3, "temperature": 1}
        dpd = {"kind": "dpd", "a": 0, "gamma": gamma, "temperature": 0, "cutoff": 1}
        stage = {"steps": 2000, "dt": 0.005, "integrator": {"kind": "nve"}}
        run(config_of(tmp_path, system, dpd, stage=[stage]), tmp_path / str(gamma), device=device)
        rows = thermo(tmp_path / str(gamma))
        return np.log(rows[0]["kinetic_energy"] / rows[-1]["kinetic_energy"]) / gamma

    assert loss(1e-6) == pytest.approx(loss(1e-3), rel=0.05)


def test_pairs_and_stages_that_say_the_same_share_a_table(tmp_path):
    def table_bytes(types, stages):
        names = [f"T{k}" for k in range(types)]
        system = {
            "particles": 64,
            "number_density": 0.1,
            "types": {name: {"fraction": 1 / types} for name in names},
        }
        params = {name: {name: {"a": 1 + k % 2}} for k, name in enumerate(names)}
        force = {"kind": "formula", "energy": "a * r^-12", "a": 3, "cutoff": 2, "params": params}
        stage = {
            "steps": 1,
            "dt": 1e-3,
            "integrator": {"kind": "nve"},
            "forces": {"formula": {"cutoff": 2.5}},
        }
        plan = perdure("plan", config_of(tmp_path, system, force, stage=stages * [stage])).stdout
        return re.search(r"tables of formula +(.*)", plan)[1]

    assert table_bytes(16, 20) == table_bytes(2, 1)
