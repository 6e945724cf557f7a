"""perdure.sweep."""

import shutil
from pathlib import Path

import numpy as np
import perdure
import pytest
from support.engine import ROOT, call

TEMPERATURE = "stage.0.integrator.temperature"


@pytest.fixture
def config(liquid):
    return liquid | {"sweep": {"replicas": 2, TEMPERATURE: np.linspace(1, 2, 2)}}


def test_a_sweep_runs_through_a_fault_and_is_read(config, capsys):
    perdure.sweep(config, "sweep", device="cpu", inject="sticky@70", inject_into="temperature=2,replica=0")
    assert "4/4" in capsys.readouterr().err
    sweep = perdure.open("sweep")
    assert sweep.state == "finished" and sweep.points[TEMPERATURE].tolist() == [1, 1, 2, 2]
    assert list(sweep) == sweep.points["name"].tolist() and "<svg" in sweep._repr_html_().replace("&lt;", "<")
    alone = perdure.run(config, "alone", point="temperature=2,replica=0", device="cpu")
    assert alone.digest == sweep["temperature=2,replica=0"].digest == sweep[2].digest
    means = [run.average("pressure").mean for run in sweep.values()]
    np.testing.assert_allclose(sweep.averages["pressure_mean"], np.reshape(means, (2, 2)).mean(axis=1))
    np.testing.assert_equal(sweep.replica_averages.to_pandas()["pressure_mean"].to_numpy(), means)


def test_a_failed_point_raises_once_the_others_have_run(liquid):
    with pytest.raises(perdure.Unstable, match="dt=10"):
        perdure.sweep(liquid | {"sweep": {"stage.0.dt": [10, 0.005]}}, "sweep", device="cpu")
    assert perdure.open("sweep").points["state"].tolist() == ["failed", "finished"]


def test_a_submitted_sweep_needs_nothing_of_the_script(config, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PERDURE_CACHE", str(tmp_path / "cache"))
    config["system"] = perdure.System(np.indices((5, 5, 5)).reshape(3, -1).T * 1.2, 6)
    config["force"] = [{"kind": "my_yukawa", "cutoff": 2.5, "a": 5}]
    options = {"kernels": ROOT / "configs/examples/yukawa.hpp", "device": "cpu"}
    sweep = perdure.sweep(config, "sweep", submit=True, dry_run=True, sbatch=["--partition=x"], **options)
    assert "--partition=x" in capsys.readouterr().out and set(sweep.points["state"]) == {"pending"}
    assert len(sweep[0].thermo) == len(sweep[0].trajectory) == 0 and sweep[0].state == "pending"
    shutil.rmtree("cache")
    Path("stand-ins").mkdir()
    shutil.copy(shutil.which("true"), "stand-ins/squeue")
    (job,) = sweep.directory.glob("jobs/*/job.sh")
    path = f"{tmp_path}/stand-ins:{Path(shutil.which('awk')).parent}:/bin"
    call("bash", job, env={"SLURM_ARRAY_TASK_ID": "3", "PATH": path}, cwd="/")
    assert sweep.points["state"].tolist() == ["pending"] * 3 + ["finished"]
