"""A force's key that is written out with its default value is no change of the physics."""

from support.engine import run, write

DEFAULTS = {"force.0.tail_correction": "false", "force.0.mixing": "none", "force.0.on": "pairs"}


def test_a_resume_may_write_out_defaults(tmp_path):
    config, directory = write(tmp_path / "melt.toml"), tmp_path / "run"
    run(config, directory)
    changed = run(config, directory, settings={**DEFAULTS, "force.0.tail_correction": "true"}, expect=2)
    assert "force.0.tail_correction was not set, and is now true" in changed.stderr
    assert "force.0.mixing" not in changed.stderr
    run(config, directory, settings={**DEFAULTS, "stage.0.steps": 250})


def test_a_resume_that_cannot_be_planned_does_not_blame_defaults(tmp_path):
    config, directory = write(tmp_path / "melt.toml"), tmp_path / "run"
    run(config, directory)
    failed = run(config, directory, settings={**DEFAULTS, "stage.0.integrator.kind": "unknown"}, expect=2)
    assert 'stage.0.integrator.kind was "langevin"' in failed.stderr
    assert "force.0" not in failed.stderr
