"""perdure.open, and the way from it to other packages."""

import html
import os
import pickle
import subprocess

import ase.io
import freud
import h5py
import numpy as np
import perdure
import pytest
from support import engine
from support.attempts import events
from support.fixtures import FIXTURES, unpack
from support.waiting import wait_for

CPU = {"device": "cpu", "threads": 1, "progress": False}


def melt(**trajectory):
    system = {"chains": 10, "chain_length": 6, "bond_length": 1, "number_density": 0.3, "angles": True}
    langevin = {"kind": "langevin", "temperature": 2, "damping_time": 1}
    return {
        "system": system | {"sequence": ["A", "B"], "types": {"A": {}, "B": {"mass": 2}}},
        "force": [
            {"kind": "gaussian", "epsilon": 1, "sigma": 0.5, "cutoff": 2},
            {"kind": "harmonic_bond", "k": 100, "r0": 1, "name": '=my, "bond"'},
            {"kind": "cosine_angle", "k": 1},
        ],
        "stage": [{"name": "1", "steps": 2000, "dt": 0.005, "integrator": langevin}],
        "analysis": [{"kind": "chain_size", "every": 100}],
        "thermo": {"every": 10},
        "trajectory": {"every": 100} | trajectory,
    }


def test_tables_hold_the_files_numbers():
    perdure.run(melt(), "run", **CPU).extend({"steps": 20, "dt": 0.005, "integrator": {"kind": "nve"}})
    run = perdure.open("run")
    rows = engine.thermo(run.directory)
    assert list(run.thermo) == list(rows[0]) and run.thermo["step"].dtype == np.int64
    assert None in rows[-1].values()
    for name, column in run.thermo.items():
        np.testing.assert_equal(column, np.array([row[name] for row in rows], float))
    assert run.thermo.to_pandas().shape == (203, len(rows[0]))
    pressure = run.average("pressure", "1")
    assert pressure == run.average("pressure", 0) != run.average("pressure")
    assert pressure.mean == pytest.approx(run.thermo["pressure"][1:201].mean())
    assert set(run.averages["name"]) == {"1", ""} and run.averages["converged"].dtype == bool
    assert run.analyses["chain_size"]["count"].tolist() == [10]
    for ask in (lambda: run.thermo["presure"], lambda: run.average("presure")):
        with pytest.raises(KeyError, match="pressure_xx"):
            ask()


@pytest.mark.parametrize("format", ["h5md", "gsd"])
def test_frames_are_the_runs_own(format):
    run = perdure.run(melt(format=format, fields=["position", "image", "force"]), "run", **CPU)
    trajectory, last = run.trajectory, run.last_frame
    assert len(trajectory) == 21 and trajectory[5::10].steps.tolist() == [500, 1500]
    assert (trajectory[-1].step, trajectory[np.int64(-1)].time) == (2000, pytest.approx(10))
    np.testing.assert_allclose(trajectory[-1].unwrapped - trajectory[-1].origin, last.unwrapped, atol=1e-5)
    fractions = (trajectory.positions - trajectory[0].origin) @ np.linalg.inv(last.box)
    assert trajectory[-1].images.any() and fractions.min() > -1e-6 and fractions.max() < 1 + 1e-6
    first, second = trajectory.topology.bonds.T
    assert np.linalg.norm(trajectory.unwrapped[:, first] - trajectory.unwrapped[:, second], axis=2).max() < 2
    assert trajectory[[3, -1]].steps.tolist() == [300, 2000]
    trajectory[0].forces[:] = np.nan
    assert np.isfinite(trajectory[0].forces).all()
    assert trajectory[0].forces.shape == (60, 3)
    with pytest.raises(AttributeError, match="trajectory.fields"):
        trajectory[0].velocities  # noqa: B018
    with pytest.raises(IndexError, match="has 21"):
        trajectory[21]


@pytest.mark.parametrize("format", ["h5md", "gsd"])
def test_mdanalysis_finds_the_chains_and_their_size(format):
    run = perdure.run(melt(format=format), "run", **CPU)
    universe = run.trajectory[1:].to_mdanalysis(unwrapped=True)
    assert (len(universe.bonds), len(universe.angles), len(universe.residues)) == (50, 40, 10)
    assert universe.bonds[0].type == "backbone" and set(universe.select_atoms("type B").masses) == {2}
    assert universe.trajectory.dt == pytest.approx(0.5)
    for each in (universe, universe.copy(), pickle.loads(pickle.dumps(universe))):
        sizes = [chain.radius_of_gyration() ** 2 for _ in each.trajectory for chain in each.atoms.fragments]
        assert np.mean(sizes) == pytest.approx(run.analyses["chain_size"]["Rg2"][0], 1e-5)


