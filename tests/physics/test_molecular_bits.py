"""Molecules end on the same bits on every device, with every list, and through faults."""

import pytest
from support.dynamics import cell_rescaling, npt, stage, thermostat
from support.engine import digest_of_run, loop, reference, run, status
from support.forces import config_of
from support.openmm_files import md_config, unpack

pytestmark = pytest.mark.unsanitized

AT_ONE_BAR = cell_rescaling(300, 1, 4.5e-5, interval=10)


def test_dhfr_at_constant_pressure(tmp_path, device):
    unpack(reference("../bench/dhfr"), tmp_path)
    steps = 40 if device == "cpu" else 400
    stages = [stage(steps, AT_ONE_BAR, dt=0.002), stage(steps // 4, npt(300, 1), dt=0.002)]
    config = md_config(tmp_path, stage=stages, thermo={"every": steps // 2}, checkpoint={"every": steps // 5})
    expected = digest_of_run(config, tmp_path / "unbroken")

    broken = tmp_path / "broken"
    run(config, broken, "--inject", f"kill@{steps // 4}", device=device, expect=-9)
    run(config, broken, "--inject", f"sticky@{steps * 3 // 4}", device=device, expect=80)
    loop(config, broken, "--inject", f"kill@{steps * 9 // 8}", device=device)
    assert status(broken)["digest"] == expected
    assert (broken / "thermo.csv").read_bytes() == (tmp_path / "unbroken/thermo.csv").read_bytes()


# On a GPU these take tiles in straight and tilted boxes, rows, and each after the other.
@pytest.mark.gpu
@pytest.mark.parametrize("copies", [[1, 1, 1], [3, 2, 2]])
@pytest.mark.parametrize("case", ["amber14", "charmm36", "tip4pew", "triclinic"])
def test_a_gpu_has_the_bits_of_the_cpu(tmp_path, case, copies):
    unpack(reference(f"molecular/omm_{case}"), tmp_path)
    stages = [
        stage(30, {"kind": "fire"}, dt=0.002, force_limit=1e4),
        stage(250, thermostat("langevin", 400, 0.1), dt=0.002),
        stage(100, AT_ONE_BAR, dt=0.002),
    ]
    config = md_config(tmp_path, system={"replicate": copies}, stage=stages, thermo={"every": 100})
    expected = digest_of_run(config, tmp_path / "cpu", "--threads", 2)
    for name, tuning in {
        "own": "{}",
        "wide": "{ skin = 0.3, threads_per_particle = 16 }",
        "narrow": "{ skin = 0.02, threads_per_particle = 1 }",
    }.items():
        assert digest_of_run(config, tmp_path / name, device="gpu", settings={"tuning": tuning}) == expected


@pytest.mark.gpu
@pytest.mark.parametrize(
    "beside",
    [
        {"kind": "wca", "epsilon": 1.0, "sigma": 1.0},
        {"kind": "lj", "epsilon": 1.0, "sigma": 1.0, "cutoff": 3.0, "shift": "force"},
        {"kind": "lj", "epsilon": 1.0, "sigma": 1.0, "cutoff": 3.5, "switch_from": 2.5},
        {"kind": "formula", "energy": "r^-12", "cutoff": 2.0, "r_min": 0.4},
    ],
    ids=["short", "shifted", "switched", "formula"],
)
def test_other_forces_share_the_tiles(tmp_path, beside):
    system = reference("molecular/lmp_polyelectrolyte/system.data")
    weights = {"bonded_weights": [0.5, 1, 0.8]}
    forces = [
        {"kind": "harmonic_bond", "k": 200.0, "r0": 1.0},
        {**beside, **weights},
        {"kind": "pme", "cutoff": 3.0, **weights},
    ]
    stages = [stage(250, thermostat("langevin", 1.0, 0.1), dt=0.002)]
    config = config_of(tmp_path, {"file": str(system), "replicate": [2, 1, 1]}, *forces, stage=stages)
    expected = digest_of_run(config, tmp_path / "cpu")
    for name, room in {"rows": 128, "tiles": 512}.items():
        assert (
            digest_of_run(config, tmp_path / name, device="gpu", settings={"tuning.max_neighbors": room})
            == expected
        )


# Forces that grow during a stage, and weak ones beside them, take the second pass over tiles.
def test_forces_beyond_the_first_pass(tmp_path, device):
    kinds = {"P": (0.4, 3), "M": (0.4, -3), "weak": (0.1, 1e-6), "none": (0.1, 0)}
    types = {name: {"fraction": share, "charge": charge} for name, (share, charge) in kinds.items()}
    system = {
        "lattice": "sc",
        "cells": [11, 11, 11],
        "number_density": 0.7,
        "temperature": 1.0,
        "types": types,
    }
    params = {name: {name: {"epsilon": 1e-9 if name == "weak" else 1.0}} for name in kinds}
    force = {
        "kind": "lj_pme",
        "cutoff": 4.0,
        "accuracy": 1e-3,
        "sigma": 1.0,
        "mixing": "geometric",
        "params": params,
    }
    ramp = {"lj_pme": {"params": {"none": {"none": {"epsilon": {"from": 1.0, "to": 1e5}}}}}}
    stages = [stage(90, {"kind": "capped", "max_displacement": 0.002}, dt=0.002, forces=ramp)]
    config = config_of(tmp_path, system, force, stage=stages)
    expected = digest_of_run(config, tmp_path / "logged", settings={"thermo.every": 1})
    assert digest_of_run(config, tmp_path / "quick", device=device) == expected
