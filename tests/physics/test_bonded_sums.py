"""Several bonded forces in one step, which share the launch that adds them up."""

import numpy as np
import pytest
from support.dynamics import simulate, stage
from support.outputs import assert_same_run

WALK = {"bond_length": 1.0, "fold_distance": 1.3, "number_density": 0.3, "temperature": 1.0}
CHAINS = {"chain_length": 8, "angles": True, "dihedrals": True, **WALK}
PAIR = {"kind": "gaussian", "epsilon": 2.0, "sigma": 0.4, "cutoff": 1.2, "bonded_weights": [0, 0.5, 1]}
KINDS = {
    "b": ({"kind": "harmonic_bond", "r0": 0.9}, 120.0),
    "a": ({"kind": "harmonic_angle", "theta0": 110.0}, 30.0),
    "d": ({"kind": "periodic_dihedral", "n": 3}, 0.6),
}
ORDERS = ["dab", "aaaaadb", "badpbad", "abdbabdab"]


def run_in_order(directory, order, chains, device):
    """Each letter is a force, and those of one kind divide its stiffness."""
    forces = [
        PAIR if letter == "p" else KINDS[letter][0] | {"k": KINDS[letter][1] / order.count(letter)}
        for letter in (order if "p" in order else order + "p")
    ]
    forces = [force | {"name": f"f{place}"} for place, force in enumerate(forces)]
    stages = [stage(40, {"kind": "nve"}, dt=0.002)]
    return simulate(directory, CHAINS | {"chains": chains}, forces, stages, device, every=20)


@pytest.mark.parametrize("order", ORDERS)
def test_a_force_in_parts_and_in_any_order_acts_as_the_whole(tmp_path, device, order):
    whole, parts = (run_in_order(tmp_path / one, one, 30, device) for one in ("bad", order))
    for column in ("kinetic_energy", "potential_energy"):
        assert np.ptp(whole[column]) > 10
        np.testing.assert_allclose(parts[column], whole[column], rtol=1e-5)


@pytest.mark.gpu
@pytest.mark.parametrize("order", ORDERS)
def test_a_gpu_that_sorts_the_terms_gives_the_bits_of_the_cpu(tmp_path, order):
    for device in ("cpu", "gpu"):
        run_in_order(tmp_path / device, order, 26_000, device)
    assert_same_run(tmp_path / "gpu", tmp_path / "cpu")
