"""Constraints and virtual sites, against NumPy and against what statistical mechanics says."""

import numpy as np
import pytest
from support.analysis import table
from support.dynamics import cell_rescaling, npt, simulate, stage, thermostat, write_config
from support.engine import digest_of_run, perdure, run, thermo
from support.forces import COMPONENTS, measure, relative_error
from support.input_files import data_file, refusal, state_of
from support.kernels import example_engine
from support.rigid import ANGLE, KINDS, LENGTH, SOFT, TYPES, Molecules

NVE = {"kind": "nve"}
RIGID = ("water", "pair", "sited")
FLAT = ("atom", "pair", "bent", "water", "ring")
# Without a limit to reach, this is velocity Verlet through the hooks of any integrator.
CAPPED = {"kind": "capped", "max_displacement": 0.3}


def centres(molecules, vectors):
    """The mass-weighted mean in each molecule of three."""
    masses = molecules.masses.reshape(-1, 3, 1)
    return (masses * vectors.reshape(*vectors.shape[:-2], -1, 3, 3)).sum(axis=-2) / masses.sum(axis=-2)


@pytest.mark.parametrize("case", ["tilted", "flat", "partly frozen"])
def test_steps_are_those_of_rattle(tmp_path, device, case):
    molecules = Molecules(FLAT, cells=4, edge=6.4, dimensions=2) if case == "flat" else Molecules()
    integrator, lost = NVE, molecules.dimensions
    if case == "partly frozen":
        integrator = NVE | {"group": {"types": [TYPES["light"], TYPES["centre"]]}}
        frozen = np.array(molecules.types) == "heavy"
        molecules.inverse_masses[frozen] = 0
        lost = 3 * frozen.sum() - frozen[molecules.ends].all(axis=1).sum()
    steps = [stage(20, integrator, dt=0.02)]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), [SOFT], steps, device, frames=20)
    x, v = molecules.rattle(20, 0.02)
    assert np.abs(result.unwrapped()[-1] - x).max() < 5e-6
    assert np.abs(result.frames("velocity")[-1] - v).max() < 2e-5
    twice_kinetic = (molecules.masses[:, None] * v**2).sum()
    assert result["temperature"][-1] == pytest.approx(twice_kinetic / (molecules.freedom - lost), rel=1e-5)


@pytest.mark.unsanitized
def test_a_users_integrator_takes_the_same_steps(tmp_path, device):
    molecules = Molecules()
    without_friction = {"kind": "my_thermostat", "temperature": 1.0, "tau": 1e9}
    steps = [stage(20, without_friction, dt=0.02)]
    config = write_config(tmp_path / "run.toml", molecules.system(tmp_path), [SOFT], steps)
    run(config, tmp_path / "run", "--threads", 1, device=device, engine=example_engine())
    assert np.abs(state_of(tmp_path / "run")["velocity"] - molecules.rattle(20, 0.02)[1]).max() < 2e-5


def test_energy_moves_the_forces_of_sites_and_has_none_of_constraints(tmp_path, device):
    molecules = Molecules()
    molecules.x *= 1.01  # off the constraints, and with the sites in wrong places
    config = write_config(
        tmp_path / "job.toml", molecules.system(tmp_path), [SOFT], [stage(1, {"kind": "fire"})]
    )
    result, forces = measure(config, device)
    assert result["potential_energy"] == pytest.approx(molecules.energy(molecules.x), rel=1e-6)
    assert relative_error(forces, molecules.forces(molecules.x)) < 2e-6
    assert not forces[molecules.masses == 0].any()
    for name, place in COMPONENTS.items():
        strain = np.zeros((3, 3), dtype=complex)
        strain[place] = 1e-20j
        assert result["virial"][name] == pytest.approx(
            -molecules.energy(molecules.x, strain).imag * 1e20, abs=1e-3
        )


