"""Fused phases give the bits of the plain executor, and `perdure plan` says which they are."""

import re

import pytest
from support.engine import ROOT, digest_of_run, perdure, run, sets, thermo, write
from support.kernels import specimen_engine

PLAIN = {"tuning.fuse": "false"}
LONG_BATCHES = {"thermo.every": 1000, "checkpoint.every": 1000, "trajectory.every": 1000}
NVE = {"stage.0.integrator": '{kind="nve"}'}
CHAINS = {
    "system": "{chains=30, chain_length=8, bond_length=1.0, number_density=0.4, temperature=1.0}",
    "force.0": '{kind="gaussian", epsilon=2.0, sigma=0.5, cutoff=2.0, bonded_weights=[0, 1, 1]}',
    "force.1": '{kind="harmonic_bond", k=50.0, r0=1.0}',
}
RAMP = "{from=2.0, to=0.5}"
FIRST, REST = "group={ids=[1, 99]}", "group={ids=[100, 200]}"
CAPPED = 'kind="capped", max_displacement=0.01'
BAROSTAT = f"temperature={RAMP}, damping_time=0.2, pressure=3.0, pressure_damping_time=2.0"
NPT = f'kind="npt", {BAROSTAT}'
RESCALING = f'{{kind="cell_rescaling", {BAROSTAT}, compressibility=0.1, interval=13}}'
DPD = '{kind="dpd", a=25.0, gamma=4.5, temperature=1.0, cutoff=1.5}'
ACTIVE = '{kind="active_brownian", speed=1.0, temperature=0.1, friction=100.0, rotational_diffusion=1.0}'


def kicks(kind):
    return f"{kind}: after_forces + before_forces"


def with_pairs(kind, force="lj"):
    return [f"one launch: force {force} + {kicks(kind)}"]


def apart(kind):
    return [f"one launch: {kicks(kind)}"]


def thermostat(kind, scalings, hooks="end_step + begin_step", measure="force lj + "):
    before = "scale velocities + " * scalings + "before_forces"
    launches = [f"{kind}: {before}", f"{kind}: {hooks}", f"{measure}{kind}: after_forces + measure"]
    return sorted(f"one launch: {launch}" for launch in launches)


BAROSTAT_HOOKS = "sum energies and virial + end_step + begin_step"

# For each, its settings and what is fused in its last stage.
CASES = {
    "nve": (NVE, with_pairs("nve")),
    "langevin": ({}, with_pairs("langevin")),
    "a ramp of temperature": ({"stage.0.integrator.temperature": RAMP}, with_pairs("langevin")),
    "a ramp of the force": ({**NVE, "stage.0.forces.lj.epsilon": RAMP}, with_pairs("nve")),
    "a long ramp": (
        {"stage.0.steps": 1500, "stage.0.forces.lj.epsilon": RAMP, "stage.0.integrator.temperature": RAMP},
        with_pairs("langevin"),
    ),
    "a list that outlives a batch": (
        {"stage.0.dt": 1e-5, "stage.0.steps": 1000, "system.number_density": 0.3},
        with_pairs("langevin"),
    ),
    "no skin": ({"tuning.skin": 0}, with_pairs("langevin")),
    "a box too large for 32-bit positions": (
        {"system": "{particles=20, box=[1e6, 1e6, 1e6], temperature=1.0}"},
        with_pairs("langevin"),
    ),
    "bonds": (CHAINS, with_pairs("langevin", "gaussian")),
    "bonds alone": (
        {**CHAINS, "stage.0.forces.gaussian": "false", "allow_unused_keys": "true"},
        apart("langevin"),
    ),
    "weights": ({**CHAINS, "force.0.bonded_weights": [0, 0.5, 1]}, with_pairs("langevin", "gaussian")),
    "a field on a group, before another": (
        {
            "force.1": '{kind="constant_force", force=[0.5, 0.0, 0.0], group={ids=[10, 99]}}',
            "force.2": '{kind="formula", on="particles", energy="sin(t) * cos(x)", allow_periodic=true}',
        },
        with_pairs("langevin"),
    ),
    "two pair forces": (
        {"force.1": '{kind="yukawa", a=1.0, kappa=2.0, cutoff=2.0}'},
        with_pairs("langevin", "yukawa"),
    ),
    "a force that reads velocities": ({**NVE, "force.1": DPD}, with_pairs("nve")),
    "only that force": ({**NVE, "force.0": DPD}, apart("nve")),
    "a force limit": ({"stage.0.force_limit": 50}, with_pairs("langevin")),
    "a shrinking box": ({"stage.0.box.number_density": 0.9}, []),
    "frozen particles": ({"stage.0.integrator": f'{{kind="nve", {FIRST}}}'}, apart("nve")),
    "orientations": ({"stage.0.integrator": ACTIVE}, apart("active_brownian")),
    "nve after orientations": (
        {"stage.0.integrator": ACTIVE, "stage.1": '{steps=50, dt=0.002, integrator={kind="nve"}}'},
        with_pairs("nve"),
    ),
    "bussi": (
        {"stage.0.integrator": f'{{kind="bussi", temperature={RAMP}, damping_time=0.1}}'},
        thermostat("bussi", 1),
    ),
    "npt": ({"stage.0.integrator": f"{{{NPT}}}"}, thermostat("npt", 2, BAROSTAT_HOOKS)),
    "cell rescaling": (
        {"stage.0.integrator": RESCALING, "stage.0.integrator.temperature": 1},
        with_pairs("cell_rescaling"),
    ),
    "cell rescaling with a ramp": ({"stage.0.integrator": RESCALING}, []),
    "two groups": (
        {"stage.0.integrator": f'[{{kind="nve", {FIRST}}}, {{{CAPPED}, {REST}}}]'},
        [*apart("capped"), *apart("nve")],
    ),
    # The barostat changes the box between the other's two hooks.
    "driven beside a barostat": (
        {"stage.0.integrator": f'[{{kind="driven", velocity=[0.1, 0, 0], {FIRST}}}, {{{NPT}, {REST}}}]'},
        thermostat("npt", 2, BAROSTAT_HOOKS, ""),
    ),
}
USERS_CASES = {
    "bath": ('{kind="bath", temperature=1.0, rate=1.0}', with_pairs("bath")),
    "damped": ('{kind="damped"}', apart("damped")),
    "reads_body": ('{kind="reads_body"}', thermostat("reads_body", 2, measure="")),
}


