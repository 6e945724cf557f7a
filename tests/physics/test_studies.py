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
