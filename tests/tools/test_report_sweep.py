import csv
import json
import re
import shutil

import numpy as np
import pytest
from support.engine import perdure, thermo, write
from support.report import part, plot, report, rows_of, strokes, text_of, write_table
from support.sweeps import SMALL, directory_of, sweep, write_sweep

RDF = '[[analysis]]\nkind = "rdf"\nevery = 20\nr_max = 2.0\nbins = 10\n'


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """Three densities with two replicas each; the third blows up."""
    table = """replicas = 2
        [[sweep.together]]
        system.number_density = [0.7, 0.8, 0.9]
        stage.0.dt = [0.004, 0.005, 9.0]"""
    config = write_sweep(tmp_path_factory.mktemp("sweep"), table, base=SMALL + RDF)
    sweep(config, expect=65)
    return directory_of(config)


def made_up(folder, parameters, values):
    """A sweep's directory in which no point has begun."""
    points = [
        {"name": f"p{i}", "values": each, "replica": 0, "seed": i, "start_step": 0, "total_steps": 10}
        for i, each in enumerate(values)
    ]
    keys = [{"key": name, "label": name} for name in parameters]
    write(folder / "sweep.json", json.dumps({"format": 1, "parameters": keys, "points": points}))
    write(folder / "sweep.toml", "[sweep]\n")


def end(point, mean=None, host="n1"):
    """Makes it finished with this mean pressure, or else killed."""
    entries = [{"event": "start", "total_steps": 10, "host": host}]
    if mean is not None:
        entries += [{"event": "checkpoint", "step": 10}, {"event": "end", "ending": "finished", "step": 10}]
        (point / "checkpoints").mkdir(parents=True)
        (point / "checkpoints/step-10.h5").touch()
        columns = {"stage": 0, "name": "", "quantity": "pressure", "mean": mean, "standard_error": 0.1}
        columns |= {"samples": 9, "converged": "true"}
        write_table(point / "averages.csv", **{name: [value] for name, value in columns.items()})
    point.mkdir(exist_ok=True)
    write(point / "journal.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))


def test_the_points_their_faults_and_their_means(swept, tmp_path):
    page = report(swept)
    assert not part(page, "notes")
    summary = text_of(part(page, "summary"))
    assert summary.startswith("failed 4 of 6 points finished, 2 failed.") and "unstable" in summary
    rows = rows_of(part(page, "points"))
    assert [(row[2], row[3], row[4], row[8]) for row in rows] == [
        (density, replica, state, faults)
        for density, state, faults in (
            ("0.7", "finished", "0"),
            ("0.8", "finished", "0"),
            ("0.9", "failed", "1"),
        )
        for replica in "01"
    ]
    assert [row[6] for row in rows_of(part(page, "attempts"))] == ["unstable, exit 65"] * 2

    perdure("status", swept, "--csv", tmp_path / "means.csv")
    with open(tmp_path / "means.csv") as file:
        means = [
            (float(row["pressure_mean"]), float(row["pressure_error"]))
            for row in list(csv.DictReader(file))[:2]
        ]
    figure = plot(part(page, "means"), "pressure")
    expected = np.array([[mean - error, mean + error] for mean, error in means])
    assert np.array(strokes(figure, "bars"))[..., 1] == pytest.approx(expected, abs=0.002 * np.ptp(expected))
    assert part(page, "means").count("<figcaption>pressure") == 1  # the two keys move in step


def test_curves_are_laid_over_each_other(swept):
    page = report(swept)
    points = sorted(path.parent for path in swept.glob("*/thermo.csv"))[:4]
    curves = strokes(plot(part(page, "analysis"), "rdf: g"), "line")
    logs = strokes(plot(part(page, "thermo"), "temperature"), "line")
    for point, curve, log in zip(points, curves, logs, strict=True):
        table = np.loadtxt(point / "analysis/rdf.csv", delimiter=",", skiprows=1)
        assert curve == pytest.approx(table[:, :2], abs=0.005)
        assert log[:, 1] == pytest.approx([row["temperature"] for row in thermo(point)], abs=0.005)
    assert part(page, "states").count("<img") == 2


def test_damage_in_a_sweep_gives_notes(swept, tmp_path):
    directory = shutil.copytree(swept, tmp_path / "sweep")
    point = min(path.parent for path in directory.glob("*/thermo.csv"))
    write(point / "averages.csv", "junk\n")
    page = report(directory)
    assert f"{point.name}/averages.csv" in text_of(part(page, "notes"))
    assert len(strokes(plot(part(page, "means"), "pressure"), "dots")) == 2
    write(directory / "sweep.json", "{")
    page = report(directory)
    assert "sweep.json" in part(page, "notes") and "[sweep]" in part(page, "config")


def test_each_parameter_gets_an_axis_that_suits_it(tmp_path):
    values = [[rate, kind] for rate in (0.01, 0.1, 1, 10) for kind in ("soft", "hard")]
    made_up(tmp_path, ["rate", "kind"], values)
    assert text_of(part(report(tmp_path), "summary")).startswith("stopped 0 of 8 points finished, 8 pending.")
    for i in range(8):
        end(tmp_path / f"p{i}", mean=i)
    by_rate, by_kind = part(report(tmp_path), "means").split('<div class="plots">')[1:]
    soft, hard = strokes(by_rate, "line", log="x")
    assert soft[:, 0] == pytest.approx([0.01, 0.1, 1, 10], rel=0.01)
    assert hard[:, 1] == pytest.approx([1, 3, 5, 7], abs=0.01)
    assert text_of(by_rate).endswith("kind = soft kind = hard")
    assert re.findall(r'class="x"[^>]*>([^<]*)', by_kind) == ["soft", "hard", "kind"]


def test_replicas_alone_stand_side_by_side(tmp_path):
    config = write_sweep(tmp_path, "replicas = 3", base=SMALL.replace("steps = 200", "steps = 40"))
    sweep(config)
    page = report(directory_of(config))
    dots = np.concatenate(strokes(plot(part(page, "means"), "temperature"), "dots"))
    means = [
        np.mean([row["temperature"] for row in thermo(directory_of(config) / f"replica={i}")[1:]])
        for i in range(3)
    ]
    assert dots == pytest.approx(np.array(list(enumerate(means))), abs=0.002)
    assert text_of(part(page, "thermo")).startswith("Thermo replica 0 replica 1 replica 2")


@pytest.mark.unsanitized
def test_ten_thousand_points_make_a_small_page_with_the_failures_first(tmp_path):
    made_up(tmp_path, ["a", "b"], [[a, b] for a in range(500) for b in range(20)])
    for i in range(0, 10_000, 20):
        end(tmp_path / f"p{i}", mean=i, host=f"n{i}")
    end(tmp_path / "p9999", host="bad")
    page = report(tmp_path)
    assert "500 of 10,000 points finished, 1 failed, 9,499 pending" in text_of(part(page, "summary"))
    assert rows_of(part(page, "points"))[0][:5] == ["9999", "499", "19", "0", "failed"]
    assert rows_of(part(page, "attempts"))[0][:3] == ["bad", "1", "1"]
    assert "An even selection" in part(page, "means") and len(page) < 300_000
