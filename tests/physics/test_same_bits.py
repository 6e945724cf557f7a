"""The state depends on the config alone."""

import pytest
from support.engine import digest_of_run, run, status, write
from support.outputs import assert_same_run

STEPS = 5000
MIXTURE = """
seed = 11
start_step = {start}

[system]
lattice = "fcc"
cells = [5, 5, 5]
number_density = 0.8442
temperature = 1.44
{types}

[[force]]
kind = "lj"
cutoff = 2.5
epsilon = 1
sigma = 1
{params}

[[stage]]
steps = {steps}
dt = 0.005
integrator = {integrator}

[checkpoint]
every = 700

[thermo]
every = 100

[trajectory]
every = 500
"""
CASES = {
    "nve": {"integrator": '{ kind = "nve" }', "types": "", "params": ""},
    "langevin": {
        "integrator": '{ kind = "langevin", temperature = 1.5, damping_time = 1 }',
        "types": "types.A = { fraction = 0.8 }\ntypes.B = { fraction = 0.2, mass = 2 }",
        "params": "params.A.B = { epsilon = 1.5, sigma = 0.8, cutoff = 2 }",
    },
}


def config_of(folder, case, start=0, steps=STEPS):
    return write(folder / "config.toml", MIXTURE.format(start=start, steps=steps, **CASES[case]))


@pytest.fixture(scope="module", params=CASES)
def unbroken(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    config = config_of(folder, request.param)
    run(config, folder / "run", "--threads", 1)
    return config, folder / "run"


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("threads", "settings"),
    [(2, {}), (1, {"tuning.skin": 0.1}), (1, {"tuning.skin": 0.9, "checkpoint.every": 333})],
    ids=["as it is", "thin skin", "thick skin and other checkpoints"],
)
def test_device_threads_skin_and_checkpoints_change_nothing(tmp_path, device, unbroken, threads, settings):
    config, reference = unbroken
    run(config, tmp_path, "--threads", threads, device=device, settings=settings)
    assert_same_run(tmp_path, reference)


@pytest.mark.unsanitized
def test_measuring_changes_nothing(tmp_path, device, unbroken):
    config, reference = unbroken
    digest = digest_of_run(config, tmp_path, "--threads", 1, device=device, settings={"thermo.every": 7})
    assert digest == status(reference)["digest"]


@pytest.mark.unsanitized
def test_a_run_can_be_finished_on_the_cpu(tmp_path, device, unbroken):
    config, reference = unbroken
    run(config, tmp_path, "--threads", 1, "--inject", "kill@2345", device=device, expect=-9)
    run(config, tmp_path, "--threads", 1)
    assert_same_run(tmp_path, reference)


@pytest.mark.unsanitized
@pytest.mark.parametrize("boundary", [2**31, 2**32])
def test_steps_beyond_32_bits(tmp_path, device, boundary):
    config = config_of(tmp_path, "langevin", boundary - 1000, 2000)
    run(config, tmp_path / "whole", "--threads", 1)
    run(
        config,
        tmp_path / "split",
        "--threads",
        1,
        "--inject",
        f"kill@{boundary + 900}",
        device=device,
        expect=-9,
    )
    run(config, tmp_path / "split", "--threads", 1, device=device, settings={"tuning.skin": 0.2})
    assert_same_run(tmp_path / "split", tmp_path / "whole")
    assert status(tmp_path / "split")["step"] == boundary + 1000


def test_noise_reads_all_of_the_step_number(tmp_path):
    def temperatures(start):
        run(config_of(tmp_path, "langevin", start, 100), tmp_path / str(start), settings={"thermo.every": 1})
        return [
            row.split(",")[2] for row in (tmp_path / str(start) / "thermo.csv").read_text().splitlines()[1:]
        ]

    early, late = temperatures(0), temperatures(2**32)
    assert early[0] == late[0] and early[1] != late[1]


# Between them: every number of threads a particle, both scans, each list build, sparse and tight boxes, and
# the 64-bit detour.
SHAPES = {
    "20 thousand": {"system.cells": [17, 17, 17]},
    "60 thousand": {"system.cells": [25, 25, 25]},
    "160 thousand": {"system.cells": [34, 34, 35]},
    "rod": {"system.cells": [3, 3, 200]},
    "needle": {"system.cells": [200, 3, 4]},
    "gas": {"system.cells": [12, 12, 12], "system.number_density": 0.002, "system.temperature": 30},
    "hot": {"system.temperature": 100, "stage.0.dt": 0.0005},
    "long cutoff": {"system.cells": [9, 9, 9], "force.0.cutoff": 6},
    "long cutoff, 7 thousand": {"system.cells": [12, 12, 12], "force.0.cutoff": 6},
    "flat, 7 thousand": {"system.lattice": '"hex"', "system.cells": [70, 50], "system.dimensions": 2},
    "flat": {"system.lattice": '"hex"', "system.cells": [60, 40], "system.dimensions": 2},
}


@pytest.mark.gpu
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("case", CASES)
def test_the_gpu_gives_the_bits_of_the_cpu_at_every_shape(tmp_path, case, shape):
    config = config_of(tmp_path, case, steps=100)
    for device in ("cpu", "gpu"):
        run(config, tmp_path / device, "--threads", 2, device=device, settings=SHAPES[shape])
    assert_same_run(tmp_path / "gpu", tmp_path / "cpu")


@pytest.mark.parametrize(
    "shape",
    [
        "hot",
        "flat",
        *(pytest.param(shape, marks=pytest.mark.unsanitized) for shape in ("rod", "needle", "gas")),
    ],
)
def test_no_shape_misses_a_pair_between_builds(tmp_path, shape):
    """With no skin the list is built at every step, and with thermo at every step the sums take 64 bits."""
    config = config_of(tmp_path, "nve", steps=60)
    plain = {**SHAPES[shape], "tuning.skin": 0, "thermo.every": 1}
    assert digest_of_run(config, tmp_path / "a", settings=plain) == digest_of_run(
        config, tmp_path / "b", settings=SHAPES[shape]
    )


def kinds_of_particle(count):
    """Each with its own cutoff and strength, so that a mix-up of types shows."""
    types = {f"system.types.T{k}.fraction": 1 / count for k in range(count)}
    return types | {
        f"force.0.params.T0.T{k}": f"{{epsilon={1 + k / 10}, sigma=1, cutoff={2.5 - k / 10}}}"
        for k in range(count)
    }


VECTOR_CASES = {
    "one type": {},
    "two types and a force shift": {**kinds_of_particle(2), "force.0.shift": '"force"'},
    "five types": kinds_of_particle(5),
    "eight types": kinds_of_particle(8),
    "hundreds of neighbours": {"system.cells": [6, 6, 6], "force.0.cutoff": 4.5, "stage.0.steps": 12},
}


@pytest.mark.parametrize("case", VECTOR_CASES)
def test_each_vector_width_gives_the_bits_of_the_scalar_loop(tmp_path, case):
    """A measured step takes the scalar loop. Of the others, the first ten take both loops of vectors."""
    config = config_of(tmp_path, "nve", steps=20)
    settings = VECTOR_CASES[case]
    scalar = digest_of_run(config, tmp_path / "scalar", settings={**settings, "thermo.every": 1})
    for wide in "01":
        assert (
            digest_of_run(config, tmp_path / wide, settings=settings, env={"PERDURE_AVX512": wide}) == scalar
        )