@pytest.mark.parametrize("integrator", [NVE, CAPPED], ids=["nve", "capped"])
def test_the_pressure_of_rigid_molecules_is_that_of_their_centres(tmp_path, device, integrator):
    molecules = Molecules(["water"], cells=4)
    result = simulate(
        tmp_path / "run", molecules.system(tmp_path), [SOFT], [stage(10, integrator)], device, frames=10
    )
    for row, (x, v) in enumerate(zip(result.unwrapped(), result.frames("velocity"), strict=True)):
        apart, energies = molecules.pairs(x, molecules.cell)
        virial = np.einsum("ij,ija,ijb->ab", energies, apart, apart) / (2 * SOFT["sigma"] ** 2)
        virial -= (x - np.repeat(centres(molecules, x), 3, axis=0)).T @ molecules.forces(x)
        twice_kinetic = molecules.masses[:3].sum() * (centres(molecules, v) ** 2).sum()
        expected = (np.trace(virial) + twice_kinetic) / (3 * np.linalg.det(molecules.cell))
        assert result["pressure"][row] == pytest.approx(expected, rel=2e-5)


def test_a_new_system_starts_on_the_constraints_at_its_temperature(tmp_path, device):
    molecules = Molecules()
    molecules.x += np.random.default_rng(0).normal(scale=0.05, size=molecules.x.shape)
    system = molecules.system(tmp_path, temperature=1.7)
    result = simulate(tmp_path / "run", system, [SOFT], [stage(10, NVE)], device, frames=10)
    x, v = result.unwrapped()[0], result.frames("velocity")[0]
    assert molecules.length_error(x) < 5e-6
    assert np.abs(molecules.placed(x) - x).max() < 5e-6
    assert np.abs(molecules.projected(x, v) - v).max() < 2e-5
    assert not v[molecules.masses == 0].any()
    assert np.abs(molecules.masses @ v).max() < 1e-4
    assert result["temperature"][0] == pytest.approx(1.7, rel=1e-5)


@pytest.mark.parametrize("kind", ["langevin", "bussi", "nose_hoover"])
@pytest.mark.unsanitized
def test_thermostats_share_the_energy_equally(tmp_path, device, kind):
    molecules = Molecules(["water"], cells=4)
    steps = [stage(25_000, thermostat(kind, 1.5), dt=0.02)]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), [SOFT], steps, device, frames=20)
    assert result.after(1000, "temperature").mean() == pytest.approx(1.5, rel=0.02)
    moving = molecules.masses[:3].sum() * centres(molecules, result.frames("velocity")[50:]) ** 2
    assert moving.mean() * (1 if kind == "langevin" else 64 / 63) == pytest.approx(1.5, rel=0.035)
    # Noise along the constraints would add a quarter of the heat that flows through langevin's bath.
    heat_flow = molecules.freedom * 1.5 * (24_000 * 0.02) / 0.5
    allowed = 1e-3 * heat_flow if kind == "langevin" else 0.01 * result["kinetic_energy"].mean()
    assert np.ptp(result.after(1000, "conserved_energy")) < allowed
    assert molecules.length_error(result.unwrapped()) < 2e-5


@pytest.mark.parametrize("kind", ["bussi", "nose_hoover"])
def test_a_thermostat_holds_the_temperature_of_half_steps(tmp_path, kind):
    # In a harmonic trap the moves have the temperature of the positions, and whole steps read cold.
    molecules = Molecules(["atom", "pair"], cells=3, edge=20.0)
    forces = [{"kind": "trap", "k": 400.0, "center": molecules.x.mean(axis=0).tolist()}]
    cooling = stage(3000, thermostat("langevin", 1.0, 0.1), dt=0.005)
    steps = [cooling, stage(8000, thermostat(kind, 1.0, 0.2), dt=0.04)]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), forces, steps, "cpu", frames=1)

    def temperature(velocities):
        return (molecules.masses[:, None] * velocities[4000:] ** 2).sum(
            axis=(1, 2)
        ).mean() / molecules.freedom

    assert temperature(np.diff(result.unwrapped(), axis=0) / 0.04) == pytest.approx(1, rel=0.02)
    assert result.after(4000, "temperature").mean() == pytest.approx(1, rel=0.02)
    assert temperature(result.frames("velocity")) < 0.98


def test_an_ideal_gas_has_the_pressure_of_its_molecules_under_langevin(tmp_path, device):
    molecules = Molecules(RIGID)
    steps = [stage(10_000, thermostat("langevin", 1.5, 0.2), dt=0.02)]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), [], steps, device)
    assert (result["pressure"] * result["volume"]).mean() == pytest.approx(molecules.count * 1.5, rel=0.02)


