"""Finds `perdure` and `perdure-loop`, and is the entry point that pip installs for each."""

import os
import shutil
import signal
import sys
from pathlib import Path

from perdure.errors import BadInput

PACKAGE = Path(__file__).resolve().parent


def program(name: str) -> Path:
    """That of the wheel, or else of the checkout's build, or else on PATH."""
    folders = [PACKAGE / "prefix" / "bin"]
    if PACKAGE.parts[-3:-1] == ("tools", "python"):
        folders.append(Path(os.environ.get("PERDURE_BUILD", PACKAGE.parents[2] / "build"), "bin"))
    for folder in folders:
        if (folder / name).exists():
            return (folder / name).absolute()
    found = shutil.which(name)
    if found is None or Path(found).resolve() == Path(sys.argv[0]).resolve():
        raise BadInput(f"cannot find the program {name}: install Perdure with pip, or run tools/build.sh")
    return Path(found).absolute()


def become(name: str) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python has set to be ignored
        signal.signal(number, signal.SIG_DFL)
    path = program(name)
    os.execv(path, [str(path), *sys.argv[1:]])


def perdure() -> None:
    become("perdure")


def perdure_loop() -> None:
    become("perdure-loop")
