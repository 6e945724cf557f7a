"""Forces given as formulas and as tables."""

import itertools
import json

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, reference, run, write
from support.forces import config_of, measure, relative_error

SIDE = 12.0
STAGE = '[[stage]]\nsteps = 60\ndt = 0.002\nintegrator = { kind = "nve" }\n'
CHAIN = 'seed = 3\n[system]\nfile = "chain.data"\ntemperature = 0.5\nignore = ["bonds", "angles"]\n'
LENNARD_JONES = 'kind = "formula"\nenergy = "4 * epsilon * ((sigma / r)^12 - (sigma / r)^6)"\n'


def write_chain(folder):
    """One chain that snakes through a jittered lattice, with types 1 and 2 in turn."""
    cells = np.array(list(itertools.product(range(6), repeat=3)))
    cells[:, 2] = np.where(cells[:, 1] % 2, 5 - cells[:, 2], cells[:, 2])
    cells[:, 1] = np.where(cells[:, 0] % 2, 5 - cells[:, 1], cells[:, 1])
    positions = 2 + 1.1 * cells + np.random.default_rng(1).uniform(-0.1, 0.1, cells.shape)
    n = len(positions)
    lines = ["chain", "", f"{n} atoms", f"{n - 1} bonds", f"{n - 2} angles"]
    lines += ["2 atom types", "1 bond types", "1 angle types", *(f"0 {SIDE} {a}lo {a}hi" for a in "xyz")]
    lines += ["", "Masses", "", "1 1", "2 1", "", "Atoms # molecular", ""]
    lines += [f"{i + 1} 1 {i % 2 + 1} {x:.17g} {y:.17g} {z:.17g}" for i, (x, y, z) in enumerate(positions)]
    lines += ["", "Bonds", "", *(f"{i} 1 {i} {i + 1}" for i in range(1, n))]
    lines += ["", "Angles", "", *(f"{i} 1 {i} {i + 1} {i + 2}" for i in range(1, n - 1))]
    write(folder / "chain.data", "\n".join(lines) + "\n")
    return positions


def write_config(folder, *forces, system=CHAIN):
    weights = "\nbonded_weights = [1, 1, 1]"
    forces = [force if '\non = "' in force else force + weights for force in forces]
    return write(folder / "job.toml", system + "".join(f"[[force]]\n{force}\n" for force in forces) + STAGE)


def lengths(x):
    return np.sqrt((np.diff(x, axis=0) ** 2).sum(axis=1))


def angles(x):
    arms = np.diff(x, axis=0) / lengths(x)[:, None]
    return np.arccos(-(arms[1:] * arms[:-1]).sum(axis=1))


def assert_matches(config, device, positions, energy):
    """Forces come from the energy by complex steps, which are exact."""
    result, forces = measure(config, device)
    steps = 1e-20j * np.eye(positions.size).reshape(-1, *positions.shape)
    expected = np.array([-1e20 * energy(positions + step).imag for step in steps]).reshape(positions.shape)
    assert result["potential_energy"] == pytest.approx(energy(positions), rel=1e-5)
    assert relative_error(forces, expected) < 1e-5


def write_tables(folder):
    r, degrees = np.linspace(0.5, 3, 500), np.linspace(0, 180, 361)
    np.savetxt(
        folder / "morse.csv",
        np.c_[r, 5 * (1 - np.exp(1.3 - r)) ** 2],
        delimiter=",",
        header="r,U",
        comments="",
    )
    theta = np.radians(degrees)
    rows = np.c_[np.arange(1, 362), degrees, 3 * (theta - 2) ** 2, -6 * (theta - 2) * np.pi / 180]
    np.savetxt(folder / "bend.table", rows, fmt="%.15g", header="BEND\nN 361 EQ 114.6\n", comments="")


def morse(x):
    return (5 * (1 - np.exp(1.3 - lengths(x))) ** 2).sum()


def bend(x):
    return (3 * (angles(x) - 2) ** 2).sum()