@pytest.mark.parametrize(
    "barostat", [npt(1.5, 0.02), cell_rescaling(1.5, 0.02, 50.0)], ids=lambda b: b["kind"]
)
@pytest.mark.unsanitized
def test_a_barostat_counts_molecules(tmp_path, device, barostat):
    # P V = (N + 1) kT. Free molecules do not share their energy, so N - 1 of those are at the temperature of
    # their centres.
    molecules = Molecules(["water"], cells=2, edge=9.0)
    steps = [stage(200_000, barostat, dt=0.01)]
    system = molecules.system(tmp_path, temperature=1.5)
    result = simulate(tmp_path / "run", system, [], steps, device, every=70, frames=70)
    moving = (
        molecules.masses[:3].sum() * (centres(molecules, result.frames("velocity")) ** 2).sum(axis=(1, 2)) / 3
    )
    assert (0.02 * result["volume"].mean() - moving.mean()) / 1.5 == pytest.approx(2, abs=0.4)
    assert result["temperature"].mean() == pytest.approx(1.5, rel=0.03)


@pytest.mark.unsanitized
def test_rounding_does_not_slow_turning_molecules(tmp_path, device):
    # RATTLE keeps the speed of a free pair exactly. Rounding makes it wander, by 1e-7 in a step.
    molecules = Molecules(["pair"], cells=7, edge=9.7)
    steps = [stage(20_000, NVE, dt=0.04)]
    system = molecules.system(tmp_path, temperature=1.0)
    result = simulate(tmp_path / "run", system, [], steps, device, every=20_000, frames=20_000)
    first, last = (molecules.across(result.frames("velocity")) ** 2).sum(axis=(1, 2))
    assert last == pytest.approx(first, rel=5e-6)


def test_a_changing_box_neither_stretches_nor_heats_free_molecules(tmp_path, device):
    molecules = Molecules(RIGID)
    steps = [stage(200, NVE, box={"lengths": [8.0, 4.0, 7.0]})]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), [], steps, device, frames=50)
    assert result["kinetic_energy"] == pytest.approx(result["kinetic_energy"][0], rel=1e-3)
    assert molecules.length_error(result.unwrapped()) < 5e-6


def test_fire_finds_the_minimum_on_the_constraints(tmp_path, device):
    molecules = Molecules()
    steps = [stage(5000, {"kind": "fire", "force_tolerance": 1e-3}, dt=0.05)]
    result = simulate(
        tmp_path / "run", molecules.system(tmp_path), [SOFT], steps, device, every=5000, frames=5000
    )
    x = result.unwrapped()[-1]
    forces = molecules.forces(x)
    left = molecules.masses[:, None] * molecules.projected(x, molecules.inverse_masses[:, None] * forces)
    assert np.abs(left).max() < 1.1e-3 < 0.1 < np.abs(forces).max()
    assert molecules.length_error(x) < 5e-6


def test_capped_parts_overlapping_molecules(tmp_path, device):
    molecules = Molecules(cells=4, edge=4.4)
    hard = {"kind": "wca", "epsilon": 1.0, "sigma": 0.5, "bonded_weights": [0, 0, 0]}
    steps = [stage(500, CAPPED | {"damping_time": 0.1}, force_limit=1e5)]
    result = simulate(tmp_path / "run", molecules.system(tmp_path), [hard], steps, device, frames=100)
    assert result["potential_energy"][-1] < 100 < 1e4 < result["potential_energy"][0]
    assert molecules.length_error(result.unwrapped()) < 5e-6


def test_copies_keep_their_molecules(tmp_path):
    molecules = Molecules()
    system = molecules.system(tmp_path)
    one = simulate(tmp_path / "one", system, [SOFT], [stage(10, NVE)])
    six = simulate(tmp_path / "six", system | {"replicate": [2, 1, 3]}, [SOFT], [stage(10, NVE)])
    assert six["total_energy"] == pytest.approx(6 * one["total_energy"], rel=1e-4)
    assert six["pressure"] == pytest.approx(one["pressure"], rel=1e-4)


