"""Keeps what a script made for a run in that run's `inputs/`, where later attempts and jobs find it."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from perdure.configs import Config, ConfigFile, config_file
from perdure.errors import BadInput
from perdure.openmm_systems import OpenMMSystem, from_openmm, is_from_openmm
from perdure.process import PathLike
from perdure.systems import HOOMD_FILE, write_system

GSD_HEADER_BYTES = 256  # they name the version of the package that wrote the file


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def kept_in(directory: Path, path: Path) -> Iterator[Path]:
    """Copies a file under a name that follows from its contents. A refused run leaves no new copy behind."""
    with path.open("rb") as file:
        file.seek(GSD_HEADER_BYTES if path.name == HOOMD_FILE else 0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    kept = directory / "inputs" / (digest[:16] + path.suffix)
    is_new, is_directory_new = not kept.exists(), not directory.exists()
    if is_new:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            draft = Path(shutil.copy(path, folder))
            sync(draft)
            draft.replace(kept)
    try:
        yield kept
    except BadInput as error:
        if path.suffix:  # the user has never seen this file
            error.args = (str(error).replace(str(kept), "the system"),)
        if is_new and not is_in_stored_config(kept, directory):
            kept.unlink()
            with contextlib.suppress(OSError):  # it holds others
                kept.parent.rmdir()
            if is_directory_new and set(os.listdir(directory)) <= {"lock"}:
                shutil.rmtree(directory)
        raise


def is_in_stored_config(kept: Path, directory: Path) -> bool:
    configs = [directory / "resolved.toml", directory / "sweep.toml"]
    return any(path.exists() and kept.name in path.read_text(encoding="utf-8") for path in configs)


def without_system(config: Config | PathLike, system: object) -> tuple[Config | PathLike, object]:
    """Takes the system out of a config whose `system` or `system.file` is one."""
    if not isinstance(config, Mapping):
        return config, system
    table = config.get("system", {})
    if not isinstance(table, Mapping):
        table = {"file": table}
    held = table.get("file")
    if held is None:
        return config, system
    if isinstance(held, str | os.PathLike):
        return {**config, "system": table}, system
    if system is not None:
        raise BadInput("the config holds a system, and system= gives another")
    return {**config, "system": {**table, "file": None}}, held


def states_units(config: Config | PathLike) -> bool:
    if isinstance(config, Mapping):
        return config.get("units") is not None
    try:
        return "units" in tomllib.loads(Path(config).expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return True  # the engine will say what is wrong with the file


@contextlib.contextmanager
def prepared(
    config: Config | PathLike, system: object, overrides: Config | None, directory: Path
) -> Iterator[ConfigFile]:
    """The config as the engine takes it, with its system in files."""
    config, system = without_system(config, system)
    table = dict(config.get("system") or {}) if isinstance(config, Mapping) else {}
    overrides = dict(overrides or {})
    if is_from_openmm(system):
        is_held = not isinstance(table.get("state"), str | os.PathLike | None)
        system = from_openmm(system, table.pop("state") if is_held else None)
    units = {"units": "md"} if isinstance(system, OpenMMSystem) and not states_units(config) else {}
    with contextlib.ExitStack() as stack:
        if system is not None:
            with tempfile.TemporaryDirectory(prefix="perdure-") as folder:
                files = write_system(system, Path(folder))
                kept = {key: stack.enter_context(kept_in(directory, path)) for key, path in files.items()}
            for key in kept.keys() - {"file"}:
                if table.get(key) is not None:
                    raise BadInput(
                        f"system.{key} names a file, but the system already has what it would give"
                    )
            if isinstance(config, Mapping):
                config = {**config, **units, "system": table | kept}
            else:
                overrides = units | overrides | {f"system.{key}": path for key, path in kept.items()}
        yield stack.enter_context(config_file(config, overrides))
