"""Water's properties and a protein's drift, against published values and OpenMM; see docs/validation.md.

These take minutes on a GPU, and run only with PERDURE_VALIDATION=full. pytest -s prints their table rows.
"""

import csv
import os

import numpy as np
import pytest
from support.dynamics import Result, stage
from support.engine import ROOT, reference, run
from support.openmm_files import md_config, unpack

pytestmark = pytest.mark.gpu
__test__ = os.environ.get("PERDURE_VALIDATION") == "full"

BOLTZMANN = 0.00831446261815324
DT = 0.002
MOLECULES = 1728
DENSITY_TIMES_VOLUME = MOLECULES * 18.0154 / 602.214  # g/cm3 times nm3
STEPS, FRAME_STEPS, BLOCKS = 200_000, 1000, 8


def published(model, quantity):
    with open(reference("molecular/water_properties/values.csv"), newline="") as file:
        row = next(
            row for row in csv.DictReader(file) if (row["model"], row["quantity"]) == (model, quantity)
        )
    return float(row["value"].split()[0]), float(row["tolerance"])


def mean_of(samples):
    means = np.array([part.mean() for part in np.array_split(samples, BLOCKS)])
    return means.mean(), means.std(ddof=1) / np.sqrt(BLOCKS)


def diffusion(oxygens):
    """In 1e-9 m2/s, from the slope between 2 and 10 ps; one sample for each time origin."""
    oxygens = oxygens - oxygens.mean(axis=1, keepdims=True)
    early, late = (((oxygens[lag:] - oxygens[:-lag]) ** 2).sum(axis=2).mean(axis=1) for lag in (1, 5))
    return 1000 * (late - early[: len(late)]) / (6 * 4 * FRAME_STEPS * DT)


def water(directory, settings):
    """The samples of configs/water.toml: density and energy at 1 bar, then diffusion at the last volume."""
    lengths = {"stage.density.steps": STEPS + 20_000, "stage.diffusion.steps": STEPS}
    frames = {"trajectory.every": FRAME_STEPS, "trajectory.from_step": STEPS + 23_000}
    run(
        ROOT / "configs/water.toml",
        directory,
        device="gpu",
        settings=lengths | frames | settings,
        timeout=1200,
    )
    result = Result(directory)
    at_one_bar = (result["step"] > 23_000) & (result["step"] < STEPS + 22_000)
    return result, {
        "density": DENSITY_TIMES_VOLUME / result["volume"][at_one_bar],
        "energy": result["potential_energy"][at_one_bar] / MOLECULES,
        "diffusion": diffusion(result.unwrapped()[:, ::3]),
    }


def context_of(openmm, system, integrator):
    return openmm.Context(
        system, integrator, openmm.Platform.getPlatformByName("CUDA"), {"Precision": "mixed"}
    )