def test_the_bits_depend_on_nothing_else(tmp_path, device):
    molecules = Molecules(cells=8, edge=14.0)
    half = next(k for k in range(len(molecules.x) // 2, len(molecules.x)) if molecules.types[k] == "centre")
    groups = [
        thermostat("langevin", 1.0, group={"ids": [1, half]}),
        thermostat("bussi", 1.0, group={"ids": [half + 1, len(molecules.x)]}),
    ]
    integrators = [
        {"kind": "fire"},
        CAPPED,
        thermostat("langevin", 1.0),
        NVE,
        thermostat("nose_hoover", 1.0),
        groups,
    ]
    integrators += [npt(1.0, 1.0), cell_rescaling(1.0, 1.0, 0.1)]
    steps = [stage(30, integrator, dt=0.01) for integrator in integrators]
    steps += [stage(30, NVE, box={"lengths": [13.9, 14.0, 14.1]})]
    config = write_config(
        tmp_path / "job.toml", molecules.system(tmp_path), [SOFT], steps, every=45, checkpoint={"every": 13}
    )
    plain = digest_of_run(config, tmp_path / "plain", "--threads", 1, settings={"tuning.fuse": "false"})
    assert digest_of_run(config, tmp_path / "fused", "--threads", 3, device=device) == plain
    for step in (17, 71, 135, 197, 224):
        run(
            config, tmp_path / "resumed", "--threads", 1, "--inject", f"kill@{step}", device=device, expect=-9
        )
    assert digest_of_run(config, tmp_path / "resumed", "--threads", 1, device=device) == plain
    assert thermo(tmp_path / "plain") == thermo(tmp_path / "fused") == thermo(tmp_path / "resumed")
    often = digest_of_run(config, tmp_path / "often", "--threads", 1, settings={"thermo.every": 1})
    assert often == plain


@pytest.mark.parametrize(
    "integrator", [NVE, thermostat("langevin", 1.0), cell_rescaling(1.0, 1.0, 0.1)], ids=lambda i: i["kind"]
)
def test_a_splitting_takes_one_launch_a_step(tmp_path, integrator):
    config = write_config(
        tmp_path / "job.toml", Molecules().system(tmp_path), [SOFT], [stage(30, integrator)]
    )
    fused = f"one launch: {integrator['kind']}: after_forces + before_forces, with constraints"
    assert fused in perdure("plan", config, "--device", "cpu").stdout


@pytest.mark.parametrize("integrator", [NVE, npt(1.0, 0.1)], ids=lambda i: i["kind"])
def test_a_cluster_that_does_not_converge_is_named(tmp_path, device, integrator):
    molecules = Molecules(["water"])
    molecules.v[7] *= 300
    config = write_config(
        tmp_path / "job.toml", molecules.system(tmp_path), [], [stage(10, integrator, dt=0.004)]
    )
    message = run(config, tmp_path / "run", device=device, expect=65).stderr
    assert "at step 1" in message
    assert "the constraints of the particles 7, 8 and 9 did not converge" in message


def refused(folder, molecules, integrator=NVE, **system):
    return refusal(folder, molecules.system(folder) | system, SOFT, stage=[stage(1, integrator)])


SITE = {"parent_type": "3", "site": 3, "other_parents": [1, 2], "weights": [0.1, 0.1]}


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"constraints": {"bonds": {"7": LENGTH}}}, "constraints.bonds.7: the system has no such type"),
        ({"constraints": {"bonds": {"1": 0}}}, "constraints.bonds.1: must be"),
        ({"constraints": {"bonds": {"1": 3.0}}}, "must be less than half the box"),
        ({"constraints": {"angles": {"1": ANGLE}}}, "both bonds of a fixed angle must be constrained"),
        ({"constraints": {"bonds": {"1": LENGTH}, "angles": {"1": 180}}}, "must be below 180 degrees"),
        ({"constraints": {"bonds": {"1": LENGTH / 10}}}, "a length is in the config's units"),
        ({"constraints": {"bonds": {"1": LENGTH}, "angles": {"1": 1.91}}}, "an angle is in degrees"),
        ({"virtual_sites": [SITE | {"site": 1000}]}, "which no particle has"),
        ({"virtual_sites": [SITE | {"site": 1}]}, "which is a virtual site too"),
        ({"virtual_sites": [SITE | {"site": -1}]}, "a constraint holds the virtual site"),
        ({"virtual_sites": [SITE, SITE]}, "a virtual site twice"),
        ({"virtual_sites": [SITE | {"weights": [0.1]}]}, "a number for each of other_parents"),
    ],
)
def test_wrong_keys_are_refused(tmp_path, system, message):
    assert message in refused(tmp_path, Molecules(KINDS), **system)


