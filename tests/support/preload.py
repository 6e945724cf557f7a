"""Stand-ins for functions of the C library."""

from support.engine import call


def preloading(folder, source):
    """An environment in which the C functions of `source` replace the system's."""
    (folder / "mock.c").write_text(source)
    call("cc", "-shared", "-fPIC", "-o", folder / "mock.so", folder / "mock.c")
    return {"LD_PRELOAD": str(folder / "mock.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
