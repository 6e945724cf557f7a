"""Names come in from a PDB file, and go out with whole molecules to MDAnalysis."""

import gzip
import tempfile
from pathlib import Path

import MDAnalysis
import numpy as np
import pytest
from MDAnalysis.lib.mdamath import triclinic_vectors
from support.engine import ROOT, perdure, run, write
from support.forces import config_of
from support.input_files import NO_STEPS, data_file, refusal, xyz_file

pytestmark = pytest.mark.filterwarnings("ignore:::MDAnalysis")


def atom(name, residue="ALA", number=1, chain="A", location=" ", code=" ", record="ATOM", end=""):
    place = f"{residue:4}{chain}{number:>4}{code}"
    return f"{record:6}    1 {name:4}{location}{place}      1.000   2.000   3.000  1.00  0.00      {end}"


def exported(folder, system, *names, **top):
    directory = Path(tempfile.mkdtemp(dir=folder))
    run(config_of(folder, system, **{"stage": [NO_STEPS]} | top), directory / "run", "--threads", 1)
    for name in names:
        perdure("export", directory / "run", directory / name, *["--trajectory"] * name.startswith("all"))
    return MDAnalysis.Universe(*(str(directory / name) for name in names))


def labelled(folder, text, count, name="out.psf"):
    (folder / "in.pdb").write_bytes(text if isinstance(text, bytes) else "\n".join(text).encode())
    return exported(folder, xyz_file(folder, ["A 1 1 1"] * count) | {"pdb": "in.pdb"}, name).atoms


MESSY = [
    "HEADER    WITH Å IN A REMARK",
    "MODEL        1",
    atom(" N", end="     N"),
    atom(" CA", location="A", end="     C"),
    atom(" CA", location="B"),
    "ANISOU    3  CA BALA A   1     2406   1892   1614    198    519   -328",
    atom("HG21", "THR", 1, location="A", code="A", end="     H"),
    atom(" OG", "SER", 1, location="B", code="A"),
    "TER",
    atom("CA", " CA", -5, "B", record="HETATM", end="    CA"),
    atom(" OH2", "TIP3", 7, " ", end="SOLV"),
    "ENDMDL",
    "MODEL        2",
    atom(" N"),
]


@pytest.mark.parametrize("saved", [bytes, gzip.compress, lambda text: text.replace(b"\n", b"\r\n")])
def test_the_first_model_and_location_name_the_particles(tmp_path, saved):
    atoms = labelled(tmp_path, saved("\n".join(MESSY).encode()), 5, "out.pdb")
    assert list(atoms.names) == ["N", "CA", "HG21", "CA", "OH2"]
    assert list(atoms.resnames) == ["ALA", "ALA", "THR", "CA", "TIP3"]
    assert list(atoms.resids) == [1, 1, 1, -5, 7] and list(atoms.icodes) == ["", "", "A", "", ""]
    assert list(atoms.elements) == ["N", "C", "H", "Ca", ""]
    assert list(atoms.chainIDs[:4]) == list("AAAB") and atoms.segids[4] == "SOLV"
    assert list(atoms.record_types[2:4]) == ["ATOM", "HETATM"]


SPELLINGS = {
    "gromacs": lambda number: number % 10000,
    "openmm": lambda number: f"{(number - 10000 + 0xA000) % 0x10000:X}",
    "vmd": lambda number: f"{number:x}",
    "stars": lambda number: "****",
}


@pytest.mark.parametrize("program", SPELLINGS)
def test_residues_past_9999_are_counted_on(tmp_path, program):
    numbers = range(9990, 10040)
    spelled = [number if number < 10000 else SPELLINGS[program](number) for number in numbers]
    lines = [atom(name, "HOH", number) for number in spelled for name in (" O", " H1")]
    atoms = labelled(tmp_path, [*lines, atom("NA", "NA", 1, "B")], 101)
    assert list(atoms.resids) == [*np.repeat(numbers, 2), 1]


def test_a_negative_residue_number_keeps_to_its_columns(tmp_path):
    atoms = labelled(tmp_path, [atom(" O", number=-123, code="4")], 1, "out.pdb")
    assert list(atoms.resids) == [-234]


def test_over_99999_atoms_go_out_and_come_in_again(tmp_path):
    system = {"file": str(ROOT / "configs/systems/water.data"), "replicate": [11, 11, 11]}
    system["ignore"] = ["bonds", "angles", "charges"]
    first = exported(tmp_path, system, "out.pdb", units="md")
    assert len(first.atoms) == 107811 and list(first.residues.resids) == list(range(1, 35938))
    assert set(first.residues.resnames) == {"HOH"} and list(first.atoms.elements[-3:]) == list("OHH")
    again = labelled(tmp_path, Path(first.filename).read_bytes(), 107811)
    assert list(again.resids) == list(first.atoms.resids)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([atom(" N")] * 3, "has 3 atoms, but the system has 2"),
        (["REMARK"], "no ATOM"),
        (["data_1ABC", "loop_"], "mmCIF"),
        ([atom(" N"), atom(" C")[:50]], "in.pdb:2: the line ends before column 54"),
        ([atom(" N").replace("2.000", "2,000")], "columns 39 to 46"),
        ([atom(" Cα")], "ASCII"),
        ([atom(" N", number="x")], "residue number"),
        (["CRYST1   10.000   10.000   10.000 150.00 150.00 150.00"], "no volume"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, lines, message):
    write(tmp_path / "in.pdb", "\n".join(lines))
    assert message in refusal(tmp_path, xyz_file(tmp_path, ["A 1 1 1"] * 2) | {"pdb": "in.pdb"})


