"""The reaction field, force switches and exponential repulsions."""

import numpy as np
import pytest
from support.dynamics import stage, write_config
from support.engine import perdure, run, thermo, write
from support.forces import Chain, config_of

CHAIN = Chain()
CUTOFF, INNER = 2.2, 1.4
PRODUCTS = 138.935457644 * CHAIN.charges[CHAIN.i] * CHAIN.charges[CHAIN.j]
BUCKINGHAM = {"kind": "buckingham", "a": 1800, "rho": 0.2, "c": 4, "cutoff": 3}
SWITCHED = {"kind": "lj_force_switch", "epsilon": 2, "sigma": 0.85, "inner_cutoff": INNER}


def charmm_power(r, n):
    """Steinbach and Brooks, J. Comput. Chem. 15, 667 (1994)."""
    on, off = INNER ** (n / 2), CUTOFF ** (n / 2)
    return np.where(r.real < INNER, r**-n - 1 / (on * off), off / (off - on) * (r ** (-n / 2) - 1 / off) ** 2)


def gromacs_power(r, n):
    """With the A, B and C of GROMACS's manual."""
    width = CUTOFF - INNER
    a = -n * ((n + 4) * CUTOFF - (n + 1) * INNER) / (CUTOFF ** (n + 2) * width**2)
    b = n * ((n + 3) * CUTOFF - (n + 1) * INNER) / (CUTOFF ** (n + 2) * width**3)
    c = CUTOFF**-n - a / 3 * width**3 - b / 4 * width**4
    beyond = np.where(r.real < INNER, 0, r - INNER)
    return r**-n - a / 3 * beyond**3 - b / 4 * beyond**4 - c


def switched(power):
    return lambda r: 8 * (0.85**12 * power(r, 12) - 0.85**6 * power(r, 6))


def reaction_field(inner, outer):
    b, c = (outer - inner) / (2 * outer + inner), 3 * outer / (2 * outer + inner)
    return lambda r: PRODUCTS / inner * (1 / r + b * r**2 / CUTOFF**3 - c / CUTOFF)


@pytest.mark.parametrize(
    "force, function",
    [
        ({"kind": "reaction_field", "outer_dielectric": 78.3}, reaction_field(1, 78.3)),
        ({"kind": "reaction_field", "dielectric": 4, "outer_dielectric": 9}, reaction_field(4, 9)),
        ({"kind": "reaction_field", "dielectric": 15, "outer_dielectric": 0}, reaction_field(15, 1e15)),
        (BUCKINGHAM, lambda r: 1800 * np.exp(-r / 0.2) - 4 / r**6),
        (
            {"kind": "born_mayer_huggins", "a": 3, "rho": 0.2, "sigma": 1.3, "c": 2, "d": -0.5},
            lambda r: 3 * np.exp((1.3 - r) / 0.2) - 2 / r**6 - 0.5 / r**8,
        ),
        (SWITCHED, switched(charmm_power)),
        (SWITCHED | {"form": "gromacs"}, switched(gromacs_power)),
    ],
)
def test_against_the_formula(tmp_path, device, force, function):
    force = force | {"cutoff": CUTOFF, "bonded_weights": [0, 0.5, 1]}
    weights = np.select([CHAIN.j - CHAIN.i == 1, CHAIN.j - CHAIN.i == 2], [0, 0.5], 1)
    config = config_of(tmp_path, CHAIN.data_file(tmp_path), force, units="md")
    CHAIN.check(config, device, CHAIN.pair_energy(lambda r: weights * function(r), CUTOFF))


def two_particles(folder, distance, speed=0):
    head = 'Lattice="9 0 0 0 9 0 0 0 9" Properties=species:S:1:pos:R:3:velo:R:3'
    write(folder / "two.xyz", f"2\n{head}\nA 1 1 1 {speed} 0 0\nA {1 + distance} 1 1 {-speed} 0 0\n")
    return {"file": "two.xyz"}


def test_a_pair_that_crosses_the_barrier_ends_the_run(tmp_path, device):
    r = np.linspace(0.3, 1.5, 10_000)
    barrier = (1800 * np.exp(-r / 0.2) - 4 / r**6).max()
    for share, expect in ((0.95, 0), (1.05, 65)):
        system = two_particles(tmp_path, 2.9, np.sqrt(share * barrier))
        config = write_config(
            tmp_path / "job.toml", system, [BUCKINGHAM], [stage(800, {"kind": "nve"}, dt=5e-4)]
        )
        result = run(config, tmp_path / str(share), "--threads", 1, device=device, expect=expect)
    assert "would collapse" in result.stderr


def test_a_force_limit_parts_a_pair_within_the_barrier(tmp_path, device):
    parting = stage(400, {"kind": "capped", "max_displacement": 0.01, "damping_time": 0.1}, force_limit=50)
    stages = [parting, stage(20, {"kind": "nve"})]
    config = write_config(tmp_path / "job.toml", two_particles(tmp_path, 0.2), [BUCKINGHAM], stages)
    run(config, tmp_path / "run", "--threads", 1, device=device)
    assert abs(thermo(tmp_path / "run")[-1]["potential_energy"]) < 1


@pytest.mark.parametrize(
    "force, words",
    [
        (SWITCHED | {"cutoff": INNER}, "inner_cutoff below the cutoff"),
        (SWITCHED | {"cutoff": CUTOFF, "tail_correction": True}, "no tail"),
        ({"kind": "reaction_field", "cutoff": 2}, "outer_dielectric"),
    ],
)
def test_bad_values_are_refused(tmp_path, force, words):
    assert words in perdure("energy", config_of(tmp_path, two_particles(tmp_path, 1), force), expect=2).stderr
