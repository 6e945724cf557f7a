"""Which steps an analysis samples, and which motion it counts."""

import itertools

import numpy as np
import pytest
from support.analysis import table
from support.dynamics import simulate, stage, thermostat, write_config
from support.engine import perdure, run
from support.outputs import assert_same_run, checkpoints

CRYSTAL = {"lattice": "fcc", "cells": [3, 3, 3], "number_density": 1.1, "temperature": 0.2}
LJ = {"kind": "lj", "cutoff": 1.6, "shift": "force", "epsilon": 1.0, "sigma": 1.0}
NVE, BATH = {"kind": "nve"}, thermostat("langevin", 0.1, 1.0)
RDF, MSD = {"kind": "rdf", "every": 10, "r_max": 2.0}, {"kind": "msd", "every": 10}


def plan(tmp_path, stages, analysis, expect=0):
    config = write_config(tmp_path / "job.toml", CRYSTAL, [LJ], stages, analysis=[analysis])
    return perdure("plan", config, "--device", "cpu", expect=expect)


def test_equilibration_is_left_out(tmp_path):
    stages = [stage(50, NVE, equilibration_steps=50), stage(100, BATH, equilibration_steps=40)]
    by_hand = {"stages": "all", "equilibration_steps": 0}
    analyses = [RDF, RDF | by_hand | {"name": "g", "from_step": 91}]
    analyses += [MSD, MSD | by_hand | {"name": "r2", "from_step": 90}]
    folder = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, analysis=analyses).directory / "analysis"
    assert (folder / "rdf.csv").read_text() == (folder / "g.csv").read_text()
    assert (folder / "msd.csv").read_text() == (folder / "r2.csv").read_text()
    assert table(folder.parent, "rdf")["samples"][0] == 6


def test_other_equilibration_steps_do_not_pass_for_those_that_were_sampled(tmp_path):
    directory = simulate(tmp_path / "run", CRYSTAL, [LJ], [stage(50, NVE)], analysis=[RDF]).directory
    settings = {"stage.0.equilibration_steps": 20}
    assert "equilibration_steps" in run(tmp_path / "run.toml", directory, settings=settings, expect=2).stderr
    run(tmp_path / "run.toml", directory, settings=settings | {"analysis.rdf.equilibration_steps": 0})


@pytest.mark.parametrize("analysis", [RDF, MSD], ids=["rdf", "msd"])
@pytest.mark.parametrize(
    "change",
    [
        {"integrator": BATH | {"temperature": 0.2}},
        {"forces": {"lj": {"epsilon": 2}}},
        {"box": {"number_density": 1.0}},
        {"force_limit": 100},
    ],
    ids=lambda change: next(iter(change)),
)
def test_unlike_stages_are_pooled_only_on_request(tmp_path, analysis, change):
    stages = [stage(50, BATH), stage(50, BATH) | change]
    assert f"differ in `{next(iter(change))}`" in plan(tmp_path, stages, analysis, expect=2).stderr
    for choice in ({"stages": "all"}, {"stages": [0, 1]}, {"stages": [1]}, {"from_step": 50}):
        plan(tmp_path, stages, analysis | choice)


def test_like_stages_are_pooled_but_no_lag_spans_an_equilibration(tmp_path):
    stages = [stage(50, BATH), stage(50, BATH | {"damping_time": 1}, equilibration_steps=20)]
    assert "8 samples" in plan(tmp_path, stages, RDF).stdout
    assert "across the equilibration of stage 1" in plan(tmp_path, stages, MSD, expect=2).stderr


def test_only_sampled_stages_are_compared(tmp_path):
    hot = stage(50, BATH | {"temperature": 0.3}, equilibration_steps=50)
    assert "10 samples" in plan(tmp_path, [stage(50, BATH), hot, stage(50, BATH)], RDF).stdout
    assert "stages 0 and 2," in plan(tmp_path, [stage(50, BATH), hot, stage(50, NVE)], RDF, expect=2).stderr


