"""Engines with the user's kernels."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from perdure.errors import BadInput
from perdure.process import PathLike, absolute, output_of, words_of
from perdure.programs import program

Kernels = PathLike | Iterable[PathLike]


def headers_in(kernels: Kernels) -> list[Path]:
    return [absolute(header) for header in ([kernels] if isinstance(kernels, str | os.PathLike) else kernels)]


def build(kernels: Kernels, **options: object) -> Path:
    """An engine with these headers' kernels, from the cache if they are unchanged.

    The options are those of `perdure build`, such as `cpu_only=True`, `arch="sm_90"` or `include=["lib"]`.
    """
    command: list[PathLike] = ["build", "--cached", *words_of(options), *headers_in(kernels)]
    return Path(output_of(program("perdure"), *command))


def engine_for(kernels: Kernels, engine: PathLike | None, device: object, is_for_here: bool = True) -> Path:
    """Kernels are compiled for no more than will run them, which is several times quicker."""
    if kernels and engine:
        raise BadInput("give either kernels or an engine, not both")
    if not kernels:
        if engine and not (os.access(absolute(engine), os.X_OK) and absolute(engine).is_file()):
            raise BadInput(f"the engine {engine} is not a program: make one with perdure.build")
        return absolute(engine) if engine else program("perdure")
    if device == "cpu":
        return build(kernels, cpu_only=True)
    return build(kernels, arch="all" if not is_for_here else "auto" if device in (None, "auto") else "native")


def schema(kernels: Kernels = (), engine: PathLike | None = None) -> dict[str, Any]:
    """The JSON Schema of the config, with these kernels."""
    found: dict[str, Any] = json.loads(output_of(engine_for(kernels, engine, "cpu"), "schema"))
    return found
