"""Changes of a velocity or a position that are below its last bit in each step still add up."""

import numpy as np
import pytest
from support.analysis import table
from support.dynamics import npt, simulate, stage, thermostat, write_config
from support.engine import perdure

GAS = {"particles": 8, "box": [100, 100, 100], "temperature": 1}
STEPS = 20_000


def logarithmic_change(values):
    return np.log(values[-1] / values[0])


@pytest.mark.parametrize("loss", [1e-3, 1e-5, 4e-8, 2e-9])
@pytest.mark.parametrize("kind", ["langevin", "capped", "bussi"])
def test_a_weak_friction_acts_as_asked(tmp_path, device, kind, loss):
    integrator = {"kind": kind, "damping_time": 0.002 / loss}
    integrator |= {"max_displacement": 1} if kind == "capped" else {"temperature": 0}
    result = simulate(tmp_path / "run", GAS, [], [stage(STEPS, integrator, 0.002)], device, every=STEPS)
    rate = loss if kind == "bussi" else 2 * loss
    assert logarithmic_change(result["kinetic_energy"]) == pytest.approx(-rate * STEPS, rel=0.02)


def test_weak_langevin_noise_heats_as_asked(tmp_path, device):
    system = GAS | {"particles": 2000, "temperature": 0}
    stages = [stage(100, thermostat("langevin", 1, 1e9), 0.01)]
    result = simulate(tmp_path / "run", system, [], stages, device, every=100)
    assert result["temperature"][-1] == pytest.approx(2e-9, rel=4 * np.sqrt(2 / 6000))


@pytest.mark.parametrize("kind", ["nose_hoover", "npt"])
def test_a_slow_chain_cools_as_its_equations_say(tmp_path, device, kind):
    """At first its friction is (T / target - 1) t / tau^2."""
    tau, dt = 3000, 0.001
    slow = {"nose_hoover": thermostat(kind, 0.5, tau), "npt": npt(0.5, 1e-5, tau, 1e9)}[kind]
    result = simulate(tmp_path / "run", GAS, [], [stage(STEPS, slow, dt)], device, every=STEPS)
    assert logarithmic_change(result["kinetic_energy"]) == pytest.approx(-((STEPS * dt / tau) ** 2), rel=0.02)


def test_a_weak_field_accelerates_a_fast_particle(tmp_path, device):
    launch = stage(1, {"kind": "driven", "velocity": [1, 0, 0]})
    field = {"kind": "constant_force", "force": [2e-6, 0, 0]}
    stages = [launch, stage(STEPS - 1, {"kind": "nve"}, 0.01)]
    result = simulate(tmp_path / "run", GAS, [field], stages, device, every=0, frames=STEPS)
    assert result.frames("velocity")[-1, :, 0] - 1 == pytest.approx(2e-6 * 0.01 * STEPS, rel=0.01)


@pytest.mark.parametrize("kind", ["driven", "brownian", "active_brownian"])
def test_steps_below_the_resolution_of_a_position_add_up(tmp_path, device, kind):
    speed = 0.3 * 100 * 2.0**-53
    integrator = {
        "driven": {"velocity": [speed, 0, 0]},
        "brownian": {"temperature": 0},
        "active_brownian": {"temperature": 0, "speed": speed, "rotational_diffusion": 0},
    }[kind]
    forces = [{"kind": "constant_force", "force": [speed, 0, 0]}] * (kind == "brownian")
    stages, msd = [stage(4000, {"kind": kind} | integrator, 1)], {"kind": "msd", "every": 4000}
    simulate(tmp_path / "run", GAS, forces, stages, device, analysis=[msd])
    assert np.sqrt(table(tmp_path / "run", "msd")["msd"]) / (4000 * speed) == pytest.approx([1], rel=0.01)


def test_a_turn_that_single_precision_would_lose_is_refused(tmp_path):
    swim = {"kind": "active_brownian", "temperature": 0, "speed": 1, "rotational_diffusion": 1e-12}
    config = write_config(tmp_path / "job.toml", GAS, [], [stage(1, swim)])
    assert (
        "rotational_diffusion: has no effect" in perdure("plan", config, "--device", "cpu", expect=2).stderr
    )


@pytest.mark.parametrize("kind", ["langevin", "bussi", "nose_hoover", "brownian"])
def test_atoms_in_si_units_move_as_in_reduced_units(tmp_path, device, kind):
    def measure(name, length, mass, energy):
        time = length * (mass / energy) ** 0.5
        system = {"particles": 50, "box": [8 * length] * 3, "temperature": energy}
        integrator = thermostat(kind, 2 * energy, 0.5 * time)
        if kind == "brownian":
            integrator = {"kind": kind, "temperature": energy, "friction": mass / time}
        msd = {"kind": "msd", "every": 10, "non_gaussian": True, "remove_drift": True}
        system |= {"types": {"A": {"mass": mass}}}
        result = simulate(
            tmp_path / name, system, [], [stage(40, integrator, 0.002 * time)], device, analysis=[msd]
        )
        curves = table(result.directory, "msd")
        return np.r_[result["temperature"] / energy, curves["msd"] / length**2, curves["alpha2"] + 1]

    assert measure("si", 3.4e-10, 6.6e-26, 1.65e-21) == pytest.approx(measure("reduced", 1, 1, 1), rel=1e-4)