def displacements(tmp_path, device, system, forces, integrator):
    """The default msd of 20 particles after a push, at the longest lag. Then the same by axis from the
    trajectory, with and without the motion of the whole."""
    push = stage(1, {"kind": "driven", "velocity": [0.3, 0.2, 0.01]})
    stages = [push, stage(199, BATH | {"damping_time": 10}), stage(400, integrator)]
    msd = MSD | {"every": 200, "stages": [2], "group": {"ids": [1, 20]}, "by_type": False}
    analyses = [msd, msd | {"kind": "self_scattering", "k": 0.01}]
    result = simulate(tmp_path / "run", system, forces, stages, device, frames=200, analysis=analyses)
    moves = result.unwrapped()[-1] - result.unwrapped()[1]
    relative = moves - np.average(moves, axis=0, weights=result.constant("mass"))
    ours = table(result.directory, "msd")["msd"][-1]
    assert table(result.directory, "self_scattering")["Fs"][-1] == pytest.approx(
        1 - 1e-4 * ours / 6, abs=2e-7
    )
    return ours, (moves[:20] ** 2).mean(axis=0), (relative[:20] ** 2).mean(axis=0)


MIXED = CRYSTAL | {"types": {"A": {"fraction": 0.5}, "B": {"fraction": 0.5, "mass": 1.1}}}
SLIT = CRYSTAL | {"periodic": [True, True, False]}
WALLS = {"kind": "soft_wall", "axis": "z", "k": 500, "range": 0.4}
FIELD = {"kind": "constant_force", "force": [0.1, 0, 0]}
IONS = CRYSTAL | {"types": {"A": {"fraction": 0.5, "charge": 1}, "B": {"fraction": 0.5, "charge": -1}}}
VOLTAGE = {"kind": "electric_field", "field": [0.01, 0, 0]}
POLYMER = {"chains": 1, "chain_length": 20, "bond_length": 1, "box": [9, 9, 9], "fold_distance": 1.5}
DIMERS = {"chains": 10, "chain_length": 2, "bond_length": 1, "box": [90, 90, 90]}
SPRING = {"kind": "harmonic_bond", "k": 50, "r0": 1}


@pytest.mark.parametrize(
    ("system", "forces", "integrator", "removed"),
    [
        pytest.param(MIXED, [LJ], NVE, "xyz", id="nve"),
        pytest.param(CRYSTAL, [LJ], BATH, "xyz", id="bath"),
        pytest.param(SLIT, [LJ, WALLS], NVE, "xy", id="walls"),
        pytest.param(CRYSTAL, [LJ, FIELD], NVE, "yz", id="field"),
        pytest.param(CRYSTAL, [LJ, FIELD | {"force": [0, 0, 0]}], NVE, "xyz", id="zero-field"),
        pytest.param(IONS, [LJ, VOLTAGE], NVE, "xyz", id="neutral"),
        pytest.param(IONS, [LJ, VOLTAGE | {"group": {"types": ["A"]}}], NVE, "yz", id="charged"),
        pytest.param(
            POLYMER,
            [{"kind": "gaussian", "epsilon": 1, "sigma": 1, "cutoff": 3}, SPRING],
            BATH,
            "",
            id="polymer",
        ),
        pytest.param(CRYSTAL, [], NVE, "", id="free"),
        pytest.param(CRYSTAL, [LJ], {"kind": "driven", "velocity": [1, 0, 0]}, "", id="driven"),
        pytest.param(CRYSTAL, [LJ], NVE | {"group": {"ids": [1, 107]}}, "", id="frozen"),
        pytest.param(DIMERS, [LJ, SPRING], BATH, "", id="few-molecules"),
    ],
)
def test_only_idle_drift_is_taken_from_displacements(tmp_path, device, system, forces, integrator, removed):
    ours, absolute, relative = displacements(tmp_path, device, system, forces, integrator)
    assert absolute.sum() != pytest.approx(relative.sum(), rel=0.02)
    assert ours == pytest.approx(
        np.where([axis in removed for axis in "xyz"], relative, absolute).sum(), rel=1e-4
    )


def network(tmp_path, box):
    """A cubic lattice of springs, which is bonded to its images if the box is 4 long."""
    sites = list(itertools.product(range(4), repeat=3))
    ahead = [(site, tuple(((site + step) % box).tolist())) for site in sites for step in np.eye(3, dtype=int)]
    bonds = [(sites.index(a) + 1, sites.index(b) + 1) for a, b in ahead if b in sites]
    lines = ["network", "", "64 atoms", f"{len(bonds)} bonds", "1 atom types", "1 bond types"]
    lines += [*(f"0 {box} {axis}lo {axis}hi" for axis in "xyz"), "", "Atoms # bond", ""]
    lines += [f"{i} 1 1 {x} {y} {z}" for i, (x, y, z) in enumerate(sites, 1)]
    lines += ["", "Bonds", "", *(f"{i} 1 {a} {b}" for i, (a, b) in enumerate(bonds, 1))]
    (tmp_path / "network.data").write_text("\n".join(lines) + "\n")
    return {"file": "network.data"}


