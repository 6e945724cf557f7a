"""Files meet a config in md units: nm, ps and kJ/mol."""

import ase.calculators.eam
import ase.io
import ase.units
import MDAnalysis
import numpy as np
import pytest
from support.engine import perdure, run, write
from support.forces import config_of, measure
from support.input_files import CUBE, data_file, refusal, started, xyz_file

KILOJOULES = 96.485332  # in an electronvolt, for a mole
MOVING = "Masses\n\n1 40\n\nVelocities\n\n1 3 0 0\n2 -3 0 0\n"
ARGON = {"kind": "lj", "epsilon": 1.0, "sigma": 0.34, "cutoff": 0.8}


@pytest.mark.parametrize(
    ("stated", "units", "length", "speed"),
    [("real", "md", 0.1, 100), ("metal", "md", 0.1, 0.1), ("md", "real", 10, 0.01), ("md", "md", 1, 1)],
)
def test_a_data_file_is_converted(tmp_path, stated, units, length, speed):
    system = data_file(tmp_path, ["1 1 1 2 3", "2 1 9 9 29"], f"units = {stated}", more=MOVING)
    state = started(tmp_path, system, units=units)
    assert state["unwrapped"] == pytest.approx(length * np.array([[1, 2, 3], [9, 9, 29]]))
    assert state["cell"].ravel()[3:6] == pytest.approx([20 * length] * 3)
    assert state["velocity"][0, 0] == pytest.approx(3 * speed)


@pytest.mark.parametrize(
    ("column", "comment", "length", "speed"),
    [
        ("velo", "", 1, 3),
        ("velo", "units=nm", 1, 3),
        ("velo", "units=Angstrom", 0.1, 0.3),
        ("vel", "units=Angstrom", 0.1, 300),
        ("momenta", "", 0.1, 3 / 63.546 * 9.822695),
    ],
)
def test_an_xyz_file_in_angstrom_is_converted(tmp_path, column, comment, length, speed):
    system = xyz_file(tmp_path, ["Cu 1 1 1 3 0 0", "Cu 9 9 9 -3 0 0"], f"{CUBE} {comment}", f":{column}:R:3")
    state = started(tmp_path, system, units="md")
    assert (state["unwrapped"][1, 0], state["velocity"][0, 0]) == pytest.approx((9 * length, speed))


def test_a_crystal_in_unstated_angstrom_is_not_taken_for_a_gas(tmp_path):
    rows = [f"Ar {x} {y} {z}" for x, y, z in 5 * np.indices((4, 4, 4)).reshape(3, -1).T]
    assert "units=Angstrom or units=nm" in refusal(tmp_path, xyz_file(tmp_path, rows), units="md")
    assert (
        started(tmp_path, xyz_file(tmp_path, rows, f"{CUBE} units=nm"), units="md")["unwrapped"].max() == 15
    )


def test_an_electric_field_is_in_volts_per_nanometre(tmp_path, device):
    system = xyz_file(tmp_path, ["Na 1 1 1"]) | {"types": {"Na": {"charge": 1}}}
    field = {"kind": "electric_field", "field": [0.5, 0, 0]}
    _, forces = measure(config_of(tmp_path, system, field, units="md"), device)
    assert forces[0, 0] == pytest.approx(0.5 * KILOJOULES, rel=1e-6)


@pytest.mark.parametrize(
    ("header", "length", "energy"),
    [("r (A),U (kcal/mol)", 10, 1 / 4.184), ("r (nm),U (eV)", 1, 1 / KILOJOULES)],
)
def test_a_table_is_converted(tmp_path, device, header, length, energy):
    write(
        tmp_path / "t.csv", header + "".join(f"\n{r * length},{7 * r * energy}" for r in np.arange(1, 9) / 10)
    )
    force = {"kind": "table", "file": "t.csv", "cutoff": 0.7}
    system = xyz_file(tmp_path, ["Ar 9 9 9", "Ar 9.3 9 9"])
    result, forces = measure(config_of(tmp_path, system, force, units="md"), device)
    assert (result["potential_energy"], forces[0, 0]) == pytest.approx((2.1, 7), rel=1e-5)


