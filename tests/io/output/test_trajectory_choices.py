"""A trajectory's schedule, fields and group, against a trajectory that has everything at every step."""

import re
import signal

import h5py
import numpy as np
import pytest
from support import engine
from support.outputs import assert_same_run, datasets

CHAINS = """\
seed = 5

[system]
chains = 5
chain_length = 6
bond_length = 1.0
fold_distance = 1.1
number_density = 0.2
temperature = 1.0
angles = true
dihedrals = true
ignore = ["angles", "dihedrals", "charges"]
sequence = ["A", "A", "A", "A", "B", "A"]
types.A = { charge = 0.5, mass = 2.0 }
types.B = { charge = -0.5 }

[[force]]
kind = "harmonic_bond"
k = 50.0
r0 = 0.9

[[stage]]
steps = 30
dt = 0.01
integrator = { kind = "langevin", temperature = 1.0, damping_time = 1.0 }

[[stage]]
steps = 40
dt = 0.001
integrator = { kind = "active_brownian", friction = 1, temperature = 1, speed = 1, rotational_diffusion = 1 }

[checkpoint]
every = 10

[trajectory]
"""
FIELDS = ["position", "image", "velocity", "orientation", "force"]
GROUP = '{ types = ["A"], ids = [3, 28] }'
MEMBERS = [i for i in range(2, 28) if i % 6 != 4]
LOGARITHMIC = {"schedule": "logarithmic"}
formats = pytest.mark.parametrize("form", ["h5md", "gsd"])


def command(folder, keys, more=None):
    settings = {f"trajectory.{key}": value for key, value in keys.items()} | (more or {})
    return [engine.write(folder / "chains.toml", CHAINS), *engine.sets(settings)]


def run(directory, keys, *arguments, more=None, **options):
    config, *settings = command(directory.parent, keys, more)
    return engine.run(config, directory, "--threads", 1, *settings, *arguments, **options)


def frames(directory):
    """{field: {step: array}}, with only what each frame itself holds."""
    import gsd.fl

    found = {}
    if (directory / "trajectory.h5").exists():
        with h5py.File(directory / "trajectory.h5") as file:
            for field, group in file["particles/trajectory"].items():
                if field in FIELDS:
                    found[field] = dict(zip(group["step"][()], group["value"][()], strict=True))
        return found
    with gsd.fl.open(str(directory / "trajectory.gsd"), "r") as file:
        for i in range(file.nframes):
            for field in FIELDS:
                chunk = "log/particles/force" if field == "force" else f"particles/{field}"
                if file.chunk_exists(i, chunk):
                    step = file.read_chunk(i, "configuration/step")[0]
                    found.setdefault(field, {})[step] = file.read_chunk(i, chunk)
    return found


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for form in ("h5md", "gsd"):
        run(folder / form, {"every": 1, "format": form, "fields": FIELDS})
    return folder


def assert_part_of(directory, whole, fields, steps, members=slice(None)):
    found, expected = frames(directory), frames(whole)
    assert set(found) == set(fields)
    for field in fields:
        assert list(found[field]) == [step for step in steps if field != "orientation" or step > 30]
        for step, values in found[field].items():
            np.testing.assert_array_equal(values, expected[field][step][members])
    assert engine.status(directory)["digest"] == engine.status(whole)["digest"]


@pytest.mark.parametrize(
    "keys, steps",
    [
        (LOGARITHMIC, [0, 1, 2, 4, 8, 16, 32, 64]),
        (LOGARITHMIC | {"base": 10, "frames_per_power": 5}, [0, 1, 2, 3, 4, 6, 10, 16, 25, 40, 63]),
        (LOGARITHMIC | {"base": 3, "every": 27, "from_step": 30}, [30, 31, 33, 39, 57, 58, 60, 66]),
        ({"every": 20, "from_step": 33}, [33, 40, 60]),
    ],
)
def test_frames_follow_the_schedule(tmp_path, whole, keys, steps):
    result = run(tmp_path / "run", keys)
    assert_part_of(tmp_path / "run", whole / "h5md", FIELDS[:4], steps)
    assert f"({len(steps)} frames of" in result.stdout


