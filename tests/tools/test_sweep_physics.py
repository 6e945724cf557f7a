"""A sweep has one physics: what it refuses to run, and what it refuses to pool."""

import csv
import json
import shutil

import pytest
from support.attempts import contents
from support.engine import perdure, run, thermo, write
from support.outputs import checkpoints
from support.sweeps import SMALL, digests, directory_of, sweep, write_sweep

HOT = ("--set", "stage.0.integrator.temperature=3")
LATER = """
[[stage]]
steps = 100
dt = 0.005
integrator = { kind = "langevin", temperature = 1.0, damping_time = 0.1 }
"""
SHARED = SMALL.replace("params.A.A = { epsilon = 1.0, sigma = 1.0 }", "epsilon = 1.0\nsigma = 1.0")
MIXTURE = SHARED.replace("[[force]]", "types.A.fraction = 1\ntypes.B.fraction = 0\n[[force]]")
PAIR = '2\nLattice="9 0 0 0 9 0 0 0 9"\nA 0 0 0\nA {} 0 0\n'


def in_stage(base, line):
    return base.replace("dt = 0.005", f"dt = 0.005\n{line}", 1)


def from_file(name):
    return f'[system]\nfile = "{name}"\n' + SMALL[SMALL.index("[[force]]") :]


def means(config, *arguments, **options):
    path = config.parent / "means.csv"
    path.unlink(missing_ok=True)
    result = perdure("status", directory_of(config), "--csv", path, *arguments, **options)
    return list(csv.DictReader(path.read_text().splitlines())) if result.returncode == 0 else result.stderr


@pytest.mark.parametrize("how", [(), ("--once",), ("--submit", "--dry-run")])
def test_the_points_that_are_not_chosen_still_bind_the_config(tmp_path, how):
    config = write_sweep(tmp_path, "replicas = 2")
    sweep(config, "--only", "replica=0")
    before = contents(directory_of(config))
    assert "integrator.temperature" in sweep(config, "--only", "replica=1", *HOT, *how, expect=2).stderr
    assert contents(directory_of(config)) == before


def test_a_new_replica_is_not_built_from_an_edited_file(tmp_path):
    write(tmp_path / "start.xyz", PAIR.format(1.2))
    config = write_sweep(tmp_path, "replicas = 2", from_file("start.xyz"))
    sweep(config, "--only", "replica=0")
    write(tmp_path / "start.xyz", PAIR.format(1.3))
    assert "system.file" in sweep(config, expect=2).stderr


@pytest.mark.parametrize(
    ("table", "setting"),
    [
        ("replicas = 2", "stage.0.integrator.temperature=3"),
        ("replicas = 2", "stage.0.equilibration_steps=100"),
        ("force.lj.params.A.A.epsilon = [1, 1.5]", "stage.0.integrator.temperature=3"),
    ],
)
def test_unlike_points_are_never_put_together(tmp_path, table, setting):
    config = write_sweep(tmp_path, table)
    sweep(config)
    assert all(row["pressure_mean"] for row in means(config))
    odd = list(digests(config))[1]
    shutil.rmtree(directory_of(config) / odd)
    run(config, directory_of(config) / odd, "--point", odd, "--set", setting, "--threads", 1)

    key = setting.split("=")[0]
    assert key in means(config, expect=2)
    assert [bool(row["pressure_mean"]) for row in means(config, "--each-replica")] == [True, True]
    assert key in perdure("report", directory_of(config)).stderr
    assert 'id="means"' not in (directory_of(config) / "report.html").read_text()


def test_replicas_count_only_in_the_stages_in_which_they_differ(tmp_path):
    run(write(tmp_path / "first.toml", SMALL), tmp_path / "first", "--threads", 1)
    base = from_file(checkpoints(tmp_path / "first")[-1]).replace('"langevin"', '"nose_hoover"') + LATER
    config = write_sweep(tmp_path, "replicas = 3", base.replace("steps = 200", "steps = 3000"))
    sweep(config)
    same, distinct = means(config)
    alone = means(config, "--each-replica")[0]
    assert (same["replicas"], distinct["replicas"]) == ("1", "3")
    errors = {key: cell for key, cell in same.items() if key.endswith("_error")}
    assert errors.items() <= alone.items() and any(float(cell or 0) > 0 for cell in errors.values())


