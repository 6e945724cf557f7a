import json
import re
import shutil

import numpy as np
import pytest
from support.attempts import await_stepping, contents, flip_a_byte, started
from support.engine import perdure, run, status, thermo, write
from support.report import (
    BLUE,
    ORANGE,
    part,
    picture,
    plot,
    report,
    rows_of,
    shades_of,
    strokes,
    text_of,
    ticks,
    write_table,
)
from support.waiting import wait_for

AT_REST = """\
units = "metal"
[system]
file = "start.xyz"
dimensions = {dimensions}
[[force]]
kind = "lj"
cutoff = 0.5
params.Ar.Ar = {{ epsilon = 1.0, sigma = 2.0 }}
params.Ar.Ne = {{ epsilon = 1.0, sigma = 1.5 }}
params.Ne.Ne = {{ epsilon = 1.0, sigma = 1.0 }}
[[stage]]
steps = 1
dt = 0.001
integrator = {{ kind = "nve" }}
"""


@pytest.fixture
def copied(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


def page_at_rest(folder, lattice, particles, dimensions):
    header = f'{len(particles)}\nLattice="{lattice}" Properties=species:S:1:pos:R:3\n'
    write(folder / "start.xyz", header + "".join(f"{line}\n" for line in particles))
    run(write(folder / "rest.toml", AT_REST.format(dimensions=dimensions)), folder / "run", "--threads", 1)
    return report(folder / "run")


def test_a_finished_run_is_told_and_left_as_it_was(copied, liquid):
    before = contents(copied)
    page = report(copied)
    assert {path: file for path, file in contents(copied).items() if path.name != "report.html"} == before
    summary = text_of(part(page, "summary"))
    for words in (
        "finished All 200 steps are done",
        "Particles 256",
        "Faults none",
        status(copied)["digest"],
    ):
        assert words in summary
    assert not part(page, "notes")
    assert text_of(part(page, "config")).endswith(text_of((copied / "resolved.toml").read_text()))
    for column, unit in (("temperature", "ε/k"), ("potential_energy", "ε"), ("pressure", "ε/σ³")):
        logged = np.array([(row["step"], row[column]) for row in thermo(copied)])
        [line] = strokes(plot(page, column), "line")
        assert (abs(line - logged) < 1e-3 * np.ptp(logged, axis=0)).all()
        assert f"({unit})" in plot(page, column)
    assert "finished" in run(liquid, copied).stdout


def test_averages_are_rounded_to_their_errors(copied):
    write_table(
        copied / "averages.csv",
        stage=[0, 1, 1, 1, 1],
        name=["warm", *["hold"] * 4],
        quantity=["temperature", "temperature", "pressure", "potential_energy", "volume"],
        mean=[5, 0.98765, -1.23456e-9, -123456.7, 303.25],
        standard_error=["", 0.01234, 2.1e-11, 456.7, 0],
        samples=[1, *[2000] * 4],
        converged=["false", "true", "false", "true", "true"],
    )
    page = report(copied)
    assert rows_of(part(page, "averages")) == [
        ["temperature", "0.988 ± 0.012", "ε/k", "2,000", "yes"],
        ["pressure", "−1.235×10⁻⁹ ± 2.1×10⁻¹¹", "ε/σ³", "2,000", "no"],
        ["potential_energy", "−123460 ± 460", "ε", "2,000", "yes"],
        ["volume", "303.25", "σ³", "2,000", "yes"],
        ["temperature", "5", "ε/k", "1", "no"],
    ]
    assert "Means over hold temperature (ε/k) 0.988 ± 0.012" in text_of(part(page, "summary"))


def test_stages_are_marked_and_a_failure_is_named(liquid, tmp_path):
    stages = """[{ name = "calm", steps = 30, dt = 0.005, integrator = { kind = "nve" } },
                 { steps = 30, dt = 0.005, integrator = { kind = "nve" } },
                 { steps = 99, dt = 9.0, integrator = { kind = "nve" } }]"""
    run(liquid, tmp_path, "--threads", 1, settings={"stage": stages}, expect=65)
    page = report(tmp_path)
    figure = plot(page, "temperature")
    assert re.findall(r'class="stage"[^>]*>([^<]*)', figure) == ["calm", "stage 1"]
    assert float(re.search(r'class="divide" x1="([\d.]+)%', figure)[1]) / 100 == ticks(figure, "x")["30"]
    alone = plot(page.split("<h3>stage 1</h3>")[1], "temperature")
    assert strokes(alone, "line")[0][:, 0] == pytest.approx([40, 50, 60], abs=0.05)
    summary = text_of(part(page, "summary"))
    assert summary.startswith("failed") and "unstable, exit 65" in summary
    assert text_of(status(tmp_path)["history"][-1]["message"]) in summary


@pytest.mark.unsanitized
def test_a_live_run_that_prunes_its_checkpoints(liquid, tmp_path):
    settings = {"stage.0.steps": 10**9, "checkpoint.every": 1, "checkpoint.keep": 1, "trajectory.every": 0}
    with started(liquid, tmp_path / "run", settings=settings) as process:
        await_stepping(tmp_path / "run")
        wait_for(lambda: status(tmp_path / "run")["step"] > 10)
        for _ in range(3):
            page = report(tmp_path / "run")
            assert text_of(part(page, "summary")).startswith("running At step")
            assert shades_of(picture(page), BLUE).any() and not part(page, "notes")
        assert process.poll() is None


def test_lost_time_runs_from_the_last_checkpoint_of_use(copied):
    start = {"event": "start", "total_steps": 200, "digest": "d"}
    entries = [
        {**start, "time": 0, "step": 0, "host": "alpha"},
        {"event": "checkpoint", "time": 100, "step": 50},
        {"event": "end", "time": 400, "step": 51, "ending": "hang", "exit": 81, "message": "it hung"},
        {**start, "time": 1000, "step": 50, "host": "beta"},
        {"event": "checkpoint", "time": 1040, "step": 150},  # which turns out to be damaged
        {"event": "fingerprint", "time": 1050, "step": 175},
        {**start, "time": 2000, "step": 100, "host": "alpha"},
        {"event": "checkpoint", "time": 2050, "step": 200},
        {"event": "end", "time": 2050, "step": 200, "ending": "finished", "exit": 0},
    ]
    write(copied / "journal.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))
    page = report(copied)
    assert "Wall time 8min20s in 3 attempts Faults 2 5min30s lost (66%)" in text_of(part(page, "summary"))
    assert rows_of(part(page, "attempts")) == [
        ["alpha", "2", "1", "7min30s", "5min00s"],
        ["beta", "1", "1", "50.0s", "30.0s"],
        [
            "1",
            "1970-01-01 00:00:00",
            "alpha",
            "6min40s",
            "0 – 51",
            "hang, exit 81",
            "5min00s 1 step",
            "it hung",
        ],
        ["2", "1970-01-01 00:16:40", "beta", "50.0s", "50 – 175", "killed", "30.0s 75 steps", ""],
        ["3", "1970-01-01 00:33:20", "alpha", "50.0s", "100 – 200", "finished", "", ""],
    ]
    widths = {
        kind: re.findall(rf'class="{kind}" x="[^"]*" width="([\d.]+)', page) for kind in ("kept", "lost")
    }
    assert float(widths["lost"][0]) / float(widths["kept"][0]) == pytest.approx(300 / 400, abs=0.01)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name", ["thermo.csv", "resolved.toml", "averages.csv", "checkpoints/step-000000000200.h5"]
)
def test_a_damaged_part_gives_a_note_and_the_rest(copied, name):
    path = copied / name
    for damage in (
        lambda: path.write_bytes(np.random.default_rng(1).bytes(3000)),
        lambda: (path.unlink(), path.mkdir()),
    ):
        damage()
        result = perdure("report", copied)
        page = (copied / "report.html").read_text()
        assert path.name in text_of(part(page, "notes")) and path.name in result.stderr
        assert shades_of(picture(page), BLUE).any() and part(page, "attempts")
        assert bool(part(page, "thermo")) == (name != "thermo.csv")


def test_the_picture_is_of_the_newest_intact_checkpoint(copied):
    assert "The state at step 200" in report(copied)
    flip_a_byte(copied / "checkpoints/step-000000000200.h5")
    assert "The state at step 150" in report(copied)
    shutil.rmtree(copied / "checkpoints")
    assert "no intact checkpoint" in part(report(copied), "notes")


def test_a_log_alone_with_bad_rows_and_a_torn_end(tmp_path):
    write(tmp_path / "thermo.csv", "step,temperature\n0,1\n1,oops\n2,3\n3\n4,2\n5,9")
    page = report(tmp_path)
    assert strokes(plot(page, "temperature"), "line")[0] == pytest.approx(
        np.array([[0, 1], [2, 3], [4, 2]]), abs=0.01
    )
    assert "Left out 2 rows of thermo.csv" in text_of(part(page, "notes"))
    assert "At step 4 temperature 2" in text_of(part(page, "summary"))
    write(tmp_path / "thermo.csv", "step,temp")
    assert "thermo.csv has no whole line" in part(report(tmp_path), "notes")


@pytest.mark.parametrize("seed", range(4))
def test_thinning_keeps_each_spike_and_gap(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(700, 40_000))
    values = random.uniform(-1, 1, rows)
    places = (np.arange(1, 9) + random.uniform(-0.3, 0.3, 8)) * rows // 9
    spikes = dict(
        zip(
            [0, *places[:6].astype(int), rows - 1],
            random.uniform(3, 9, 8) * [1, -1, 1, -1, -1, 1, 1, -1],
            strict=True,
        )
    )
    values[list(spikes)] = list(spikes.values())
    values[places[6:].astype(int)] = np.nan, -np.inf
    write_table(tmp_path / "thermo.csv", step=np.arange(rows), pressure=values)
    figure = plot(report(tmp_path), "pressure")
    pieces = strokes(figure, "extremes")
    assert len(pieces) == len(strokes(figure, "line")) == 3 and "nan or inf: 2 values" in figure
    drawn = np.concatenate(pieces)
    assert len(drawn) <= 1200
    assert drawn[abs(drawn[:, 1]) > 2] / [rows, 20] == pytest.approx(
        np.array(list(spikes.items())) / [rows, 20], abs=1e-3
    )


def test_any_numbers_give_finite_drawings_and_distinct_ticks(tmp_path):
    columns = {
        "huge": [-1.7e308, 1.7e308, 0],
        "tiny": [5e-324, 0, 1e-323],
        "close": [1, 1 + 2e-16, 1],
        "offset": [-25331.11, -25331.12, -25331.14],
        "small": [1.5e-9, 2.5e-9, 4e-9],
        "flawed": [np.nan, np.inf, np.nan],
    }
    write_table(tmp_path / "thermo.csv", step=[0, 1, 2], **columns)
    write_table(tmp_path / "analysis/far.csv", length=[2**62, 2**62 + 1, 2**62 + 2], a=[1, 2, 3])
    write_table(
        tmp_path / "analysis/wild.csv",
        time=[5e-324, 1, 1.7e308],
        msd=[5e-324, 1, 1.7e308],
        msd_error=[1, np.nan, 1.7e308],
    )
    page = report(tmp_path)
    assert not re.search(r'="[^"]*\b(nan|inf|\d{6,},)[^"]*"', page)
    for name in (*columns, "wild", "far"):
        figure = plot(page, name)
        assert 2 <= len(ticks(figure, "y")) == figure.count('class="y"') <= 9, name
    for name in ("offset", "small"):
        error = strokes(plot(page, name), "line")[0][:, 1] - columns[name]
        assert abs(error).max() < 1e-3 * np.ptp(columns[name])


def test_analysis_curves_get_fitting_axes_and_bands(copied):
    time, r = np.append(0, np.geomspace(0.01, 100, 30)), np.linspace(0, 3, 40)
    write_table(
        copied / "analysis/spread.csv",
        lag_time=time,
        lag=time,
        msd=6 * time,
        msd_error=time,
        alpha2=-time,
        origins=time,
    )
    write_table(copied / "analysis/decay.csv", lag_time=time, f=np.exp(-time / 10))
    write_table(copied / "analysis/pairs.csv", r=r, one=r, two=2 * r, samples=r)
    write_table(copied / "analysis/later.csv", r=[], g=[])
    section = part(report(copied), "analysis")
    [line] = strokes(plot(section, "spread"), "line", log="xy")
    assert line == pytest.approx(np.column_stack([time, 6 * time])[1:], rel=0.01)
    [band] = strokes(plot(section, "spread"), "band", log="xy")
    assert band[:, 1] / band[:, 0] == pytest.approx([7] * 30 + [5] * 30, rel=0.02)
    assert strokes(plot(section, "spread: alpha2"), "line", log="x")[0][-1] == pytest.approx(
        [100, -100], rel=0.01
    )
    [line] = strokes(plot(section, "decay"), "line", log="x")
    assert line[:, 1] == pytest.approx(np.exp(-line[:, 0] / 10), abs=0.005)
    assert [line[-1, 1] for line in strokes(plot(section, "pairs"), "line")] == pytest.approx(
        [3, 6], abs=0.01
    )
    assert "r (σ)" in section and "later has no results yet" in section


def test_a_tilted_plane_is_drawn_to_scale(tmp_path):
    page = page_at_rest(tmp_path, "20 0 0 5 10 0 0 0 1", ["Ar 4 2 0", "Ne 21 8 0"], 2)
    image = picture(page)
    rows, columns = np.nonzero(image[..., 3])
    scale = np.ptp(columns) / 25
    assert np.ptp(rows) / scale == pytest.approx(10, abs=0.1)
    assert (columns[rows == rows.min()].min() - columns.min()) / scale == pytest.approx(5, abs=0.1)
    for colour, centre, diameter in ((BLUE, (4, 2), 2), (ORANGE, (21, 8), 1)):
        y, x = np.nonzero(shades_of(image, colour))
        assert (x.mean() - columns.min(), rows.max() - y.mean()) == pytest.approx(
            scale * np.array(centre), abs=3
        )
        assert np.ptp(x) / scale == pytest.approx(diameter, abs=0.06)
    assert "20 × 10 Å, tilted" in text_of(page) and "Ar (1) Ne (1)" in text_of(page)


@pytest.mark.parametrize("side", [1, -1])
def test_a_near_sphere_hides_a_far_one(tmp_path, side):
    x, y, z = 5 + side * 3 * np.array([0.41, -0.85, 0.34])  # towards the eye, or away
    image = picture(page_at_rest(tmp_path, "10 0 0 1 10 0 1 1 10", [f"Ne {x} {y} {z}", "Ar 5 5 5"], 3))
    small, large = shades_of(image, ORANGE).sum(), shades_of(image, BLUE).sum()
    assert small / (small + large) == pytest.approx(0.25 if side > 0 else 0, abs=0.02)


def test_the_output_goes_where_asked_and_replaces_only_a_report(copied, tmp_path):
    for _ in range(2):
        perdure("report", copied, "-o", "page", cwd=tmp_path)
    assert "<h1>run</h1>" in (tmp_path / "page").read_text()
    before = contents(copied)
    for output, why in (
        (copied / "thermo.csv", "no report"),
        (copied, "not a regular"),
        (copied / "a/b.html", "folder"),
    ):
        assert why in perdure("report", copied, "-o", output, expect=2).stderr
    assert contents(copied) == before
    for directory in (tmp_path / "missing", copied / "checkpoints"):
        assert "no run directory" in perdure("report", directory, expect=2).stderr