@formats
@pytest.mark.parametrize(
    "fields",
    [["force"], ["velocity", "orientation"], FIELDS],
    ids=str,
)
def test_kills_leave_the_chosen_fields_of_the_group(tmp_path, whole, form, fields, device):
    keys = LOGARITHMIC | {"every": 8, "format": form, "fields": fields, "group": GROUP}
    run(tmp_path / "unbroken", keys)
    steps = [step for step in range(71) if step % 8 in (0, 1, 2, 4)]
    assert_part_of(tmp_path / "unbroken", whole / form, fields, steps, MEMBERS)
    run(tmp_path / "cut", keys, "--inject", "kill@37", expect=-signal.SIGKILL, device=device)
    run(tmp_path / "cut", keys, more={"stage.1.steps": 19}, device=device)
    run(tmp_path / "cut", keys, device=device)
    assert_same_run(tmp_path / "cut", tmp_path / "unbroken")
    engine.perdure("verify", tmp_path / "cut")


@formats
def test_forces_are_those_of_the_positions(whole, form):
    found = frames(whole / form)
    length = (30 / 0.2) ** (1 / 3)
    for step in (0, 30, 31, 70):
        bonds = np.diff(found["position"][step].reshape(5, 6, 3), axis=1)
        bonds -= length * np.round(bonds / length)
        pulls = 50 * bonds * (1 - 0.9 / np.linalg.norm(bonds, axis=2, keepdims=True))
        expected = np.diff(np.pad(pulls, [(0, 0), (1, 1), (0, 0)]), axis=1).reshape(30, 3)
        np.testing.assert_allclose(found["force"][step], expected, atol=2e-4)


def test_a_group_in_gsd_keeps_the_terms_that_lie_within_it(tmp_path, whole):
    import gsd.hoomd
    import MDAnalysis

    run(tmp_path / "run", {"every": 35, "format": "gsd", "group": GROUP, "fields": ["position"]})
    path = str(tmp_path / "run/trajectory.gsd")
    with gsd.hoomd.open(path) as ours, gsd.hoomd.open(whole / "gsd/trajectory.gsd") as theirs:
        part, everything = ours[-1], theirs[-1]
    assert list(part.log["particles/id"]) == [i + 1 for i in MEMBERS]
    for name in ("typeid", "mass", "charge", "position"):
        np.testing.assert_array_equal(
            getattr(part.particles, name), getattr(everything.particles, name)[MEMBERS]
        )
    for family, count in {"bonds": 13, "angles": 8, "dihedrals": 4}.items():
        kept = [term for term in getattr(everything, family).group.tolist() if set(term) <= set(MEMBERS)]
        assert np.array(MEMBERS)[getattr(part, family).group].tolist() == kept
        assert getattr(part, family).N == len(kept) == count
    universe = MDAnalysis.Universe(path, to_guess=())
    assert (len(universe.atoms), len(universe.bonds), len(universe.trajectory)) == (len(MEMBERS), 13, 3)
    again = engine.write(tmp_path / "again.toml", '[system]\nfile = "run/trajectory.gsd"\n')
    assert "padding" not in engine.perdure("energy", again, "--device", "cpu").stderr


@pytest.mark.parametrize("field", ["position", "velocity", "force"])
def test_mdanalysis_reads_any_one_field_of_a_group_in_h5md(tmp_path, field):
    import MDAnalysis

    run(
        tmp_path / "run",
        LOGARITHMIC | {"group": GROUP, "fields": [field]},
        more={"units": "real", "system.default_mass": 1},
    )
    path = tmp_path / "run/trajectory.h5"
    assert list(datasets(path)["particles/trajectory/id"]) == [i + 1 for i in MEMBERS]
    frame = MDAnalysis.Universe.empty(len(MEMBERS)).load_new(str(path), format="H5MD").trajectory[-1]
    name, factor = {
        "position": ("positions", 1),
        "velocity": ("velocities", 1000),
        "force": ("forces", 4.184),
    }[field]
    np.testing.assert_allclose(getattr(frame, name), factor * frames(tmp_path / "run")[field][64], rtol=1e-6)


