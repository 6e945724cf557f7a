"""What a file says of its units is honoured or refused."""

import json

import numpy as np
import pytest
from support.engine import perdure, write
from support.forces import config_of, measure
from support.input_files import CUBE, data_file, refusal, started, xyz_file

PAIR = ["1 1 1 1 1", "2 1 9 9 9"]
MOVING = "Masses\n\n1 40\n\nVelocities\n\n1 3 0 0\n2 -3 0 0\n"
ASE_SPEED = 98.22695  # Angstrom/ps


def speed(folder, system, units):
    return started(folder, system, units=units)["velocity"][0, 0]


def moving_data(folder, units):
    title = f"LAMMPS data file via write_data, version 2 Aug 2023, timestep = 0, units = {units}"
    return data_file(folder, PAIR, title, more=MOVING)


def moving_xyz(folder, column, comment=""):
    return xyz_file(folder, ["Cu 1 1 1 3 0 0", "Cu 9 9 9 -3 0 0"], f"{CUBE} {comment}", f":{column}:R:3")


@pytest.mark.parametrize(
    ("stated", "units", "expected"),
    [("metal", "real", 3e-3), ("real", "metal", 3e3), ("metal", "metal", 3), ("lj", "reduced", 3)],
)
def test_a_data_files_velocities_are_converted(tmp_path, stated, units, expected):
    assert speed(tmp_path, moving_data(tmp_path, stated), units) == pytest.approx(expected)


@pytest.mark.parametrize(("stated", "units"), [("metal", "reduced"), ("lj", "real"), ("si", "metal")])
def test_units_that_cannot_be_converted_are_refused_until_ignored(tmp_path, stated, units):
    system = moving_data(tmp_path, stated)
    assert f'units = "{units}"' in refusal(tmp_path, system, units=units)
    assert speed(tmp_path, system | {"ignore": ["units"]}, units) == 3


@pytest.mark.parametrize(
    ("column", "comment", "units", "expected"),
    [
        ("vel", "", "metal", 3e3),
        ("vel", "", "real", 3),
        ("velo", "", "metal", 3),
        ("velo", "nneightol=1.2", "metal", 3e3),
        ("velo", "units=real", "metal", 3e3),
        ("velocities", "", "reduced", 3),
        ("momenta", "", "metal", 3 / 63.546 * ASE_SPEED),
    ],
)
def test_each_programs_xyz_velocities_have_its_unit(tmp_path, column, comment, units, expected):
    assert speed(tmp_path, moving_xyz(tmp_path, column, comment), units) == pytest.approx(expected)


@pytest.mark.parametrize(("column", "comment"), [("velocities", ""), ("vel", "Timestep=100")])
def test_velocities_of_no_known_unit_need_one_if_they_are_used(tmp_path, column, comment):
    system = moving_xyz(tmp_path, column, comment)
    assert "velocity_unit" in refusal(tmp_path, system, units="metal")
    for unit, expected in {"Angstrom/fs": 3e3, "Angstrom/ps": 3, "ase": 3 * ASE_SPEED}.items():
        assert speed(tmp_path, system | {"velocity_unit": unit}, "metal") == pytest.approx(expected)
    assert speed(tmp_path, system | {"temperature": 0}, "metal") == 0


def test_an_export_that_ase_has_set_moving_is_not_read_with_its_old_velocities(tmp_path):
    import ase.io

    started(tmp_path, moving_xyz(tmp_path, "velo"), units="metal")
    perdure("export", next(tmp_path.glob("*/run")), tmp_path / "out.xyz")
    atoms = ase.io.read(tmp_path / "out.xyz")
    atoms.set_velocities(np.ones((2, 3)))
    atoms.write(tmp_path / "moved.xyz")
    system = {"file": "moved.xyz"}
    assert "disagree" in refusal(tmp_path, system, units="metal")
    assert speed(tmp_path, system | {"velocity_unit": "ase"}, "metal") == pytest.approx(ASE_SPEED)


def test_a_tables_header_gives_its_units(tmp_path):
    r = np.linspace(0.1, 0.5, 50)
    np.savetxt(
        tmp_path / "well.csv", np.c_[r, 4.184 * r], delimiter=",", header="r (nm),U (kJ/mol)", comments=""
    )
    system = xyz_file(tmp_path, ["Ar 1 1 1", "Ar 1.3 1 1", "Ar 9 9 9", "Ar 12 9 9"])
    force = {"kind": "table", "file": "well.csv", "cutoff": 0.5, "ignore_units": True}
    as_written, _ = measure(config_of(tmp_path, system, force, units="real"))
    assert as_written["potential_energy"] == pytest.approx(4.184 * 0.3, rel=1e-5)
    system = xyz_file(tmp_path, ["Ar 9 9 9", "Ar 12 9 9"])
    converted, _ = measure(
        config_of(tmp_path, system, force | {"cutoff": 5, "ignore_units": False}, units="real")
    )
    assert converted["potential_energy"] == pytest.approx(0.3, rel=1e-5)


def energy_of_table(folder, header, length=1, energy=1, expect=0):
    """In real units. The table is U = r kcal/mol per Angstrom, and its numbers are these multiples."""
    r = np.linspace(1, 5, 9)
    write(folder / "t.csv", header + "".join(f"\n{x * length},{x * energy}" for x in r))
    force = {"kind": "table", "file": "t.csv", "cutoff": 5}
    config = config_of(folder, xyz_file(folder, ["Ar 9 9 9", "Ar 12 9 9"]), force, units="real")
    result = perdure("energy", config, "--device", "cpu", "--threads", 1, expect=expect)
    return result.stderr if expect else json.loads(result.stdout)["potential_energy"]


@pytest.mark.parametrize(
    ("header", "length", "energy"),
    [
        *(
            (f"r,U ({unit})", 1, 4.184)
            for unit in ("kJ mol^-1", "kJ/mole", "kJ·mol⁻¹", "kilojoules per mole")
        ),
        ("r,U(r) [J/mol]", 1, 4184),
        ("r,U (cm-1)", 1, 349.755),
        ("r/bohr,U(r)/Eh", 1.889726, 0.0015936),
        ("r_ij (nanometres),E_pair (eV)", 0.1, 0.0433641),
        ("r_nm,U in kJ/mol", 0.1, 4.184),
        ("# units: nm, kJ mol-1\nr,U", 0.1, 4.184),
        ("# units: real\nr,U(r)", 1, 1),
        ("r_ij,U_total(r_ij)", 1, 1),
    ],
)
def test_a_tables_units_are_known_in_any_spelling(tmp_path, header, length, energy):
    assert energy_of_table(tmp_path, header, length, energy) == pytest.approx(3, rel=1e-5)


@pytest.mark.parametrize(
    "header", ["r,U (a.u.)", "r [furlong],U", "r,U/kcal", "# units: metal\nr,U", "# A well\n# units lj\nr,U"]
)
def test_a_table_in_unknown_or_other_units_is_refused(tmp_path, header):
    assert "ignore_units" in energy_of_table(tmp_path, header, expect=2)


@pytest.mark.parametrize("key", ["units=bohr", "units=nm", "length_unit=pm"])
def test_an_xyz_file_in_another_unit_of_length_is_refused(tmp_path, key):
    system = xyz_file(tmp_path, ["Ar 1 1 1"], f"{CUBE} {key}")
    assert "ignore" in refusal(tmp_path, system, units="metal")
    started(tmp_path, system | {"ignore": ["units"]}, units="metal")
    started(tmp_path, xyz_file(tmp_path, ["Ar 1 1 1"], f"{CUBE} units=Angstrom"), units="metal")
