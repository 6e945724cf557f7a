from pathlib import Path

from support.engine import call

GLIBC = ("linux-vdso.", "ld-linux", "libc.", "libm.", "libdl.", "libpthread.", "librt.")


def foreign_libraries(program):
    """The shared libraries that a program needs and that are not glibc's."""
    names = [Path(line.split()[0]).name for line in call("ldd", program).stdout.splitlines()]
    assert "libc.so.6" in names
    return [name for name in names if not name.startswith(GLIBC)]
