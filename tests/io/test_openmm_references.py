"""OpenMM's Systems give OpenMM's energies, forces, virials and motion."""

import json

import numpy as np
import pytest
from support.engine import reference, run, thermo
from support.forces import COMPONENTS, measure, relative_error
from support.input_files import state_of
from support.openmm_files import NVE, md_config, rows_of, unpack

WITH_SITES = ["tip4pew", "tip5p_rf"]
WITHOUT_SITES = ["amber14", "charmm36", "custom", "tip3p", "triclinic"]


def unpacked(name, folder):
    case = reference(f"molecular/omm_{name}")
    unpack(case, folder)
    return case, json.loads((case / "expected.json").read_text())


def energy_of(terms, name):
    return sum(value for key, value in terms.items() if key == name or key.startswith(name + "_"))


def assert_energies(result, expected):
    for force in expected["by_force"]:
        assert energy_of(result["terms"], force["name"]) == pytest.approx(force["energy"], rel=1e-5, abs=0.1)
    assert result["potential_energy"] == pytest.approx(expected["potential_energy"], rel=1e-5, abs=0.1)


@pytest.mark.parametrize("name", WITHOUT_SITES + WITH_SITES)
def test_energies_and_forces(tmp_path, device, name):
    case, expected = unpacked(name, tmp_path)
    result, forces = measure(md_config(tmp_path), device, "--threads", 1)
    assert_energies(result, expected["as_written"])
    assert relative_error(forces, rows_of(case / "forces.csv.xz")[:, 1:]) < 2e-5


@pytest.mark.parametrize("name", WITHOUT_SITES + WITH_SITES)
def test_the_virial_without_the_tail(tmp_path, device, name):
    _, expected = unpacked(name, tmp_path)
    system = tmp_path / "system.xml"
    system.write_text(system.read_text().replace('dispersionCorrection="1"', 'dispersionCorrection="0"'))
    result, _ = measure(md_config(tmp_path), device, "--threads", 1)
    for key in COMPONENTS:
        wanted = expected["as_written"]["virial_atomic"][key]
        assert abs(result["virial"][key] - wanted) < 1 + 1e-4 * abs(wanted), key


# In the reference's trajectories with virtual sites, the sites lag a step behind their parents.
@pytest.mark.parametrize("name", WITHOUT_SITES)
def test_twenty_steps(tmp_path, device, name):
    case, expected = unpacked(name, tmp_path)
    stage = NVE | {"dt": expected["trajectory"]["dt"]}
    config = md_config(tmp_path, system={"ignore": ["barostat"]}, stage=[stage], thermo={"every": 10})
    run(config, tmp_path / "run", "--threads", 1, device=device)
    rows, state = rows_of(case / "step20.csv.xz"), state_of(tmp_path / "run")
    chosen = rows[:, 0].astype(int)
    positions = (state["position"] / 2.0**64 + state["image"]) @ np.array(expected["box_vectors"])
    assert np.abs(positions[chosen] - rows[:, 1:4]).max() < 2e-5
    assert np.abs(state["velocity"][chosen] - rows[:, 4:]).max() < 2e-3
    log = thermo(tmp_path / "run")
    for column, key in (("potential_energy", "potential"), ("kinetic_energy", "kinetic")):
        assert [row[column] for row in log] == pytest.approx(expected["trajectory"][key], rel=1e-5, abs=0.1)


@pytest.mark.parametrize("name", ["amber14", "triclinic"])
def test_a_finer_mesh_gives_the_converged_sum(tmp_path, device, name):
    case, expected = unpacked(name, tmp_path)
    config = md_config(tmp_path, system={"forces": {"NonbondedForce": {"accuracy": 1e-6}}})
    result, forces = measure(config, device, "--threads", 1)
    assert_energies(result, expected["converged"])
    assert relative_error(forces, rows_of(case / "forces_converged.csv.xz")[:, 1:]) < 2e-5


def test_another_cutoff_keeps_the_accuracy_of_the_mesh(tmp_path):
    _, expected = unpacked("charmm36", tmp_path)
    config = md_config(tmp_path, system={"forces": {"NonbondedForce": {"cutoff": 0.7}}})
    result, _ = measure(config, "cpu", "--threads", 1)
    coulomb = next(one for one in expected["converged"]["by_force"] if one["name"] == "NonbondedForce")
    assert energy_of(result["terms"], "NonbondedForce") == pytest.approx(coulomb["energy"], rel=1e-4)


@pytest.mark.parametrize("name", ["charmm36", "tip4pew"])
def test_copies_have_the_same_forces(tmp_path, device, name):
    case, expected = unpacked(name, tmp_path)
    result, forces = measure(md_config(tmp_path, system={"replicate": [2, 1, 1]}), device, "--threads", 1)
    assert result["potential_energy"] == pytest.approx(
        2 * expected["as_written"]["potential_energy"], rel=2e-5
    )
    assert relative_error(forces, np.tile(rows_of(case / "forces.csv.xz")[:, 1:], (2, 1))) < 2e-5


def test_dhfr_gets_the_mesh_that_openmm_chooses(tmp_path, device):
    case = reference("../bench/dhfr")
    unpack(case, tmp_path)
    result, forces = measure(md_config(tmp_path), device, "--threads", 1)
    table = [line.split("|") for line in (case / "README.md").read_text().splitlines() if "Force |" in line]
    assert len(table) == 4
    for _, name, energy, *_ in table:
        assert energy_of(result["terms"], name.strip()) == pytest.approx(float(energy), rel=1e-5)
    assert relative_error(forces, rows_of(case / "forces.csv.xz")[:, 1:]) < 3e-5
