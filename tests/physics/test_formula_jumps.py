"""Formulas whose energy jumps, inside the box or at a periodic face."""

import pytest
from support.dynamics import stage, thermostat, write_config
from support.engine import perdure

GAS = {"particles": 50, "box": [20, 20, 20], "temperature": 1}
SOFT = {"kind": "gaussian", "epsilon": 1, "sigma": 1, "cutoff": 2.5}
NVE, BATH = {"kind": "nve"}, thermostat("langevin", 1)
WALLS = "500 * (max(0.5 - z, 0)^2 + max(z - 19.5, 0)^2)"


def formula(on, energy, **more):
    return {"kind": "formula", "on": on, "energy": energy, **more}


def plan(tmp_path, system, forces, integrator=NVE, expect=0, **more):
    config = write_config(tmp_path / "job.toml", system, forces, [stage(100, integrator)], **more)
    return perdure("plan", config, "--device", "cpu", expect=expect).stderr


def trimer(tmp_path):
    box = "".join(f"0 20 {axis}lo {axis}hi\n" for axis in "xyz")
    (tmp_path / "trimer.data").write_text(
        f"trimer\n\n3 atoms\n2 bonds\n1 angles\n1 atom types\n1 bond types\n1 angle types\n{box}\n"
        "Atoms # angle\n\n1 1 1 9 9 9\n2 1 1 10 9 9\n3 1 1 10 10 9\n\n"
        "Bonds\n\n1 1 1 2\n2 1 2 3\n\nAngles\n\n1 1 1 2 3\n"
    )
    return {"file": "trimer.data", "ignore": ["bonds", "angles"]}


@pytest.mark.parametrize(
    ("on", "energy", "where"),
    [
        ("bonds", "100 * step(r - 1.5)", "by 100 at r = 1.5,"),
        ("bonds", "50 * (r - 1)^2 * step(1.5 - r)", "by 12.5 at r = 1.5,"),
        ("bonds", "r^2 + abs(r - 2) / (r - 2)", "by 2 at r = 2,"),
        ("angles", "(theta - 2)^2 + step(theta - 1)", "by 1 at theta = 1,"),
        ("particles", "5 * step(z - 2) * step(3 - z)", "by 5 at ("),
        ("particles", "t * step(1 - (x - 10)^2 - (y - 10)^2 - (z - 10)^2)", "the energy jumps by"),
    ],
)
def test_a_jump_is_refused(tmp_path, on, energy, where):
    system, forces = trimer(tmp_path), [formula(on, energy)]
    assert where in plan(tmp_path, system, forces, expect=2)
    plan(tmp_path, system, forces, allow_unused_keys=True)


@pytest.mark.parametrize(
    ("on", "energy"),
    [
        ("bonds", "step(1.5 - r) * (r - 1)^2 + step(r - 1.5) * (r - 1.25)"),
        ("bonds", "step(10 - r) * r + step(r - 10) * 10"),
        ("bonds", "-33.75 * log(1 - (r / 1.5)^2) + step(1.1225 - r) * (4 * (r^-12 - r^-6) + 1)"),
        ("bonds", "step(1.1225 - r) * (4 * (r^-12 - r^-6) + 1)"),
        ("bonds", "1 / abs(r - 3) + sqrt(abs(r - 2))"),
        ("angles", "step(pi / 2 - theta) * theta + step(theta - pi / 2) * (pi - theta)"),
        ("particles", "step(10 - z) * (z - 10)^2 + step(z - 10) * 3 * (z - 10)^2"),
        ("particles", "step(t - 0.2) * cos(pi * x / 10)"),
    ],
)
def test_pieces_that_meet_are_accepted(tmp_path, on, energy):
    plan(tmp_path, trimer(tmp_path), [formula(on, energy)])


@pytest.mark.parametrize("integrator", [NVE, BATH], ids=["nve", "bath"])
@pytest.mark.parametrize(
    "energy", ["0.5 * z", "500 * max(0.5 - z, 0)^2", WALLS, "z^-9 + (20 - z)^-9", "sin(t) * cos(z)"]
)
def test_a_field_must_repeat_where_particles_meet_a_periodic_face(tmp_path, energy, integrator):
    forces = [SOFT, formula("particles", energy)]
    assert "periodic axis z" in plan(tmp_path, GAS, forces, integrator, expect=2)
    plan(tmp_path, GAS | {"periodic": [True, True, False]}, forces, integrator)
    plan(tmp_path, GAS, [SOFT, formula("particles", energy, allow_periodic=True)], integrator)


@pytest.mark.parametrize(
    "energy",
    [
        "(((x - 9)^2 + (y - 10)^2 + (z - 11)^2) / 25)^6",
        "(x - 7)^2 + (y - 8)^2 + (z - 12)^2",
        "-3 * exp(-((x - 7)^2 + (y - 8)^2 + (z - 12)^2) / 4)",
        "sin(0.31416 * x) + 100",
        "500 * (max(2 - z, 0)^2 + max(z - 18, 0)^2)",
    ],
)
def test_a_field_that_repeats_or_keeps_particles_from_the_faces_is_accepted(tmp_path, energy):
    plan(tmp_path, GAS, [SOFT, formula("particles", energy)], BATH)


def test_a_wall_is_refused_only_if_particles_feel_each_other_through_it(tmp_path):
    plan(tmp_path, GAS, [formula("particles", WALLS)], BATH)
    assert "feel each other" in plan(tmp_path, GAS, [SOFT, formula("particles", WALLS)], BATH, expect=2)
