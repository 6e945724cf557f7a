"""Analyses through kills, stops, extensions and changes to the config."""

import re
import shutil
import signal

import pytest
from support.analysis import analysis_bytes, every_kind, table
from support.attempts import contents, events, inject
from support.dynamics import stage, thermostat, toml, write_config
from support.engine import BUILD, loop, perdure, run, sets
from support.outputs import assert_same_run, checkpoints, last_state

HEAT = thermostat("langevin", 1.0)
MELT = {"chains": 120, "chain_length": 4, "number_density": 0.8, "bond_length": 1.0, "temperature": 1.0}
MELT |= {"types": {"A": {}, "B": {"mass": 2.0}}, "sequence": ["A", "B"]}
FORCES = [
    {"kind": "cosine_core", "cutoff": 1.1, "a": 5.0, "bonded_weights": [0, 1, 1]},
    {"kind": "harmonic_bond", "k": 50.0, "r0": 1.0},
]
SQUEEZE = stage(30, HEAT, name="squeeze", box={"number_density": 0.9})
HOLD = stage(90, HEAT, name="hold")
ALL = [*every_kind(3, 2.0, stages="all"), {"kind": "chain_size", "every": 3, "stages": "all"}]
RDF = {"kind": "rdf", "every": 5, "r_max": 2.0, "stages": "all"}
MSD = {"kind": "msd", "every": 5, "stages": "all"}


def config_with(folder, analyses, stages=(SQUEEZE, HOLD)):
    return write_config(
        folder / "job.toml",
        MELT,
        FORCES,
        list(stages),
        analysis=analyses,
        checkpoint={"every": 20, "keep": 9},
    )