def test_orientations_that_a_later_stage_brings_belong_to_its_frames(liquid):
    liquid["trajectory"] = {"every": 2}
    active = {"kind": "active_brownian", "temperature": 0, "speed": 1, "rotational_diffusion": 1}
    run = perdure.run(liquid, "run", **CPU).extend({"steps": 80, "dt": 1e-4, "integrator": active})
    with h5py.File("run/trajectory.h5") as file:  # which the script may well have open
        expected = file["particles/trajectory/orientation"]
        turned = [frame for frame in run.trajectory if "orientation" in frame.fields]
        assert [frame.step for frame in turned] == expected["step"][()].tolist() and len(turned) < 50
        np.testing.assert_equal([frame.orientations for frame in turned], expected["value"][()])


def test_a_groups_frames_keep_its_own_bonds():
    run = perdure.run(melt(group={"ids": [5, 9]}), "run", **CPU)
    assert run.trajectory.topology.bonds.tolist() == [[0, 1], [2, 3], [3, 4]]
    np.testing.assert_allclose(run.trajectory[-1].positions, run.last_frame.positions[4:9], atol=1e-6)


@pytest.mark.parametrize("format", ["h5md", "gsd"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_freud_finds_the_engines_g_of_r_in_a_tilted_box(liquid, dimensions, format):
    box = (np.eye(3) * 7 + [[0, 0, 0], [2, 0, 0], [1, -1, 0]])[:dimensions, :dimensions]
    sites = np.indices((6,) * dimensions).reshape(dimensions, -1).T / 6 @ box
    liquid |= {
        "system": perdure.System(sites + 3, box, origin=3),
        "trajectory": {"every": 20, "format": format},
    }
    run = perdure.run(
        liquid | {"analysis": [{"kind": "rdf", "every": 20, "r_max": 3, "bins": 10}]}, "run", **CPU
    )
    rdf = freud.density.RDF(10, 3, normalization_mode="finite_size")
    for frame in run.trajectory[1:]:
        rdf.compute(frame.to_freud(), reset=False)
    np.testing.assert_allclose(rdf.rdf, run.analyses["rdf"]["g"], rtol=1e-3)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_stored_runs_read_as_they_export(tmp_path, name):
    for directory in unpack(FIXTURES / f"{name}.tar.xz", tmp_path / "stored").iterdir():
        run = perdure.open(directory)
        engine.perdure("export", directory, "last.xyz", "--force")
        exported = ase.io.read("last.xyz")
        np.testing.assert_allclose(run.last_frame.positions, exported.positions, atol=1e-12)
        assert len(run.thermo["step"]) > 1
        assert [frame.positions.shape[1] for frame in run.trajectory] == [3] * len(run.trajectory.steps) != []


@pytest.mark.parametrize("format", ["h5md", "gsd"])
def test_a_live_run_is_read_as_it_grows(tmp_path, format):
    config, directory = engine.write(tmp_path / "liquid.toml"), tmp_path / "run"
    command = [engine.ENGINE, "run", config, "--dir", directory, "--device", "cpu", "--threads", "1"]
    command += ["--set", f"trajectory.format={format}"]
    with subprocess.Popen([*command, "--set", "stage.0.steps=1e9"], stdout=subprocess.DEVNULL) as child:
        try:
            wait_for(lambda: events(directory, "checkpoint"))
            run, seen = perdure.open(directory), []
            while len({frame.step for frame in seen}) < 30:
                seen.append(run.trajectory[-1])
                assert run.state == "running" and (np.diff(run.thermo["step"]) == 10).all()
        finally:
            child.terminate()
    for frame in seen:
        np.testing.assert_equal(frame.positions, run.trajectory[frame.step // 20].positions)


def test_a_torn_row_and_missing_files_are_no_data(liquid):
    run = perdure.run(liquid | {"trajectory": None}, "run", **CPU)
    with open("run/thermo.csv", "a") as log:
        log.write("210,1.05,0.9")
    assert perdure.open("run").thermo["step"][-1] == 200
    assert len(run.trajectory) == 0 and run.analyses == {}
    with pytest.raises(perdure.BadInput, match="nowhere"):
        perdure.open("nowhere")


def test_a_lost_segment_is_an_error(liquid):
    run = perdure.run(liquid, "run", **CPU)
    next(run.directory.glob("trajectory/frames-*")).unlink()
    with pytest.raises(perdure.Damaged, match="perdure verify"):
        run.trajectory[0]


def test_a_notebook_shows_the_report_and_the_directory_stays_as_it_is(liquid):
    run = perdure.run(liquid, '"><b>run', **CPU)
    before = sorted(os.listdir(run.directory))
    frame = run._repr_html_()
    assert frame.count("<") == 2 and sorted(os.listdir(run.directory)) == before
    assert "<svg" in html.unescape(frame) and run.digest in frame
