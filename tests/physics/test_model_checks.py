"""What a run would leave out, guess or not use is refused, and one key lifts each refusal."""

import pytest
from support.dynamics import npt, simulate, stage, thermostat, write_config
from support.engine import perdure, run
from support.forces import Chain
from support.outputs import checkpoints

NVE = [stage(10, {"kind": "nve"})]
LJ = {"kind": "lj", "cutoff": 2.0, "epsilon": 1.0, "sigma": 1.0}
BOND, ANGLE = {"kind": "harmonic_bond", "k": 1, "r0": 1}, {"kind": "cosine_angle", "k": 1}
DIHEDRAL, DSF = (
    {"kind": "periodic_dihedral", "k": 1, "n": 1},
    {"kind": "coulomb_dsf", "cutoff": 2, "alpha": 1},
)
CHAINS = {"chains": 2, "chain_length": 4, "bond_length": 1, "fold_distance": 1.5, "box": [9, 9, 9]}
GAS = {"particles": 10, "box": [9, 9, 9]}
MIXTURE = GAS | {"types": {"A": {"fraction": 0.5}, "B": {"fraction": 0.5}}}
IONS = GAS | {"types": {"A": {"charge": 1}}}


def check(tmp_path, system, forces, stages=NVE, expect=0, command="plan", **top):
    config = write_config(tmp_path / "job.toml", system, forces, stages, **top)
    return perdure(command, config, "--device", "cpu", expect=expect).stderr


@pytest.mark.parametrize("missing", ["bonds", "angles", "dihedrals", "charges"])
def test_what_no_force_acts_on_must_be_ignored_by_name(tmp_path, missing):
    system = Chain().data_file(tmp_path)
    forces = {
        "bonds": BOND,
        "angles": ANGLE,
        "dihedrals": DIHEDRAL,
        "charges": DSF | {"bonded_weights": [0, 0, 1]},
    }
    assert check(tmp_path, system, list(forces.values())) == ""
    forces[missing] = forces[missing] | {"active": False}
    assert f'add "{missing}" to system.ignore' in check(tmp_path, system, list(forces.values()), expect=2)
    assert check(tmp_path, system | {"ignore": [missing]}, list(forces.values())) == ""
    assert check(tmp_path, system, list(forces.values()), command="energy") == ""


def test_each_type_of_bond_needs_a_force(tmp_path):
    system = Chain().data_file(tmp_path) | {"ignore": ["angles", "dihedrals", "charges"]}
    path = tmp_path / system["file"]
    path.write_text(
        path.read_text().replace("1 bond types", "3 bond types").replace("\n1 1 1 2\n", "\n1 2 1 2\n")
    )
    first, second = (BOND | {"name": name, "types": [name]} for name in "12")
    assert 'bonds of type "2"' in check(tmp_path, system, [first], expect=2)
    assert check(tmp_path, system, [first, second]) == ""


def test_a_field_of_zero_still_acts_on_charges(tmp_path):
    assert check(tmp_path, IONS, [{"kind": "electric_field", "field": [0, 0, 0]}]) == ""


def test_bonds_from_a_file_need_bonded_weights_and_built_chains_do_not(tmp_path):
    assert check(tmp_path, CHAINS, [LJ, BOND]) == ""
    trunk = simulate(tmp_path / "trunk", CHAINS, [LJ, BOND], NVE).directory
    assert run(tmp_path / "trunk.toml", trunk, settings={"stage.0.steps": 20}).stderr == ""
    branch = {"file": str(checkpoints(trunk)[-1])}
    for command in ("plan", "energy"):
        assert "needs bonded_weights" in check(tmp_path, branch, [LJ, BOND], expect=2, command=command)
    assert check(tmp_path, branch, [LJ | {"bonded_weights": [1, 1, 1]}, BOND]) == ""


@pytest.mark.parametrize(
    "other",
    [
        {"kind": "lj_pme", "epsilon": 1, "sigma": 1},
        {"kind": "coulomb", "shift": "force"},
        {"kind": "coulomb_dsf", "alpha": 0.5},
        {"kind": "reaction_field", "outer_dielectric": 80},
    ],
    ids=lambda force: force["kind"],
)
def test_charges_are_not_counted_beside_a_mesh_again(tmp_path, other):
    forces = [other | {"cutoff": 2}, {"kind": "pme", "cutoff": 2}]
    assert "count the charges twice" in check(tmp_path, IONS, forces, expect=2)
    in_turn = [NVE[0] | {"forces": {force["kind"]: False}} for force in forces]
    assert check(tmp_path, IONS, forces, in_turn) == ""


def test_a_look_up_table_must_be_used_in_some_stage(tmp_path):
    force = {"kind": "formula", "cutoff": 2, "energy": "exp(-r)", "tables": {"A": [1.0, 2.0]}}
    assert "no formula of this force looks it up" in check(tmp_path, IONS, [force, DSF], expect=2)
    later = NVE[0] | {"forces": {"formula": {"energy": "A(1) * exp(-r)"}}}
    assert check(tmp_path, IONS, [force, DSF], [NVE[0], later]) == ""


