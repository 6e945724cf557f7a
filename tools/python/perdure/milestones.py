"""The results of a run as they were each time that it had finished, before it was extended.

A script that is run again is given these in turn, so it takes the same decisions and repeats no step.
"""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perdure.checkpoints import checkpoint_path
from perdure.configs import Config, config_file, final_step, stored_config
from perdure.errors import BadInput
from perdure.process import output_of, words_of
from perdure.reports import status_of
from perdure.tables import column_names


def passed_milestone(directory: Path, step: int) -> Path | None:
    """The folder of the results at this step, if the run has been extended beyond it."""
    folder = directory / "milestones" / str(step)
    return folder if folder.exists() and final_step(stored_config(directory)) > step else None


def save_milestone(directory: Path, next_final_step: int) -> None:
    """Does nothing unless the run has finished, and is to go further."""
    status, step = status_of(directory), final_step(stored_config(directory))
    if status["state"] != "finished" or step >= next_final_step:
        return
    folder = directory / "milestones" / str(step)
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        (draft / "analysis").mkdir(parents=True)
        for pattern in ("resolved.toml", "averages.csv", "analysis/*.csv"):
            for path in directory.glob(pattern):
                shutil.copyfile(path, draft / path.relative_to(directory))
        shutil.copyfile(checkpoint_path(directory, step), draft / "checkpoint.h5")
        facts = {"status": status, "thermo_columns": column_names(directory / "thermo.csv")}
        (draft / "milestone.json").write_text(json.dumps(facts))
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def facts_of(milestone: Path) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads((milestone / "milestone.json").read_text())
    return facts


def choice_of_results(config: Config) -> dict[str, object]:
    """What a resume may change, although the results at a milestone depend on it."""
    stages = [(stage["steps"], stage.get("equilibration_steps", 0)) for stage in config["stage"]]
    return {
        "analysis": config.get("analysis", []),
        "trajectory": config.get("trajectory"),
        "stage.steps or stage.equilibration_steps": stages,
    }


def require_same_run(
    config: Config, milestone: Path, directory: Path, engine: Path, options: Mapping[str, object]
) -> None:
    """The engine is asked whether this config, with the extensions, would resume the run."""
    then, now = choice_of_results(stored_config(milestone)), stored_config(directory)
    for key, value in choice_of_results(config).items():
        if value != then[key]:
            raise BadInput(
                f"{key} differs from what the run had up to step {milestone.name}, and it has been extended "
                "since: make the change in the next extension, or choose another directory"
            )
    *earlier, last = config["stage"]
    stages = [
        *earlier,
        {**last, "steps": now["stage"][len(earlier)]["steps"]},
        *now["stage"][len(earlier) + 1 :],
    ]
    for index, stage in enumerate(now["stage"]):
        stages[index] = {**stages[index], "equilibration_steps": stage.get("equilibration_steps")}
    extended = {
        **config,
        "stage": stages,
        "analysis": now.get("analysis"),
        "trajectory": now.get("trajectory"),
    }
    accepted = {"accept_kernel_change": options.get("accept_kernel_change"), "accept_config_change": True}
    with config_file(extended, {}) as file:
        words = words_of({"dir": directory, "device": "cpu", "check": True, **accepted})
        output_of(engine, "run", *file.words, *words, drafted_config=file.draft)
