"""`perdure status` on a sweep."""

import csv
import json

import numpy as np
import pytest
from support.engine import perdure, status, write
from support.sweeps import SMALL, directory_of, points, sweep, write_sweep

NAME = '=1+1,"x"'


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """Three replicas that have finished, three that blew up, and three that have not begun."""
    table = f"replicas = 3\nstage.0.dt = [0.005, 0.5, 0.001]\nstage.0.name = ['{NAME}']"
    config = write_sweep(tmp_path_factory.mktemp("sweep"), table, SMALL.replace("every = 10", "every = 1"))
    sweep(config, "--only", "dt=0.005,*", "--only", "dt=0.5,*", expect=65)
    return config


def test_the_table_and_the_json_have_every_point(config):
    text, report = perdure("status", directory_of(config)).stdout, status(directory_of(config))
    assert "9 points: 3 finished, 3 failed, 3 pending; 33% done; 3 faults" in text
    assert report["state"] == "failed" and report["counts"]["pending"] == 3
    for number, (line, point) in enumerate(zip(text.splitlines()[1:10], report["points"], strict=True)):
        assert line.split()[:4] == [str(number), point["name"], point["state"], str(point["step"])]
        assert ("unstable, exit 65" in line) == (
            point["parameters"] == {"stage.0.dt": 0.5, "stage.0.name": NAME}
        )
        if point["state"] != "pending":
            alone = status(directory_of(config) / point["name"])
            assert all(
                point[key] == alone[key] for key in ("state", "step", "digest", "attempts", "steps_lost")
            )


def test_the_csv_averages_over_finished_replicas(config, tmp_path):
    perdure("status", directory_of(config), "--csv", tmp_path / "all.csv")
    perdure("status", directory_of(config), "--csv", tmp_path / "each.csv", "--each-replica")
    done, *others = rows_of(tmp_path / "all.csv")
    each = rows_of(tmp_path / "each.csv")
    assert [(row["stage.0.dt"], row["replicas"], row["pressure_mean"]) for row in others] == [
        ("0.5", "0", ""),
        ("0.001", "0", ""),
    ]
    assert done["replicas"] == "3" and done["stage.0.name"] == done["stage_name"] == "'" + NAME
    assert len(each) == 9 and all(
        None not in row and None not in row.values() for row in [done, *others, *each]
    )

    for quantity in ("temperature", "pressure", "potential_energy"):
        own = [
            next(
                row
                for row in rows_of(directory_of(config) / name / "averages.csv")
                if row["quantity"] == quantity
            )
            for name in list(points(config))[:3]
        ]
        means, errors = ([float(row[key] or "nan") for row in own] for key in ("mean", "standard_error"))
        assert [float(row[f"{quantity}_mean"]) for row in each[:3]] == means
        assert [row[f"{quantity}_error"] for row in each[:3]] == [row["standard_error"] for row in own]
        assert float(done[f"{quantity}_mean"]) == pytest.approx(np.mean(means))
        expected = np.fmax(np.std(means, ddof=1) / np.sqrt(3), np.linalg.norm(errors) / 3)
        assert float(done[f"{quantity}_error"]) == pytest.approx(expected)


def test_damage_is_named_and_hides_no_other_point(tmp_path):
    config = write_sweep(tmp_path, "replicas = 2")
    sweep(config)
    directory = directory_of(config)
    write(directory / "replica=0/averages.csv", "no averages\n")
    assert "left out" in perdure("status", directory, "--csv", tmp_path / "all.csv").stderr
    assert rows_of(tmp_path / "all.csv")[0]["replicas"] == "1"
    (directory / "replica=0/journal.jsonl").unlink()
    (directory / "replica=0/journal.jsonl").mkdir()
    assert [point["ending"] for point in points(config).values()] == ["unreadable", "finished"]

    whole = (directory / "sweep.json").read_text()
    for text in (whole[:40], whole.replace("replica=1", "../x"), json.dumps({"format": 1, "parameters": 3})):
        write(directory / "sweep.json", text)
        assert "sweep.json is damaged" in perdure("status", directory, expect=2).stderr
    sweep(config, "--only", "replica=1")
    assert (directory / "sweep.json").read_text() == whole
