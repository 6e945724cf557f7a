"""Whole trajectories for other programs, and outputs that replace nothing else."""

import os
import shutil

import h5py
import numpy as np
import pytest
from support.engine import perdure, run, thermo, write
from support.forces import config_of
from support.input_files import NO_STEPS, data_file, newest_checkpoint, started, state_of, xyz_file
from support.outputs import datasets

CHAINS = {
    "chains": 6,
    "chain_length": 4,
    "bond_length": 1.5,
    "box": [9, 10, 11],
    "sequence": ["head", "Cu"],
    "types": {"head": {"mass": 20, "diameter": 2}},
    "temperature": 300,
}
BOND = {"kind": "harmonic_bond", "k": 10, "r0": 1.5}


def chains_run(folder, **trajectory):
    stage = NO_STEPS | {"steps": 600, "dt": 2}
    top = {"units": "real", "stage": [stage], "trajectory": {"every": 4} | trajectory}
    run(config_of(folder, CHAINS, BOND, **top), folder / "job.run", "--threads", 1)
    return folder / "job.run"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {name: chains_run(tmp_path_factory.mktemp(name), format=name) for name in ("h5md", "gsd")}


def expected(runs, name):
    return datasets(runs["h5md"] / "trajectory.h5")[f"particles/trajectory/{name}"]


@pytest.mark.parametrize("source", ["h5md", "gsd"])
def test_a_trajectory_opens_in_ase(runs, tmp_path, source):
    import ase.io

    perdure("export", runs[source], tmp_path / "all.xyz", "--trajectory")
    frames = ase.io.read(tmp_path / "all.xyz", ":")
    assert [atoms.info["step"] for atoms in frames] == list(range(0, 601, 4))
    positions = np.array([atoms.positions - atoms.info["Origin"] for atoms in frames])
    assert positions == pytest.approx(expected(runs, "position/value"), abs=2e-6)
    assert np.array_equal([atoms.arrays["map_shift"] for atoms in frames], expected(runs, "image/value"))
    kinetic_energy = thermo(runs[source])[0]["kinetic_energy"] * ase.units.kcal / ase.units.mol
    assert frames[0].get_kinetic_energy() == pytest.approx(kinetic_energy, rel=1e-5)
    assert list(frames[0].symbols[:2]) == ["X", "Cu"]
    species = [line.split()[0] for line in (tmp_path / "all.xyz").read_text().splitlines()[2:4]]
    assert species == ["head", "Cu"]


def test_an_h5md_trajectory_becomes_the_gsd_one(runs, tmp_path):
    import gsd.hoomd

    perdure("export", runs["h5md"] / "trajectory.h5", tmp_path / "all.gsd")
    with (
        gsd.hoomd.open(tmp_path / "all.gsd") as ours,
        gsd.hoomd.open(runs["gsd"] / "trajectory.gsd") as direct,
    ):
        assert len(ours) == 151
        for frame, other in zip(ours, direct, strict=True):
            assert frame.configuration.step == other.configuration.step
            assert frame.particles.position == pytest.approx(other.particles.position, abs=2e-6)
            for name in ("velocity", "image", "mass", "typeid", "diameter"):
                assert np.array_equal(getattr(frame.particles, name), getattr(other.particles, name))
            assert np.array_equal(frame.bonds.group, other.bonds.group)


def test_a_plain_copy_gives_the_same_frames(runs, tmp_path):
    with h5py.File(runs["h5md"] / "trajectory.h5") as source, h5py.File(tmp_path / "copy.h5", "w") as copy:
        for name, values in datasets(runs["h5md"] / "trajectory.h5").items():
            copy[name] = values
        copy["parameters"].attrs["units"] = "real"
        copy["particles/trajectory/box"].attrs.update(source["particles/trajectory/box"].attrs)
    perdure("export", tmp_path / "copy.h5", tmp_path / "copy.xyz")
    perdure("export", runs["h5md"] / "trajectory.h5", tmp_path / "all.xyz")
    assert (tmp_path / "copy.xyz").read_text() == (tmp_path / "all.xyz").read_text()


def test_a_trajectory_that_lacks_a_segment_is_not_exported(runs, tmp_path):
    copy = shutil.copytree(runs["h5md"], tmp_path / "copy")
    max((copy / "trajectory").glob("frames-*.h5")).unlink()
    perdure("export", copy / "trajectory.h5", tmp_path / "all.xyz", expect=66)
    shutil.rmtree(copy / "checkpoints")
    assert "cannot read" in perdure("export", copy / "trajectory.h5", tmp_path / "all.xyz", expect=2).stderr
    assert not list(tmp_path.glob("all*"))


def test_a_group_keeps_its_fields_and_bonds(tmp_path):
    import ase.io
    import gsd.hoomd

    directory = chains_run(tmp_path, every=300, fields=["position", "force"], group={"ids": [2, 6]})
    for name in ("part.xyz", "part.gsd"):
        perdure("export", directory, tmp_path / name, "--trajectory")
    forces = datasets(directory / "trajectory.h5")["particles/trajectory/force/value"][-1]
    assert ase.io.read(tmp_path / "part.xyz").get_forces() == pytest.approx(forces / 23.060549, rel=1e-6)
    with gsd.hoomd.open(tmp_path / "part.gsd") as file:
        assert file[2].bonds.group.tolist() == [[0, 1], [1, 2], [3, 4]]


@pytest.mark.parametrize("name", ["out.data", "out.gsd", "out.xyz"])
def test_an_export_states_its_units_and_boundaries(tmp_path, name):
    system = {"particles": 20, "box": [9, 9], "dimensions": 2, "periodic": [True, False], "temperature": 300}
    before = started(tmp_path, system | {"default_mass": 40}, units="real")
    perdure("export", next(tmp_path.glob("*/run")), tmp_path / name)
    after = started(tmp_path, {"file": name}, units="metal")
    assert np.array_equal(after["boundary"], before["boundary"])
    assert after["velocity"] == pytest.approx(1000 * before["velocity"])