def field(x):
    return (np.resize([2, -1], len(x)) * np.sin(x[:, 0]) * x[:, 1] + x[:, 2] ** 2).sum()


TERMS = {
    "bond formula": (
        'kind = "formula"\non = "bonds"\nenergy = "d * (1 - exp(1.3 - r))^2"\nparams.1.d = 5',
        morse,
    ),
    "angle formula": ('kind = "formula"\non = "angles"\nenergy = "k * (theta - 2)^2"\nk = 3', bend),
    "definitions and a look-up": (
        'kind = "formula"\non = "bonds"\nenergy = "D(n, 0) * square(1 - e); e = exp(1.3 - r)"\n'
        "tables.D = [[1], [5]]\nparams.1.n = 1",
        morse,
    ),
    "bond table": ('kind = "table"\non = "bonds"\nfile = "morse.csv"', morse),
    "angle table": (
        'kind = "table"\non = "angles"\nparams.1 = { file = "bend.table", keyword = "BEND" }',
        bend,
    ),
    "field": (
        'kind = "formula"\non = "particles"\nenergy = "a * sin(x - t) * y + z^2"\na = 2\nparams.2.a = -1\n'
        "allow_periodic = true",
        field,
    ),
}


@pytest.mark.parametrize("term", TERMS)
def test_bonds_angles_and_fields_match_numpy(tmp_path, device, term):
    force, energy = TERMS[term]
    write_tables(tmp_path)
    assert_matches(write_config(tmp_path, force), device, write_chain(tmp_path), energy)


def test_a_field_follows_the_time(tmp_path):
    positions = write_chain(tmp_path)
    config = write_config(tmp_path, 'kind = "formula"\non = "particles"\nenergy = "t^2"')
    run(config, tmp_path / "run", settings={"thermo.every": 20})
    log = np.genfromtxt(tmp_path / "run" / "thermo.csv", delimiter=",", names=True)
    assert log["potential_energy"] == pytest.approx(len(positions) * (0.04 * np.arange(4)) ** 2, rel=1e-5)


@pytest.mark.parametrize("sigma, shift", [(1.0, "none"), (0.88, "energy"), (3.405, "force")])
def test_lennard_jones_as_a_formula_matches_the_built_in(tmp_path, device, sigma, shift):
    keys = f'cutoff = {2.5 * sigma}\nshift = "{shift}"\nparams.A.A = {{ epsilon = 1.0, sigma = {sigma} }}'
    lattice = (
        f'lattice = "fcc"\ncells = [5, 5, 5]\nnumber_density = {0.8442 / sigma**3}\ntemperature = 1.44\n'
    )
    melting = write_config(tmp_path, 'kind = "lj"\n' + keys, system="seed = 3\n[system]\n" + lattice)
    run(melting, tmp_path / "melt", settings={"stage.0.dt": 0.005 * sigma, "stage.0.steps": 200})
    liquid = f'seed = 3\n[system]\nfile = "{max((tmp_path / "melt" / "checkpoints").glob("step-*.h5"))}"\n'
    built_in, expected = measure(write_config(tmp_path, 'kind = "lj"\n' + keys, system=liquid))
    result, forces = measure(write_config(tmp_path, LENNARD_JONES + keys, system=liquid), device)
    assert result["potential_energy"] == pytest.approx(built_in["potential_energy"], rel=1e-5)
    assert relative_error(forces, expected) < 1e-5


def test_each_pair_of_types_may_have_its_own_formula(tmp_path, device):
    force = """kind = "formula"
energy = "a * exp(-kappa * r) / r"
cutoff = 3.0
kappa = 2.0
params.1.1 = { a = 10.0 }
params.1.2 = { a = 5.0, kappa = 1.5 }
params.2.2 = { energy = "a * (1 - r / cutoff)^2", a = 25.0, cutoff = 2.0 }"""
    x = write_chain(tmp_path)
    i, j = np.triu_indices(len(x), 1)
    r, twos = np.linalg.norm(x[i] - x[j], axis=1), i % 2 + j % 2
    choices = [
        10 * np.exp(-2 * r) / r * (r < 3),
        5 * np.exp(-1.5 * r) / r * (r < 3),
        25 * (1 - r / 2) ** 2 * (r < 2),
    ]
    result, _ = measure(write_config(tmp_path, force), device)
    assert result["potential_energy"] == pytest.approx(np.choose(twos, choices).sum(), rel=1e-5)


