"""The engine learns what a user's kernel needs without being told."""

import pytest
from support.dynamics import stage, write_config
from support.engine import perdure, run
from support.kernels import example_engine, specimen_engine

pytestmark = pytest.mark.unsanitized

MIXTURE = {"particles": 20, "box": [9, 9, 9], "types": {"A": {"fraction": 0.5}, "B": {"fraction": 0.5}}}
A, B = ({"group": {"types": [name]}} for name in "AB")
NEEDLES, RIPPLE = {"kind": "needles"}, {"kind": "ripple"}
NVE, SLIDER = {"kind": "nve"}, {"kind": "slider"}


@pytest.mark.parametrize(
    ("force", "integrators", "is_refused"),
    [
        (NEEDLES, [NVE], True),
        (RIPPLE, [{"kind": "brownian", "temperature": 1}], True),
        (NEEDLES, [SLIDER | A, NVE | B], True),
        (RIPPLE | B, [SLIDER | A, NVE | B], True),
        (RIPPLE | B, [NVE | A, SLIDER | B], False),
        (NEEDLES, [SLIDER | A], False),
        (NEEDLES | {"torque_sign": 0}, [NVE], False),
    ],
)
def test_torques_need_an_integrator_that_turns(tmp_path, force, integrators, is_refused):
    def plan(system, expect):
        config = write_config(tmp_path / "job.toml", system, [force], [stage(1, integrators)])
        return perdure("plan", config, "--device", "cpu", engine=specimen_engine(), expect=expect).stderr

    assert ('add "torques" to system.ignore' in plan(MIXTURE, 2 * is_refused)) == is_refused
    assert plan(MIXTURE | {"ignore": ["torques"]}, 0) == ""


def test_a_thermostat_that_never_starts_is_an_error(tmp_path):
    stages = [stage(10, {"kind": "my_thermostat", "temperature": 1, "tau": 1})]
    config = write_config(tmp_path / "job.toml", MIXTURE, [], stages)
    assert "system.temperature" in run(config, tmp_path / "run", engine=example_engine(), expect=65).stderr