def test_mdanalysis_reads_forces_in_metal_units(tmp_path):
    import MDAnalysis

    run(
        tmp_path / "run",
        {"every": 1, "fields": FIELDS},
        more={"units": "metal", "system.default_mass": 1, "stage.0.steps": 0, "stage.1.steps": 0},
    )
    path = str(tmp_path / "run/trajectory.h5")
    universe = MDAnalysis.Universe.empty(30).load_new(path, format="H5MD", convert_units=False)
    np.testing.assert_array_equal(universe.trajectory[0].forces, frames(tmp_path / "run")["force"][0])


@formats
def test_the_plan_gives_the_size_of_the_file(tmp_path, form):
    keys = LOGARITHMIC | {
        "every": 5,
        "format": form,
        "group": '{ types = ["A"] }',
        "fields": ["position", "force"],
    }
    more = {"system.chains": 200}
    plan = engine.perdure("plan", *command(tmp_path, keys, more), "--device", "cpu").stdout
    size, unit = re.search(r"trajectory +([\d.]+) (\w+)", plan).groups()
    run(tmp_path / "run", keys, more=more)
    written = sum(
        path.stat().st_size
        for path in (tmp_path / "run").glob("trajectory*/*" if form == "h5md" else "*.gsd")
    )
    assert unit == "MiB" and float(size) * 2**20 == pytest.approx(written, rel=0.08)


def test_a_change_is_refused_once_there_are_frames(tmp_path):
    keys = LOGARITHMIC | {"group": GROUP}
    run(tmp_path / "run", keys, more={"stage.1.steps": 5})
    for change in (
        {"every": 16},
        {"base": 3},
        {"frames_per_power": 2},
        {"from_step": 60},
        {"fields": ["position"]},
        {"group.ids": [3, 27]},
    ):
        assert f"trajectory.{next(iter(change))}" in run(tmp_path / "run", keys | change, expect=2).stderr
    run(tmp_path / "run", keys | {"base": 2, "from_step": 0, "fields": FIELDS[3::-1]})


@formats
def test_a_trajectory_may_be_added_or_changed_before_its_first_frame(tmp_path, whole, form):
    keys = LOGARITHMIC | {"format": form, "from_step": 46}
    run(tmp_path / "run", {"every": 0}, more={"stage.1.steps": 5})
    assert "trajectory.from_step" in run(tmp_path / "run", keys | {"from_step": 35}, expect=2).stderr
    early = {"every": 1, "format": form, "from_step": 43, "fields": ["force"]}
    run(tmp_path / "run", early, "--inject", "kill@49", expect=-signal.SIGKILL)
    assert "trajectory.format" in run(tmp_path / "run", {"every": 0}, expect=2).stderr
    run(tmp_path / "run", keys)
    assert_part_of(tmp_path / "run", whole / form, FIELDS[:4], [46, 47, 48, 50, 54, 62])


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"every": 1, "base": 2}, 'base: this needs schedule = "logarithmic"'),
        ({"schedule": "log"}, 'the choices are "linear", "logarithmic"'),
        (LOGARITHMIC | {"base": 1}, "base: must be at least 2"),
        (LOGARITHMIC | {"frames_per_power": 10**9}, "must be at most 1000"),
        (LOGARITHMIC | {"from_step": -1}, "from_step: must be at least 0"),
        (LOGARITHMIC | {"fields": ["positions"]}, 'did you mean "position"'),
        (LOGARITHMIC | {"fields": []}, "at least one of"),
        (LOGARITHMIC | {"fields": ["image", "force"]}, 'without "position"'),
        (LOGARITHMIC | {"group": "{ ids = [40, 50] }"}, "trajectory.group: no particle is in this group"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_directory(tmp_path, keys, message):
    assert message in run(tmp_path / "run", keys, expect=2).stderr
    assert not (tmp_path / "run").exists()


def test_a_schedule_can_be_planned_at_the_largest_steps(tmp_path):
    more = {"start_step": 2**62, "stage.1.steps": 2**59 - 30}
    assert (
        "(61 frames"
        in engine.perdure("plan", *command(tmp_path, LOGARITHMIC, more), "--device", "cpu").stdout
    )
