"""What each integrator conserves, moves and refuses. test_ensembles.py checks what they sample."""

import shutil

import numpy as np
import pytest
from support.dynamics import cell_rescaling, npt, ramp, simulate, stage, thermostat, write_config
from support.engine import perdure, run
from support.outputs import assert_same_run, checkpoints, datasets, gsd_frames, last_state

N = 108
CRYSTAL = {"lattice": "fcc", "cells": [3, 3, 3], "number_density": 0.8442, "temperature": 1.44}
MIXTURE = CRYSTAL | {"types": {"A": {"fraction": 0.75}, "B": {"fraction": 0.25, "mass": 2}}}
SHEET = {"lattice": "hex", "cells": [10, 6], "number_density": 0.8, "temperature": 1.0}
# With no step in the force or the energy, only the integrator can lose energy.
LJ = {"kind": "lj", "cutoff": 1.6, "shift": "force", "epsilon": 1.0, "sigma": 1.0}
NVE = {"kind": "nve"}
THERMOSTATS = ["langevin", "bussi", "nose_hoover"]
FIRST_HALF, SECOND_HALF = {"ids": [1, N // 2]}, {"ids": [N // 2 + 1, N]}

WARMING = ramp(1.0, 2.0)
RAMPED = {kind: thermostat(kind, WARMING, ramp(0.5, 0.2)) for kind in THERMOSTATS} | {
    "npt": npt(WARMING, ramp(2.0, 8.0)),
    "npt_by_axis": npt(WARMING, ramp(2.0, 8.0), coupling="none", extra_pressure=[0.5, 0, 0]),
    "npt_two_and_one": npt(WARMING, ramp(2.0, 8.0), coupling="xy"),
}
RAMPED_OTHERS = {
    "cell_rescaling": cell_rescaling(WARMING, ramp(2.0, 8.0), 0.05),
    "brownian": {"kind": "brownian", "temperature": WARMING, "friction": 50},
    "active_brownian": {
        "kind": "active_brownian",
        "temperature": 0.5,
        "friction": 50,
        "speed": ramp(0, 1),
        "rotational_diffusion": ramp(1, 2),
    },
    "fire": {"kind": "fire", "force_tolerance": ramp(1e-2, 1e-3), "must_converge": False},
    "capped": {"kind": "capped", "max_displacement": ramp(0.001, 0.01), "damping_time": 1},
    "driven": {"kind": "driven", "velocity": ramp([0, 0, 0], [1, 2, 3])},
}


@pytest.mark.parametrize("system", [MIXTURE, SHEET], ids=["3d", "2d"])
@pytest.mark.parametrize("name", RAMPED)
def test_the_conserved_energy_holds_through_ramps(tmp_path, device, name, system):
    result = simulate(tmp_path / "run", system, [LJ], [stage(800, RAMPED[name], dt=0.002)], device)
    assert np.ptp(result["total_energy"]) > 50
    assert np.ptp(result["conserved_energy"]) < 0.005 * np.ptp(result["total_energy"])


@pytest.mark.parametrize("name", ["nose_hoover", "npt_by_axis"])
def test_the_error_is_of_second_order(tmp_path, name):
    errors = []
    for steps in (100, 200):
        stages = [stage(steps, RAMPED[name], dt=0.4 / steps)]
        result = simulate(tmp_path / str(steps), CRYSTAL, [LJ], stages, every=steps // 50)
        errors.append(result["conserved_energy"].std())
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("name", RAMPED | RAMPED_OTHERS)
def test_a_resume_in_mid_ramp_is_exact(tmp_path, device, name):
    stages = [stage(20, NVE), stage(40, (RAMPED | RAMPED_OTHERS)[name])]
    stages.append(stages[-1])
    whole = simulate(tmp_path / "whole", MIXTURE, [LJ], stages, frames=20).directory
    pieces = tmp_path / "pieces"
    run(tmp_path / "whole.toml", pieces, "--threads", 1, device=device, settings={"checkpoint.every": 77})
    checkpoints(pieces)[-1].unlink()
    assert last_state(pieces)[0] == 77
    run(tmp_path / "whole.toml", pieces, "--threads", 1, device=device)
    assert_same_run(pieces, whole)


@pytest.mark.parametrize("form", ["h5md", "gsd"])
@pytest.mark.parametrize("resumed_at", [45, 55, 65])
def test_orientations_join_the_trajectory_in_the_first_stage_that_turns(tmp_path, form, resumed_at):
    stages = [stage(50, NVE), stage(30, RAMPED_OTHERS["active_brownian"])]
    options = {"trajectory": {"every": 10, "format": form}, "checkpoint": {"every": resumed_at}}
    whole = simulate(tmp_path / "whole", CRYSTAL, [], stages, **options).directory
    pieces = shutil.copytree(whole, tmp_path / "pieces")
    checkpoints(pieces)[-1].unlink()
    run(tmp_path / "whole.toml", pieces, "--threads", 1)
    assert_same_run(pieces, whole)
    if form == "gsd":
        frames = gsd_frames(whole / "trajectory.gsd")
        assert ["particles/orientation" in frame for frame in frames] == [False] * 6 + [True] * 3
        return
    found = datasets(whole / "trajectory.h5")
    assert list(found["particles/trajectory/orientation/step"]) == [60, 70, 80]
    assert np.linalg.norm(found["particles/trajectory/orientation/value"], axis=2) == pytest.approx(
        1, abs=1e-6
    )
    assert len(found["particles/trajectory/position/value"]) == 9


@pytest.mark.parametrize("kind", THERMOSTATS)
def test_the_temperature_follows_a_ramp(tmp_path, device, kind):
    stages = [stage(400, thermostat(kind, 2.0, 0.1)), stage(2000, thermostat(kind, ramp(2.0, 1.0), 0.1))]
    measured = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device).after(400, "temperature")
    assert measured.reshape(4, -1).mean(axis=1) == pytest.approx([1.875, 1.625, 1.375, 1.125], rel=0.05)


@pytest.mark.parametrize("kind", ["nose_hoover", "npt"])
def test_a_chain_in_equilibrium_stays_so_when_its_time_scale_changes(tmp_path, kind):
    def held(time):
        return thermostat(kind, 1.5, time) if kind == "nose_hoover" else npt(1.5, 5.0, time, 5 * time)

    result = simulate(tmp_path / "run", CRYSTAL, [LJ], [stage(2000, held(0.05)), stage(1000, held(10.0))])
    canonical_spread = 1.5 * np.sqrt(2 / (3 * N))
    assert np.abs(result.after(2000, "temperature") - 1.5).max() < 5 * canonical_spread


@pytest.mark.parametrize("name", ["bussi", "nose_hoover", "npt"])
def test_a_global_thermostat_drops_the_drift_that_langevin_left(tmp_path, device, name):
    stages = [stage(100, thermostat("langevin", 1.0)), stage(100, RAMPED[name])]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device, frames=100, every=100)
    momentum = np.linalg.norm(result.frames("velocity").sum(axis=1), axis=1)
    assert momentum[1] > 1 and momentum[2] < 1e-3
    freedom = 2 * result["kinetic_energy"] / result["temperature"]
    assert freedom[1:] == pytest.approx([3 * N, 3 * N - 3])


def test_each_group_has_its_own_temperature(tmp_path, device):
    groups = [
        thermostat("bussi", 0.5, 0.05, group={"types": ["A"]}),
        thermostat("nose_hoover", 3.0, 0.05, group={"types": ["B"]}),
    ]
    result = simulate(tmp_path / "run", MIXTURE, [], [stage(2000, groups)], device, frames=20)
    temperatures = (result.frames("velocity")[20:] ** 2).mean(axis=(0, 2)) * result.constant("mass")
    species = result.constant("species")
    assert [temperatures[species == k].mean() for k in (0, 1)] == pytest.approx([0.5, 3.0], rel=0.05)
    assert np.ptp(result["conserved_energy"] + result["conserved_energy_1"] - result["total_energy"]) < 0.01


@pytest.mark.parametrize("name", [*THERMOSTATS, "brownian", "fire", "capped"])
def test_particles_with_no_integrator_are_frozen(tmp_path, device, name):
    stages = [stage(50, NVE), stage(50, (RAMPED | RAMPED_OTHERS)[name] | {"group": FIRST_HALF})]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device, frames=50)
    has_moved = np.diff(result.unwrapped(), axis=0)[1].any(axis=1)
    assert has_moved[: N // 2].all() and not has_moved[N // 2 :].any()
    assert not result.frames("velocity")[-1, N // 2 :].any()
    assert result["kinetic_energy"][-1] == pytest.approx(result["temperature"][-1] * 3 * N / 4)


def test_a_driven_group_keeps_its_velocity_and_has_no_temperature(tmp_path, device):
    velocity = np.array([0.5, 0, -0.25])
    groups = [
        {"kind": "driven", "velocity": velocity.tolist(), "group": FIRST_HALF},
        NVE | {"group": SECOND_HALF},
    ]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], [stage(200, groups)], device, frames=200, every=1)
    assert np.abs(np.diff(result.unwrapped(), axis=0)[0, : N // 2] - velocity).max() < 1e-5
    free = result.frames("velocity")[:, N // 2 :]
    assert result["temperature"][-1] == pytest.approx((free[-1] ** 2).mean(), rel=1e-5)
    impulse = np.array([(result[f"force_{a}"][1:] + result[f"force_{a}"][:-1]).sum() for a in "xyz"]) * 0.0025
    assert impulse == pytest.approx((free[0] - free[1]).sum(axis=0), abs=1e-3)


def test_the_box_ramps_linearly_and_carries_the_particles(tmp_path, device):
    system = CRYSTAL | {"temperature": 0}
    stages = [stage(100, NVE, box={"lengths": [6, 5, 4]}), stage(100, NVE, box={"number_density": 0.5})]
    result = simulate(tmp_path / "run", system, [], stages, device, frames=50)
    lengths = result.lengths()
    assert lengths[1] == pytest.approx((lengths[0] + [6, 5, 4]) / 2)
    assert lengths[4] == pytest.approx(np.array([6, 5, 4]) * (N / 0.5 / 120) ** (1 / 3))
    fractions = (result.frames("position") - result.frames("position")[:, :1]) / lengths[:, None]
    assert np.abs(fractions - fractions[0]).max() < 1e-6


@pytest.mark.parametrize(
    ("keys", "classes"),
    [
        ({}, [1, 1, 1]),
        ({"coupling": "xy"}, [1, 1, 2]),
        ({"coupling": "none"}, [1, 2, 3]),
        ({"axes": "xz"}, [1, 0, 1]),
        ({"axes": "y", "coupling": "none"}, [0, 1, 0]),
    ],
)
@pytest.mark.parametrize(
    "barostat", [npt(1.0, 3.0), cell_rescaling(1.0, 3.0, 0.05)], ids=["npt", "rescaling"]
)
def test_a_barostat_moves_the_axes_that_it_is_told_to(tmp_path, barostat, keys, classes):
    """Axes of one class share their strain, and those of class 0 have none; whatever the stage before did."""
    stages = [stage(100, barostat | {"coupling": "none"}), stage(100, barostat | keys)]
    lengths = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, frames=100).lengths()
    strains, classes = np.append(np.log(lengths[2] / lengths[1]), 0), np.append(classes, 0)
    assert ((np.abs(strains - strains[:, None]) < 1e-6) == (classes == classes[:, None])).all()


def test_cell_rescaling_acts_once_in_its_interval_from_the_start_of_its_stage(tmp_path, device):
    stages = [stage(3, NVE), stage(30, cell_rescaling(1.0, 3.0, 0.05))]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device, every=1)
    assert list(result["step"][1:][np.diff(result["volume"]) != 0]) == [4, 11, 18, 25, 32]


def test_a_row_at_a_coupling_has_the_energy_and_pressure_of_its_own_box(tmp_path, device):
    stages = [stage(70, cell_rescaling(1.0, 3.0, 0.05)), stage(1, NVE, 1e-9)]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device, every=1)
    for column in ("volume", "pressure", "potential_energy", "temperature"):
        assert result[column][70] == pytest.approx(result[column][71], rel=1e-5)