def phases(config, settings, **options):
    """The lines that `perdure plan` prints for the last stage."""
    text = perdure("plan", config, "--device", "cpu", *sets(settings), **options).stdout
    return [line.strip() for line in text.split("phases of a step in stage")[-1].splitlines()[1:]]


def fusions(config, settings, **options):
    lines = phases(config, settings, **options)
    return sorted(line.removeprefix("fused: ") for line in lines if "fused: " in line)


def assert_plain_results(folder, config, settings, device, **options):
    plain = digest_of_run(config, folder / "plain", device=device, settings=settings | PLAIN, **options)
    assert digest_of_run(config, folder / "fused", device=device, settings=settings, **options) == plain
    assert thermo(folder / "fused") == thermo(folder / "plain")
    if device != "cpu":
        assert digest_of_run(config, folder / "cpu", settings=settings | PLAIN, **options) == plain


def test_the_plain_step_is_the_textbooks(tmp_path):
    assert phases(write(tmp_path / "liquid.toml"), CHAINS | NVE | PLAIN) == [
        "nve: before_forces",
        "update the neighbour list",
        "force harmonic_bond",
        "add up the bonded forces",
        "force gaussian",
        "sum energies and virial, when they are logged",
        "nve: after_forces",
        "choose the rounding of pair sums, after 10 and 100 steps and at every 1000th",
    ]


@pytest.mark.parametrize("case", CASES)
def test_what_is_fused(tmp_path, case):
    settings, expected = CASES[case]
    assert fusions(write(tmp_path / "liquid.toml"), settings) == expected


@pytest.mark.parametrize("case", CASES)
def test_the_bits_are_those_of_the_plain_executor(tmp_path, device, case):
    settings = {**LONG_BATCHES, "thermo.every": 40, "stage.0.steps": 80, **CASES[case][0]}
    if settings["stage.0.steps"] > 80:
        settings["thermo.every"] = 1000
    assert_plain_results(tmp_path, write(tmp_path / "liquid.toml"), settings, device)


def test_every_kind_of_state_is_that_of_the_plain_executor(tmp_path, device):
    config = ROOT / "tests" / "io" / "fixtures" / "every_state.toml"
    assert_plain_results(tmp_path, config, {"system.ignore": ["charges"]}, device)


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", USERS_CASES)
def test_a_users_integrator_is_fused_by_what_it_declares(tmp_path, device, case):
    integrator, expected = USERS_CASES[case]
    config, settings = write(tmp_path / "liquid.toml"), {"stage.0.integrator": integrator}
    assert fusions(config, settings, engine=specimen_engine()) == expected
    assert_plain_results(tmp_path, config, settings, device, engine=specimen_engine())


@pytest.mark.gpu
def test_a_gpu_that_sorts_bonded_terms_gives_the_bits_of_the_cpu(tmp_path):
    settings = {
        **LONG_BATCHES,
        **CHAINS,
        "stage.0.steps": 40,
        "system.chains": 26_000,
        "system.angles": "true",
    }
    settings["force.2"] = '{kind="cosine_angle", k=1.5}'
    assert_plain_results(tmp_path, write(tmp_path / "chains.toml"), settings, "gpu")


@pytest.mark.parametrize("skin", [0.05, 0.5, 1.5])
def test_a_blow_up_in_a_bond_is_the_same_whenever_the_list_expires(tmp_path, device, skin):
    config = write(tmp_path / "chains.toml")
    settings = {**LONG_BATCHES, **CHAINS, **NVE, "force.1.k": 5e4, "stage.0.dt": 0.005}

    def complaint(name, more, **options):
        message = run(config, tmp_path / name, settings=settings | more, expect=65, **options).stderr
        return re.findall(r"unstable at step .*", message)[-1]

    assert complaint("fused", {"tuning.skin": skin}, device=device) == complaint("plain", PLAIN)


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
