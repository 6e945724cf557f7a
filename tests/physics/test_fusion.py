"""A pair launch that also moves the particles gives the bits of separate passes.

With thermo at every step, each step is the last of its batch, and so takes separate passes.
"""

import re

import pytest
from support.engine import digest_of_run, perdure, run, write

APART = {"thermo.every": 1}
LONG_BATCHES = {"thermo.every": 1000, "checkpoint.every": 1000, "trajectory.every": 1000}
NVE = {"stage.0.integrator": '{kind="nve"}'}
CHAINS = {
    "system": "{chains=30, chain_length=8, bond_length=1.0, number_density=0.4, temperature=1.0}",
    "force.0": '{kind="gaussian", epsilon=2.0, sigma=0.5, cutoff=2.0, bonded_weights=[0, 1, 1]}',
    "force.1": '{kind="harmonic_bond", k=50.0, r0=1.0}',
}
CASES = {
    "nve": NVE,
    "langevin": {},
    "a ramp of temperature": {"stage.0.integrator.temperature": "{from=2.0, to=0.5}"},
    "a ramp of the force": {**NVE, "stage.0.forces.lj.epsilon": "{from=1.0, to=0.5}"},
    "a list that outlives a launch": {
        "stage.0.dt": 1e-5,
        "stage.0.steps": 1000,
        "system.number_density": 0.3,
    },
    "no skin": {"tuning.skin": 0},
    "bonds": CHAINS,
    "a field on a group, before another": {
        "force.1": '{kind="constant_force", force=[0.5, 0.0, 0.0], group={ids=[10, 99]}}',
        "force.2": '{kind="formula", on="particles", energy="sin(t) * cos(x)", allow_periodic=true}',
    },
}


@pytest.mark.parametrize("case", CASES)
def test_the_bits_are_those_of_separate_passes(tmp_path, device, case):
    config = write(tmp_path / "liquid.toml")
    settings = {**LONG_BATCHES, "stage.0.steps": 80, **CASES[case]}
    apart = digest_of_run(config, tmp_path / "apart", settings=settings | APART)
    assert digest_of_run(config, tmp_path / "fused", device=device, settings=settings) == apart


@pytest.mark.parametrize("skin", [0.05, 0.5, 1.5])
def test_a_blow_up_in_a_bond_is_the_same_whenever_the_list_expires(tmp_path, device, skin):
    config = write(tmp_path / "chains.toml")
    settings = {**LONG_BATCHES, **CHAINS, **NVE, "force.1.k": 5e4, "stage.0.dt": 0.005}

    def complaint(name, more, **options):
        message = run(config, tmp_path / name, settings=settings | more, expect=65, **options).stderr
        return re.findall(r"unstable at step .*", message)[-1]

    assert complaint("fused", {"tuning.skin": skin}, device=device) == complaint("apart", APART)


@pytest.mark.gpu
@pytest.mark.parametrize("threads", [1, 2, 4, 8, 16, 32])
def test_threads_per_particle_change_nothing(tmp_path, threads):
    config = write(tmp_path / "liquid.toml")
    settings = {"system.cells": [9, 10, 11], "thermo.every": 100}
    on_gpu = {**settings, "tuning.threads_per_particle": threads}
    assert digest_of_run(config, tmp_path / "gpu", device="gpu", settings=on_gpu) == digest_of_run(
        config, tmp_path / "cpu", "--threads", 2, settings=settings
    )


@pytest.mark.parametrize(("threads", "cause"), [(3, "power of two"), (64, "32"), (0, "1")])
def test_threads_per_particle_must_divide_a_warp(tmp_path, threads, cause):
    setting = f"tuning.threads_per_particle={threads}"
    message = perdure("plan", write(tmp_path / "liquid.toml"), "--set", setting, expect=2).stderr
    assert re.search(f"tuning.threads_per_particle: .*{cause}", message)
