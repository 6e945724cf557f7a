import json
import shutil

import numpy as np
import pytest
from support.browser import PROGRAM, launched
from support.engine import LIQUID, run, write
from support.report import BLUE, part, pixels, report, shades_of, write_table
from support.sweeps import SMALL, directory_of, sweep, write_sweep

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(
        not PROGRAM, reason="needs chromium-headless-shell, which Debian has and Ubuntu lacks"
    ),
]

HOSTILE = "'\"></title></pre><img src=x onerror=hit=1><script>hit=1</script>&lt;"
SHORT = '"><img src=x onerror=hit=1>&lt;'  # fits a label and a file's name


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def assert_inert(browser, path):
    """Even without its policy, the page runs nothing and fetches nothing."""
    browser.open(path, bypass_policy=True)
    assert browser.evaluate("typeof hit") == "undefined"
    assert browser.each("script, [onerror], img:not([src^='data:image/png'])") == []
    assert browser.requests() == [path.as_uri()]


def assert_fits_a_phone(browser, path):
    browser.open(path, width=340)
    browser.each("details", "e.open = true")
    assert browser.evaluate("document.documentElement.scrollWidth") == 340
    labels = browser.each("text.x, text.y", "(r => [r.left, r.right, r.height])(e.getBoundingClientRect())")
    assert labels and all(0 <= left and right <= 340 and height > 10 for left, right, height in labels)


def test_names_stay_text_and_nothing_is_fetched(browser, tmp_path):
    quoted = json.dumps(SHORT)
    config = LIQUID.replace("params.A.A", f"params.{quoted}.{quoted}").replace("steps = 200", "steps = 20")
    config = config.replace("[system]", f"[system]\ntypes.{quoted}.mass = 1")
    config = config.replace("[[stage]]", f"[[stage]]\nname = {quoted}").replace(
        "[[force]]", f"[[force]]\nname = {json.dumps(HOSTILE)}"
    )
    directory = tmp_path / SHORT
    run(write(tmp_path / "hostile.toml", config), directory, "--threads", 1)
    entries = [
        {"event": "start", "host": SHORT, "job": HOSTILE, "step": 20, "total_steps": 40},
        {"event": "note", "message": HOSTILE},
        {"event": "end", "ending": "error", "exit": 74, "message": HOSTILE},
    ]
    with open(directory / "journal.jsonl", "a") as journal:
        journal.writelines(json.dumps(entry) + "\n" for entry in entries)
    cell = '"' + SHORT.replace('"', '""') + '"'
    write_table(directory / f"analysis/{SHORT}.csv", **{cell: [1, 2, "bad"], f'{cell[:-1]}2"': [1, 2, 3]})
    report(directory)

    assert_inert(browser, directory / "report.html")
    assert browser.evaluate("document.title") == f"{SHORT} - Perdure"
    assert browser.each("pre") == [(directory / "resolved.toml").read_text()]
    for selector in (
        "h1",
        ".picture .legend",
        "#thermo .stage",
        "#analysis figcaption",
        "#analysis .legend",
        "#analysis text.x",
        "#attempts .place",
        "#notes",
    ):
        assert any(SHORT in text for text in browser.each(selector)), selector
    for selector in (".alert", "#attempts td", "#attempts .remark"):
        assert any(HOSTILE in text for text in browser.each(selector)), selector
    assert_fits_a_phone(browser, directory / "report.html")

    # The policy is a second line of defence, and a planted script shows that both checks can fail.
    planted = write(
        tmp_path / "planted.html",
        (directory / "report.html").read_text().replace("<h1>", "<script>hit=1</script><h1>"),
    )
    for bypass, kind in ((False, "undefined"), (True, "number")):
        browser.open(planted, bypass_policy=bypass)
        assert browser.evaluate("typeof hit") == kind


def test_a_sweep_s_values_stay_text(browser, tmp_path):
    table = f"stage.0.name = [{json.dumps(SHORT)}, {json.dumps(HOSTILE)}]\nsystem.temperature = [1, 2]"
    config = write_sweep(tmp_path, table, base=SMALL.replace("steps = 200", "steps = 20"))
    sweep(config)
    report(directory_of(config))
    page = directory_of(config) / "report.html"
    assert_inert(browser, page)
    for selector in ("#points td", "#means .legend", "#thermo .legend", "#states figcaption"):
        assert any(SHORT in text for text in browser.each(selector)), selector
    assert shades_of(pixels(browser.screenshot("#means .border")), BLUE).any()
    assert_fits_a_phone(browser, page)


def test_the_picture_and_a_single_row_spike_are_painted(browser, unbroken, tmp_path):
    directory = shutil.copytree(unbroken, tmp_path / "run")
    rows, spike = 200_000, 141_421
    values = np.random.default_rng(3).uniform(0, 1, rows).round(3)
    values[spike] = 10
    write_table(directory / "thermo.csv", step=np.arange(rows), temperature=values)
    assert len(part(report(directory), "thermo")) < 40_000

    browser.open(directory / "report.html")
    assert browser.heard("Log.entryAdded") == []
    assert shades_of(pixels(browser.screenshot(".picture img")), BLUE).mean() > 0.3
    assert shades_of(pixels(browser.screenshot(".timeline .frame")), BLUE).any()
    painted = shades_of(pixels(browser.screenshot("#thermo .border")), BLUE)
    height, width = painted.shape
    assert painted[-height // 8 :].any(axis=0).mean() > 0.95
    y, x = np.nonzero(painted[: height * 3 // 4])
    assert y.min() < 0.07 * height and abs(x - width * spike / rows).max() < 4