def test_a_frame_of_a_trajectory_can_start_a_run(runs, tmp_path):
    perdure("export", runs["h5md"], tmp_path / "last.data", "--frame", -1)
    for file in (str(runs["h5md"] / "trajectory.h5"), "last.data"):
        state = started(tmp_path, {"file": file}, BOND, units="real")
        assert state["unwrapped"] == pytest.approx(state_of(runs["h5md"])["unwrapped"], abs=2e-6)


def test_export_refuses_what_would_go_wrong(runs, tmp_path):
    directory = shutil.copytree(runs["gsd"], tmp_path / "run")
    for source, output, message in [
        (directory, tmp_path / "out.mol2", "cannot tell the format"),
        (directory, tmp_path / "none" / "out.xyz", "folder does not exist"),
        (tmp_path, tmp_path / "out.xyz", "no run directory"),
        (directory / "resolved.toml", tmp_path / "out.xyz", "not a checkpoint"),
        (directory / "trajectory.gsd", tmp_path / "out.data", "--frame"),
    ]:
        assert message in perdure("export", source, output, expect=2).stderr
    newest_checkpoint(directory).write_bytes(b"torn")
    assert "damaged" in perdure("export", directory, tmp_path / "last", "--format", "xyz").stderr
    assert "step=0" in (tmp_path / "last").read_text()


def test_no_mass_is_changed_to_suit_a_format(tmp_path):
    started(tmp_path, xyz_file(tmp_path, ["A 1 1 1 2", "A 9 9 9 3"], columns=":masses:R:1"))
    assert (
        "one mass for each type"
        in perdure("export", next(tmp_path.glob("*/run")), tmp_path / "out.data", expect=2).stderr
    )
    assert not list(tmp_path.glob("out*"))


def test_a_gsd_trajectory_keeps_its_units_away_from_its_run(runs, tmp_path):
    shutil.copy(runs["gsd"] / "trajectory.gsd", tmp_path)
    velocities = started(tmp_path, {"file": "trajectory.gsd", "ignore": ["bonds"]}, units="metal")["velocity"]
    assert velocities == pytest.approx(1000 * state_of(runs["gsd"])["velocity"])


def test_no_export_replaces_an_input_or_a_file_of_a_run(tmp_path):
    config = config_of(
        tmp_path, data_file(tmp_path, ["1 1 1 1 1"]), stage=[NO_STEPS], trajectory={"every": 1}
    )
    first = tmp_path / "first.run"
    run(config, first)
    perdure("export", first, tmp_path / "middle.data")
    run(config, tmp_path / "second.run", settings={"system.file": "middle.data"})
    (tmp_path / "link.data").symlink_to(first / "thermo.csv")
    own = [path for path in first.rglob("*") if path.is_file()]
    for path in (*own, *(tmp_path / name for name in ("in.data", "middle.data", "link.data"))):
        before = path.read_bytes()
        refusal = perdure("export", first, path, "--format", "lammps", "--force", expect=2).stderr
        assert "that would replace" in refusal and path.read_bytes() == before
    perdure("export", first, first / "trajectory.gsd", expect=2)
    perdure("export", first, first / "final.gsd")


@pytest.mark.parametrize("name", ["out.data", "out.gsd", "out.xyz"])
def test_only_an_earlier_export_is_replaced_unasked(runs, tmp_path, name):
    output = write(tmp_path / name, "the only copy")
    assert "--force" in perdure("export", runs["gsd"], output, expect=2).stderr
    assert output.read_text() == "the only copy"
    perdure("export", runs["gsd"], output, "--force")
    perdure("export", runs["gsd"], output)
    perdure("export", runs["h5md"], output, "--frame", 0, expect=2)
    output.write_bytes(output.read_bytes() + b"\n")
    perdure("export", runs["gsd"], output, expect=2)
    if name != "out.data":
        perdure("export", runs["gsd"], output, "--trajectory", "--force")
        perdure("export", runs["gsd"], output, "--trajectory")
        perdure("export", runs["gsd"], output, expect=2)


def test_an_export_follows_its_run_unless_another_run_reads_it(runs, tmp_path):
    output = tmp_path / "state.data"
    perdure("export", runs["gsd"], output, "--frame", 0)
    if not os.listxattr(output):
        pytest.skip("this file system keeps no extended attributes")
    first = output.read_text()
    perdure("export", runs["gsd"], output)
    assert output.read_text() != first
    run(
        config_of(tmp_path, {"file": "state.data", "ignore": ["bonds"]}, stage=[NO_STEPS], units="real"),
        tmp_path / "runs" / "c",
    )
    assert "an input of the run" in perdure("export", runs["gsd"], output, "--frame", 0, expect=2).stderr


def test_no_table_and_no_report_replaces_a_users_own(runs, tmp_path):
    table = write(tmp_path / "pair.csv", "r,energy\n1,1\n2,0.5\n3,0\n")
    other = write(tmp_path / "measured.csv", "time,signal\n1,2\n")
    page = write(tmp_path / "index.html", "<p>my page</p>")
    before = [path.read_text() for path in (table, other, page)]
    config = config_of(
        tmp_path, {"particles": 1, "box": [9, 9, 9]}, {"kind": "table", "file": "pair.csv", "cutoff": 3}
    )
    assert "an input" in perdure("energy", config, "--forces", table, expect=2).stderr
    perdure("energy", config, "--forces", other, expect=2)
    perdure("report", runs["gsd"], "-o", page, expect=2)
    assert [path.read_text() for path in (table, other, page)] == before
