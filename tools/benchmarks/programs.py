"""Runs other programs."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path


def output_of(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None, cwd: Path | None = None
) -> str:
    """What the command prints. If it fails, so does this script."""
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=env, cwd=cwd)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}. --help says where programs are looked for")
    if result.returncode != 0:
        sys.exit(
            f"{command[0]} exited with {result.returncode}:\n{result.stdout[-1000:]}{result.stderr[-2000:]}"
        )
    return result.stdout
