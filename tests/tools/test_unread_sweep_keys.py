"""A sweep over a key that moves no particle is refused."""

import pytest
from support.dynamics import stage, write_config
from support.engine import perdure

GAS = {"particles": 10, "box": [9, 9, 9], "ignore": ["charges"]}
WCA = {"kind": "wca", "epsilon": 1, "sigma": 1}
NVE, BROWNIAN = {"kind": "nve"}, {"kind": "brownian", "temperature": 1}
ACTIVE = BROWNIAN | {"kind": "active_brownian", "speed": 1, "rotational_diffusion": 1}


@pytest.mark.parametrize(
    ("key", "force", "integrator", "cause"),
    [
        ("system.types.A.diameter", WCA, NVE, "no force reads diameters"),
        ("system.types.A.diameter", {"kind": "polydisperse_harmonic_core", "epsilon": 1}, NVE, None),
        ("system.types.A.charge", WCA, NVE, "no force reads charges"),
        ("system.types.A.charge", {"kind": "electric_field", "field": [1, 0, 0]}, NVE, None),
        ("system.types.A.mass", WCA, BROWNIAN, "overdamped motion"),
        ("system.types.A.mass", {"kind": "gravity", "acceleration": [1, 0, 0]}, BROWNIAN, None),
        ("system.types.A.mass", WCA, NVE, None),
        ("system.temperature", WCA, BROWNIAN, "the first stage discards"),
        ("system.temperature", WCA, {"kind": "fire"}, "the first stage discards"),
        ("system.temperature", WCA, NVE, None),
        ("stage.0.integrator.rotational_friction", WCA, ACTIVE, "no force exerts torques"),
    ],
)
def test_a_swept_key_needs_something_that_reads_it(tmp_path, key, force, integrator, cause):
    values = [1, 2]
    for part in reversed(key.split(".")):
        values = {part: values}
    config = write_config(tmp_path / "many.toml", GAS, [force], [stage(10, integrator)], sweep=values)
    errors = perdure("sweep", config, "--list", expect=2 if cause else 0).stderr
    assert f"{key} has no effect: {cause}" in errors if cause else errors == ""