def test_a_run_with_coulomb_must_choose_its_shift(tmp_path):
    coulomb = {"kind": "coulomb", "cutoff": 2}
    assert "must choose its `shift`" in check(tmp_path, IONS, [coulomb], expect=2)
    assert check(tmp_path, IONS, [coulomb | {"shift": "none"}]) == ""
    assert check(tmp_path, IONS, [coulomb], [NVE[0] | {"forces": {"coulomb": {"shift": "force"}}}]) == ""


@pytest.mark.parametrize(
    "wall",
    [{"kind": "lj_wall", "epsilon": 1, "sigma": 0.5}, {"kind": "soft_wall", "k": 5, "range": 1}],
    ids=["lj", "soft"],
)
def test_a_wall_needs_an_axis_that_is_not_periodic(tmp_path, wall):
    slit = GAS | {"periodic": [True, True, False]}
    assert check(tmp_path, slit, [wall | {"axis": "z"}]) == ""
    assert "system.periodic" in check(tmp_path, slit, [wall | {"axis": "x"}], expect=2)
    assert check(tmp_path, slit, [wall | {"axis": "x", "allow_periodic": True}]) == ""


def test_friction_between_particles_needs_real_velocities(tmp_path):
    dpd = {"kind": "dpd", "cutoff": 1, "a": 25, "gamma": 4.5, "temperature": 1}
    stages = [stage(10, {"kind": "brownian", "temperature": 1})]
    assert "reads velocities" in check(tmp_path, GAS, [dpd], stages, expect=2)
    assert check(tmp_path, GAS, [dpd], stages, allow_unused_keys=True) == ""
    assert check(tmp_path, GAS, [dpd | {"gamma": 0}], stages) == ""


WELL = {"epsilon": 1, "sigma": 1}
LIKE_PAIRS = {"A": {"A": WELL}, "B": {"B": WELL}}
MIXED = {"kind": "lj", "cutoff": 2, "mixing": "geometric", "params": LIKE_PAIRS}
WITH_CUTOFFS = {name: {name: WELL | {"cutoff": 2}} for name in "AB"}
PUSH = {"kind": "constant_force", "force": [1, 0, 0]}
FLAT = {"particles": 10, "box": [9, 9], "dimensions": 2}
FIRE = stage(10, {"kind": "fire"})


@pytest.mark.parametrize(
    ("system", "forces", "stages", "key"),
    [
        (GAS, [LJ | {"params": {"A": {"A": {"sigma": 2}}}}], NVE, "force.0.sigma"),
        (MIXTURE, [MIXED | {"epsilon": 5}], NVE, "force.0.epsilon"),
        (MIXTURE, [MIXED | {"params": WITH_CUTOFFS}], NVE, "force.0.cutoff"),
        (
            MIXTURE,
            [MIXED],
            [NVE[0] | {"forces": {"lj": {"sigma": 2, "params": LIKE_PAIRS}}}],
            "stage.0.forces.lj.sigma",
        ),
        (MIXTURE, [MIXED | {"params": LIKE_PAIRS | {"A": {"A": WELL, "B": WELL}}}], NVE, "force.0.mixing"),
        (
            MIXTURE,
            [PUSH | {"group": {"types": ["A"]}, "params": {"A": {"force": [2, 0, 0]}}}],
            NVE,
            "force.0.force",
        ),
        (CHAINS, [BOND | {"params": {"backbone": {"k": 2}}}], NVE, "force.0.k"),
        (GAS, [LJ | {"bonded_weights": [0, 0, 0]}], NVE, "force.0.bonded_weights"),
        (GAS, [DSF], NVE, "force.0"),
        (GAS, [{"kind": "electric_field", "field": [1, 0, 0]}], NVE, "force.0"),
        (FLAT, [{"kind": "gravity", "acceleration": [0, 0, -1]}], NVE, "force.0.acceleration.2"),
        (FLAT, [], [stage(1, {"kind": "driven", "velocity": [1, 0, 1]})], "stage.0.integrator.velocity.2"),
        (
            GAS,
            [],
            [stage(1, npt(1, 1, axes="xy", extra_pressure=[0, 0, 1]))],
            "stage.0.integrator.extra_pressure.2",
        ),
        (GAS | {"temperature": 1}, [LJ], [FIRE, *NVE], "system.temperature"),
    ],
)
def test_a_key_that_does_nothing_is_refused(tmp_path, system, forces, stages, key):
    assert f"{key}: has no effect" in check(tmp_path, system, forces, stages, expect=2)
    assert check(tmp_path, system, forces, stages, allow_unused_keys=True) == ""


@pytest.mark.parametrize(
    ("system", "forces", "stages"),
    [
        (MIXTURE, [MIXED], NVE),
        (MIXTURE, [LJ | {"params": LIKE_PAIRS}], NVE),
        (MIXTURE, [MIXED], [NVE[0] | {"forces": {"lj": {"sigma": 2}}}]),
        (GAS | {"types": {"A": {"charge": 0}}}, [DSF], NVE),
        (FLAT, [{"kind": "trap", "k": 1, "center": [1, 1, 0], "axes": [1, 1, 1]}], NVE),
        (GAS | {"temperature": 1}, [LJ], [FIRE, stage(10, thermostat("bussi", 1))]),
    ],
)
def test_keys_that_some_particle_uses_are_taken(tmp_path, system, forces, stages):
    assert check(tmp_path, system, forces, stages) == ""
