"""Runs one of the programs as a child, and turns what it says into log records and exceptions."""

import ctypes
import logging
import os
import re
import selectors
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from perdure.errors import error_of
from perdure.programs import program

PathLike = str | os.PathLike[str]

LOG = logging.getLogger("perdure")
PR_SET_PDEATHSIG = 1
ERROR_LINES_MAX = 60


def absolute(path: PathLike) -> Path:
    return Path(path).expanduser().absolute()


def words_of(options: Mapping[str, object]) -> list[str]:
    """Keywords as options: `at_once=2` is `--at-once=2`, True is a flag, and a list repeats its option."""
    words = []
    for name, given in options.items():
        option = "--" + name.replace("_", "-")
        for value in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words.append(f"{option}={value}")
    return words


class Complaints:
    """Standard error. Warnings are logged at once; an error waits, since only the last is raised."""

    def __init__(self, drafted_config: Path | None) -> None:
        self.errors: list[str] = []
        self.is_in_warning = False
        self.drafted_config = drafted_config

    def add(self, line: str) -> None:
        if self.drafted_config:  # its lines would tell the user nothing
            line = re.sub(re.escape(str(self.drafted_config)) + r"(:\d+)*: ", "", line)
            line = line.replace(str(self.drafted_config), "the config")
        if line.startswith(("perdure: ", "perdure-loop: ")):
            self.is_in_warning = line.startswith("perdure: warning: ")
        if self.is_in_warning:
            LOG.warning(line)
        elif re.match(r"perdure: (compiling |\S+ is unchanged$)", line):
            LOG.info(line)
        else:
            self.errors.append(line)
        if line.startswith("perdure-loop: ") and "starting again" in line:
            self.log_errors()

    def log_errors(self) -> None:
        for line in self.errors:
            LOG.warning(line)
        self.errors.clear()

    def message(self) -> str:
        lines = [line.removeprefix("perdure: error: ") for line in self.errors[:ERROR_LINES_MAX]]
        more = len(self.errors) - len(lines)
        return "\n".join(lines + [f"and {more} more lines"] * (more > 0))


def lines_of(child: subprocess.Popen[bytes]) -> Iterator[tuple[bool, str]]:
    """Each line as it comes, with whether it is of standard error."""
    assert child.stdout and child.stderr
    with selectors.DefaultSelector() as selector:
        for stream in (child.stdout, child.stderr):
            selector.register(stream, selectors.EVENT_READ, bytearray())
        while selector.get_map():
            for key, _ in selector.select():
                block = os.read(key.fd, 1 << 16)
                *lines, key.data[:] = (key.data + block).split(b"\n")
                if not block:
                    selector.unregister(key.fileobj)
                    lines += [key.data] * bool(key.data)
                for line in lines:
                    yield key.fileobj is child.stderr, os.fsdecode(bytes(line))


def start(command: Iterable[PathLike]) -> subprocess.Popen[bytes]:
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        list(command),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={"PERDURE_LOOP": str(program("perdure-loop")), **os.environ, "PERDURE_FOLLOWED": "1"},
        # If Python dies, the engine checkpoints and frees its GPU and its directory.
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM)),
    )


def follow(
    command: Iterable[PathLike], on_line: Callable[[str], object], drafted_config: Path | None = None
) -> None:
    """Gives `on_line` each line of standard output. After Ctrl-C it waits for the engine's checkpoint."""
    complaints, last_line = Complaints(drafted_config), ""
    with start(command) as child:
        try:
            for is_complaint, line in lines_of(child):
                if is_complaint:
                    complaints.add(line)
                else:
                    on_line(last_line := line)
        except BaseException as interruption:
            child.terminate()
            for _, line in lines_of(child):
                if line.startswith(("stopped by", "perdure: error")):
                    interruption.add_note(line)
            child.wait()
            raise
    code = child.returncode if child.returncode >= 0 else 128 - child.returncode
    if code != 0:
        raise error_of(code, complaints.message() or last_line or f"the engine ended with exit {code}")
    complaints.log_errors()


def output_of(*command: PathLike, drafted_config: Path | None = None) -> str:
    lines: list[str] = []
    follow(command, lines.append, drafted_config)
    return "\n".join(lines)
