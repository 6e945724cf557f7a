"""Nothing in a file is guessed or dropped in silence, and nothing that a run does not use is refused."""

import numpy as np
import pytest
from support.forces import config_of, measure
from support.input_files import data_file, gsd_file, refusal, started, xyz_file

LJ = {"kind": "lj", "epsilon": 1, "sigma": 1, "cutoff": 2.5}
SHEET = [(1 + i % 4, 1 + i // 4, 5) for i in range(16)]


def energy(folder, system, force=LJ):
    return measure(config_of(folder, system, force))[0]["potential_energy"]


@pytest.mark.parametrize(
    "rows",
    [
        ["1 1 2 2.5 1 1 1", "2 1 1 2.5 9 9 9"],  # sphere
        ["1 1 1 2.5 1 1 1 0 0 0", "2 2 1 2.5 9 9 9 0 0 0"],  # ellipsoid
        ["1 1 0.5 1 1 1 0 0 1", "2 1 -0.5 9 9 9 1.0 0.0 0.0"],  # dipole
        ["1 1 0 1 1 1 0 0 1", "2 2 0 9 9 9 0 0 0"],  # dipole, in whole numbers
        ["1 1 1.5 0.5 1 0 0 0", "2 1 1.5 0.5 1 9 9 9"],  # sph, with an atom at the origin
        ["1 1 300.0 1 1 1", "2 1 300.0 9 9 9"],  # dpd
        ["1 1 1.5 0.5 1 1 1 1", "2 1 1.5 0.5 1 9 9 9"],  # sph
    ],
)
def test_rows_that_may_be_of_another_atom_style_need_its_name(tmp_path, rows):
    assert "set atom_style" in refusal(
        tmp_path, data_file(tmp_path, rows, style="", types=2, more="Masses\n\n1 1\n2 1\n")
    )


@pytest.mark.parametrize(("molecule", "charge"), [(1, -0.5), (2, 0.5)])
def test_the_full_style_is_known_by_a_charge_or_by_a_molecule(tmp_path, molecule, charge):
    system = data_file(tmp_path, ["1 1 1 0.5 1 1 1", f"2 {molecule} 1 {charge} 9 9 9"], style="")
    assert list(started(tmp_path, system | {"ignore": ["charges"]})["charge"]) == [0.5, charge]


@pytest.mark.parametrize(
    ("title", "z", "flag"), [("by hand", 9, 0), ("by hand", 1, 1), ("via write_data", 9, 3)]
)
def test_image_flags_are_told_from_dipoles(tmp_path, title, z, flag):
    system = data_file(tmp_path, [f"{i} 1 -0.5 {i} 1 {z} 0 0 {flag}" for i in range(1, 9)], title, style="")
    state = started(tmp_path, system | {"ignore": ["charges"]})
    assert state["unwrapped"][:, 2] == pytest.approx(z + 20 * flag)


@pytest.mark.parametrize("form", ["gsd", "xyz", "data"])
def test_wrong_charges_serve_a_run_that_ignores_or_replaces_them(tmp_path, form):
    system, name = {
        "gsd": (gsd_file(tmp_path, particles_charge=[float("nan")] * 2), "A"),
        "xyz": (xyz_file(tmp_path, ["A 1 1 1 nan", "A 2 2 2 nan"], columns=":charge:R:1"), "A"),
        "data": (data_file(tmp_path, ["1 1 nan 1 1 1", "2 1 nan 2 2 2"], style="charge"), "1"),
    }[form]
    coulomb = {"kind": "coulomb", "cutoff": 3}
    ignoring = system | {"ignore": ["charges"]}
    assert "nan" in refusal(tmp_path, system)
    assert "nan" in refusal(tmp_path, ignoring, coulomb)
    assert "charge" not in started(tmp_path, ignoring)
    assert list(started(tmp_path, system | {"types": {name: {"charge": 2}}}, coulomb)["charge"]) == [2, 2]


def test_the_config_and_the_file_must_agree_on_the_atom_style(tmp_path):
    system = data_file(tmp_path, ["1 1 1 1 1 1", "2 1 1 9 9 9"], style="charge")
    assert "correct one" in refusal(tmp_path, system | {"atom_style": "molecular"})


@pytest.mark.parametrize(
    "chunks",
    [
        {"bonds_N": 1, "bonds_group": [[0, 1]]},
        {"particles_diameter": [0, 1]},
        {"particles_orientation": [[0, 0, 0, 0]] * 2},
        {"particles_mass": [0, 1]},
        {"particles_velocity": [[np.nan, 0, 0]] * 2},
        {"constraints_N": 1, "constraints_group": [[0, 1]], "constraints_value": [1.1]},
    ],
)
def test_an_energy_needs_none_of_these_gsd_fields(tmp_path, chunks):
    found = energy(tmp_path, gsd_file(tmp_path, **chunks), LJ | {"bonded_weights": [1, 1, 1]})
    assert found == pytest.approx(4 * (1.1**-12 - 1.1**-6), rel=1e-5)


def test_a_wrong_field_is_refused_by_the_run_that_uses_it(tmp_path):
    system = gsd_file(tmp_path, particles_diameter=[0, 1], particles_orientation=[[0, 0, 0, 0]] * 2)
    assert not {"diameter", "orientation"} & started(tmp_path, system, LJ).keys()
    assert "particles/diameter" in refusal(
        tmp_path, system, {"kind": "polydisperse_harmonic_core", "epsilon": 1}
    )
    swimming = {"kind": "active_brownian", "temperature": 1, "speed": 1, "rotational_diffusion": 1}
    stage = {"steps": 0, "dt": 0.001, "integrator": swimming}
    assert "particles/orientation" in refusal(tmp_path, system, stage=[stage])

    system = data_file(tmp_path, ["1 1 1 1 1", "2 2 9 9 9"], types=3, more="Masses\n\n1 2\n2 0\n3 0\n")
    assert "a mass must be from" in refusal(tmp_path, system)
    assert list(started(tmp_path, system | {"types": {"2": {"mass": 5}}})["mass"]) == [2, 5]


def improper(folder):
    atoms = [f"{k} 1 1 {k} {k * k} {k % 2}" for k in range(1, 5)]
    header, more = "1 impropers\n1 improper types\n", "Impropers\n\n1 1 1 2 3 4\n"
    return data_file(folder, atoms, style="molecular", header=header, more=more)


@pytest.mark.parametrize(
    ("part", "make"),
    [
        ("impropers", improper),
        ("rigid_bodies", lambda folder: gsd_file(folder, particles_body=[0, 0])),
        ("pairs", lambda folder: gsd_file(folder, pairs_N=1, pairs_types=["lj"], pairs_group=[[0, 1]])),
        (
            "constraints",
            lambda folder: xyz_file(folder, ["A 1 1 1 T", "A 9 9 9 F"], columns=":move_mask:L:1"),
        ),
    ],
)
def test_physics_that_a_run_would_lack_is_refused_until_ignored(tmp_path, part, make):
    system = make(tmp_path)
    assert f'add "{part}" to ' in refusal(tmp_path, system)
    assert len(started(tmp_path, system | {"ignore": [part]})["id"]) >= 2


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: xyz_file(folder, [f"A {x} {y} {z}" for x, y, z in SHEET]),
        lambda folder: data_file(folder, [f"{i} 1 {x} {y} {z}" for i, (x, y, z) in enumerate(SHEET, 1)]),
        lambda folder: gsd_file(folder, particles_N=16, particles_position=SHEET),
    ],
)
def test_a_flat_file_needs_its_dimensions(tmp_path, make):
    system = make(tmp_path)
    assert "set dimensions" in refusal(tmp_path, system)
    for dimensions in (2, 3):
        velocities = started(tmp_path, system | {"dimensions": dimensions, "temperature": 1})["velocity"]
        assert velocities[:, 2].any() == (dimensions == 3)


