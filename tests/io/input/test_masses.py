"""Outside reduced units nothing silently weighs 1, and no type silently becomes another element."""

import numpy as np
import pytest
from support.engine import write
from support.forces import text_rows
from support.input_files import data_file, gsd_file, refusal, started, xyz_file

CRYSTAL = {"lattice": "fcc", "cells": [3, 3, 3], "lattice_constant": 3.6}
LABELS = "Atom Type Labels\n\n1 Ar\n"


def built(*names, **masses):
    types = {name: {"fraction": 1 / len(names)} for name in names}
    return CRYSTAL | {"types": types | {name: types[name] | {"mass": mass} for name, mass in masses.items()}}


def masses(folder, system, *forces):
    return sorted(set(started(folder, system, *forces, units="metal")["mass"]))


@pytest.fixture(params=["setfl", "funcfl"])
def copper(request, tmp_path):
    r, rho = np.linspace(0, 4, 20), np.linspace(0, 50, 20)
    element, grids = "29 63.55 3.6 fcc", f"20 {rho[1]} 20 {r[1]} 4"
    head = ["", "", "", "1 Cu", grids, element] if request.param == "setfl" else ["", element, grids]
    tables = text_rows([-rho, (1 - r / 4) ** 3, (1 - r / 4) ** 3])
    return {"kind": "eam", "file": write(tmp_path / "copper", "\n".join(head + tables)).name}


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: built("Ar"),
        lambda folder: data_file(folder, ["1 1 1 1 1"], more=LABELS),
        lambda folder: gsd_file(folder, particles_types=["Ar"]),
        lambda folder: xyz_file(folder, ["Ar 1 1 1"]),
    ],
)
def test_an_elements_name_gives_its_mass(tmp_path, make):
    assert masses(tmp_path, make(tmp_path)) == pytest.approx([39.948])
    assert set(started(tmp_path, make(tmp_path))["mass"]) == {1}


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("A", lambda folder: CRYSTAL),
        ("CA", lambda folder: built("CA")),
        ("B", lambda folder: built("A", "B", A=40)),
        ("W", lambda folder: built("W")),
        ("P", lambda folder: built("H", "P", H=40)),
        ("1", lambda folder: data_file(folder, ["1 1 1 1 1"])),
        ("A", gsd_file),
        ("B", lambda folder: gsd_file(folder, particles_types=["B"])),
        ("C", lambda folder: xyz_file(folder, ["C 1 1 1", "CA 3 3 3"]) | {"types": {"CA": {"mass": 40}}}),
    ],
)
def test_any_other_type_needs_a_mass(tmp_path, name, make):
    system = make(tmp_path)
    assert f"system.types.{name}.mass" in refusal(tmp_path, system, units="real")
    assert max(masses(tmp_path, system | {"default_mass": 12.011})) in (np.float32(12.011), 40)


def test_a_letter_is_an_element_where_its_company_or_its_format_says_so(tmp_path):
    water = gsd_file(tmp_path, particles_types=["H", "O"], particles_typeid=[0, 1])
    assert masses(tmp_path, water) == pytest.approx([1.008, 15.999])
    assert masses(tmp_path, built("K", "Cl")) == pytest.approx([35.45, 39.0983])
    assert masses(tmp_path, xyz_file(tmp_path, ["W 1 1 1"])) == pytest.approx([183.84])


def test_default_mass_outranks_a_name(tmp_path):
    assert masses(tmp_path, built("W") | {"default_mass": 72}) == [72]


def test_an_eam_file_gives_the_mass(tmp_path, copper):
    for system in (CRYSTAL, built("Cu"), data_file(tmp_path, ["1 1 1 1 1"])):
        assert masses(tmp_path, system, copper) == pytest.approx([63.55])
    assert masses(tmp_path, built("Cu", Cu=65), copper) == [65]
    assert masses(tmp_path, built("bulk", "grip", bulk=63.5, grip=63.5), copper) == [63.5]


@pytest.mark.parametrize("system", [built("Ni"), built("Cu", "Ni"), built("A", "B"), built("A", A=27)])
def test_no_type_becomes_copper_unasked(tmp_path, copper, system):
    assert 'element = "Cu"' in refusal(tmp_path, system, copper, units="metal")
    assert masses(tmp_path, system, copper | {"element": "Cu"}) in ([np.float32(63.55)], [27])


def test_a_files_mass_that_contradicts_the_element_must_be_confirmed(tmp_path, copper):
    system = data_file(tmp_path, ["1 1 1 1 1"], more="Masses\n\n1 1.0\n")
    copper |= {"element": "Cu"}
    assert "system.types.1.mass" in refusal(tmp_path, system, copper, units="metal")
    assert masses(tmp_path, system | {"types": {"1": {"mass": 2}}}, copper) == [2]
    assert masses(tmp_path, system | {"ignore": ["elements"]}, copper) == [1]


def test_a_mass_of_1_for_an_element_must_be_confirmed(tmp_path):
    system = xyz_file(tmp_path, ["Ar 1 1 1 1", "H 9 9 9 1"], columns=":masses:R:1")
    assert "system.types.Ar.mass" in refusal(tmp_path, system, units="metal")
    assert masses(tmp_path, system | {"types": {"Ar": {"mass": 1}}}) == [1]
