"""The files that tools/release.sh has made."""

import re
import sys
import zipfile
from types import SimpleNamespace

import pytest
from support.binaries import foreign_libraries
from support.completion import offers
from support.engine import BUILD, ROOT, call

DIST, ENVIRONMENT = BUILD / "dist", BUILD / "env"
SHORT = "--set stage.0.steps=40 --set stage.1.steps=40 --set checkpoint.every=20 --device cpu"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    (tarball,), (deb,), (wheel,) = (DIST.glob(f"*.{ending}") for ending in ("tar.gz", "deb", "whl"))
    for name, archive in [("tarball", tarball), ("deb", deb), ("deb", folder / "deb/data.tar.gz")]:
        (folder / name).mkdir(exist_ok=True)
        call("cmake", "-E", "tar", "xf", archive, cwd=folder / name)
    zipfile.ZipFile(wheel).extractall(folder / "wheel")
    prefix = next((folder / "tarball").iterdir())
    return SimpleNamespace(folder=folder, prefix=prefix, binary=prefix / "bin/perdure", wheel=wheel)


def test_all_three_hold_one_binary_and_say_what_it_needs(files):
    for other in ("deb/usr", "wheel/perdure/prefix"):
        assert (files.folder / other / "bin/perdure").read_bytes() == files.binary.read_bytes()
    assert files.wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    call("cmake", "-E", "tar", "xf", "control.tar.gz", cwd=files.folder / "deb")
    assert "Depends: libc6 (>= 2.28)\n" in (files.folder / "deb/control").read_text()
    licences = {path.parent.name for path in files.prefix.glob("share/doc/perdure/licences/*/*")}
    assert licences >= {"hdf5", "fmt", "cuda-cudart-static"} and len(licences) == 10


def test_the_binary_asks_for_no_more_than_glibc_2_28(files):
    assert foreign_libraries(files.binary) == []
    versions = set(re.findall(r"Name: (\S+)", call("readelf", "--version-info", files.binary).stdout))
    assert versions and all(version.startswith("GLIBC_2.") for version in versions)
    assert max(int(version.split(".")[1]) for version in versions) <= 28
    assert not re.search("RPATH|RUNPATH", call("readelf", "--dynamic", files.binary).stdout)


def test_no_file_names_the_checkout(files):
    """HDF5 keeps a record of where it was installed, which nothing uses."""
    paths = [path for path in files.prefix.rglob("*") if path.is_file()]
    assert {path.name for path in paths if bytes(ROOT) in path.read_bytes()} <= {"perdure", "libhdf5.a"}
    assert bytes(ROOT) not in files.binary.read_bytes().replace(bytes(ENVIRONMENT), b"")


def test_every_kernel_is_there_for_every_architecture(files):
    listed = call("cuobjdump", "--list-elf", "--list-ptx", files.binary).stdout
    kinds = re.findall(r"\.(sm_\d+\.\w+)$", listed, re.M)
    expected = [*(f"sm_{number}.cubin" for number in (70, 75, 80, 90, 100, 120)), "sm_120.ptx"]
    assert sorted(kinds) == sorted(expected * kinds.count("sm_90.cubin")) != []


def test_the_completion_reads_this_binarys_help(files):
    """Conda's CLI11 lays it out otherwise than Debian's."""
    script = files.prefix / "share/bash-completion/completions/perdure"
    assert offers(files.binary, "run", "--wa", script=script) == {"--walltime", "--watchdog"}
    assert offers(files.binary, "sw", script=script) == {"sweep"}


def in_old_tree(files, work, script):
    """Runs a script in a root of RHEL 8's glibc, conda's programs and nothing of this host's."""
    glibc = next(ENVIRONMENT.glob("*/sysroot/lib64"))
    mounts = ["--tmpfs", "/tmp"]
    mounts += ["--ro-bind", glibc, "/lib64", "--ro-bind", ENVIRONMENT, ENVIRONMENT]
    mounts += ["--symlink", ENVIRONMENT / "bin", "/usr/bin", "--symlink", "/usr/bin/bash", "/bin/sh"]
    mounts += ["--ro-bind", files.prefix, "/opt/perdure", "--bind", work, "/work", "--chdir", "/work"]
    mounts += ["--ro-bind", "/proc", "/proc", "--dev", "/dev"]
    settings = [
        "--clearenv",
        "--setenv",
        "PATH",
        f"/opt/perdure/bin:{ENVIRONMENT}/bin",
        "--setenv",
        "HOME",
        "/work",
    ]
    return call("bwrap", *mounts, *settings, "bash", "-ec", script, timeout=900).stdout


def digests_in(printed):
    return re.findall(r"finished at step \d+; digest (\w+)", printed)


def test_the_main_job_and_a_kernel_run_under_glibc_2_28(files, tmp_path):
    printed = in_old_tree(
        files,
        tmp_path,
        f"""
        /lib64/libc.so.6
        cp -r /opt/perdure/share/perdure/configs/{{lj_liquid.toml,examples/yukawa.*}} .
        perdure-loop lj_liquid.toml {SHORT} --inject sticky@50
        perdure build yukawa.hpp --arch sm_90 -o engine
        ./engine run yukawa.toml --set stage.0.steps=50 --device cpu
        """,
    )
    assert "version 2.28" in printed
    here = call(files.binary, "run", "lj_liquid.toml", "--dir", "here", *SHORT.split(), cwd=tmp_path).stdout
    assert len(digests_in(printed)) == 2 and digests_in(printed)[:1] == digests_in(here)


def test_the_wheel_gives_the_package_and_both_programs(files, tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    call(programs / "pip", "install", "--quiet", files.wheel, timeout=900)
    config = files.prefix / "share/perdure/configs/lj_liquid.toml"
    printed = call(
        programs / "perdure-loop", config, *SHORT.split(), "--inject", "kill@50", cwd=tmp_path
    ).stdout
    assert "CPU and GPU" in call(programs / "perdure", "--version").stdout
    script = f"""
import perdure
short = {{"stage.0.steps": 40, "stage.1.steps": 40}}
print(perdure.run({str(config)!r}, "python.run", set=short, device="cpu").digest)
print(perdure.run({str(config.parent / "examples/yukawa.toml")!r}, set={{"stage.0.steps": 50}}, device="cpu",
                  kernels={str(config.parent / "examples/yukawa.hpp")!r}).state)
"""
    result = call(
        programs / "python", "-c", script, cwd=tmp_path, env={"PERDURE_CACHE": str(tmp_path / "cache")}
    )
    assert result.stdout.split() == [*digests_in(printed), "finished"]
