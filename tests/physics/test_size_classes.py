"""Types with very unlike cutoffs have list radii of their own, and no pair is missed."""

import re

import numpy as np
import pytest
from support.attempts import exits
from support.dynamics import cell_rescaling, simulate, stage, thermostat, write_config
from support.engine import digest_of_run, perdure, run, status, write
from support.forces import measure, relative_error
from support.mixtures import random_mixture

BATH = thermostat("langevin", 1.0)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_mixture_misses_no_pair(tmp_path, device, seed):
    system, force, expected = random_mixture(tmp_path, seed)
    config = write_config(tmp_path / "job.toml", system, [force], [stage(40, BATH, 0.007)], every=40)
    forces = measure(config, device)[1]
    assert relative_error(forces, expected) < 1e-5 and np.abs(forces - expected).max() < 0.01

    anew = digest_of_run(
        config, tmp_path / "anew", "--threads", 1, settings={"tuning.skin": 0, "thermo.every": 1}
    )
    assert digest_of_run(config, tmp_path / "run", "--threads", 2, device=device) == anew


SOLVENT = {"lattice": "sc", "cells": [22, 22, 22], "number_density": 0.7, "temperature": 1.0}
COLLOIDS = SOLVENT | {"types": {"S": {"fraction": 0.9998}, "C": {"fraction": 0.0002}}}
WCA = {"kind": "wca", "epsilon": 1.0, "sigma": 1.0}
SHORT = {"kind": "yukawa", "kappa": 0.1, "a": 0.1, "cutoff": 1.0}


@pytest.mark.parametrize(
    "pairs", [{"C": {"cutoff": 10}}, {"C": {"cutoff": 10}, "S": {"cutoff": 5.5}}], ids=["like", "all"]
)
def test_two_long_cutoffs_cost_little_memory(tmp_path, pairs):
    def planned(force):
        config = write_config(tmp_path / "job.toml", COLLOIDS, [WCA, force], [stage(1, BATH)])
        return int(
            re.search(r"bytes, (\d+) a particle", perdure("plan", config, "--device", "cpu").stdout)[1]
        )

    assert planned(SHORT | {"params": {"C": pairs}}) < 1.1 * planned(SHORT)


def test_a_cluster_of_the_far_reaching_type_fits_the_first_plan(tmp_path):
    sites = np.indices((24, 24, 24)).reshape(3, -1).T
    rows = [f"{'C' if site.max() < 8 else 'S'} {site[0]} {site[1]} {site[2]}" for site in sites]
    write(tmp_path / "drop.xyz", "\n".join([str(len(rows)), 'Lattice="24 0 0 0 24 0 0 0 24"', *rows, ""]))
    force = SHORT | {"params": {"C": {"C": {"cutoff": 6}}}}
    result = simulate(tmp_path / "run", {"file": "drop.xyz"}, [force], [stage(10, BATH)])
    assert exits(result.directory) == [0]


@pytest.mark.unsanitized
def test_colloids_under_a_barostat_have_the_same_bits_through_a_kill(tmp_path, device):
    forces = [WCA, SHORT | {"params": {"C": {"C": {"cutoff": 10}, "S": {"cutoff": 5.5}}}}]
    stages = [stage(120, cell_rescaling(1.0, 6.0, 0.05))]
    whole = simulate(tmp_path / "whole", COLLOIDS, forces, stages, checkpoint={"every": 50}).directory
    config, pieces = tmp_path / "whole.toml", tmp_path / "pieces"
    run(config, pieces, "--inject", "kill@90", device=device, expect=-9)
    assert digest_of_run(config, pieces, device=device) == status(whole)["digest"]