def test_a_shared_parameter_need_serve_only_one_formula(tmp_path):
    write_chain(tmp_path)
    force = FORMULA + 'energy = "exp(-kappa * r)"\nparams.2.2.energy = "soft * (cutoff - r)^2"\n'
    config = write_config(tmp_path, force + "kappa = 2\nsoft = 1")
    as_written = digest_of_run(config, tmp_path / "as_written")
    for name in ("kappa", "soft"):
        by_stage = digest_of_run(config, tmp_path / name, settings={f"stage.0.forces.formula.{name}": 3})
        by_force = digest_of_run(config, tmp_path / f"{name}_force", settings={f"force.0.{name}": 3})
        assert by_stage == by_force != as_written
    for key in ("stage.0.forces.formula.kapp", "force.0.oft", "force.0.params.2.2.kappa"):
        refusal = run(config, tmp_path / "refused", settings={key: 3}, expect=2).stderr
        assert f"{key}: the formula does not use" in refusal


def test_a_coarse_table_may_start_deep_in_the_core(tmp_path):
    write_chain(tmp_path)
    r = np.linspace(0.01, 2.5, 200)
    np.savetxt(tmp_path / "lj.txt", np.c_[r, 4 * (r**-12 - r**-6), 48 * r**-13 - 24 * r**-7])
    built_in, expected = measure(write_config(tmp_path, 'kind = "lj"\ncutoff = 2.5\nepsilon = 1\nsigma = 1'))
    result, forces = measure(write_config(tmp_path, 'kind = "table"\ncutoff = 2.5\nfile = "lj.txt"'))
    assert result["potential_energy"] == pytest.approx(built_in["potential_energy"], rel=1e-5)
    assert relative_error(forces, expected) < 1e-5


def test_methanol_table_matches_lammps(tmp_path, device):
    folder = reference("pair_table")
    force = f'kind = "table"\ncutoff = 12.0\nfile = "{folder}/lammps_nb_MET-MET.table"\nkeyword = "nb_METMET"'
    system = f'seed = 1\nunits = "real"\n[system]\nfile = "{folder}/methanol.data"\n'
    result, forces = measure(write_config(tmp_path, force, system=system), device)
    expected = json.loads((folder / "methanol.expected.json").read_text())
    assert result["potential_energy"] == pytest.approx(expected["potential_energy"]["total"], rel=1e-5)
    assert result["virial"] == pytest.approx(expected["virial"], abs=1e-5 * max(expected["virial"].values()))
    assert (
        relative_error(forces, np.loadtxt(folder / "methanol.forces.csv", delimiter=",", skiprows=1)[:, 1:])
        < 1e-5
    )


def write_everything(folder):
    write_chain(folder)
    write_tables(folder)
    forces = [force for force, _ in TERMS.values()]
    forces += [
        LENNARD_JONES + "cutoff = 2.5\nepsilon = 1\nsigma = 1",
        'kind = "table"\ncutoff = 2\nfile = "morse.csv"',
    ]
    return write_config(folder, *(f'name = "f{n}"\n{force}' for n, force in enumerate(forces)))


@pytest.mark.gpu
def test_the_gpu_gives_the_bits_of_the_cpu(tmp_path):
    config = write_everything(tmp_path)
    assert digest_of_run(config, tmp_path / "gpu", device="gpu") == digest_of_run(config, tmp_path / "cpu")


