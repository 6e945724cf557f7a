"""Real files against what LAMMPS and NIST computed from them. With -s, it prints the errors."""

import json

import numpy as np
import pytest
from support.dynamics import simulate, stage
from support.engine import reference, run, thermo, write
from support.forces import config_of, measure, relative_error, text_rows, virial_error
from support.outputs import datasets

LAMMPS_CASES = [
    "wca",
    "micelle2d",
    "micelle2d.soft",
    "hns_triclinic",
    "hns_triclinic.coul",
    "water",
    "water.coul",
    "chain",
]
WCA = {"kind": "wca", "epsilon": 1, "sigma": 1}
FENE = {"kind": "fene", "k": 30, "r_max": 1.5}


def report(case, **errors):
    print(f"\n| {case} | " + " | ".join(f"{name} {error:.0e}" for name, error in errors.items()) + " |")


def pair_force(pair):
    if "A" in pair:
        return {"kind": "cosine_core", "a": pair["A"], "cutoff": pair["cutoff"]}
    if "file" in pair:
        return {"kind": "eam", "file": str(reference(f"eam/{pair['file']}"))}
    params = {}
    for a, b, epsilon, sigma, cutoff in pair["parameters"]:
        params.setdefault(a, {})[b] = {"epsilon": epsilon, "sigma": sigma, "cutoff": cutoff}
    return {"kind": "lj", "params": params, "shift": "none" if "not shifted" in pair["form"] else "energy"}


def forces_of(field):
    """Named as the expected energies are. LAMMPS's K is half our k."""
    weights = {"bonded_weights": field["special_bonds"]["weights"]} if "special_bonds" in field else {}
    forces = {"pair": pair_force(field["pair"]) | weights}
    if isinstance(field.get("coulomb"), dict):
        forces["coulomb"] = {"kind": "coulomb", "cutoff": field["coulomb"]["cutoff"]} | weights
    for term, rest in (("bond", "r0"), ("angle", "theta0")):
        if "parameters" in field.get(term, {}):
            params = {name: {"k": 2 * k, rest: value} for name, k, value in field[term]["parameters"]}
            forces[term] = {"kind": f"harmonic_{term}", "params": params}
    if "R0" in field.get("bond", {}):
        forces |= {"bond": FENE, "core": WCA | {"bonded_weights": [1, 1, 1]}}
    return [force | {"name": name} for name, force in forces.items()]


def errors_of(folder, device, name):
    path = reference(f"{name}.expected.json")
    expected = json.loads(path.read_text())
    system = {"file": str(path.parent / expected["data_file"]), "atom_style": expected["atom_style"]}
    system["dimensions"] = expected["dimension"]
    units = expected["units"].split(":")[0].replace("lj", "reduced")
    result, forces = measure(
        config_of(folder, system, *forces_of(expected["force_field"]), units=units), device
    )
    terms, virial = result["terms"], result["virial"]
    if "core" in terms:
        # LAMMPS's FENE holds the core of bonded beads: wca on all pairs, less wca on the others.
        others, their_forces = measure(config_of(folder, system, WCA | {"bonded_weights": [0, 1, 1]}), device)
        terms["bond"] += terms.pop("core") - others["potential_energy"]
        virial = {key: value - others["virial"][key] for key, value in virial.items()}
        forces = (forces - their_forces)[::16]

    energies = {
        term: value for term, value in expected["potential_energy"].items() if value and term != "total"
    }
    assert terms.keys() == energies.keys()
    listed = np.loadtxt(path.parent / expected["forces_file"], delimiter=",", skiprows=1)
    errors = {
        "energy": max(abs(terms[term] / value - 1) for term, value in energies.items()),
        "virial": virial_error(virial, expected["virial"]),
        "forces": relative_error(forces, listed[:, 1:]),
    }
    report(name, **errors)
    return errors


@pytest.mark.parametrize(
    "case", [*(f"lammps_data/{case}" for case in LAMMPS_CASES), "eam/cu256.funcfl", "eam/cu256.setfl"]
)
def test_energies_virial_and_forces_match_lammps(tmp_path, device, case):
    errors = errors_of(tmp_path, device, case)
    assert all(error < 1e-5 for error in errors.values()), errors


