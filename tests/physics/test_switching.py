"""Switching functions, against their formulas."""

import numpy as np
import pytest
from support.engine import digest_of_run, perdure
from support.forces import Chain, config_of, measure

START, CUTOFF = 1.4, 2.0
LJ = {"kind": "lj", "cutoff": CUTOFF, "epsilon": 1.0, "sigma": 0.9, "switch_from": START}
LIQUID = {"lattice": "fcc", "cells": [5, 5, 5], "number_density": 0.8, "temperature": 1.0}


def lj(r):
    return 4 * ((0.9 / r) ** 12 - (0.9 / r) ** 6)


def factor(form, r):
    t = (r - START) / (CUTOFF - START)
    quintic = 1 - 10 * t**3 + 15 * t**4 - 6 * t**5
    charmm = (CUTOFF**2 - r**2) ** 2 * (CUTOFF**2 + 2 * r**2 - 3 * START**2) / (CUTOFF**2 - START**2) ** 3
    return np.where(r.real > START, quintic if form == "quintic" else charmm, 1)


@pytest.mark.parametrize("form", ["quintic", "charmm"])
def test_energy_forces_and_virial(tmp_path, device, form):
    chain = Chain()
    weights = np.array([1, 0, 0.5, *[1] * 61])[chain.j - chain.i]
    charges = chain.charges[chain.i] * chain.charges[chain.j]
    keys = {"cutoff": CUTOFF, "switch_from": START, "switch": form, "bonded_weights": [0, 0.5, 1]}
    config = config_of(tmp_path, chain.data_file(tmp_path), {**LJ, **keys}, {"kind": "coulomb", **keys})
    chain.check(
        config, device, chain.pair_energy(lambda r: weights * factor(form, r) * (lj(r) + charges / r), CUTOFF)
    )


def test_the_tail_gives_back_what_the_switch_removes(tmp_path):
    without, _ = measure(config_of(tmp_path, LIQUID, LJ))
    result, _ = measure(config_of(tmp_path, LIQUID, {**LJ, "tail_correction": True}))
    r = START + (np.arange(10_000) + 0.5) / 10_000 * (CUTOFF - START)
    removed = (lj(r) * (1 - factor("quintic", r)) * r**2).mean() * (CUTOFF - START)
    tail = 2 * np.pi * 500 * 0.8 * (removed + 4 * (0.9**12 / (9 * CUTOFF**9) - 0.9**6 / (3 * CUTOFF**3)))
    assert result["potential_energy"] - without["potential_energy"] == pytest.approx(tail, rel=1e-5)
    # What is removed has no jump, so its virial is the slope of an energy that goes as 1 / V.
    assert result["virial"]["xx"] - without["virial"]["xx"] == pytest.approx(tail, rel=1e-5)


def test_the_quick_loops_give_the_same_bits(tmp_path, device):
    system = {**LIQUID, "types": {"A": {"fraction": 0.5, "charge": 1}, "B": {"fraction": 0.5, "charge": -1}}}
    coulomb = {"kind": "coulomb", "cutoff": CUTOFF, "switch_from": START, "switch": "charmm", "shift": "none"}
    stage = {"steps": 150, "dt": 0.005, "integrator": {"kind": "nve"}}
    config = config_of(tmp_path, system, LJ, coulomb, stage=[stage])
    logged = digest_of_run(config, tmp_path / "logged", settings={"thermo.every": 1})
    assert digest_of_run(config, tmp_path / "quick", device=device) == logged


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"switch_from": 2.0}, "below the cutoff"),
        ({"shift": "energy"}, "ends at zero"),
        ({"switch": "x"}, "quintic"),
    ],
)
def test_what_is_refused(tmp_path, keys, message):
    assert message in perdure("energy", config_of(tmp_path, LIQUID, {**LJ, **keys}), expect=2).stderr


@pytest.mark.parametrize(("gamma", "expect"), [(4.5, 2), (0, 0)])
def test_friction_and_noise_cannot_be_switched(tmp_path, gamma, expect):
    dpd = {"kind": "dpd", "a": 25, "gamma": gamma, "temperature": 1, "cutoff": 1, "switch_from": 0.3}
    config = config_of(tmp_path, LIQUID, dpd, stage=[{"steps": 1, "dt": 0.01, "integrator": {"kind": "nve"}}])
    assert ("too low a temperature" in perdure("plan", config, expect=expect).stderr) == (expect == 2)


@pytest.mark.parametrize("name", ["switch", "coeffs", "terms", "delta", "select"])
def test_a_formula_may_name_a_parameter_after_a_key_or_a_function(tmp_path, name):
    def energy(name):
        formula = {"kind": "formula", "energy": f"{name} * exp(-r)", name: 2.5, "cutoff": CUTOFF}
        return measure(config_of(tmp_path, LIQUID, formula | {"switch_from": START}))[0]["potential_energy"]

    assert energy(name) == energy("a")


def test_a_formula_keeps_its_own_parameter_named_switch_from(tmp_path):
    def energy(name):
        force = {"kind": "formula", "energy": f"exp(-r / {name})", "cutoff": CUTOFF, name: START}
        return measure(config_of(tmp_path, LIQUID, force))[0]["potential_energy"]

    assert energy("switch_from") == energy("length")