def spce_in_openmm(openmm, positions, edge):
    system, force = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*(edge * np.eye(3)))
    force.setNonbondedMethod(force.PME)
    force.setCutoffDistance(0.9)
    for oxygen in range(0, 3 * MOLECULES, 3):
        for mass, charge, epsilon in [(15.9994, -0.8476, 0.650194), *[(1.008, 0.4238, 0)] * 2]:
            system.addParticle(mass)
            force.addParticle(charge, 0.316557, epsilon)
        for a, b, length in [(0, 1, 0.1), (0, 2, 0.1), (1, 2, 0.2 * np.sin(np.radians(109.47 / 2)))]:
            system.addConstraint(oxygen + a, oxygen + b, length)
            force.addException(oxygen + a, oxygen + b, 0, 1, 0)
    system.addForce(force)

    def sample(integrator, steps, every, read):
        context = context_of(openmm, system, integrator)
        context.setPositions(positions)
        context.setVelocitiesToTemperature(298, 1)
        integrator.step(5000)
        samples = []
        for _ in range(steps // every):
            integrator.step(every)
            samples.append(read(context.getState(getEnergy=True, getPositions=True)))
        return np.array(samples)

    oxygens = sample(
        openmm.NoseHooverIntegrator(298, 0.5, DT),
        STEPS // 2,
        FRAME_STEPS,
        lambda state: state.getPositions(asNumpy=True)._value[::3],
    )
    system.addForce(openmm.MonteCarloBarostat(1, 298))
    volume, energy = sample(
        openmm.LangevinMiddleIntegrator(298, 1, DT),
        STEPS,
        250,
        lambda state: (state.getPeriodicBoxVolume()._value, state.getPotentialEnergy()._value),
    ).T
    return {
        "density": DENSITY_TIMES_VOLUME / volume,
        "energy": energy / MOLECULES,
        "diffusion": diffusion(oxygens),
    }


def test_spce_water(tmp_path):
    openmm = pytest.importorskip("openmm")
    result, ours = water(tmp_path, {})
    theirs = spce_in_openmm(openmm, result.unwrapped()[-1], result.lengths()[-1, 0])
    misses = []
    for quantity in ours:
        (mean, error), (expected, its_error) = mean_of(ours[quantity]), mean_of(theirs[quantity])
        print(f"\n| SPC/E | {quantity} | {mean:.5g} ± {error:.2g} | {expected:.5g} ± {its_error:.2g} |")
        if abs(mean - expected) > 4 * np.hypot(error, its_error):
            misses.append(quantity)
    assert not misses
    expected, tolerance = published("SPC/E", "potential energy per molecule")
    assert ours["energy"].mean() == pytest.approx(expected, abs=tolerance)


def test_tip3p_water(tmp_path):
    model = {
        "system.constraints": "{ bonds = { OH = 0.09572 }, angles = { HOH = 104.52 } }",
        "system.types": "{ O.charge = -0.834, H.charge = 0.417 }",
        "force.0.params.O.O": "{ epsilon = 0.635968, sigma = 0.315075 }",
    }
    result, ours = water(tmp_path, model)
    # Yeh and Hummer's correction to an endless box.
    viscosity = published("TIP3P", "shear viscosity")[0]
    ours["diffusion"] += 2.837297 * 1.380649e-2 * 298 / (6 * np.pi * viscosity * result.lengths()[-1, 0])
    for quantity, name in [("density", "density"), ("diffusion", "self-diffusion D0 (infinite box)")]:
        (mean, error), (expected, tolerance) = mean_of(ours[quantity]), published("TIP3P", name)
        print(f"\n| TIP3P | {quantity} | {mean:.5g} ± {error:.2g} | {expected:.5g} |")
        assert mean == pytest.approx(expected, abs=tolerance)


def test_dhfr_drifts_no_more_than_in_openmm(tmp_path):
    openmm = pytest.importorskip("openmm")
    unpack(reference("../bench/dhfr"), tmp_path)
    config = md_config(tmp_path, stage=[stage(STEPS, {"kind": "nve"}, dt=DT)], thermo={"every": 250})
    run(config, tmp_path / "run", device="gpu", timeout=1200)

    system, state = (
        openmm.XmlSerializer.deserialize((tmp_path / f"{name}.xml").read_text())
        for name in ("system", "state")
    )
    integrator = openmm.VerletIntegrator(DT)
    context = context_of(openmm, system, integrator)
    context.setState(state)
    theirs = []
    for _ in range(STEPS // 250):
        integrator.step(250)
        now = context.getState(getEnergy=True)
        theirs.append((now.getPotentialEnergy() + now.getKineticEnergy())._value)

    def drift(energies):
        """In kT for each degree of freedom and nanosecond. Its errors are a random walk's."""
        unit = 300 * BOLTZMANN * (3 * system.getNumParticles() - system.getNumConstraints())
        parts = np.array(energies[-STEPS // 250 :]).reshape(4 * BLOCKS, -1).mean(axis=1)[1:]
        return mean_of(np.diff(parts) / unit / (STEPS * DT / 1000 / (4 * BLOCKS)))

    (mean, error), (expected, its_error) = drift(Result(tmp_path / "run")["total_energy"]), drift(theirs)
    print(f"\n| DHFR | drift | {mean:.2g} ± {error:.2g} | {expected:.2g} ± {its_error:.2g} |")
    assert abs(mean) < abs(expected) + 4 * np.hypot(error, its_error)