def test_integrators_that_cannot_hold_constraints_are_refused(tmp_path):
    water = Molecules(["water"])
    assert "need an integrator with inertia" in refused(
        tmp_path, water, {"kind": "brownian", "temperature": 1.0}
    )
    split = [NVE | {"group": {"ids": [1, 4]}}, NVE | {"group": {"ids": [5, 81]}}]
    assert "constraints join the particles 4, 5 and 6" in refused(tmp_path, water, split)
    driven = {"kind": "driven", "velocity": [1, 0, 0], "group": {"ids": [1, 4]}}
    assert "constraints join the particles 4, 5 and 6" in refused(tmp_path, water, driven)


def test_a_barostat_may_carry_only_one_member_of_a_cluster(tmp_path):
    water, barostat = Molecules(["water"]), cell_rescaling(1.0, 1.0, 0.1)
    assert "would stretch them" in refused(tmp_path, water, barostat | {"group": {"ids": [3, 81]}})
    stages = [stage(1, barostat | {"group": {"ids": [2, 81]}})]
    perdure("plan", write_config(tmp_path / "job.toml", water.system(tmp_path), [SOFT], stages))


def test_sites_do_not_count_as_particles_at_rest(tmp_path, device):
    molecules = Molecules(["sited"])
    vacf = {"kind": "vacf", "every": 1, "max_lag": 4}
    massive = vacf | {"name": "massive", "group": {"types": [TYPES["centre"], TYPES["light"]]}}

    def config(*analyses):
        system, stages = molecules.system(tmp_path), [stage(20, NVE)]
        return write_config(tmp_path / "job.toml", system, [SOFT], stages, analysis=list(analyses))

    run(config(vacf, massive), tmp_path / "run", device=device)
    everyone = table(tmp_path / "run", "vacf")["vacf"]
    assert everyone[0] > 0 and np.array_equal(everyone, table(tmp_path / "run", "massive")["vacf"])
    sites = config(vacf | {"group": {"types": [TYPES["site"]]}})
    assert "have no mass" in perdure("plan", sites, expect=2).stderr


def bonded(folder, positions, bonds):
    atoms = [f"{k} 1 1 {x} {y} {z}" for k, (x, y, z) in enumerate(positions, 1)]
    rows = "\n".join(f"{k} 1 {a} {b}" for k, (a, b) in enumerate(bonds, 1))
    header = f"{len(bonds)} bonds\n1 bond types\n"
    system = data_file(folder, atoms, style="molecular", more=f"Bonds\n\n{rows}\n", header=header)
    return system | {"constraints": {"bonds": {"1": 1.0}}}


def test_a_long_chain_runs_up_to_the_limit(tmp_path, device):
    def chain(links):
        steps = np.random.default_rng(3).normal(size=(links + 1, 3))
        positions = np.cumsum(steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
        return bonded(tmp_path, positions, [(k, k + 1) for k in range(1, links + 1)]) | {"temperature": 1.0}

    result = simulate(tmp_path / "run", chain(256), [], [stage(500, NVE)], device, frames=500)
    assert np.linalg.norm(np.diff(result.unwrapped()[-1], axis=0), axis=1) == pytest.approx(1, abs=1e-5)
    assert result["total_energy"] == pytest.approx(result["total_energy"][0], rel=2e-4)
    assert "a cluster of over 256 constraints" in refusal(tmp_path, chain(257))


def test_constraints_that_follow_from_others_are_refused(tmp_path):
    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    system = bonded(tmp_path, square, [(a, b) for a in range(1, 5) for b in range(1, a)])
    assert "the 6 constraints of the particles 1, 2, 3 and 4 are not independent" in refusal(tmp_path, system)