def go(folder, name, analyses, stages=(SQUEEZE, HOLD), *arguments, **options):
    return run(config_with(folder, analyses, stages), folder / name, "--threads", 1, *arguments, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    go(folder, "run", ALL)
    assert len(analysis_bytes(folder / "run")) == 6
    return folder / "run"


def test_sampling_leaves_the_trajectory_alone(tmp_path, unbroken):
    go(tmp_path, "plain", [])
    assert last_state(tmp_path / "plain") == last_state(unbroken)
    assert (tmp_path / "plain/thermo.csv").read_bytes() == (unbroken / "thermo.csv").read_bytes()
    assert not (tmp_path / "plain/analysis").exists()


def test_faults_threads_and_devices_change_no_byte(tmp_path, device, unbroken):
    faults = inject("kill@1", "kill@30", "sticky@48", "kill@61", "kill@120")
    settings = {"checkpoint.every": 6, "tuning.skin": 0.1}
    options = {"settings": settings, "device": device, "env": {"PERDURE_BACKOFF": "0"}}
    loop(config_with(tmp_path, ALL), tmp_path / "run", "--threads", 3, *faults, **options)
    assert len(events(tmp_path / "run", "start")) == 6
    assert_same_run(tmp_path / "run", unbroken)


@pytest.mark.unsanitized
def test_sampling_allocates_nothing(tmp_path):
    def allocations(steps):
        counter = {"LD_PRELOAD": str(BUILD / "tests" / "allocation_counter.so")}
        lags = {"analysis.msd.max_lag": 48, "analysis.self_scattering.max_lag": 48}  # so that the plans match
        result = go(tmp_path, str(steps), ALL, [SQUEEZE, HOLD | {"steps": steps}], settings=lags, env=counter)
        return int(re.search(r"allocations: (\d+)", result.stderr)[1])

    assert allocations(100) == allocations(200) > 0


def test_a_run_extended_in_pieces_is_the_whole_run(tmp_path, unbroken):
    """The pieces end on samples and between them, and where a new level of lags needs its origin."""
    for stages in [SQUEEZE], *([SQUEEZE, HOLD | {"steps": steps}] for steps in (17, 18, 66, 90)):
        go(tmp_path, "run", ALL, stages)
    assert_same_run(tmp_path / "run", unbroken)


def test_live_files_are_those_of_the_newest_checkpoint(tmp_path, unbroken):
    go(tmp_path, "live", ALL, (SQUEEZE, HOLD), *inject("kill@70"), expect=-signal.SIGKILL)
    go(tmp_path, "short", ALL, [SQUEEZE, HOLD | {"steps": 30}])
    assert analysis_bytes(tmp_path / "live") == analysis_bytes(tmp_path / "short")

    # Files that are ahead of the checkpoint go back with it.
    shutil.copytree(unbroken / "analysis", tmp_path / "live/analysis", dirs_exist_ok=True)
    go(tmp_path, "live", ALL, [SQUEEZE, HOLD | {"steps": 30}])
    assert analysis_bytes(tmp_path / "live") == analysis_bytes(tmp_path / "short")


def test_a_finished_run_makes_lost_files_again_and_touches_nothing_else(tmp_path, unbroken):
    before = contents(shutil.copytree(unbroken, tmp_path / "run"))
    go(tmp_path, "run", ALL)
    assert contents(tmp_path / "run") == before
    shutil.rmtree(tmp_path / "run/analysis")
    go(tmp_path, "run", ALL)
    assert_same_run(tmp_path / "run", unbroken)


def test_stages_and_from_step_choose_the_samples(tmp_path):
    stages = [SQUEEZE, stage(0, HEAT, 0.1), stage(12, HEAT, 0.002), HOLD]
    analyses = [
        RDF | {"stages": ["squeeze", 3]},
        MSD | {"stages": [2]},
        MSD | {"name": "late", "from_step": 121},
    ]
    assert "24 samples" in perdure("plan", config_with(tmp_path, analyses, stages), "--device", "cpu").stdout
    go(tmp_path, "run", analyses, stages)
    assert table(tmp_path / "run", "rdf")["samples"][0] == 6 + 18
    assert list(table(tmp_path / "run", "msd")["lag_time"]) == [0.01, 0.02]
    assert list(table(tmp_path / "run", "late")["lag_time"]) == [0.025]


def test_an_analysis_added_with_a_stage_is_as_if_it_had_always_been_there(tmp_path):
    analyses = [analysis | {"stages": ["hold"]} for analysis in ALL]
    go(tmp_path, "whole", analyses)
    go(tmp_path, "added", [], [SQUEEZE])
    assert "warning" not in go(tmp_path, "added", analyses).stderr
    assert_same_run(tmp_path / "added", tmp_path / "whole")
    perdure("verify", tmp_path / "added", "--device", "cpu", "--threads", 1)


def test_an_analysis_added_late_says_what_it_missed(tmp_path):
    go(tmp_path, "run", [], [SQUEEZE])
    config = write_config(tmp_path / "none.toml", MELT, FORCES, [SQUEEZE, HOLD])
    result = run(config, tmp_path / "run", "--threads", 1, settings={"analysis.0": toml(RDF)})
    assert '"rdf" comes too late for its 5 samples before step 30' in result.stderr
    assert table(tmp_path / "run", "rdf")["samples"][0] == 19
    assert '"msd" comes too late' in go(tmp_path, "run", [RDF, MSD]).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bins": 50}, "taken with bins = 100, and the config now has bins = 50"),
        ({"r_max": 2.5}, "taken with r_max = 2, and the config now has r_max = 2.5"),
        ({"group": {"types": ["A"]}}, "taken with group = all particles"),
        ({"by_type": False}, "taken with by_type = true"),
        ({"every": 10}, "would now have chosen others"),
        ({"every": 1}, "would now have chosen others"),
        ({"from_step": 6}, "would now have chosen others"),
        ({"stages": ["hold"]}, "would now have chosen others"),
    ],
)
def test_a_change_that_would_spoil_the_samples_is_refused(tmp_path, change, message):
    go(tmp_path, "run", [RDF], [SQUEEZE])
    before = contents(tmp_path / "run")
    errors = go(tmp_path, "run", [RDF | change], expect=2).stderr
    assert '6 samples of "rdf", from steps 5 to 30' in errors and message in errors
    assert contents(tmp_path / "run") == before


def test_a_change_to_what_is_still_to_come_is_taken(tmp_path):
    later = {"name": "later", "from_step": 50}
    faster = HOLD | {"dt": 0.01}
    final = [MSD | {"stages": [0], "non_gaussian": True}, RDF | {"bins": 100}, RDF | later | {"bins": 7}]
    go(tmp_path, "whole", final, [SQUEEZE, faster])
    assert '"later" has no step' in go(tmp_path, "changed", [RDF, MSD, RDF | later], [SQUEEZE]).stderr
    go(tmp_path, "changed", final, [SQUEEZE, faster])
    assert_same_run(tmp_path / "changed", tmp_path / "whole")


