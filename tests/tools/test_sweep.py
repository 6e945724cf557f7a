"""`perdure sweep` without faults: its points, its bits, and what it refuses."""

import random
import re
import shutil

import pytest
from support.attempts import contents
from support.engine import ENGINE, LIQUID, LOOP, ROOT, call, perdure, run, status, write
from support.sweeps import (
    SMALL,
    TWELVE,
    digests,
    directory_of,
    listing,
    points,
    solo_digests,
    sweep,
    write_sweep,
)

FOUR = "replicas = 2\nsystem.number_density = [0.7, 0.8]"


def values_of(config):
    return [name.split(",")[0].split("=")[1] for name in listing(config)]


def test_points_that_share_a_process_have_the_bits_of_their_solo_runs(tmp_path, device):
    config = write_sweep(tmp_path, FOUR)
    sweep(config, "--at-once", 3, device=device)
    solo = solo_digests(config, tmp_path / "solo")
    assert digests(config) == solo and len(set(solo.values())) == 4
    for name in solo:
        for file in ("thermo.csv", "resolved.toml", "averages.csv"):
            assert (directory_of(config) / name / file).read_bytes() == (
                tmp_path / "solo" / name / file
            ).read_bytes()
    perdure("verify", directory_of(config) / name, "--device", "cpu", "--threads", 1)

    before = contents(directory_of(config))
    assert "4 of 4 points finished" in sweep(config).stdout
    assert contents(directory_of(config)) == before


@pytest.mark.gpu
def test_points_with_more_blocks_than_the_gpu_holds_have_the_bits_of_their_solo_runs(tmp_path):
    base = LIQUID.replace("[4, 4, 4]", "[10, 10, 10]").replace("every = 10\n", "every = 100\n")
    config = write_sweep(tmp_path, "replicas = 16", base + "[tuning]\nthreads_per_particle = 32\n")
    sweep(config, "--at-once", 16, device="gpu")
    assert digests(config) == solo_digests(config, tmp_path / "solo")


def test_names_and_seeds_are_fixed_and_stay_as_the_sweep_grows(tmp_path):
    small = listing(write_sweep(tmp_path, TWELVE))
    # A sweep that an earlier version began must find its points again.
    assert small["number_density=0.7,temperature=1,replica=1"] == 21187574651249
    large = listing(
        write_sweep(
            tmp_path,
            "replicas = 3\n"
            'stage.0.integrator.temperature = { from = 4, to = 0.25, count = 9, scale = "log" }\n'
            '"system.number_density" = { from = 0.5, to = 0.8, step = 0.1 }',
        )
    )
    assert len(small) == 12 and small.items() <= large.items() and len(set(large.values())) == 108
    reseeded = listing(tmp_path / "job.toml", "--set", "seed=8")
    assert reseeded.keys() == large.keys() and not set(reseeded.values()) & set(large.values())
    assert not directory_of(tmp_path / "job.toml").exists()


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("{ from = 0.1, to = 0.45, step = 0.1 }", "0.1 0.2 0.3 0.4"),
        ("{ from = 0.3, to = -0.1, step = 0.1 }", "0.3 0.2 0.1 0 -0.1"),
        ("{ from = 0, to = 1, count = 4 }", "0 0.333333333 0.666666667 1"),
        ('{ from = 0.01, to = 1, count = 5, scale = "log" }', "0.01 0.0316228 0.1 0.316228 1"),
        ('{ from = 1, to = 10, count = 7, scale = "log", round = true }', "1 2 3 5 7 10"),
        ("{ from = 10000000001, to = 10000000003, step = 1 }", "10000000001 10000000002 10000000003"),
    ],
)
def test_ranges_give_the_values_that_one_would_type(tmp_path, written, values):
    base = SMALL + '[[force]]\nkind = "constant_force"\nforce = [1, 1, 0]'
    assert values_of(write_sweep(tmp_path, f"force.1.force.0 = {written}", base)) == values.split()