def test_an_eam_file_gives_ases_energy_and_forces(tmp_path, device):
    rho, r = np.linspace(0, 20, 400), np.linspace(0, 5, 400)
    fade = (1 - r / 5) ** 3
    tables = np.r_[0.02 * rho**2 - rho, 9 * np.exp(-r / 2) * fade, 40 * r * np.exp(-r) * fade]
    head = f"\n\n\n1 Cu\n400 {rho[1]} 400 {r[1]} 5\n29 63.546 3.6 fcc\n"
    path = write(tmp_path / "Cu.eam.alloy", head + "\n".join(map(str, tables)) + "\n")
    atoms = ase.Atoms("Cu64", 2.7 * np.indices((4, 4, 4)).reshape(3, -1).T, cell=[10.8] * 3, pbc=True)
    atoms.rattle(0.15, seed=1)
    atoms.info["units"] = "metal"
    atoms.write(tmp_path / "in.xyz")
    atoms.calc = ase.calculators.eam.EAM(potential=str(path))
    config = config_of(tmp_path, {"file": "in.xyz"}, {"kind": "eam", "file": path.name}, units="md")
    result, forces = measure(config, device)
    assert result["potential_energy"] == pytest.approx(KILOJOULES * atoms.get_potential_energy(), rel=1e-5)
    assert forces == pytest.approx(10 * KILOJOULES * atoms.get_forces(), abs=0.02)


@pytest.fixture(scope="module")
def argon(tmp_path_factory):
    """The run's directory, and its last frame in Angstrom and ps as MDAnalysis converts it."""
    folder = tmp_path_factory.mktemp("argon")
    system = {"lattice": "fcc", "cells": [4, 4, 4], "lattice_constant": 0.55, "temperature": 100.0}
    stage = {"steps": 20, "dt": 0.01, "integrator": {"kind": "nve"}}
    frames = {"every": 20, "fields": ["position", "velocity", "force"]}
    system["types"] = {"Ar": {"mass": 39.948}}
    run(config_of(folder, system, ARGON, units="md", stage=[stage], trajectory=frames), folder / "run")
    universe = MDAnalysis.Universe.empty(256).load_new(str(folder / "run/trajectory.h5"), format="H5MD")
    return folder / "run", universe.trajectory[-1]


def test_mdanalysis_knows_the_trajectorys_units(argon):
    frame = argon[1]
    assert frame.dimensions[:3] == pytest.approx([22] * 3) and frame.time == pytest.approx(0.2)
    assert 19 < frame.positions.max() < 22.001 and 0.7 < frame.velocities.std() < 1.5


def test_an_xyz_export_is_in_ases_units(argon, tmp_path):
    directory, frame = argon
    perdure("export", directory, tmp_path / "out.xyz", "--frame", -1)
    atoms = ase.io.read(tmp_path / "out.xyz")
    assert atoms.positions == pytest.approx(frame.positions, abs=1e-5)
    assert atoms.get_velocities() * 1000 * ase.units.fs == pytest.approx(frame.velocities, abs=1e-5)
    assert atoms.get_forces() * KILOJOULES == pytest.approx(frame.forces, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "mark"), [("out.xyz", b"units=metal"), ("out.data", b"units = real"), ("out.gsd", b"units = md")]
)
def test_an_export_says_its_units_and_reads_back(argon, tmp_path, name, mark):
    directory, frame = argon
    perdure("export", directory, tmp_path / name)
    assert mark in (tmp_path / name).read_bytes()
    state = started(tmp_path, {"file": name}, units="md")
    assert state["cell"].ravel()[3:6] == pytest.approx([2.2] * 3)
    assert 10 * state["velocity"] == pytest.approx(frame.velocities, abs=1e-5)


def test_the_report_names_the_units(argon, tmp_path):
    perdure("report", argon[0], "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "kJ/mol" in page and "bar" in page and "Å" not in page