def test_a_removed_analysis_keeps_its_file_even_if_its_name_comes_back(tmp_path):
    go(tmp_path, "run", [RDF], [SQUEEZE])
    gathered = (tmp_path / "run/analysis/rdf.csv").read_bytes()
    assert (
        '"rdf" is no longer in the config' in go(tmp_path, "run", [], [SQUEEZE, HOLD | {"steps": 9}]).stderr
    )
    assert "rdf.csv.earlier" in go(tmp_path, "run", [RDF | {"bins": 7}]).stderr
    assert (tmp_path / "run/analysis/rdf.csv.earlier").read_bytes() == gathered
    assert list(table(tmp_path / "run", "rdf")["samples"]) == [17] * 7
    perdure("verify", tmp_path / "run", "--device", "cpu", "--threads", 1)


@pytest.mark.unsanitized
def test_a_branch_begins_its_own_analyses_and_other_commands_take_the_config(tmp_path, unbroken):
    config = config_with(tmp_path, ALL)
    branch = {"system": toml({"file": str(checkpoints(unbroken)[-1])}), "stage.hold.steps": 0}
    run(config, tmp_path / "run", "--threads", 1, settings=branch)
    assert table(tmp_path / "run", "rdf")["samples"][0] == 10
    for command in "energy", "test-kernels":
        perdure(command, config, "--device", "cpu", *sets({"system.chains": 20, "analysis.rdf.r_max": 1}))


def test_names_stay_text(tmp_path):
    system = {
        "particles": 9,
        "box": [9.0] * 3,
        "types": {'=x,"y"': {"fraction": 0.9}, "é": {"fraction": 0.1}},
    }
    config = write_config(
        tmp_path / "job.toml", system, [], [HOLD], analysis=[RDF | {"name": "g(r) %41 <é>"}]
    )
    run(config, tmp_path / "run", settings={"stage.0.steps": 5})
    run(config, tmp_path / "run")
    ours = table(tmp_path / "run", "g(r) %41 <é>")
    assert list(ours) == ["r", "g", 'g_=x,"y"_=x,"y"', 'g_=x,"y"_é', "g_é_é", "samples"]
    assert ours["samples"][0] == 18


MANY_TYPES = {"types": {f"T{i}": {"fraction": 0.05} for i in range(20)}}


@pytest.mark.parametrize(
    ("analyses", "system", "message"),
    [
        ([RDF | {"kind": "rfd"}], {}, 'did you mean "rdf"'),
        ([RDF | {"rmax": 1}], {}, 'did you mean "r_max"'),
        ([RDF, RDF], {}, "give each analysis its own name"),
        ([RDF | {"name": "a/b"}], {}, "names a file"),
        ([RDF | {"name": ".."}], {}, "names a file"),
        ([RDF | {"every": 0}], {}, "analysis.0.every"),
        ([RDF | {"bins": 10**6}], {}, "analysis.0.bins"),
        ([RDF | {"r_max": 4.1}], {}, "at most half the box, which is 4"),
        ([RDF | {"r_max": 1e-300}], {}, "analysis.0.r_max"),
        ([RDF | {"stages": ["hodl"]}], {}, 'did you mean "hold"'),
        ([RDF | {"stages": [3]}], {}, "analysis.0.stages.0"),
        ([RDF | {"stages": []}], {}, "at least one stage"),
        ([RDF | {"by_type": True}], MANY_TYPES, "at most 16 types"),
        ([MSD], {}, "dt changes from 0.005 to 0.01 at stage 1"),
        ([MSD | {"stages": [0, 2]}], {}, "cannot reach across stage 1"),
        ([MSD | {"stages": [0], "max_lag": 4}], {}, "analysis.0.max_lag"),
        ([MSD | {"kind": "self_scattering", "k": []}], {}, "from 1 to 8 wave numbers"),
        ([MSD | {"kind": "self_scattering", "k": [1, 1.0]}], {}, "twice"),
        ([MSD | {"kind": "chain_size"}], {}, "none of these are bonded"),
        ([MSD | {"kind": "density_profile", "axis": "z"}], {"dimensions": 2}, "analysis.0.axis"),
        ([MSD | {"kind": "structure_factor", "k_max": 5}], {"periodic": [False] * 3}, "no periodic axis"),
    ],
)
def test_a_mistake_is_named(tmp_path, analyses, system, message):
    system = {"particles": 40, "box": [8.0] * system.get("dimensions", 3), **system}
    stages = [HOLD, stage(10, HEAT, 0.01), stage(10, HEAT)]
    config = write_config(tmp_path / "job.toml", system, [], stages, analysis=analyses)
    assert message in run(config, tmp_path / "run", expect=2).stderr
    assert not (tmp_path / "run").exists()
