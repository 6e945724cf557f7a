import re

from support.engine import BUILD, call

GLIBC = ("ld-linux", "libc.", "libm.", "libdl.", "libpthread.", "librt.")


def foreign_libraries(program):
    """The shared libraries that a program names and that are not glibc's, without their versions."""
    names = re.findall(r"NEEDED.*\[(.*)\]", call("readelf", "--dynamic", program).stdout)
    assert "libc.so.6" in names
    return [name.partition(".so")[0] for name in names if not name.startswith(GLIBC)]


def expected_libraries():
    """None, unless this build found no HDF5 that it could link in."""
    return re.findall(r"^link_flag .*/(libhdf5\w*)\.so", (BUILD / "lib/perdure/recipe.txt").read_text(), re.M)
