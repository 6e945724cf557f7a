"""A system that is divided into domains ends on the bits of one that is not."""

import argparse
import re
import tomllib

import numpy as np
import pytest
from benchmarks import workloads
from support.attempts import NO_BACKOFF, events, exits
from support.chaos import FULL
from support.dynamics import cell_rescaling, npt, ramp, stage, thermostat, toml, write_config
from support.engine import BUILD, ENGINE, ROOT, loop, perdure, reference, run, sets
from support.engines import engine_with
from support.ewald import data_file
from support.kernels import example_engine
from support.mixtures import random_mixture
from support.openmm_files import md_config, unpack
from support.outputs import assert_same_run
from support.ranks import MPIS, run_ranks

MPI_COUNTS = [(mpi, count) for mpi in MPIS for count in (1, 2, 3, 4, 8)] if FULL else [("mpich", 3)]
BATH = thermostat("langevin", 1.0)
LIQUID = {"lattice": "fcc", "cells": [7, 7, 7], "number_density": 0.8, "temperature": 1.5}
LJ = {"kind": "lj", "epsilon": 1.0, "sigma": 1.0, "cutoff": 2.5}


def assert_same_when_divided(config, counts, device, *arguments, folder=None, **options):
    """Compares with the whole system on the CPU. Returns the last directory."""
    whole = (folder or config.parent) / "whole"
    run(config, whole, "--threads", 1, **options)
    for count in counts:
        divided = whole.with_name(f"in{count}")
        run(config, divided, "--domains", count, *arguments, device=device, **options)
        assert_same_run(divided, whole)
    return divided


def workload(name, folder):
    """Its config and the options that make it small and short."""
    files = argparse.Namespace(
        eam_file=reference("eam/Cu_u3.eam"),
        nep_file=reference("materials/more_models/Si_2022_NEP4_4body.txt.xz"),
        bench=None,
    )
    case = workloads.make_case(name, 5 if name == "nep" else 8, files, folder)
    steps = 3 if name == "nep" else 20 if name == "water" else 60
    more = [
        f"stage.0.steps={steps}",
        f"stage.1.steps={steps}",
        f"thermo.every={steps // 3}",
        f"trajectory.every={steps}",
    ]
    return case.config, [word for setting in (*case.settings, *more) for word in ("--set", setting)]


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [*workloads.SUITE, "water", "tersoff", "nep"])
def test_every_workload_on_any_number_of_ranks(name, device, tmp_path):
    config, words = workload(name, tmp_path)
    engine = engine_with(workloads.HEADERS[name]) if name in workloads.HEADERS else ENGINE
    run(config, tmp_path / "whole", *words, engine=engine)
    for count in (1, 2, 3, 4, 8):
        run(config, tmp_path / f"in{count}", "--domains", count, *words, device=device, engine=engine)
        assert_same_run(tmp_path / f"in{count}", tmp_path / "whole")
    for mpi, count in MPI_COUNTS:
        run_ranks(mpi, count, config, tmp_path / f"{mpi}{count}", *words, device=device, engine=engine)
        assert_same_run(tmp_path / f"{mpi}{count}", tmp_path / "whole")


@pytest.mark.parametrize("seed", range(6))
def test_mixed_sizes_in_tilted_flat_and_open_boxes(seed, device, tmp_path):
    system, force, _ = random_mixture(tmp_path, seed)
    config = write_config(
        tmp_path / "job.toml", system, [force | {"epsilon": 1.0}], [stage(40, BATH, dt=0.01)]
    )
    assert_same_when_divided(config, [3 + seed], device, "--threads", 2 * (3 + seed))


@pytest.mark.parametrize("fuse", [True, False])
def test_a_box_that_changes_under_groups_ramps_and_barostats(fuse, device, tmp_path):
    system = LIQUID | {"types": {"A": {"fraction": 0.7}, "B": {"fraction": 0.3, "mass": 3.0}}}
    groups = [
        thermostat("nose_hoover", 1.0, group={"types": ["A"]}),
        thermostat("bussi", ramp(1.0, 2.0), group={"types": ["B"]}),
    ]
    stages = [
        stage(30, {"kind": "fire"}, force_limit=50.0),
        stage(60, groups, box={"number_density": 1.0}),
        stage(30, BATH | {"group": {"ids": [1, 900]}}),
        stage(60, npt(1.0, 1.0, 0.2, 0.5)),
        stage(60, cell_rescaling(1.0, 1.0, 0.1)),
    ]
    config = write_config(tmp_path / "job.toml", system, [LJ], stages, frames=60, tuning={"fuse": fuse})
    assert_same_when_divided(config, [5], device)


