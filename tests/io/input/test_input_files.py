"""Files in, through a run of no steps, and out again."""

import json

import numpy as np
import pytest
from support.engine import perdure, reference, run, write

STAGE = '[[stage]]\nsteps = 0\ndt = 0.001\nintegrator = { kind = "nve" }\n'
IGNORED = 'ignore = ["bonds", "angles", "dihedrals", "charges"]\n'
POLYMERS = """[system]
ignore = ["bonds", "angles", "charges"]
chains = 6
chain_length = 5
bond_length = 1.0
angles = true
sequence = ["head", "tail é"]
types.head = { mass = 2.5, charge = -1 }
box = [6, 7, 8]
temperature = 1
"""


def exported(folder, system, *names, settings=None):
    run(write(folder / "in.toml", system + STAGE), folder / "run", settings=settings)
    for name in names:
        perdure("export", folder / "run", folder / name)
    return [str(folder / name) for name in names]


def from_file(path, frame=-1):
    return f"[system]\nfile = '{path}'\nframe = {frame}\n{IGNORED}"


@pytest.mark.parametrize("name", ["example_bonds.gsd", "Test_Configuration.gsd"])
def test_gsd_files_read_as_expected(tmp_path_factory, name):
    import gsd.hoomd

    for expected in json.loads(reference("gsd/expected.json").read_text())[name]["checked_frames"]:
        system = from_file(reference(f"gsd/{name}"), expected["frame"])
        (path,) = exported(tmp_path_factory.mktemp("gsd"), system, "out.gsd")
        with gsd.hoomd.open(path) as file:
            frame = file[0]
        particles = frame.particles
        assert particles.types == expected["types"]
        assert list(np.bincount(particles.typeid)) == expected["count_per_type"]
        assert list(abs(particles.image).sum(0)) == expected["sum_of_absolute_images"]
        for key, value in {
            "box_Lx_Ly_Lz_xy_xz_yz": frame.configuration.box,
            "first_position": particles.position[0],
            "last_position": particles.position[-1],
            "sum_of_squared_positions": (particles.position.astype(float) ** 2).sum(0),
            "sum_of_squared_velocities": (particles.velocity.astype(float) ** 2).sum(0),
        }.items():
            assert value == pytest.approx(expected[key], rel=1e-8), key
        for kind in ("bonds", "angles", "dihedrals"):
            terms = getattr(frame, kind)
            rows = terms.group.tolist()
            found = terms.N and {"N": terms.N, "types": terms.types, "first": rows[0], "last": rows[-1]}
            assert found == expected[kind]


@pytest.mark.parametrize(("name", "frame"), [("extended.xyz", i) for i in range(3)] + [("gap_sample.xyz", 0)])
def test_xyz_files_read_as_expected(tmp_path, name, frame):
    import ase.io

    expected = json.loads(reference("xyz/expected.json").read_text())[name][frame]
    (path,) = exported(tmp_path, from_file(reference(f"xyz/{name}"), frame), "out.xyz")
    atoms = ase.io.read(path)
    positions = atoms.positions + atoms.arrays["image"] @ atoms.cell.array
    assert atoms.symbols.formula.count() == expected["species"]
    assert list(atoms.cell.array.flat) == expected["lattice_rows_a_b_c"]
    assert positions[0] == pytest.approx(expected["first_position"], rel=1e-9)
    assert positions[-1] == pytest.approx(expected["last_position"], rel=1e-9)
    assert positions.sum(0) == pytest.approx(expected["sum_of_positions"], rel=1e-9)


@pytest.mark.parametrize(("units", "picoseconds"), [("metal", 1), ("real", 1e-3)])
def test_a_file_from_ase_keeps_its_masses_and_speeds(tmp_path, units, picoseconds):
    import ase.build
    import ase.io

    atoms = ase.build.bulk("NaCl", "rocksalt", a=5.64).repeat(2)
    atoms.set_velocities(np.random.default_rng(1).normal(size=(16, 3)))
    atoms.write(tmp_path / "salt.xyz")
    (path,) = exported(tmp_path, from_file("salt.xyz"), "out.xyz", settings={"units": units})
    ours = ase.io.read(path)
    speeds = np.linalg.norm(atoms.get_velocities(), axis=1) * 1000 * ase.units.fs * picoseconds
    assert np.linalg.norm(ours.arrays["velo"], axis=1) == pytest.approx(speeds, rel=1e-6)
    assert ours.get_masses() == pytest.approx(atoms.get_masses(), rel=1e-7)
    assert ours.get_all_distances(mic=True) == pytest.approx(atoms.get_all_distances(mic=True), abs=1e-6)


@pytest.mark.filterwarnings("ignore:Unknown masses")
def test_other_programs_read_every_export(tmp_path):
    import ase.io
    import gsd.hoomd
    import MDAnalysis

    data, xyz, frames = exported(tmp_path, POLYMERS, "out.data", "out.xyz", "out.gsd")
    atoms = ase.io.read(xyz)
    assert list(atoms.arrays["type_name"][:2]) == ["head", "tail_é"]
    assert list(atoms.get_initial_charges()[:2]) == [-1, 0]
    with gsd.hoomd.open(frames) as file:
        assert file[0].particles.position + [3, 3.5, 4] == pytest.approx(atoms.positions, abs=1e-6)
    assert MDAnalysis.Universe(xyz).atoms.positions == pytest.approx(atoms.positions, abs=1e-6)
    universe = MDAnalysis.Universe(data)
    assert universe.atoms.positions == pytest.approx(atoms.positions, abs=1e-6)
    assert universe.bonds.values(pbc=True) == pytest.approx(np.ones(24), abs=1e-5)
    assert list(universe.atoms.masses[:2]) == [2.5, 1]
    assert len(universe.angles) == 18
    unwrapped = atoms.positions + atoms.arrays["image"] @ atoms.cell.array
    assert ase.io.read(data, format="lammps-data").positions == pytest.approx(unwrapped, abs=1e-12)


def test_an_export_reads_back_without_a_warning(tmp_path):
    for path in exported(tmp_path, POLYMERS, "out.data", "out.xyz", "out.gsd"):
        config = write(tmp_path / "back.toml", f"[system]\nfile = '{path}'\n{IGNORED}" + STAGE)
        assert perdure("plan", config, "--device", "cpu").stderr == ""
