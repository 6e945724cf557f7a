"""The engine's exit codes as exceptions."""


class Error(Exception):
    """The engine failed. The text is its own message, and `code` its exit code."""

    code = 1


class BadInput(Error, ValueError):
    """The config, an input or a kernel is wrong, or differs from the checkpoint's."""

    code = 2


class Unstable(Error):
    """The simulation blew up, or an integrator missed its goal."""

    code = 65


class Damaged(Error):
    """No checkpoint is usable."""

    code = 66


class GpuUnavailable(Error):
    """The GPU or its driver is unavailable, or others hold its memory."""

    code = 69


class Bug(Error):
    """An internal check failed, or a fault repeats."""

    code = 70


class DoesNotFit(Error):
    """The plan or the binary does not fit this device or host."""

    code = 71


class DirectoryInUse(Error):
    """Another live process owns the directory."""

    code = 73


class IoFailed(Error):
    """A read or a write failed."""

    code = 74


class Stopped(Error):
    """A signal or the wall time stopped the run with a checkpoint. The same call resumes it."""

    code = 75


class GpuError(Error):
    """Sticky GPU errors kept coming before the next checkpoint."""

    code = 80


class Hang(Error):
    """The run kept hanging before the next checkpoint."""

    code = 81


class Killed(Error):
    """A signal ended the engine. Its number is `code` less 128."""


def error_of(code: int, message: str) -> Error:
    kinds = {
        kind.code: kind
        for kind in Error.__subclasses__()
        if kind.__module__ == __name__ and kind is not Killed
    }
    error = (Killed if code > 128 else kinds.get(code, Error))(message)
    error.code = code
    return error
