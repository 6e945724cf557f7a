"""Impropers, crossterms, special pairs and constraints in data and GSD files."""

import gsd.hoomd
import numpy as np
import pytest
from support.engine import digest_of_run, perdure, run
from support.forces import config_of, measure
from support.input_files import NO_STEPS, data_file, gsd_file, newest_checkpoint, refusal, state_of

POSITIONS = [[0, 0, 0], [1, 0, 0], [1, 1.5, 0], [1.5, 1.5, 1], [2.5, 1.5, 1]]
BEADS = {"particles_N": 5, "particles_position": POSITIONS, "particles_mass": [1] * 5}
IMPROPERS = {"impropers_N": 1, "impropers_types": ["flat"], "impropers_group": [[0, 1, 2, 3]]}
PAIRS = {"pairs_N": 2, "pairs_types": ["a", "b"], "pairs_typeid": [1, 0], "pairs_group": [[0, 3], [1, 4]]}
CONSTRAINTS = {
    "constraints_N": 3,
    "constraints_value": [1, 1.5, 1],
    "constraints_group": [[0, 1], [1, 2], [3, 4]],
}
IMPROPER = {"kind": "harmonic_improper", "k": 2, "phi0": 0}
SPRING = {"kind": "harmonic_bond", "on": "special_pairs", "r0": 1, "params": {"a": {"k": 1}, "b": {"k": 3}}}
STAGE = NO_STEPS | {"steps": 20, "dt": 0.01}
ATOMS = [f"{i} 1 1 {x + 5} {y + 5} {z + 5}" for i, (x, y, z) in enumerate(POSITIONS, 1)]
ANGLE = np.arctan2(1, -0.5)  # of the first four


def terms_of(folder, system, *forces):
    return measure(config_of(folder, system, *forces))[0]["terms"]


def test_gsd_terms_act(tmp_path):
    terms = terms_of(tmp_path, gsd_file(tmp_path, **BEADS, **IMPROPERS, **PAIRS), IMPROPER, SPRING)
    assert terms == pytest.approx({"harmonic_improper": ANGLE**2, "harmonic_bond": 2 * (5.5**0.5 - 1) ** 2})


@pytest.mark.parametrize("fields", [["position"], ["position", "velocity", "image", "force"]])
def test_gsd_terms_are_written_and_survive_a_resume(tmp_path, device, fields):
    system = gsd_file(tmp_path, **BEADS, **IMPROPERS, **PAIRS, **CONSTRAINTS)
    trajectory = {"every": 5, "format": "gsd", "fields": fields}
    config = config_of(tmp_path, system, IMPROPER, SPRING, stage=[STAGE], trajectory=trajectory)
    for steps in (0, 10, 20):
        run(config, tmp_path / "run", "--threads", 1, device=device, settings={"stage.0.steps": steps})
    assert "left out" not in perdure("export", tmp_path / "run", tmp_path / "end.gsd").stderr
    for path in (tmp_path / "run" / "trajectory.gsd", tmp_path / "end.gsd"):
        with gsd.hoomd.open(path) as file:
            frame = file[-1]
        assert frame.configuration.step == 20
        for name, value in (IMPROPERS | PAIRS | CONSTRAINTS).items():
            group, field = name.split("_")
            assert np.array_equal(getattr(getattr(frame, group), field), value), name
        ends = frame.particles.position[frame.constraints.group]
        assert np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) == pytest.approx([1, 1.5, 1], rel=1e-5)
    assert "left out: pairs, constraints" in perdure("export", tmp_path / "run", tmp_path / "end.data").stderr


def test_ignored_terms_leave_no_trace(tmp_path):
    lj = {"kind": "lj", "epsilon": 1, "sigma": 1, "cutoff": 3}
    digests = set()
    for chunks in ({}, IMPROPERS | PAIRS | CONSTRAINTS):
        system = gsd_file(tmp_path, **BEADS, **chunks) | {"ignore": ["impropers", "pairs", "constraints"]}
        config = config_of(tmp_path, system, lj, stage=[STAGE])
        digests.add(digest_of_run(config, tmp_path / f"{len(chunks)}.run", "--threads", 1))
    assert len(digests) == 1
    assert np.linalg.norm(np.diff(state_of(tmp_path / "0.run")["unwrapped"][:2], axis=0)) > 1.05