def test_an_endless_network_does_not_diffuse_in_a_bath(tmp_path, device):
    ours, absolute, relative = displacements(
        tmp_path, device, network(tmp_path, 4), [SPRING | {"r0": 0.5}], BATH
    )
    assert ours == pytest.approx(relative.sum(), rel=1e-4) and absolute.sum() > 2 * ours


def test_a_field_that_is_zero_in_the_sampled_stage_leaves_idle_drift(tmp_path):
    stages = [stage(200, NVE), stage(200, NVE, forces={"constant_force": {"force": [0, 0, 0]}})]
    analyses = [MSD | {"stages": [1]}, MSD | {"stages": [1], "name": "relative", "remove_drift": True}]
    directory = simulate(tmp_path / "run", CRYSTAL, [LJ, FIELD], stages, analysis=analyses).directory
    assert table(directory, "msd")["msd"] == pytest.approx(table(directory, "relative")["msd"], rel=1e-4)


@pytest.mark.parametrize("case", ["small", "heavy", "network", "frictions", "unseen"])
def test_drift_that_may_be_diffusion_needs_a_choice(tmp_path, case):
    heavy = {"types": {"A": {"fraction": 0.99}, "B": {"fraction": 0.01, "mass": 2}}}
    salt = {"cells": [4, 4, 4], "types": IONS["types"] | {"B": IONS["types"]["B"] | {"mass": 2}}}
    system, forces, integrator = {
        "small": (CRYSTAL | {"cells": [2, 2, 2]}, [LJ | {"cutoff": 1.5}], BATH),
        "heavy": (CRYSTAL | heavy, [LJ], BATH),
        "network": (network(tmp_path, 9), [SPRING], BATH),
        "frictions": (CRYSTAL | salt, [LJ, VOLTAGE], {"kind": "brownian", "temperature": 0.1}),
        "unseen": (CRYSTAL, [LJ, {"kind": "formula", "on": "particles", "energy": "0 * x"}], NVE),
    }[case]
    for analysis in (MSD, {"kind": "density_profile", "axis": "x", "every": 10}):
        for choice, expect in (({}, 2), ({"remove_drift": False}, 0)):
            config = write_config(
                tmp_path / "job.toml", system, forces, [stage(20, integrator)], analysis=[analysis | choice]
            )
            result = perdure("plan", config, "--device", "cpu", expect=expect)
            assert choice or "remove_drift" in result.stderr


def test_a_profile_follows_a_drifting_crystal_through_a_resume(tmp_path, device):
    stages = [stage(10, {"kind": "driven", "velocity": [1, 0, 0]}), stage(400, NVE)]
    profile = {"kind": "density_profile", "axis": "x", "bins": 30, "every": 10, "stages": [1]}
    analyses = [profile, profile | {"name": "fixed", "remove_drift": False}, MSD | {"stages": [1]}]
    options = {"analysis": analyses, "checkpoint": {"every": 205}}
    whole = simulate(tmp_path / "run", CRYSTAL, [LJ], stages, device, **options).directory
    assert np.count_nonzero(table(whole, "density_profile")["density"]) == 6
    assert np.count_nonzero(table(whole, "fixed")["density"]) == 30
    pieces = simulate(tmp_path / "pieces", CRYSTAL, [LJ], stages, device, **options).directory
    checkpoints(pieces)[-1].unlink()
    run(tmp_path / "pieces.toml", pieces, "--threads", 1, device=device)
    assert_same_run(pieces, whole)


@pytest.mark.parametrize("periodic", [[True, True, False], [False, False, False], [True, False]], ids=str)
def test_an_ideal_gas_between_walls_has_g_of_one(tmp_path, device, periodic):
    box = [6, 6, 2] if len(periodic) == 3 else [6, 2]
    system = {"particles": 3000, "box": box, "periodic": periodic, "dimensions": len(box)}
    rdf = {"kind": "rdf", "every": 1, "r_max": 3.0, "bins": 12}
    simulate(tmp_path / "run", system, [], [stage(1, NVE)], device, analysis=[rdf])
    assert table(tmp_path / "run", "rdf")["g"][1:] == pytest.approx(1, abs=0.03)