def test_a_cell_narrower_than_the_cutoff_and_domains_without_a_particle(device, tmp_path):
    config = write_config(tmp_path / "job.toml", LIQUID | {"cells": [1, 1, 2]}, [LJ], [stage(200, BATH)])
    assert_same_when_divided(config, [2, 11], device)


@pytest.mark.parametrize("forces", [[], [LJ]])
def test_terms_that_reach_far_beyond_any_halo(forces, device, tmp_path):
    draws = np.random.default_rng(5)
    ends = [
        [int(a), int(a) + int(step)]
        for a, step in zip(draws.integers(1, 1300, 300), draws.integers(1, 70, 300), strict=True)
    ]
    springs = {"kind": "harmonic_bond", "k": 0.5, "r0": 3.0, "terms": [{"ids": pair} for pair in ends]}
    system = LIQUID | {"periodic": [False] * 3}
    walls = [{"kind": "soft_wall", "name": axis, "axis": axis, "range": 0.6, "k": 400.0} for axis in "xyz"]
    config = write_config(
        tmp_path / "job.toml", system, [springs, *forces, *walls], [stage(100, BATH, dt=0.002)]
    )
    assert_same_when_divided(config, [7], device)


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", ["amber14", "charmm36", "tip4pew", "tip5p_rf", "triclinic", "custom"])
def test_molecules_with_constraints_sites_and_a_mesh(case, device, tmp_path):
    unpack(reference(f"molecular/omm_{case}"), tmp_path)
    stages = [
        stage(5, {"kind": "fire"}, dt=0.001, force_limit=1e4),
        stage(20, thermostat("langevin", 400, 0.1), dt=0.001),
        stage(10, npt(300, 1), dt=0.001),
    ]
    config = md_config(tmp_path, stage=stages, thermo={"every": 5}, tuning={"skin": 0.03})
    assert_same_when_divided(config, [6], device)


def test_a_charged_slab(device, tmp_path):
    types = {"A": {"fraction": 0.5, "charge": 1.0}, "B": {"fraction": 0.5, "charge": -1.0}}
    system = LIQUID | {"cells": [5, 5, 5], "types": types, "periodic": [True, True, False]}
    forces = [
        LJ,
        {"kind": "pme", "cutoff": 2.5},
        {"kind": "soft_wall", "axis": "z", "range": 0.6, "k": 400.0},
    ]
    assert_same_when_divided(
        write_config(tmp_path / "job.toml", system, forces, [stage(30, BATH)]), [4], device
    )


ANALYSES = [
    {"kind": "rdf", "every": 10, "r_max": 3.0},
    {"kind": "msd", "every": 5},
    {"kind": "vacf", "every": 2, "max_lag": 5},
    {"kind": "viscosity", "every": 2, "max_lag": 5},
    {"kind": "thermal_conductivity", "every": 2, "max_lag": 5},
    {"kind": "coordination", "cutoff": 1.5, "every": 10},
]


@pytest.mark.parametrize("material", ["lj", "tersoff", "copper"])
def test_analyses_and_the_quantities_of_frames_through_a_resume(material, device, tmp_path):
    config, words = workload(material, tmp_path)
    more = {
        "analysis": toml(ANALYSES),
        "trajectory.fields": '["position", "coordination"]',
        "checkpoint.every": 20,
    }
    words += sets(more)
    run(config, tmp_path / "whole", *words)
    run(config, tmp_path / "run", "--domains", 3, "--inject", "kill@90", *words, device=device, expect=-9)
    run(config, tmp_path / "run", "--domains", 4, *words, device=device)
    assert_same_run(tmp_path / "run", tmp_path / "whole")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "config", sorted((ROOT / "configs/examples").glob("*.toml")), ids=lambda path: path.stem
)
def test_users_kernels_need_no_change(config, device, tmp_path):
    stages = tomllib.loads(config.read_text())["stage"]
    # A stage that removes overlaps must run to its end.
    settings = {f"stage.{k}.steps": 100 for k, each in enumerate(stages) if "force_limit" not in each}
    settings["thermo.every"] = 20
    assert_same_when_divided(config, [4], device, settings=settings, engine=example_engine(), folder=tmp_path)