def test_a_file_of_names_chooses_points(tmp_path):
    config, names = write_sweep(tmp_path, "replicas = 3"), tmp_path / "names.txt"
    names.write_bytes("\ufeffreplica=2 \r\n\r\n# again\r\nreplica=0".encode())
    assert list(listing(config, "--only-from", names)) == ["replica=2", "replica=0"]
    for text, message in [("", "names no point"), ("replica=1\nreplica=3", "names.txt:2:")]:
        assert message in sweep(config, "--only-from", write(names, text), expect=2).stderr


def test_keys_varied_together_move_in_step_and_a_swept_seed_is_kept(tmp_path):
    table = (
        "seed = [5]\n[[sweep.together]]\nsystem.cells = [[3, 3, 3], [3, 3, 4]]\nstage.0.dt = [0.001, 0.002]"
    )
    assert listing(write_sweep(tmp_path, table)) == {
        "cells=3x3x3,dt=0.001,seed=5,replica=0": 5,
        "cells=3x3x4,dt=0.002,seed=5,replica=0": 5,
    }


def test_any_text_makes_a_safe_and_distinct_name(tmp_path):
    rng = random.Random(1)
    texts = {"a", "A", "1", "true", "../x", "a b", "a_b", "$(x)", "é", "-rf", "x" * 60 + "1", "x" * 60 + "2"}
    texts |= {"".join(rng.choices("aA/.,=_ *é", k=rng.randint(1, 4))) + "z" for _ in range(100)}
    long_values = "".join(
        f"{key} = [1.2345678901234567e-05]\n"
        for key in ("system.types.A.mass", "system.temperature", "stage.0.dt")
    )
    for more in ("", long_values):
        names = listing(write_sweep(tmp_path, f"{more}stage.0.name = {sorted(texts)}"))
        assert len({name.lower() for name in names}) == len(texts)
        assert all(re.fullmatch(r"[a-z][\w.,=+-]{1,139}", name, re.ASCII) for name in names)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("replica = 3", 'did you mean "replicas"'),
        ("replicas = 0", "at least 1"),
        ("system.number_density = []", "no value"),
        ("system.number_density = [0.5, 5e-1]", "comes twice"),
        ("system.density = [0.5]", 'did you mean "number_density"'),
        ("stage.0.dt = [0.005, -1]", "in the point dt=-1,replica=0"),
        ("stage.0.integrator.temprature = [1]", 'did you mean "temperature"'),
        ("force.lj.cutoff = [1.5, 30]", "in the point cutoff=30,replica=0"),
        ("stage.melt.dt = [0.1]", "[sweep]: stage.melt.dt: expected an index"),
        ("force.lj.cutoff = [1]\nforce.0.cutoff = [2]", "another key of the sweep"),
        ("stage.0.dt = { from = 1, to = 2 }", "`count` or `step`"),
        ("stage.0.dt = { from = 1, to = 2, step = 1e-9 }", "more than 100000"),
        ('stage.0.dt = { from = 0, to = 2, count = 3, scale = "log" }', "must be positive"),
        ("replicas = 50000\nstage.0.dt = [1, 2, 3]", "more than the 100000 points"),
        ("replicas = 2\nseed = [1, 2]", "one or the other"),
        ("together = [{ stage.0.dt = [1, 2], seed = [1] }]", "varied with it"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(tmp_path, table, message):
    config = write_sweep(tmp_path, table)
    assert message in sweep(config, "--submit", "--dry-run", expect=2).stderr
    assert not directory_of(config).exists()


def test_no_command_ignores_a_sweep_or_mistakes_its_directory(tmp_path):
    config, single = write_sweep(tmp_path, FOUR), write(tmp_path / "single.toml", SMALL)
    for command in ("run", "plan", "energy", "test-kernels"):
        assert "--point" in perdure(command, config, expect=2, cwd=tmp_path).stderr
    assert "108 particles" in perdure("plan", config, "--point", 3, "--device", "cpu").stdout
    assert "0 to 3" in perdure("plan", config, "--point", 4, expect=2).stderr
    assert "no [sweep]" in sweep(single, expect=2).stderr
    assert "without --point" in perdure("plan", single, "--point", 0, expect=2).stderr
    for words, message in [
        (("--set", "system.number_density=1"), "also set by --set"),
        (("--only", "replica=0"), "matches no point"),
        (("--share", "2/2"), "I/N"),
        (("--at-once", 0), "from 1 to"),
        (("--dry-run",), "need --submit"),
        (("--submit", "--sbatch=--array=1-2"), "chooses the array"),
    ]:
        assert message in sweep(config, *words, expect=2).stderr

    sweep(config, "--only", "*0.7,replica=1")
    assert list(digests(config)) == ["number_density=0.7,replica=1"]
    assert "sweep's directory" in run(single, directory_of(config), expect=2).stderr
    assert "single run's" in sweep(config, "--dir", "job.sweep/number_density=0.7,replica=1", expect=2).stderr


def test_a_changed_sweep_runs_what_is_new_and_refuses_other_physics(tmp_path):
    config = write_sweep(tmp_path, "")
    sweep(config)
    first = directory_of(config) / "replica=0"
    before = contents(first)
    sweep(config, "--set", "sweep.replicas=2", "--set", "checkpoint.keep=2")
    assert contents(first) == before and len(digests(config)) == 2
    assert "nothing to submit" in sweep(config, "--set", "checkpoint.keep=2", "--submit", "--dry-run").stdout

    assert "stage.0.dt was 0.005" in sweep(config, "--set", "stage.0.dt=0.004", expect=2).stderr
    assert "stage.0.dt was 0.005" in sweep(config, "--set", "stage.0.dt=0.004", "--once", expect=2).stderr
    assert contents(first) == before
    sweep(config, "--set", "stage.0.steps=220")
    assert (status(first)["step"], points(config)["replica=0"]["state"]) == (220, "finished")


def test_a_job_script_keeps_text_as_text_and_the_config_as_submitted(tmp_path):
    folder = tmp_path / "a 'b' $(touch x) `touch x`\n#SBATCH"
    folder.mkdir()
    write(folder / "two.xyz", '2\nLattice="9 0 0 0 9 0 0 0 9"\nA 0 0 0\nA 1.2 0 0\n')
    base = re.sub(r"lattice.*\ncells.*\nnumber_density.*", 'file = "two.xyz"', SMALL)
    config = write_sweep(folder, "replicas = 3", base, name="it's; touch x.toml")
    name = "$(touch x)'; touch x"
    submit = ("--submit", "--dry-run", "--points-per-task", 2, "--set", f'stage.0.name="{name}"')
    # The scheduler's commands are stand-ins here; tests/slurm has the real ones.
    tools = tmp_path / "tools"
    tools.mkdir()
    for command in ("scontrol", "squeue"):
        write(tools / command, "#!/bin/sh\necho 'MaxArraySize = 10'\n").chmod(0o755)
    env = {"PATH": f"{tools}:/usr/bin:/bin"}
    assert "3 points as 2 tasks" in sweep(config, *submit, env=env).stdout
    config.write_text("edited while the tasks wait")

    script = directory_of(config) / "jobs/1/job.sh"
    for task in ("0", "1"):
        call(
            "bash", script, env={**env, "SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_JOB_ID": "7"}, cwd=tmp_path
        )
    assert len(digests(config)) == 3 and not list(tmp_path.rglob("x"))
    assert name in (directory_of(config) / "replica=2/resolved.toml").read_text()


@pytest.mark.unsanitized
def test_an_engine_elsewhere_finds_the_loop_or_says_that_it_cannot(tmp_path):
    engine, config = shutil.copy(ENGINE, tmp_path / "engine"), write_sweep(tmp_path, "")
    assert "--once" in sweep(config, engine=engine, env={"PATH": str(tmp_path)}, expect=2).stderr
    sweep(config, engine=engine, env={"PERDURE_LOOP": str(LOOP)})
    assert len(digests(config)) == 1


def test_the_example_has_its_points():
    assert len(listing(ROOT / "configs/lj_phase_diagram.toml")) == 36


@pytest.mark.parametrize("name", ["sweep.toml", "sweep.json"])
def test_a_file_of_the_users_is_not_taken_for_the_sweeps_own(tmp_path, name):
    config = write_sweep(tmp_path, "")
    write(tmp_path / name, "# mine\n")
    before = contents(tmp_path)
    assert name in sweep(config, "--dir", ".", expect=2).stderr
    assert contents(tmp_path) == before
