"""Each study in configs/, smaller and shorter, still shows what it is there to show."""

import numpy as np
import pytest
from support.dynamics import shortened

pytestmark = pytest.mark.unsanitized


def cell_counts(positions, lengths, cells):
    """Of particles, in a periodic grid."""
    return np.histogramdd(positions / lengths % 1, bins=cells, range=[(0, 1)] * len(lengths))[0]


def test_kob_andersen_quench_ends_in_a_glassy_minimum(tmp_path, device):
    steps = {"melt": 500, "quench": 1500, "age": 500, "minimise": 4000}
    result = shortened(tmp_path, device, "kob_andersen_quench", {"cells": [4, 4, 4]}, steps)
    assert result.after(2000, "temperature")[:10].mean() == pytest.approx(0.3, rel=0.1)
    assert result["converged"][-1] == 1
    assert -7.75 < result["potential_energy"][-1] / 256 < -7.45


def test_kremer_grest_melt_reaches_its_bond_length(tmp_path, device):
    steps = {"push_off": 1000, "equilibrate": 1000, "production": 500}
    result = shortened(tmp_path, device, "kremer_grest_melt", {"chains": 10}, steps, frames=3000)
    bonds = np.linalg.norm(np.diff(result.unwrapped()[-1].reshape(10, 50, 3), axis=1), axis=2)
    assert bonds.mean() == pytest.approx(0.965, abs=0.005) and bonds.max() < 1.2
    assert result.after(2500, "temperature").mean() == pytest.approx(1, rel=0.05)


def test_active_particles_begin_to_cluster(tmp_path, device):
    steps = {"mix": 1000, "swim": 9000}
    result = shortened(tmp_path, device, "active_particles_2d", {"cells": [21, 12]}, steps, frames=1000)
    positions, lengths = result.frames("position")[..., :2], result.lengths()[0, :2]
    passive, active = (cell_counts(positions[k], lengths, 5).var() for k in (1, -1))
    assert active > 2 * passive


def test_dpd_mixture_demixes(tmp_path, device):
    steps = {"mix": 500, "demix": 2500}
    result = shortened(tmp_path, device, "dpd_mixture", {"particles": 1000}, steps, frames=500)
    is_a, lengths = result.constant("species") == 0, result.lengths()[0]

    def purity(positions):
        a, b = (cell_counts(positions[chosen], lengths, 4) for chosen in (is_a, ~is_a))
        return np.abs(a - b).sum() / 1000

    assert purity(result.frames("position")[1]) < 0.3 and purity(result.frames("position")[-1]) > 0.6
    assert result.after(2000, "temperature").mean() == pytest.approx(1, rel=0.03)


def test_npt_crystal_expands_and_stays_cubic(tmp_path, device):
    steps = {"thermalise": 300, "relax": 700, "heat": 1500}
    result = shortened(tmp_path, device, "npt_crystal", {"cells": [4, 4, 4]}, steps, frames=50)
    constants = result.lengths() / 4
    cold, warm = constants[10:20].mean(axis=0), constants[-10:].mean(axis=0)
    assert cold == pytest.approx([5.29] * 3, abs=0.02) and (warm > cold + 0.05).all()


def first_peak(result, column):
    rdf = np.genfromtxt(result.directory / "analysis/rdf.csv", delimiter=",", names=True)
    return rdf["r"][np.nanargmax(rdf[column])]


def test_water_becomes_a_liquid_with_hydrogen_bonds(tmp_path, device):
    steps = {"minimise": 50, "melt": 450, "density": 1000, "diffusion": 500}
    result = shortened(
        tmp_path, device, "water", {"replicate": [2, 2, 2]}, steps, more={"analysis.rdf.every": 25}
    )
    assert 216 * 0.029915 / result.after(1000, "volume").mean() == pytest.approx(0.997, abs=0.03)
    assert result.after(1000, "potential_energy").mean() / 216 == pytest.approx(-46.8, abs=1)
    assert first_peak(result, "g_O_O") == pytest.approx(0.275, abs=0.01)


def test_the_ions_of_a_salt_solution_are_hydrated(tmp_path, device):
    steps = {"minimise": 50, "melt": 450, "production": 500}
    sampled = {"stage.production.equilibration_steps": 0, "analysis.rdf.every": 25}
    result = shortened(tmp_path, device, "salt_solution", {"replicate": [2, 2, 2]}, steps, more=sampled)
    assert first_peak(result, "g_O_Na") == pytest.approx(0.238, abs=0.015)
    assert first_peak(result, "g_O_Cl") == pytest.approx(0.313, abs=0.015)


def test_counterions_condense_on_a_polyelectrolyte(tmp_path, device):
    result = shortened(
        tmp_path, device, "polyelectrolyte", {"replicate": [2, 2, 2]}, {"production": 5000}, frames=5000
    )
    is_bead, length = result.constant("species") == 0, result.lengths()[0, 0]

    def condensed(positions):
        apart = positions[~is_bead, None] - positions[is_bead]
        return (np.linalg.norm(apart - length * np.rint(apart / length), axis=2).min(axis=1) < 2).mean()

    assert condensed(result.frames("position")[0]) < 0.15 and condensed(result.frames("position")[-1]) > 0.35