def test_the_boundaries_follow_a_droplet(device, tmp_path):
    particles = workloads.write_droplet(tmp_path / "droplet.xyz", 8)
    system = {"file": "droplet.xyz", "temperature": 0.7}
    fall = {"kind": "constant_force", "force": [3.0, 2.0, 4.0]}
    config = write_config(tmp_path / "job.toml", system, [LJ, fall], [stage(500, {"kind": "nve"})], every=100)
    (load,) = events(assert_same_when_divided(config, [8], device), "domains")
    # It has flown further than it is wide, so with fixed boundaries one domain would have most of it.
    assert load["balancings"] > 0
    assert load["most_owned"] < 2 * particles / 8


@pytest.mark.unsanitized
def test_domains_that_outgrow_their_plan_start_again_with_more(tmp_path):
    """Each bond joins the two halves of the box, so every particle is a ghost."""
    half = np.random.default_rng(3).uniform(0, 20, (30_000, 3)) * [1, 1, 10]
    places = np.concatenate([half, half + np.array([0, 0, 199])])
    bonds = [(k, k + len(half)) for k in range(len(half))]
    system = data_file(tmp_path, places, np.zeros(len(places)), np.diag([20.0, 20.0, 400.0]), bonds=bonds)
    springs = {"kind": "harmonic_bond", "k": 0.01, "r0": 199.0}
    config = write_config(tmp_path / "job.toml", system, [springs], [stage(5, BATH)])
    run(config, tmp_path / "whole")
    loop(config, tmp_path / "run", "--domains", 2, env=NO_BACKOFF)
    assert set(exits(tmp_path / "run")) == {82, 0}
    assert "a domain has more particles or ghosts" in events(tmp_path / "run", "end")[0]["message"]
    assert_same_run(tmp_path / "run", tmp_path / "whole")


def test_the_cuts_follow_the_shape_of_the_box(device, tmp_path):
    gas = {"lattice": "sc", "cells": [16, 16, 16], "lattice_constant": 3.0}
    soft = {"kind": "gaussian", "epsilon": 1e-3, "sigma": 1.0, "cutoff": 1.0}
    drawn = stage(50, BATH, box={"lengths": [8.0, 8.0, 1728.0]})
    config = write_config(tmp_path / "job.toml", gas, [soft], [drawn])
    (load,) = events(assert_same_when_divided(config, [8], device), "domains")
    assert load["most_ghosts"] <= 2 * 16 * 16  # a plane of the lattice at each end


def test_the_plan_shows_what_domains_add(tmp_path):
    config = write_config(
        tmp_path / "job.toml", LIQUID | {"cells": [64, 64, 64]}, [LJ], [stage(1, npt(1.0, 1.0))]
    )
    whole, part = (perdure("plan", config, "--device", "cpu", "--domains", count).stdout for count in (1, 8))
    for phase in (
        "send the halo's positions",
        "add up energies and virial over the domains",
        "add up the sums of npt",
    ):
        assert phase in part
        assert phase not in whole
    device_bytes = [int(re.search(r"device .*\((\d+) bytes", text)[1]) for text in (whole, part)]
    assert device_bytes[1] < device_bytes[0] / 3


@pytest.mark.unsanitized
def test_stepping_allocates_nothing(tmp_path):
    config, words = workload("chains", tmp_path)

    def allocations(steps):
        counter = {"LD_PRELOAD": str(BUILD / "tests" / "allocation_counter.so")}
        more = sets(
            {
                "stage.1.steps": steps,
                "analysis": '[{ kind = "rdf", every = 10, r_max = 2.0, stages = "all" }]',
            }
        )
        result = run(config, tmp_path / str(steps), "--domains", 3, *words, *more, env=counter)
        return int(re.search(r"allocations: (\d+)", result.stderr)[1])

    assert allocations(100) == allocations(400) > 0
