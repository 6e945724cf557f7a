"""The reference's LAMMPS systems, with every parameter from their data files."""

import json
import lzma

import numpy as np
import pytest
from support.engine import reference
from support.forces import COMPONENTS, config_of, measure, relative_error

WCA = {"kind": "lj", "coeffs": "lj/cut/coul/long", "cutoff": 2 ** (1 / 6), "shift": "energy"}
SPRINGS = {"name": "bond", "kind": "harmonic_bond", "coeffs": "harmonic"}
OPLS_WEIGHTS, NO_WEIGHTS = {"bonded_weights": [0, 0, 0.5]}, {"bonded_weights": [0, 0, 0]}


def mesh(cutoff, **keys):
    return {"name": "coulomb", "kind": "pme", "cutoff": cutoff, "accuracy": 1e-6} | keys


CASES = {
    "madelung_nacl": [mesh(10)],
    "nacl_melt": [
        {"name": "vdw", "kind": "born_mayer_huggins", "coeffs": "born/coul/long", "cutoff": 10},
        mesh(10),
    ],
    "opls": [
        {"name": "vdw", "kind": "lj", "coeffs": "lj/cut/coul/long", "cutoff": 10}
        | {"mixing": "geometric", "tail_correction": True}
        | OPLS_WEIGHTS,
        mesh(10, **OPLS_WEIGHTS),
        SPRINGS,
        {"name": "angle", "kind": "harmonic_angle", "coeffs": "harmonic"},
        {"name": "dihedral", "kind": "opls_dihedral", "coeffs": "opls"},
        {"name": "improper", "kind": "periodic_improper", "coeffs": "cvff"},
    ],
    "peptide": [
        {"name": "vdw", "kind": "lj", "coeffs": "lj/charmm/coul/long", "switch_from": 8, "cutoff": 10}
        | {"mixing": "lorentz-berthelot"}
        | NO_WEIGHTS,
        mesh(10, **NO_WEIGHTS),
        SPRINGS,
        {"name": "angle", "kind": "harmonic_angle", "coeffs": "charmm"},
        {"name": "dihedral", "kind": "periodic_dihedral", "coeffs": "charmm"},
        {"name": "improper", "kind": "harmonic_improper", "coeffs": "harmonic"},
    ],
    "polyelectrolyte": [
        WCA | {"name": "vdw", "bonded_weights": [0, 1, 1]},
        mesh(8, dielectric=0.5, bonded_weights=[1, 1, 1]),
        {"name": "bond", "kind": "fene", "coeffs": "fene"},
    ],
    "slab": [WCA | {"name": "vdw"}, mesh(5, dielectric=0.8, slab_factor=3)],
}


def errors_of(folder, device, name, forces):
    """Each error as a share of what the reference measures it against, and so of a tolerance of its own."""
    source = reference(f"molecular/lmp_{name}")
    expected = json.loads((source / "expected.json").read_text())
    path = next(source.glob("system.data*"))
    text = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    (folder / "system.data").write_bytes(text)
    system = {"file": "system.data"} | ({"periodic": [True, True, False]} if name == "slab" else {})
    units = expected["units"].replace("lj", "reduced")
    result, found = measure(config_of(folder, system, *forces, units=units), device, "--threads", 1)

    terms, energies = dict(result["terms"]), expected["potential_energy"]
    if "dihedral_pairs" in terms:  # LAMMPS counts their two parts with the other pairs
        neutral = system | {"types": {str(number): {"charge": 0} for number in range(1, 15)}}
        uncharged = config_of(folder, neutral, forces[0], forces[4], units=units)
        vdw = measure(uncharged, device, "--threads", 1)[0]["terms"]["dihedral_pairs"]
        terms["vdw"] += vdw
        terms["coulomb"] += terms.pop("dihedral_pairs") - vdw
    coulomb = terms.pop("coulomb")
    if forces[0]["kind"] == "lj_pme":
        coulomb -= energies["vdw"]
    scale = abs(energies["coulomb"]) + abs(energies["coulomb_long_part"]) / 20
    errors = {"coulomb": abs(coulomb - energies["coulomb"]) / scale}
    for term in {force["name"] for force in forces} - {"coulomb"}:
        errors[term] = abs(
            sum(part for key, part in terms.items() if key.startswith(term)) / energies[term] - 1
        )
    if name == "madelung_nacl":  # against the force between two neighbours
        errors["forces"] = np.abs(found).max() / (14.399645 / 2.82**2)
    else:
        errors["forces"] = relative_error(
            found, np.loadtxt(source / "forces.csv", delimiter=",", skiprows=1)[:, 1:]
        )
    if "virial" in expected:
        largest = max(*map(abs, expected["virial"].values()), abs(energies["coulomb"]))
        errors["virial"] = (
            max(abs(result["virial"][key] - expected["virial"][key]) for key in COMPONENTS) / largest
        )
    return errors


def check(errors):
    tolerances = {"coulomb": 2e-5, "forces": 1e-4, "virial": 1e-4}
    assert {key: error for key, error in errors.items() if not error < tolerances.get(key, 1e-5)} == {}


@pytest.mark.parametrize("name", CASES)
def test_energies_forces_and_virial_match_lammps(tmp_path, device, name):
    check(errors_of(tmp_path, device, name, CASES[name]))


def test_one_force_for_both_parts_of_the_pair_style(tmp_path, device):
    vdw, coulomb, *bonded = CASES["opls"]
    check(errors_of(tmp_path, device, "opls", [vdw | coulomb | {"kind": "lj_pme"}, *bonded]))