@pytest.mark.parametrize("compressibility", [0.2, 20])
@pytest.mark.unsanitized
def test_far_too_high_a_compressibility_gives_the_same_ensemble(tmp_path, compressibility):
    def solid(name, estimate):
        barostat = cell_rescaling(0.9, 30.0, estimate, 0.5, 5.0, interval=50)
        system = CRYSTAL | {"cells": [4, 4, 4], "number_density": 1.1}
        return simulate(tmp_path / name, system, [LJ], [stage(30_000, barostat)], every=50)

    right, high = solid("right", 0.004), solid("high", compressibility)
    assert (right["coupling_compressibility"] == 0.004).all()
    assert high["coupling_compressibility"][-1] < compressibility
    volume, expected = high.after(5000, "volume"), right.after(5000, "volume")
    assert volume.mean() == pytest.approx(expected.mean(), rel=0.002)
    assert volume.std() == pytest.approx(expected.std(), rel=0.3)
    assert high.after(5000, "temperature").mean() == pytest.approx(0.9, abs=0.02)


def test_cell_rescaling_relaxes_the_volume_in_its_damping_time(tmp_path, device):
    """An ideal gas has the compressibility 1 / P."""
    system = {"particles": 100_000, "number_density": 1.0, "temperature": 1.0}
    barostat = cell_rescaling(1.0, 1.1, 1 / 1.05, 0.001, 0.5, interval=1)
    volume = simulate(tmp_path / "run", system, [], [stage(50, barostat, 0.01)], device, every=50)["volume"]
    excess = np.log(volume * 1.1 / 100_000)
    assert excess[1] / excess[0] == pytest.approx(np.exp(-1), abs=0.08)


