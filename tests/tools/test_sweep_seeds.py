"""Replicas must differ, and a sweep of 0.1.0 goes on with the files and the edits that it took."""

import json
import shutil

import pytest
from support.engine import perdure, run, write
from support.input_files import data_file, state_of, xyz_file
from support.sweeps import SMALL, directory_of, points, sweep, write_sweep

FORCE = '[[force]]\nkind = "lj"\ncutoff = 1.5\nepsilon = 1\nsigma = 1\n'
BATH = "temperature = 1, damping_time = 0.5"


def stages(*integrators):
    return "".join(f"[[stage]]\nsteps = 20\ndt = 0.005\nintegrator = {{ {each} }}\n" for each in integrators)


HOOVER, LANGEVIN = (stages(f'kind = "{kind}", {BATH}') for kind in ("nose_hoover", "langevin"))


@pytest.fixture(scope="module")
def liquid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liquid")
    run(write(folder / "a.toml", SMALL), folder / "a.run", "--threads", 1)
    perdure("export", folder / "a.run", folder / "a.data")
    return f'[system]\nfile = "{folder}/a.data"\n'


@pytest.mark.parametrize(
    ("rest", "table"),
    [
        (HOOVER, "replicas = 2"),
        (HOOVER, "seed = [1, 2]"),
        ("replicate = [2, 1, 1]\n" + HOOVER, "replicas = 2"),
        (LANGEVIN.replace("temperature = 1", "temperature = 0"), "replicas = 2"),
        (stages('kind = "fire", force_tolerance = 1e-3', 'kind = "nve"'), "replicas = 2"),
    ],
)
def test_seeds_that_change_nothing_are_refused(tmp_path, liquid, rest, table):
    config = write_sweep(tmp_path, table, liquid + rest + FORCE)
    message = sweep(config, expect=2).stderr
    assert f"{table.split()[0]} has no effect" in message and "system.temperature" in message
    assert not directory_of(config).exists()
    sweep(config, "--list", "--set", "allow_unused_keys=true")


@pytest.mark.parametrize(
    ("rest", "more"),
    [
        ("temperature = 1\n" + HOOVER, ""),
        (HOOVER + LANGEVIN, ""),
        (stages(f'kind = "bussi", {BATH}'), ""),
        (LANGEVIN, '"stage.0.integrator.temperature" = [0, 1]'),
    ],
)
def test_one_random_number_makes_replicas_differ(tmp_path, liquid, rest, more):
    sweep(write_sweep(tmp_path, f"replicas = 2\n{more}", liquid + rest + FORCE), "--list")


def as_of_the_first_release(config):
    """Its manifest had neither key."""
    path = directory_of(config) / "sweep.json"
    manifest = json.loads(path.read_text())
    del manifest["old_defaults"], manifest["overrides"]
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("form", ["data", "xyz"])
def test_an_old_sweep_reads_its_file_as_it_did(tmp_path, form):
    system = f'[system]\nfile = "in.{form}"\n' + ("box = [9, 9, 9]\n" if form == "xyz" else "")
    config = write_sweep(tmp_path, "replicas = 2", system + FORCE + LANGEVIN)
    data_file(tmp_path, ["1 1 1 1 1", "2 1 3 2 2"])
    xyz_file(tmp_path, ["A 1 1 1", "A 3 2 2"], "")
    sweep(config, "--only", "replica=0")
    shutil.rmtree(directory_of(config) / "replica=0")
    data_file(tmp_path, ["1 1 0.5 1 1 1", "2 1 0.5 3 2 2"], style="")
    xyz_file(tmp_path, ["A 1 1 1", "A 3 2 2"], 'Lattice="5 0 0 0 5 0 0 0 0" pbc="T T F"')
    sweep(config, expect=2)
    as_of_the_first_release(config)
    sweep(config)
    state = state_of(directory_of(config) / "replica=1")
    if form == "data":
        assert list(state["charge"]) == [0.5, 0.5]
    else:
        assert list(state["cell"].reshape(3, 3)[1]) == [9, 9, 9]


def test_the_last_stage_of_an_old_sweep_may_grow(tmp_path):
    config = write_sweep(tmp_path, "replicas = 2", SMALL)
    sweep(config, "--only", "replica=0")
    shutil.rmtree(directory_of(config) / "replica=0")
    as_of_the_first_release(config)
    write_sweep(tmp_path, "replicas = 2", SMALL.replace("steps = 200", "steps = 100"))
    assert "--set may be missing" in sweep(config, expect=2).stderr
    write_sweep(tmp_path, "replicas = 2", SMALL.replace("steps = 200", "steps = 220"))
    sweep(config)
    assert [point["step"] for point in points(config).values()] == [220, 220]
