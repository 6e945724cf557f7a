"""Forces that list their own terms or particles, such as restraints."""

import numpy as np
import pytest
from support.attempts import inject
from support.bonded import dihedrals
from support.dynamics import ramp, simulate, stage, thermostat, write_config
from support.engine import digest_of_run, perdure, run, write
from support.forces import Chain, config_of, length, measure
from support.kernels import check_kernels
from support.outputs import checkpoints

CHAIN = Chain()
GAS = {"lattice": "sc", "cells": [3, 3, 3], "number_density": 0.3, "temperature": 1.0}
SPRING = {"kind": "harmonic_bond", "k": 2, "r0": 1}
TRAP = {"kind": "trap", "k": 1, "center": [0, 0, 0]}


def test_each_term_has_its_own_values_or_the_forces(tmp_path, device):
    forces = [
        SPRING
        | {"terms": [{"ids": [1, 2]}, {"ids": [7, 2], "k": 6}, {"ids": [1, 2], "r0": 0}, {"ids": [3, 6]}]},
        {"kind": "harmonic_improper", "terms": [{"ids": [1, 2, 7, 6], "k": 4, "phi0": 10}]},
        {"kind": "urey_bradley", "k": 8, "r0": 0, "terms": [{"ids": [9, 30, 10]}]},
        {"kind": "formula", "on": "bonds", "energy": "a * r", "terms": [{"ids": [4, 5], "a": 3}]},
    ]

    def energy(x):
        def r(a, b):
            return length(x[a - 1] - x[b - 1])

        springs = (r(1, 2) - 1) ** 2 + 3 * (r(7, 2) - 1) ** 2 + r(1, 2) ** 2 + (r(3, 6) - 1) ** 2
        twist = dihedrals(x, np.array([[0, 1, 6, 5]]))[0] - np.radians(10)
        return springs + 2 * twist**2 + 4 * r(9, 10) ** 2 + 3 * r(4, 5)

    config = config_of(tmp_path, CHAIN.data_file(tmp_path), *forces)
    CHAIN.check(config, device, energy)


def test_each_particle_has_its_own_values_or_the_forces(tmp_path, device):
    held = [{"id": 40, "center": (CHAIN.x[39] + 0.3).tolist()}, {"id": 3, "center": [1, 1, 3], "k": 4}]
    pulled = [{"id": 3, "x0": 0.5}, {"id": 22, "x0": 2, "k": 7}]
    forces = [
        {"kind": "trap", "k": 2, "particles": held},
        {"kind": "formula", "on": "particles", "energy": "k * (x - x0)^2", "k": 3, "particles": pulled},
    ]

    def energy(x):
        traps = ((x[39] - CHAIN.x[39] - 0.3) ** 2).sum() + 2 * ((x[2] - [1, 1, 3]) ** 2).sum()
        return traps + 3 * (x[2, 0] - 0.5) ** 2 + 7 * (x[21, 0] - 2) ** 2

    config = config_of(tmp_path, CHAIN.data_file(tmp_path), *forces)
    CHAIN.check(config, device, energy, has_virial=False)
    assert check_kernels(config, device=device)["FAILED"] == []


def test_restraints_come_on_in_a_later_stage_of_a_system_without_bonds(tmp_path, device):
    """By then the particles have crossed the box several times."""
    pairs = [{"ids": [k, k + 1], "r0": 0.1 * k} for k in range(1, 17, 2)]
    forces = [
        {"kind": "gaussian", "epsilon": 0.1, "sigma": 0.3, "cutoff": 1},
        {"kind": "harmonic_bond", "k": 1, "terms": pairs, "active": False},
        {"kind": "trap", "k": 400, "particles": [{"id": 20, "center": [1, 2, 3]}]},
    ]
    stages = [
        stage(1500, {"kind": "nve"}, dt=0.01),
        stage(1500, thermostat("langevin", 0, 0.3), dt=0.01, forces={"harmonic_bond": {"k": ramp(0, 300)}}),
    ]
    result = simulate(tmp_path / "whole", GAS, forces, stages, device, every=1500, frames=1500)
    assert np.abs(result.frames("image")[1]).max() > 1
    x, box = result.frames("position")[-1], result.lengths()[-1]
    first = int(result.constant("id")[0])
    for term in pairs:
        apart = x[term["ids"][0] - first] - x[term["ids"][1] - first]
        assert length(apart - box * np.rint(apart / box)) == pytest.approx(term["r0"], abs=0.01)
    assert x[20 - first] == pytest.approx([1, 2, 3], abs=0.01)

    config = tmp_path / "whole.toml"
    run(
        config,
        tmp_path / "split",
        "--threads",
        1,
        *inject("kill@1530"),
        settings={"checkpoint.every": 760},
        expect=None,
    )
    assert checkpoints(tmp_path / "split")[-1].stem.endswith("1520")
    assert digest_of_run(config, tmp_path / "split", "--threads", 1) == digest_of_run(
        config, tmp_path / "whole"
    )


