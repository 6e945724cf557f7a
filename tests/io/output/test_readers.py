"""h5py, MDAnalysis and gsd read what a run writes."""

import shutil
import sys

import h5py
import numpy as np
import pytest
from support import engine
from support.outputs import assert_same_run, checkpoints, datasets

GAS = """\
units = "{units}"

[system]
file = "start.gsd"
ignore = ["bonds", "angles", "dihedrals", "charges"]

[[stage]]
steps = 40
dt = 0.25
integrator = {{ kind = "nve" }}

[checkpoint]
every = 15

[trajectory]
every = 1
format = "{format}"
"""
COUNT = 200
BOXES = {"tilted": [10, 11, 12, 0.2, -0.1, 0.3], "plane": [10, 11, 0, 0, 0, 0]}


def edges_of(box):
    lx, ly, lz, xy, xz, yz = box
    return np.array([[lx, 0, 0], [xy * ly, ly, 0], [xz * lz, yz * lz, lz or 1]])


def run_gas(folder, trajectory_format, box=BOXES["tilted"], units="reduced"):
    """Particles without forces, so that every frame is known from the first. Returns it and the run."""
    import gsd.hoomd

    chance = np.random.default_rng(3)
    in_space = [1, 1, box[2] != 0]
    start = gsd.hoomd.Frame()
    start.configuration.box = box
    particles = start.particles
    particles.N, particles.types, particles.typeid = COUNT, ["A", "long name"], np.arange(COUNT) % 2
    particles.position = chance.uniform(-0.499, 0.499, (COUNT, 3)) * in_space @ edges_of(box)
    particles.velocity = (chance.uniform(-1, 1, (COUNT, 3)) * in_space).astype("f4")
    particles.image = chance.integers(-2, 3, (COUNT, 3)) * in_space
    particles.mass, particles.charge, particles.diameter = chance.uniform(1, 2, (3, COUNT)).astype("f4")
    particles.orientation = np.eye(4)[np.arange(COUNT) % 2 * 3]
    for members, terms in enumerate((start.bonds, start.angles, start.dihedrals), 2):
        terms.N, terms.types, terms.typeid = 3, ["x", "yy"], [1, 0, 1]
        terms.group = np.arange(3 * members).reshape(3, members)
    with gsd.hoomd.open(folder / "start.gsd", "w") as file:
        file.append(start)
    engine.run(
        engine.write(folder / "gas.toml", GAS.format(units=units, format=trajectory_format)), folder / "run"
    )
    return start, folder / "run"


def assert_flies_straight(start, time, positions, images):
    edges = edges_of(start.configuration.box)
    expected = start.particles.position + start.particles.image @ edges + time * start.particles.velocity
    np.testing.assert_allclose(positions + images @ edges, expected, rtol=0, atol=2e-5)
    assert np.abs(positions @ np.linalg.inv(edges)).max() <= 0.5


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_gsd_holds_everything(tmp_path, box):
    import gsd.hoomd

    start, run = run_gas(tmp_path, "gsd", box)
    with gsd.hoomd.open(run / "trajectory.gsd") as file:
        frames = list(file)
    assert [frame.configuration.step for frame in frames] == list(range(41))
    for step, frame in enumerate(frames):
        assert frame.log["time"] == step / 4
        assert frame.configuration.dimensions == (3 if box[2] else 2)
        np.testing.assert_allclose(frame.configuration.box, box, rtol=1e-6)
        assert_flies_straight(start, step / 4, frame.particles.position, frame.particles.image)
    for name in ("types", "typeid", "mass", "charge", "diameter", "velocity", "orientation"):
        np.testing.assert_array_equal(getattr(frames[-1].particles, name), getattr(start.particles, name))
    for family in ("bonds", "angles", "dihedrals"):
        for name in ("types", "typeid", "group"):
            ours, theirs = (getattr(getattr(frame, family), name) for frame in (frames[-1], start))
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_h5md_holds_everything_wherever_it_is_moved(tmp_path, box):
    start, run = run_gas(tmp_path, "h5md", box)
    moved = shutil.move(run, tmp_path / "50% moved")
    assert len(list(moved.glob("trajectory/frames-*.h5"))) > 1
    with h5py.File(moved / "trajectory.h5") as file:
        assert list(file["h5md"].attrs["version"]) == [1, 1]
        assert file["h5md/creator"].attrs["name"] == b"perdure"
        assert list(file["parameters/type_names"]) == [b"A", b"long name"]
        group = file["particles/trajectory"]
        assert list(group["box"].attrs["boundary"]) == [b"periodic"] * 2 + [
            b"periodic" if box[2] else b"none"
        ]
        assert list(group["position/step"]) == list(range(41))
        for element in ("box/edges", "image", "velocity", "orientation"):
            assert group[f"{element}/step"] == group["position/step"]
            assert group[f"{element}/time"] == group["position/time"]
        for i, time in enumerate(group["position/time"]):
            assert_flies_straight(start, time, group["position/value"][i], group["image/value"][i])
            np.testing.assert_allclose(group["box/edges/value"][i], edges_of(box), rtol=1e-6)
        for name in ("velocity", "orientation"):
            np.testing.assert_array_equal(group[f"{name}/value"][-1], getattr(start.particles, name))
        for ours, theirs in {"species": "typeid", "mass": "mass", "charge": "charge"}.items():
            np.testing.assert_array_equal(group[ours], getattr(start.particles, theirs))
        assert len(set(group["id"])) == COUNT