def chains_in_a_tilted_box(folder, count=6, length=40):
    """Random walks that are wrapped into the box, with image counts that are all wrong."""
    draw = np.random.default_rng(1)
    cell = np.array([[20, 0, 0], [7, 20, 0], [-6, 9, 20]])
    steps = draw.normal(size=(count, length, 3)) + [1, 0, 1]
    walks = (1.5 * steps / np.linalg.norm(steps, axis=2, keepdims=True)).cumsum(axis=1)
    walks += draw.uniform(0, 20, (count, 1, 3))
    wrapped = (walks.reshape(-1, 3) @ np.linalg.inv(cell) % 1) @ cell
    rows = [
        f"{i + 1} 0 {i % 2 + 1} {i % 3 - 1} {x} {y} {z} {i % 2} 0 {-(i % 3)}"
        for i, (x, y, z) in enumerate(wrapped)
    ]
    ends = [i for i in range(1, count * length) if i % length]
    bonds = "".join(f"{k + 1} 1 {i} {i + 1}\n" for k, i in enumerate(ends))
    header = f"{len(ends)} bonds\n1 bond types\n7 -6 9 xy xz yz\n"
    more = f"Masses\n\n1 12.011\n2 32.06\n\nBonds\n\n{bonds}"
    system = data_file(folder, rows, "units = real", "full", 2, more, header)
    return system | {"ignore": ["bonds", "charges"], "temperature": 300.0}, cell, walks


@pytest.mark.parametrize(("units", "dt"), [("real", 2), ("md", 0.002)])
@pytest.mark.parametrize("names", [("out.psf", "all.dcd"), ("out.psf", "all.pdb")])
def test_molecules_are_whole_and_centred_in_every_frame(tmp_path, units, dt, names):
    system, cell, walks = chains_in_a_tilted_box(tmp_path)
    stage = NO_STEPS | {"steps": 30, "dt": dt}
    frames = {"every": 10, "format": "gsd" if units == "real" else "h5md"}
    universe = exported(tmp_path, system, *names, units=units, stage=[stage], trajectory=frames)
    atoms = universe.atoms
    assert atoms.masses[:2] == pytest.approx([12.011, 32.06]) and list(atoms.charges[:3]) == [-1, 0, 1]
    assert len(atoms.fragments) == len(atoms.residues) == 6 and len(universe.trajectory) == 4
    shifts = (atoms.positions - walks.reshape(-1, 3)) @ np.linalg.inv(cell)
    assert shifts == pytest.approx(np.repeat(shifts[::40].round(), 40, axis=0), abs=1e-4)
    for frame in universe.trajectory:
        assert triclinic_vectors(frame.dimensions) == pytest.approx(cell, abs=3e-3)
        assert universe.bonds.values(pbc=False).max() < 2.5
        centres = atoms.center_of_mass(compound="fragments") @ np.linalg.inv(cell)
        assert ((centres >= 0) & (centres < 1)).all()
        assert "all.dcd" not in names or frame.time == pytest.approx(0.02 * frame.frame)


def test_a_chain_that_is_bonded_to_its_image_stays_wrapped(tmp_path):
    rows = [f"{i + 1} 1 1 {(5 * i + 11) % 20} 1 1" for i in range(4)]
    bonds = "Bonds\n\n" + "".join(f"{i + 1} 1 {i + 1} {(i + 1) % 4 + 1}\n" for i in range(4))
    system = data_file(tmp_path, rows, style="bond", more=bonds, header="4 bonds\n1 bond types\n")
    universe = exported(tmp_path, system | {"ignore": ["bonds"]}, "out.pdb")
    assert list(universe.atoms.positions[:, 0]) == [11, 16, 1, 6] and len(universe.bonds) == 4


def test_a_group_keeps_its_names_and_one_frame_does_not_replace_all(tmp_path):
    write(tmp_path / "in.pdb", "\n".join(atom(name) for name in (" N", " CA", " C")))
    system = xyz_file(tmp_path, ["A 1 1 1", "B 2 2 2", "A 3 3 3"]) | {"pdb": "in.pdb"}
    frames = {"every": 1, "group": {"types": ["A"]}}
    universe = exported(
        tmp_path, system, "all.psf", "all.dcd", stage=[NO_STEPS | {"steps": 2}], trajectory=frames
    )
    assert list(universe.atoms.names) == ["N", "C"] and universe.atoms.positions[1] == pytest.approx([3] * 3)
    folder = Path(universe.filename).parent
    assert "--force" in perdure("export", folder / "run", folder / "all.dcd", expect=2).stderr
    assert "input" in perdure("export", folder / "run", tmp_path / "in.pdb", "--force", expect=2).stderr