@pytest.mark.parametrize(
    ("base", "table"),
    [
        (in_stage(SHARED, "forces.lj.epsilon = 3"), "force.lj.epsilon = [1, 2]"),
        (in_stage(SMALL, "forces.lj.epsilon = 3"), "force.lj.params.A.A.epsilon = [1, 2]"),
        (in_stage(SMALL, "forces.lj.cutoff = 1.3"), "replicas = 2\nforce.0.cutoff = [1.4, 1.5]"),
        (in_stage(SHARED, "forces.lj = false"), "force.lj.sigma = [1, 1.1]\nstage.0.steps = [10, 20]"),
        (MIXTURE, "force.lj.params.A.B.epsilon = [1, 2]"),
        (MIXTURE, "system.types.B.mass = [1, 2]"),
        (from_file("one.xyz"), 'system.file = ["one.xyz", "same.xyz"]'),
    ],
    ids=["replaced", "replaced by type", "cutoff", "off", "absent pair", "absent type", "same file"],
)
def test_a_swept_key_that_does_nothing_is_refused(tmp_path, base, table):
    for name in ("one.xyz", "same.xyz"):
        write(tmp_path / name, PAIR.format(1.2))
    config = write_sweep(tmp_path, table, base)
    key = next(line.split(" =")[0] for line in table.splitlines() if "." in line)
    assert key.split(".")[-1] in sweep(config, expect=2).stderr
    assert not directory_of(config).exists()
    sweep(config, "--list", "--set", "allow_unused_keys=true")


def test_a_key_that_acts_in_some_stage_or_point_is_swept(tmp_path):
    sweep(
        write_sweep(tmp_path, "force.lj.epsilon = [1, 2]", in_stage(SHARED, "forces.lj.epsilon = 3") + LATER),
        "--list",
    )
    shares = "[[sweep.together]]\nsystem.types.A.fraction = [1, 0.5]\nsystem.types.B.fraction = [0, 0.5]"
    table = f"system.types.B.mass = [1, 2]\ntuning.skin = [0.2, 0.3]\n{shares}"
    assert len(sweep(write_sweep(tmp_path, table, MIXTURE), "--list").stdout.splitlines()) == 9


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "as 0.1.0 left it"])
def test_a_dropped_override_is_refused_before_any_point_has_begun(tmp_path, recorded):
    config = write_sweep(tmp_path, "replicas = 2", SMALL + LATER)
    hot = ("--set", "stage.1.integrator.temperature=4")
    sweep(config, *hot, "--set", "checkpoint.keep=1", "--only", "replica=0")
    shutil.rmtree(directory_of(config) / "replica=0")
    if not recorded:
        manifest = json.loads((directory_of(config) / "sweep.json").read_text())
        del manifest["overrides"]
        write(directory_of(config) / "sweep.json", json.dumps(manifest))
    for how in ((), ("--once",), ("--submit", "--dry-run")):
        assert "stage.1.integrator.temperature was 4" in sweep(config, *how, expect=2).stderr
    sweep(config, *hot, "--only", "replica=0")
    assert thermo(directory_of(config) / "replica=0")[-1]["temperature"] > 2.5


def test_an_override_may_move_into_the_config_or_be_given_up_on_purpose(tmp_path):
    config = write_sweep(tmp_path, "")
    sweep(config, "--set", "stage.0.steps=50")
    write_sweep(tmp_path, "", SMALL.replace("steps = 200", "steps = 50"))
    sweep(config)
    sweep(config, "--set", "stage.0.steps=100")
    write_sweep(tmp_path, "")
    assert "--accept-config-change" in sweep(config, expect=2).stderr
    sweep(config, "--accept-config-change")
    assert thermo(directory_of(config) / "replica=0")[-1]["step"] == 200