@pytest.mark.parametrize("units, picoseconds", [("reduced", 1), ("real", 1e-3), ("metal", 1)])
def test_mdanalysis_opens_h5md(tmp_path, units, picoseconds):
    import MDAnalysis

    start, run = run_gas(tmp_path, "h5md", units=units)
    path = str(run / "trajectory.h5")
    universe = MDAnalysis.Universe.empty(COUNT).load_new(
        path, format="H5MD", convert_units=units != "reduced"
    )
    assert len(universe.trajectory) == 41
    frame = universe.trajectory[40]
    assert frame.time == pytest.approx(10 * picoseconds)
    assert frame.volume == pytest.approx(10 * 11 * 12)
    np.testing.assert_allclose(frame.velocities * picoseconds, start.particles.velocity, rtol=1e-6)
    images = datasets(path)["particles/trajectory/image/value"][40]
    assert_flies_straight(start, 10, frame.positions, images)


def test_mdanalysis_opens_gsd(tmp_path):
    import MDAnalysis

    start, run = run_gas(tmp_path, "gsd")
    universe = MDAnalysis.Universe(str(run / "trajectory.gsd"), to_guess=())
    assert (len(universe.trajectory), len(universe.bonds)) == (41, 3)
    np.testing.assert_allclose(universe.atoms.positions, start.particles.position, atol=1e-6)


def test_h5py_reads_a_checkpoint(tmp_path):
    import xxhash

    engine.run(engine.write(tmp_path / "liquid.toml"), tmp_path / "run")
    path = checkpoints(tmp_path / "run")[-1]
    with h5py.File(path) as file:
        assert (file.attrs["format_version"], file.attrs["step"]) == (2, 200)
        assert file.attrs["digest"].decode() == engine.status(tmp_path / "run")["digest"]
        assert file["state/particles/velocity"].shape == (256, 3)
        assert b"langevin" in file["texts/config"][()]
    whole = path.read_bytes()
    lines, _, rest = whole[:1024].partition(b"xxh3-128 ")
    assert lines == b"perdure checkpoint\nversion 2\nbytes %d\n" % len(whole)
    assert rest.rstrip(b"\0") == xxhash.xxh3_128_hexdigest(lines + whole[1024:]).encode() + b"\n"


def test_many_checkpoints_leave_few_files_to_hold_open(tmp_path):
    config = engine.write(tmp_path / "liquid.toml")
    settings = {"stage.0.steps": 100, "trajectory.every": 1}
    engine.run(config, tmp_path / "often", settings={**settings, "checkpoint.every": 1})
    engine.run(config, tmp_path / "seldom", settings=settings)
    assert_same_run(tmp_path / "often", tmp_path / "seldom")
    script = """
import h5py, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
print(sum(h5py.File(sys.argv[1])["particles/trajectory/position/step"][()]))
"""
    assert int(engine.call(sys.executable, "-c", script, tmp_path / "often" / "trajectory.h5").stdout) == 5050
