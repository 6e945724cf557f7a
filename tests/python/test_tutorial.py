"""The code of the manual's Python pages, as it stands."""

import re
from pathlib import Path

import numpy as np
import perdure
import pytest
from support.engine import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def run_page(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    return names


def test_the_tutorial_agrees_with_theory_and_finds_clusters(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("gem.hpp").write_text(*blocks("docs/tutorial.md", "cpp"))
    names = run_page("docs/tutorial.md")
    assert Path("clusters.png").stat().st_size > 10_000
    assert np.median(abs(names["measured"]["S"] / names["theory"] - 1)) < 0.05
    # The fluid is unstable below T = 0.127 rho, and the crystal stable below about 0.17 rho.
    assert 0.4 <= names["temperatures"][-1] <= 0.7
    # The mean-field pressure: rho T + rho^2 (2 pi / 3) Gamma(7/4).
    density = names["table"]["system.number_density"]
    assert names["table"]["pressure_mean"] == pytest.approx(1.2 * density + 1.9249 * density**2, 0.05)

    attempts = names["run"].status["attempts"]
    assert run_page("docs/tutorial.md")["energies"] == names["energies"]
    assert perdure.open("clusters.run").status["attempts"] == attempts


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_other_pages_run(page):
    run = run_page(page)["run"]
    assert run.state == "finished" and len(run.thermo["step"]) > 1
