"""What each call gave, kept once a later call has changed the run: its results, or its blow-up.

A script that is run again is given these in turn, so it takes the same decisions and repeats no step.
"""

import hashlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perdure.checkpoints import checkpoint_path
from perdure.configs import Config, config_file, final_step, stored_config
from perdure.errors import BadInput, Unstable
from perdure.inputs import sync
from perdure.process import output_of, words_of
from perdure.reports import status_of
from perdure.tables import column_names


def choice_of_results(config: Config) -> dict[str, object]:
    """What a resume may change, although the results depend on it."""
    stages = config.get("stage", [])
    return {
        "stage.steps": [stage["steps"] for stage in stages],
        "stage.equilibration_steps": [stage.get("equilibration_steps", 0) for stage in stages],
        "analysis": config.get("analysis", []),
        "trajectory": config.get("trajectory"),
    }


def has_moved_on(directory: Path, config: Config) -> bool:
    """Whether the directory's results are those of another config, or are about to be."""
    has_begun = (directory / "resolved.toml").exists() and (directory / "journal.jsonl").exists()
    return has_begun and choice_of_results(stored_config(directory)) != choice_of_results(config)


def milestones_at(directory: Path, step: int) -> list[Path]:
    return sorted(directory.glob(f"milestones/{step}-*"))


def milestone_of(directory: Path, config: Config) -> Path | None:
    same = choice_of_results(config)
    folders = milestones_at(directory, final_step(config))
    return next((folder for folder in folders if choice_of_results(stored_config(folder)) == same), None)


def passed_milestone(directory: Path, config: Config) -> Path | None:
    """The folder of this config's results, if the run has gone on from it."""
    if not has_moved_on(directory, config):
        return None
    now = stored_config(directory)
    is_within = final_step(now) >= final_step(config) and len(now["stage"]) >= len(config.get("stage", []))
    return milestone_of(directory, config) if is_within else None


def save_milestone(directory: Path) -> None:
    """Does nothing unless the run has finished."""
    status, config = status_of(directory), stored_config(directory)
    if status["state"] != "finished":
        return
    step, parent = final_step(config), directory / "milestones"
    names = (parent / f"{step}-{number}" for number in itertools.count(1))
    folder = milestone_of(directory, config) or next(name for name in names if not name.exists())
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = Path(scratch, "draft")
        (draft / "analysis").mkdir(parents=True)
        for pattern in ("resolved.toml", "averages.csv", "analysis/*.csv"):
            for path in directory.glob(pattern):
                shutil.copyfile(path, draft / path.relative_to(directory))
        shutil.copyfile(checkpoint_path(directory, step), draft / "checkpoint.h5")
        facts = {"status": status, "thermo_columns": column_names(directory / "thermo.csv")}
        (draft / "milestone.json").write_text(json.dumps(facts))
        for path in draft.rglob("*.*"):
            sync(path)
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def facts_of(milestone: Path) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads((milestone / "milestone.json").read_text())
    return facts


def refuse_edited_milestone(directory: Path, config: Config) -> None:
    """For a config that has no milestone. The engine would only say that it has too few steps."""
    step = final_step(config)
    others = milestones_at(directory, step)
    if not others or (status_of(directory)["checkpoint_step"] or 0) <= step:
        return
    then = choice_of_results(stored_config(others[0]))
    key = next((key for key, value in choice_of_results(config).items() if value != then[key]), "the config")
    raise BadInput(
        f"{key} differs from what the run had at step {step}, and it has been extended since: make the "
        "change in a new extension, or choose another directory"
    )


def require_same_run(config: Config, directory: Path, engine: Path, options: Mapping[str, object]) -> None:
    """The engine is asked whether this config, with the extensions, would resume the run."""
    now = stored_config(directory)
    stages = [*config["stage"], *now["stage"][len(config["stage"]) :]]
    for index, stage in enumerate(now["stage"]):
        stages[index] = stages[index] | {
            key: stage.get(key) for key in ("name", "steps", "equilibration_steps")
        }
    extended = {**config, "stage": stages, **{key: now.get(key) for key in ("analysis", "trajectory")}}
    unused = dict.fromkeys(("inject", "max_retries", "point"))
    checking = {"dir": directory, "device": "cpu", "check": True, "accept_config_change": True}
    with config_file(extended, {}) as file:
        words = words_of({**options, **unused, **checking})
        output_of(engine, "run", *file.words, *words, drafted_config=file.draft)


def blow_up_path(directory: Path, config: Config) -> Path:
    physics = {key: value for key, value in config.items() if key not in ("checkpoint", "tuning", "watchdog")}
    name = hashlib.sha256(json.dumps(physics, sort_keys=True).encode()).hexdigest()[:16]
    return directory / "milestones" / f"unstable-{name}.txt"


def save_blow_up(directory: Path, config: Config, error: Unstable) -> None:
    path = blow_up_path(directory, config)
    if directory.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(error), encoding="utf-8")


def raise_earlier_blow_up(directory: Path, config: Config) -> None:
    """For a config that the engine refuses, since the script has replaced the stage that blew up."""
    if (path := blow_up_path(directory, config)).exists():
        raise Unstable(path.read_text(encoding="utf-8")) from None