def test_ignoring_some_types_keeps_those_that_have_a_force(tmp_path):
    system = gsd_file(tmp_path, **BEADS, **PAIRS) | {"ignore": ["pairs"]}
    spring = {"kind": "harmonic_bond", "on": "special_pairs", "types": ["b"], "k": 2, "r0": 0}
    assert terms_of(tmp_path, system, spring) == pytest.approx({"harmonic_bond": 5.5})


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        (
            CONSTRAINTS | {"constraints_value": [1, -1, 1]},
            "row 1 of constraints/value must be a positive length",
        ),
        (CONSTRAINTS | {"constraints_group": [[0, 1], [1, 2], [3, 5]]}, "row 2 of constraints/group"),
        (IMPROPERS | {"impropers_group": [[0, 1, 2, 2]]}, "must name 4 different particles"),
        ({"constraints_N": 1, "constraints_group": [[0, 1]]}, 'add "constraints" to ignore'),
    ],
)
def test_wrong_gsd_terms_are_refused(tmp_path, chunks, message):
    assert message in refusal(tmp_path, gsd_file(tmp_path, **BEADS, **chunks))


def with_terms(folder, sections):
    header = "1 impropers\n2 improper types\n1 crossterms\n"
    return data_file(folder, ATOMS, style="molecular", header=header, more=sections)


LABELS = "Improper Type Labels\n\n1 bent\n2 flat\n\n"
SECTIONS = "Impropers\n\n1 flat 1 2 3 4\n\nCMAP\n\n1 3 1 2 3 4 5\n"


def test_a_data_files_impropers_and_crossterms_act_and_are_exported(tmp_path):
    forces = [IMPROPER | {"types": ["flat"]}, {"kind": "cmap", "params": {"3": {"energies": [1.5] * 16}}}]
    expected = pytest.approx({"harmonic_improper": ANGLE**2, "cmap": 1.5})
    config = config_of(tmp_path, with_terms(tmp_path, LABELS + SECTIONS), *forces, stage=[NO_STEPS])
    assert measure(config)[0]["terms"] == expected
    run(config, tmp_path / "run", "--threads", 1)
    assert "left out" not in perdure("export", tmp_path / "run", tmp_path / "end.data").stderr
    assert terms_of(tmp_path, {"file": "end.data"}, *forces) == expected
    checkpoint = newest_checkpoint(tmp_path / "run")
    assert "left out: crossterms" in perdure("export", checkpoint, tmp_path / "end.gsd").stderr


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ("CMAP\n\n1 3 1 2 3 4 5\n", "promises 1 impropers, but the file ends with no Impropers section"),
        ("Impropers\n\n1 1 1 2 3 4\n", "promises 1 crossterms, but the file ends with no CMAP section"),
        (SECTIONS, "a whole number from 1 to 2 or a label defined above"),
        (
            LABELS + SECTIONS.replace("4 5", "4"),
            'a row of CMAP has the 7 columns "id type atom atom atom atom atom"',
        ),
    ],
)
def test_wrong_sections_are_refused(tmp_path, sections, message):
    assert message in refusal(tmp_path, with_terms(tmp_path, sections))


@pytest.mark.parametrize("name", ["constraints", "units"])
@pytest.mark.parametrize("change", ["now has", "no longer has"])
def test_a_resume_cannot_read_the_file_otherwise(tmp_path, name, change):
    config = config_of(tmp_path, gsd_file(tmp_path, **BEADS, **CONSTRAINTS), stage=[STAGE])
    first, second = ([], [name]) if change == "now has" else ([name], [])
    run(config, tmp_path / "run", settings={"system.ignore": str(first)})
    run(config, tmp_path / "run", settings={"system.ignore": str([*first, "bonds"])})
    refused = perdure("run", config, "--dir", tmp_path / "run", "--set", f"system.ignore={second}", expect=2)
    assert f'system.ignore {change} "{name}"' in refused.stderr