def test_a_term_within_a_molecule_may_not_pass_half_the_box(tmp_path):
    system = {"chains": 1, "chain_length": 2, "bond_length": 1, "box": [6, 6, 6], "ignore": ["bonds"]}
    force = SPRING | {"r0": 20, "terms": [{"ids": [1, 2]}]}
    config = write_config(tmp_path / "job.toml", system, [force], [stage(500, {"kind": "nve"})])
    assert "half the box" in run(config, tmp_path / "run", "--threads", 1, expect=65).stderr


def test_a_formula_may_still_have_a_parameter_named_particles(tmp_path):
    force = {"kind": "formula", "on": "particles", "energy": "particles + 0 * x", "particles": 2}
    assert measure(config_of(tmp_path, GAS, force))[0]["potential_energy"] == 54


@pytest.mark.parametrize(
    "force, words",
    [
        (SPRING, "has no bonds"),
        (SPRING | {"terms": []}, "terms: must not be empty"),
        (SPRING | {"terms": [[1, 2]]}, "terms.0: expected a table"),
        (SPRING | {"terms": [{"k": 1}]}, '"ids" is missing'),
        (SPRING | {"terms": [{"ids": [1, 2, 3]}]}, "needs 2 ids for each term, not 3"),
        (SPRING | {"terms": [{"ids": [1, 99]}]}, "no particle has the id 99"),
        (SPRING | {"terms": [{"ids": [2, 2]}]}, "in this term twice"),
        (SPRING | {"terms": [{"ids": [1, 2], "kk": 1}]}, "terms.0.kk: unknown key"),
        (SPRING | {"terms": [{"ids": [1, 2], "k": -1}]}, "terms.0.k: must be at least 0"),
        (SPRING | {"terms": [{"ids": [1, 2], "k": 1}]}, "each of the `terms` has a value of its own"),
        (SPRING | {"terms": [{"ids": [1, 2]}], "types": ["A"]}, "cannot go with `terms`"),
        ({"kind": "harmonic_bond", "k": 1, "terms": [{"ids": [1, 2]}]}, 'terms.0 has no "r0"'),
        ({"kind": "formula", "on": "bonds", "energy": "r", "terms": "1-2"}, "terms: expected an array"),
        (TRAP | {"particles": [{"id": 1}, {"id": 1}]}, "listed twice"),
        (TRAP | {"particles": [{"id": 1}], "group": {"ids": [1, 2]}}, "cannot go with `particles`"),
    ],
)
def test_bad_lists_are_refused(tmp_path, force, words):
    assert words in perdure("energy", config_of(tmp_path, GAS, force), expect=2).stderr


def test_each_of_many_terms_may_have_a_type_of_its_own(tmp_path, device):
    count = 20_000
    lines = ["line", "", f"{count + 1} atoms", f"{count} bonds", "1 atom types", f"{count} bond types"]
    lines += [f"0 {count + 9} xlo xhi", "0 9 ylo yhi", "0 9 zlo zhi", "", "Masses", "", "1 1"]
    lines += ["", "Atoms # molecular", "", *(f"{i} 1 1 {i} 1 1" for i in range(1, count + 2))]
    lines += ["", "Bonds", "", *(f"{i} {i} {i} {i + 1}" for i in range(1, count + 1))]
    write(tmp_path / "line.data", "\n".join(lines) + "\n")
    names = [str(i) for i in range(count, 0, -1)]
    force = {
        "kind": "harmonic_bond",
        "r0": 0,
        "types": names,
        "params": {name: {"k": int(name)} for name in names},
    }
    result, forces = measure(config_of(tmp_path, {"file": "line.data"}, force), device)
    assert result["potential_energy"] == pytest.approx(count * (count + 1) / 4, rel=1e-6)
    assert forces[:-1, 0] == pytest.approx(1, abs=0.01)