def test_a_crystal_bears_a_different_pressure_along_each_axis(tmp_path, device):
    system = CRYSTAL | {"number_density": 1.05, "temperature": 0.4}
    stages = [stage(4000, npt(0.2, 3.0, 0.2, 0.5, coupling="none", extra_pressure=[-0.5, 0, 0.5]))]
    result = simulate(tmp_path / "run", system, [LJ], stages, device)
    measured = [result.after(1000, f"pressure_{axis}").mean() for axis in ("xx", "yy", "zz")]
    assert measured == pytest.approx([2.5, 3.0, 3.5], abs=0.02)


BAROSTAT = npt(1.0, 1.0)
HALF_BAROSTAT = BAROSTAT | {"group": FIRST_HALF}
SLAB = CRYSTAL | {"periodic": [True, True, False]}


@pytest.mark.parametrize(
    ("system", "given", "message"),
    [
        (SLAB, stage(1, BAROSTAT), "z axis, which is not periodic"),
        (SLAB, stage(1, cell_rescaling(1, 1, 0.1)), "z axis, which is not periodic"),
        (CRYSTAL, stage(1, cell_rescaling(1, 1, 0.1, interval=100)), "must span at least 10 couplings"),
        (SHEET, stage(1, BAROSTAT | {"axes": "z"}), "none of the system's axes"),
        (CRYSTAL, stage(1, BAROSTAT, box={"number_density": 0.9}), "would both set the box"),
        (CRYSTAL, stage(1, [HALF_BAROSTAT, BAROSTAT | {"group": SECOND_HALF}]), "only one barostat"),
        (CRYSTAL, stage(1, [NVE | {"group": SECOND_HALF}, HALF_BAROSTAT]), "only be frozen or driven"),
        (CRYSTAL, stage(1, [HALF_BAROSTAT, NVE]), "has an earlier integrator"),
        (CRYSTAL, stage(1, thermostat("nose_hoover", ramp(1, 0))), "must be above 0"),
        (CRYSTAL, stage(1, thermostat("nose_hoover", 1, chain_length=11)), "from 1 to 10"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, system, given, message):
    config = write_config(tmp_path / "bad.toml", system, [LJ], [given])
    assert message in perdure("plan", config, "--device", "cpu", expect=2).stderr


def test_a_barostat_may_have_a_wall_on_another_axis_and_driven_particles(tmp_path):
    wall = {"kind": "driven", "velocity": [0.1, 0, 0], "group": SECOND_HALF}
    stages = [stage(10, [HALF_BAROSTAT | {"axes": "xy"}, wall])]
    first, last = simulate(tmp_path / "run", SLAB, [LJ], stages, frames=10).lengths()
    assert list(first == last) == [False, False, True]


def test_a_branch_starts_from_the_checkpoint_with_noise_of_its_own(tmp_path, device):
    stages = [stage(100, thermostat("langevin", 1.0))]
    trunk = simulate(tmp_path / "trunk", CRYSTAL, [LJ], [stage(100, npt(1.0, 2.0))], device)
    system = {"file": str(checkpoints(trunk.directory)[-1])}
    branches = [
        simulate(tmp_path / f"branch{k}", system, [LJ], stages, device, seed=seed)
        for k, seed in enumerate([2, 2, 3])
    ]
    for column in ("volume", "kinetic_energy", "potential_energy"):
        assert [branch[column][0] for branch in branches] == pytest.approx([trunk[column][-1]] * 3, rel=1e-6)
    first, twin, other = (last_state(branch.directory) for branch in branches)
    assert first == twin != other


# Boltzmann's constant, energy per mass velocity^2 and pressure per energy / volume, from the SI.
AVOGADRO = 6.02214076e23
UNITS = {
    "real": (8.314462618 / 4184, 1e7 / 4184, 4184 / AVOGADRO * 1e30 / 101325),
    "metal": (1.380649e-23 / 1.602176634e-19, 10 / AVOGADRO / 1.602176634e-19, 1.602176634e6),
}


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("name", [*THERMOSTATS, "npt", "cell_rescaling", "brownian", "capped", "fire"])
def test_argon_moves_in_every_unit_system_as_in_reduced_units(tmp_path, device, name, units):
    def measure(units, kelvin, sigma, mass, constants):
        boltzmann, energy_per_mv2, pressure_factor = constants
        epsilon = kelvin * boltzmann
        tau = sigma * (mass * energy_per_mv2 / epsilon) ** 0.5
        pressure = epsilon / sigma**3 * pressure_factor
        integrator = {
            "npt": npt(kelvin, 3 * pressure, 0.5 * tau, tau),
            "cell_rescaling": cell_rescaling(kelvin, 3 * pressure, 0.05 / pressure, 0.5 * tau, tau),
            "brownian": {"kind": name, "temperature": kelvin, "friction": 50 * epsilon * tau / sigma**2},
            "capped": {"kind": name, "max_displacement": 0.005 * sigma, "damping_time": tau},
            "fire": {"kind": name, "max_displacement": 0.1 * sigma},
        }.get(name, thermostat(name, kelvin, 0.5 * tau))
        system = CRYSTAL | {"number_density": 0.8442 / sigma**3, "temperature": 1.44 * kelvin}
        result = simulate(
            tmp_path / units,
            system | {"types": {"A": {"mass": mass}}},
            [LJ | {"epsilon": epsilon, "sigma": sigma, "cutoff": 1.6 * sigma}],
            [stage(20, NVE, 0.005 * tau), stage(20 if name == "fire" else 80, integrator, 0.005 * tau)],
            device,
            units=units,
        )
        scales = {"temperature": kelvin, "potential_energy": N * epsilon, "volume": N * sigma**3}
        scales["pressure"] = pressure
        return np.array([result[column] / scale for column, scale in scales.items()])

    argon = measure(units, 119.8, 3.405, 39.948, UNITS[units])
    assert argon == pytest.approx(measure("reduced", 1, 1, 1, (1, 1, 1)), abs=1e-3)


@pytest.mark.parametrize("system", [MIXTURE, SHEET], ids=["3d", "2d"])
def test_fire_converges_and_then_stands_still(tmp_path, device, system):
    stages = [stage(500, thermostat("langevin", 2.0)), stage(4000, {"kind": "fire", "force_tolerance": 1e-3})]
    result = simulate(tmp_path / "run", system, [LJ], stages, device, frames=500)
    converged, energy = result.after(500, "converged"), result.after(500, "potential_energy")
    assert converged[0] == 0 and converged[-51] == 1 and (np.diff(converged) >= 0).all()
    assert (energy[converged == 1] == energy[-1]).all() and energy[-1] < energy.min() + 1e-4
    assert (result.unwrapped()[-1] == result.unwrapped()[-2]).all() and result["kinetic_energy"][-1] == 0

    minimum = write_config(
        tmp_path / "minimum.toml", {"file": str(checkpoints(result.directory)[-1])}, [LJ], []
    )
    perdure("energy", minimum, "--device", device, "--forces", tmp_path / "forces.csv")
    forces = np.linalg.norm(np.loadtxt(tmp_path / "forces.csv", delimiter=",", skiprows=1)[:, 1:], axis=1)
    assert forces.max() <= 1e-3
    assert result["rms_force"][-1] == pytest.approx(np.sqrt((forces**2).mean()), rel=1e-3)


@pytest.mark.parametrize(
    "integrator",
    [{"kind": "capped", "damping_time": 0.1}, {"kind": "fire"}],
    ids=["capped", "fire"],
)
def test_overlaps_are_pushed_apart_in_short_moves(tmp_path, device, integrator):
    system = {"particles": N, "number_density": 0.8}
    push = stage(200, integrator | {"max_displacement": 0.05}, force_limit=1000)
    stages = [push, stage(50, NVE)]
    result = simulate(tmp_path / "run", system, [LJ], stages, device, frames=1)
    assert np.linalg.norm(np.diff(result.unwrapped(), axis=0), axis=2).max() == pytest.approx(0.05, rel=1e-3)
    assert result["total_energy"][-1] < N


def test_capped_is_velocity_verlet_below_its_cap_and_damps_as_told(tmp_path):
    capped = {"kind": "capped", "max_displacement": 1}
    plain = simulate(tmp_path / "plain", CRYSTAL, [LJ], [stage(50, NVE)])
    undamped = simulate(tmp_path / "undamped", CRYSTAL, [LJ], [stage(50, capped)])
    assert (undamped["total_energy"] == plain["total_energy"]).all()
    free = simulate(tmp_path / "free", CRYSTAL, [], [stage(100, capped | {"damping_time": 0.5})])
    assert free["kinetic_energy"][-1] / free["kinetic_energy"][0] == pytest.approx(np.exp(-2), rel=1e-4)


SCALING = {kind: thermostat(kind, 0.5, 0.1) for kind in ("bussi", "nose_hoover")} | {
    "npt": npt(0.5, 1.0, 0.1),
    "cell_rescaling": cell_rescaling(0.5, 1.0, 0.05, 0.1),
}


@pytest.mark.parametrize(
    "before", [[], [stage(70, {"kind": "fire", "force_tolerance": 0.01})]], ids=["lattice", "minimum"]
)
@pytest.mark.parametrize("name", [*SCALING, "ramp"])
def test_a_thermostat_that_scales_velocities_starts_from_rest(tmp_path, device, name, before):
    stages = [*before, stage(600, SCALING.get(name, thermostat("bussi", ramp(0, 0.55), 0.1)))]
    result = simulate(tmp_path / "run", CRYSTAL | {"temperature": 0}, [LJ], stages, device, frames=300)
    assert result["temperature"][-10:].mean() == pytest.approx(0.5, rel=0.2)
    assert np.abs(result.frames("velocity")[-1].sum(axis=0)).max() < 1e-3


@pytest.mark.parametrize(
    "quench",
    [
        {"kind": "fire"},
        thermostat("langevin", 0, 0.1),
        {"kind": "capped", "max_displacement": 0.1, "damping_time": 0.1},
    ],
    ids=lambda quench: quench["kind"],
)
@pytest.mark.parametrize("name", SCALING)
def test_a_thermostat_that_scales_velocities_starts_after_a_quench(tmp_path, device, name, quench):
    stages = [
        stage(20, thermostat("langevin", 0.5)),
        stage(400, quench, 0.0003 if quench["kind"] == "fire" else 0.005),
        stage(200, SCALING[name]),
    ]
    result = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device)
    assert 0 < result["temperature"][42] < 1e-4
    assert result["temperature"][43] > 0.1
    assert result["temperature"][-10:].mean() == pytest.approx(0.5, rel=0.25)


def test_a_ramp_from_near_zero_is_followed(tmp_path):
    stages = [stage(1000, thermostat("nose_hoover", ramp(1e-12, 0.55), 0.1))]
    result = simulate(tmp_path / "run", CRYSTAL | {"temperature": 0}, [LJ], stages)
    assert result["temperature"][-20:].mean() == pytest.approx(0.5, rel=0.2)


def test_a_group_that_is_only_cooler_keeps_its_velocities(tmp_path):
    drawing, plain = (
        simulate(
            tmp_path / str(draws),
            CRYSTAL | {"temperature": 0.01},
            [LJ],
            [stage(20, thermostat("nose_hoover", 1, draw_velocities=draws))],
        )
        for draws in (True, False)
    )
    assert drawing.rows == plain.rows


@pytest.mark.parametrize(
    "integrator",
    [{"kind": "brownian"}, {"kind": "active_brownian", "speed": 1, "rotational_diffusion": 1}],
    ids=lambda integrator: integrator["kind"],
)
def test_friction_has_no_default_outside_reduced_units(tmp_path, integrator):
    gas = {"particles": 10, "box": [50, 50, 50], "default_mass": 40}
    config = write_config(
        tmp_path / "job.toml", gas, [], [stage(1, integrator | {"temperature": 300})], units="real"
    )
    assert '"friction"' in run(config, tmp_path / "run", expect=2).stderr
    run(config, tmp_path / "run", settings={"stage.0.integrator.friction": 1})


def test_a_thermostat_can_be_told_to_leave_particles_at_rest(tmp_path):
    stages = [stage(10, thermostat("bussi", 1, draw_velocities=False))]
    assert not simulate(tmp_path / "run", CRYSTAL | {"temperature": 0}, [], stages)["kinetic_energy"].any()


def test_langevin_reports_the_baths_temperature_and_pressure_with_stiff_bonds(tmp_path, device):
    dimers = {"chains": 200, "chain_length": 2, "bond_length": 0.1, "box": [10, 10, 10]}
    spring = {"kind": "harmonic_bond", "k": 100, "r0": 0}  # omega^2 dt^2 / 4 = 0.32
    bath = thermostat("langevin", 1, 0.5)
    stages = [stage(1000, bath, 0.08), stage(1000, bath | {"kinetic_energy": "whole_step"}, 0.08)]
    result = simulate(tmp_path / "run", dimers, [spring], stages, device, every=5)
    half, whole = result["temperature"][1:].reshape(2, -1)[:, 20:].mean(axis=1)
    assert (half, whole) == pytest.approx((1, 1 - 0.32 / 2), rel=0.015)
    assert result["pressure"][21:201].mean() == pytest.approx(200 / 1000, rel=0.03)  # of 200 free molecules


def test_how_langevin_reports_changes_neither_motion_nor_conserved_energy(tmp_path, device):
    half, whole = (
        simulate(
            tmp_path / name,
            CRYSTAL,
            [LJ],
            [stage(50, thermostat("langevin", 1, kinetic_energy=name))],
            device,
        )
        for name in ("half_step", "whole_step")
    )
    assert last_state(half.directory) == last_state(whole.directory)
    assert half["conserved_energy"] == pytest.approx(whole["conserved_energy"], abs=1e-4)
    assert list(half["kinetic_energy"] == whole["kinetic_energy"]) == [True] + [False] * 5


def test_a_frozen_particle_is_at_rest_for_dpd_and_gets_its_velocity_back(tmp_path, device):
    dpd = {"kind": "dpd", "cutoff": 2.4, "a": 0, "gamma": 4.5, "temperature": 0}
    free = {"forces": {"dpd": False}}
    stages = [
        stage(100, {"kind": "driven", "velocity": [1, 0, 0]}, 0.02),
        stage(1000, NVE | {"group": {"ids": [1, 20]}}, 0.02),
        stage(100, NVE, **free),
    ]
    options = {"frames": 100, "checkpoint": {"every": 700}}
    result = simulate(tmp_path / "run", CRYSTAL, [dpd], stages, device, **options)
    *_, frozen, thawed = result.frames("velocity")
    assert np.abs(frozen).max() < 1e-3 and (thawed[20:] == [1, 0, 0]).all()
    assert_resumes(result.directory, device)


def assert_resumes(whole, device):
    pieces = shutil.copytree(whole, whole.with_name("pieces"))
    checkpoints(pieces)[-1].unlink()
    run(whole.with_suffix(".toml"), pieces, "--threads", 1, device=device)
    assert_same_run(pieces, whole)


MELT = stage(100, thermostat("langevin", 2.0))
MINIMISE = {"kind": "fire", "force_tolerance": 1e-3}


def test_a_missed_tolerance_stops_the_run_until_it_has_more_steps(tmp_path, device):
    config = write_config(tmp_path / "job.toml", CRYSTAL, [LJ], [MELT, stage(20, MINIMISE), stage(10, NVE)])
    assert (
        "has not converged" in run(config, tmp_path / "run", "--threads", 1, device=device, expect=65).stderr
    )
    run(config, tmp_path / "run", "--threads", 1, device=device, settings={"stage.1.steps": 5000})


def test_a_converged_stage_takes_no_more_steps(tmp_path, device):
    steps = 10**12
    options = {"every": steps // 4, "checkpoint": {"every": steps // 3}}
    result = simulate(
        tmp_path / "run", CRYSTAL, [LJ], [MELT, stage(steps, MINIMISE), MELT], device, **options
    )
    assert list(result["converged"][1:]) == [1] * 4 and len(set(result["potential_energy"][1:])) == 1
    again = shutil.copytree(result.directory, tmp_path / "again")
    for path in checkpoints(again)[-2:]:
        path.unlink()
    run(tmp_path / "run.toml", again, "--threads", 1, device=device)
    assert_same_run(again, result.directory)


def test_fire_follows_a_minimum_that_moves(tmp_path, device):
    trap = {"kind": "trap", "k": 100, "center": [3, 5, 5], "velocity": [0.01, 0, 0]}
    stages = [stage(20_000, {"kind": "fire", "force_tolerance": 1, "must_converge": False}, 0.01)]
    result = simulate(
        tmp_path / "run", {"particles": 1, "box": [10] * 3}, [trap], stages, device, every=0, frames=20_000
    )
    assert result.unwrapped()[-1, 0] % 10 == pytest.approx([5, 5, 5], abs=0.02)