def test_a_force_on_a_type_of_bond_that_does_not_occur_adds_nothing(tmp_path, device):
    head = "2 atoms\n1 atom types\n1 bonds\n2 bond types\n" + "".join(f"0 9 {x}lo {x}hi\n" for x in "xyz")
    body = "Masses\n\n1 1\n\nAtoms # bond\n\n1 1 1 1 1 1\n2 1 1 2.1 1 1\n\nBonds\n\n1 1 1 2\n"
    write(tmp_path / "dimer.data", f"A dimer\n\n{head}\n{body}")
    spring = {"kind": "harmonic_bond", "types": ["1"], "k": 10, "r0": 1}
    idle = {"kind": "fene", "types": ["2"], "k": 30, "r_max": 1.5}
    energies = [
        simulate(
            tmp_path / name, {"file": "dimer.data"}, forces, [stage(300, {"kind": "nve"})], device, every=100
        )["potential_energy"]
        for name, forces in {"alone": [spring], "first": [idle, spring], "last": [spring, idle]}.items()
    ]
    assert energies[0][0] > 0 and (np.array(energies) == energies[0]).all()


def test_nist_triclinic_energy(tmp_path, device):
    source = reference("nist_lj/lj_triclinic_sample_config_periodic3.xyz")
    _, lx, ly, lz, xy, xz, yz = np.loadtxt(source, skiprows=1, max_rows=1)
    atoms = [f"A {row}" for row in text_rows(np.loadtxt(source, skiprows=2)[:, 1:])]
    write(tmp_path / "nist.xyz", "\n".join(["300", f'Lattice="{lx} 0 0 {xy} {ly} 0 {xz} {yz} {lz}"', *atoms]))
    force = {"kind": "lj", "epsilon": 1, "sigma": 1, "cutoff": 3}
    cut, corrected = (
        measure(config_of(tmp_path, {"file": "nist.xyz"}, force | {"tail_correction": tail}), device)[0][
            "potential_energy"
        ]
        for tail in (False, True)
    )
    errors = {
        "energy": abs(cut / -505.78567945268367 - 1),
        "tail": abs((corrected - cut) / -29.37186430697248 - 1),
    }
    report("NIST triclinic", **errors)
    assert all(error < 5e-6 for error in errors.values()), errors


def test_a_kremer_grest_melt_follows_lammps_for_100_steps(tmp_path, device):
    system = {"file": str(reference("trajectories/fene_melt_2000.data")), "atom_style": "bond"}
    stage = {"steps": 100, "dt": 0.005, "integrator": {"kind": "nve"}}
    forces = (WCA | {"bonded_weights": [1, 1, 1]}, FENE)
    config = config_of(
        tmp_path, system, *forces, stage=[stage], thermo={"every": 100}, trajectory={"every": 100}
    )
    run(config, tmp_path / "run", device=device)

    ours = thermo(tmp_path / "run")[-1]
    theirs = np.genfromtxt(reference("trajectories/fene_melt_2000.thermo.csv"), delimiter=",", names=True)[-1]
    listed = np.loadtxt(reference("trajectories/fene_melt_2000.step100.csv"), delimiter=",", skiprows=1)
    saved = datasets(tmp_path / "run" / "trajectory.h5")
    x, image, velocity, edges = (
        saved[f"particles/trajectory/{name}/value"][-1]
        for name in ("position", "image", "velocity", "box/edges")
    )
    errors = {
        "potential": abs(ours["potential_energy"] / theirs["potential"] - 1),
        "temperature": abs(ours["temperature"] / theirs["temperature"] - 1),
        "pressure": abs(ours["pressure"] / theirs["pressure"] - 1),
        "positions": np.abs((x + image @ edges)[::10] - listed[:, 1:4]).max(),
        "velocities": relative_error(velocity[::10], listed[:, 4:]),
    }
    report("fene_melt_2000", **errors)
    assert all(error < 1e-4 for error in errors.values()), errors