def test_an_open_cell_is_put_around_its_atoms(tmp_path):
    rows = ["A -0.6 0 3", "A 0.6 0 3"]
    state = started(tmp_path, xyz_file(tmp_path, rows, 'Lattice="9 0 0 0 9 0 0 0 9" pbc="F F F"'))
    assert state["unwrapped"] == pytest.approx(np.array([[-0.6, 0, 3], [0.6, 0, 3]]))
    tight = xyz_file(tmp_path, rows, 'Lattice="1 0 0 0 9 0 0 0 9" pbc="F T T"')
    assert "larger box" in refusal(tmp_path, tight)
    assert started(tmp_path, tight | {"box": [8, 9, 9]})["cell"].ravel()[:6] == pytest.approx(
        [-4, 0, 0, 8, 9, 9]
    )


def test_a_box_gives_a_slab_its_height_and_keeps_its_sheared_edges(tmp_path):
    a, h = 1.1, 1.1 * np.sqrt(3) / 2
    rows = [f"A {a * (i + j / 2)} {h * j} 5" for i in range(7) for j in range(7)]

    def slab(height):
        return xyz_file(tmp_path, rows, f'Lattice="{7 * a} 0 0 {3.5 * a} {7 * h} 0 0 0 {height}" pbc="T T F"')

    expected = energy(tmp_path, slab(30))
    assert energy(tmp_path, slab(0) | {"box": [7 * a, 7 * h, 30]}) == pytest.approx(expected, rel=1e-6)
    assert "periodic edge along x" in refusal(tmp_path, slab(0) | {"box": [9, 7 * h, 30]})


def test_an_external_force_is_not_applied_to_a_rotated_cell_unasked(tmp_path):
    system = xyz_file(tmp_path, ["A 1 2 3"], 'Lattice="0 9 9 9 0 9 9 9 0"')
    push = {"kind": "constant_force", "force": [1, 0, 0]}
    assert '"rotation"' in refusal(tmp_path, system, push)
    assert started(tmp_path, system | {"ignore": ["rotation"]}, push)["cell"].ravel()[3] == pytest.approx(
        9 * 2**0.5
    )


def test_ovitos_columns_are_read(tmp_path):
    columns = ":map_shift:I:3:radius:R:1:orientation:R:4"
    state = started(tmp_path, xyz_file(tmp_path, ["A 1 1 1 2 0 -1 0.75 0.6 0 0 0.8"], columns=columns))
    assert state["unwrapped"][0] == pytest.approx([41, 1, -19])
    assert state["diameter"][0] == 1.5
    assert state["orientation"][0] == pytest.approx([0.8, 0.6, 0, 0])