def test_a_run_resumes_with_the_same_bits_but_not_with_an_edited_table(tmp_path):
    config = write_everything(tmp_path)
    run(config, tmp_path / "split", settings={"stage.0.steps": 25})
    assert digest_of_run(config, tmp_path / "split") == digest_of_run(config, tmp_path / "whole")
    write(tmp_path / "morse.csv", "0.5,1\n3,0\n")
    assert "file" in run(config, tmp_path / "split", settings={"stage.0.steps": 80}, expect=2).stderr


@pytest.mark.parametrize("force", ['cutoff = 2\nfile = "far.txt"', 'on = "bonds"\nfile = "far.txt"'])
def test_a_distance_below_the_table_is_a_blow_up(tmp_path, device, force):
    write_chain(tmp_path)
    write(tmp_path / "far.txt", "1.7 1\n3 0\n")
    run(write_config(tmp_path, 'kind = "table"\n' + force), tmp_path / "run", device=device, expect=65)


FORMULA = 'kind = "formula"\ncutoff = 2\n'


@pytest.mark.parametrize(
    "force, message",
    [
        (FORMULA + 'energy = "exp(-kapa*r)"\nkappa = 1', 'did you mean "kappa"?\n  exp(-kapa*r)\n       ^'),
        (
            FORMULA + 'energy = "a*r"\nparams.1.1.a = 1\nparams.2.2.a = 1\nparams.1.2 = {}',
            "params.1.2: column 1",
        ),
        (FORMULA + 'energy = "r"\nb = 1', "force.0.b: the formula does not use"),
        (FORMULA + 'energy = "r"\nshfit = "energy"', 'did you mean "shift"'),
        (FORMULA + 'energy = "r"\nr = 1', "is a variable"),
        (FORMULA + 'energy = "a*r"\na = { from = 1, to = 2 }', "cannot be ramped"),
        (FORMULA + 'energy = "step(r - 1.3)"', "near r = 1.3"),
        (FORMULA + 'energy = "r"\nr_min = 3', "not below the cutoff"),
        (FORMULA + 'energy = "r"\ntolerance = 0', "force.0.tolerance"),
        (FORMULA + 'energy = "r^-2"\ntail_correction = true', "does not fall fast enough"),
        ('kind = "table"\ncutoff = 2\nfile = "morse.csv"\ntail_correction = true', "has no tail"),
        (FORMULA + 'energy = "r"\nmixing = "geometric"', "not mixed"),
        (FORMULA, '"energy"'),
        ('kind = "formula"\non = "angles"\nenergy = "r"', 'unknown name "r"'),
        ('kind = "table"\ncutoff = 4\nfile = "morse.csv"', "ends at r = 3, before the cutoff"),
        ('kind = "table"\non = "angles"\nfile = "morse.csv"', "in degrees"),
        ('kind = "table"\non = "bonds"\nfile = "missing.table"', "missing.table"),
        ('kind = "table"\non = "bonds"\nfile = "real.table"', "UNITS: real"),
    ],
)
def test_a_mistake_is_named(tmp_path, force, message):
    write_chain(tmp_path)
    write_tables(tmp_path)
    write(tmp_path / "real.table", "# UNITS: real\nFLAT\nN 2\n\n1 0 0 0\n2 3 0 0\n")
    assert message in perdure("energy", write_config(tmp_path, force), "--device", "cpu", expect=2).stderr


@pytest.mark.parametrize(
    ("energy", "integral"),
    [("r^-3.5", 2 / 2**0.5), ("r^-6", 1 / 24), ("step(2.7 - r) / r^2", 0.7), ("exp(-r) / r^2", np.exp(-2))],
)
def test_a_tail_is_its_integral_however_slow_or_abrupt(tmp_path, energy, integral):
    def total(tail):
        force = {"kind": "formula", "energy": energy, "cutoff": 2, "tail_correction": tail}
        system = {"lattice": "sc", "cells": [5, 5, 5], "number_density": 1}
        return measure(config_of(tmp_path, system, force))[0]["potential_energy"]

    assert total(True) - total(False) == pytest.approx(2 * np.pi * 125 * integral, rel=3e-5)
