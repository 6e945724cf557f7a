"""The tarball, unpacked far from the checkout in a folder whose name has spaces."""

import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from support.binaries import expected_libraries, foreign_libraries
from support.engine import BUILD, ROOT, call, digest_of_run, perdure, run, status, write

pytestmark = pytest.mark.unsanitized


def pack(folder, generator, pattern):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder, cwd=folder)
    (package,) = folder.glob(pattern)
    return package


def unpacked_tarball(folder):
    with tarfile.open(pack(folder, "TGZ", "perdure-*.tar.gz")) as archive:
        assert not [member.name for member in archive if member.issym() or member.islnk()]
        call("tar", "-xf", archive.name, "-C", folder)
        return (folder / Path(archive.getnames()[0]).parts[0]).rename(folder / "my prefix")


def test_the_main_job_runs_and_kernels_build_by_both_routes(tmp_path):
    prefix = unpacked_tarball(tmp_path)
    work = shutil.copytree(Path(__file__).parent / "outside", tmp_path / "my work")
    installed, loop = prefix / "bin/perdure", prefix / "bin/perdure-loop"

    liquid = prefix / "share/perdure/configs/lj_liquid.toml"
    short = ["--set", "stage.0.steps=40", "--set", "stage.1.steps=40", "--set", "checkpoint.every=20"]
    call(loop, liquid, *short, "--inject", "sticky@50", cwd=work)
    assert status(work / "lj_liquid.run")["digest"] == digest_of_run(liquid, work / "liquid", *short)

    command = ["build", "soft.hpp", "-I", "include", "-o", "my engine", "--verbose"]
    log = perdure(*command, engine=installed, cwd=work, env={"PERDURE_CACHE": str(work / "my cache")}).stderr
    assert str(ROOT) not in log.replace(str(BUILD / "env"), "")  # where conda's compilers are
    assert not re.search(r"-l:?(lib)?(hdf5|sz|aec|z|xxhash|fmt)\b|/usr/\S+\.a\b", log), (
        "a -dev package is needed"
    )
    call(
        "cmake",
        "-GNinja",
        "-S",
        work,
        "-B",
        work / "cmake build",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    call("cmake", "--build", work / "cmake build", timeout=900)
    by_command, by_cmake = work / "my engine", work / "cmake build/by_cmake"
    assert foreign_libraries(by_command) == foreign_libraries(by_cmake) == expected_libraries()

    # One engine resumes the other's run, which it would refuse if they hashed the source differently.
    config, broken = work / "soft.toml", work / "broken"
    run(config, broken, "--inject", "sticky@120", engine=by_command, expect=80)
    call(loop, config, "--dir", broken, "--engine", by_cmake)
    assert status(broken)["digest"] == digest_of_run(config, work / "soft", engine=by_command)
    assert (
        digest_of_run(liquid, work / "built in", *short, engine=by_cmake) == status(work / "liquid")["digest"]
    )

    # CMake follows the included file too.
    (work / "include/soft_name.hpp").write_text('inline constexpr auto soft_name = "other";\n')
    assert "Hashing" in call("ninja", "-n", "-C", work / "cmake build").stdout


def test_the_deb_holds_the_whole_product(tmp_path):
    package = pack(tmp_path, "DEB", "perdure_*.deb")
    assert "libc6 (>= 2." in call("dpkg-deb", "--field", package, "Depends").stdout
    listing = call("dpkg-deb", "--contents", package).stdout
    for name in (
        "bin/perdure",
        "bin/perdure-loop",
        "include/perdure/physics/public/perdure/kernel.hpp",
        "include/perdure/third_party/fmt/core.h",
        "lib/cmake/Perdure/PerdureConfig.cmake",
        "lib/perdure/libz.a",
        "share/bash-completion/completions/perdure",
        "share/doc/perdure/licences/fmt/",
        "share/perdure/configs/lj_liquid.toml",
        "share/perdure/templates/slurm.sh",
    ):
        assert f"./usr/{name}\n" in listing


def test_the_wheel_holds_the_package_and_both_programs(tmp_path):
    build = ["-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    call(sys.executable, *build, cwd=ROOT, env={"PERDURE_BUILT": str(BUILD)})
    site = tmp_path / "site"
    install = [
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        site,
        *tmp_path.glob("*.whl"),
    ]
    call(sys.executable, "-m", "pip", *install)
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(site), "PERDURE_CACHE": str(tmp_path / "cache")}}
    config = write(tmp_path / "liquid.toml")
    call(site / "bin/perdure-loop", config, "--device", "cpu", "--inject", "kill@70", **options)
    script = "import perdure; print(perdure.open('liquid.run').digest, perdure.programs.program('perdure'))"
    digest, program = call(sys.executable, "-c", script, **options).stdout.split()
    assert digest == digest_of_run(config, tmp_path / "unbroken") and Path(program).is_relative_to(site)
    header = write(tmp_path / "empty.hpp", "")
    call(site / "bin/perdure", "build", header, "--cpu-only", "-o", "engine", **options)
    assert (site / "perdure/py.typed").exists()


def test_cmake_refuses_fast_math(tmp_path):
    flags = [f"-DCMAKE_PREFIX_PATH={BUILD}", "-DCMAKE_CXX_FLAGS=-Ofast"]
    result = call(
        "cmake", "-GNinja", "-S", Path(__file__).parent / "outside", "-B", tmp_path, *flags, expect=1
    )
    assert "holds -Ofast" in result.stderr


@pytest.mark.parametrize(
    ("flag", "place"),
    [
        ("-ffast-math", "CXXFLAGS"),
        ("-Ofast", "-DCMAKE_CXX_FLAGS_RELEASE"),
        ("-funsafe-math-optimizations", "LDFLAGS"),
        ("-ffp-contract=fast", "-DCMAKE_CXX_FLAGS"),
        ("--use_fast_math", "-DCMAKE_CUDA_FLAGS"),
        ("--fmad=true", "NVCC_APPEND_FLAGS"),
    ],
)
def test_perdures_own_build_refuses_inexact_arithmetic(tmp_path, flag, place):
    options, env = ([f"{place}={flag}"], {}) if place.startswith("-D") else ([], {place: f"-g {flag}"})
    result = call(
        "cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, "-DPERDURE_CUDA=OFF", *options, env=env, expect=1
    )
    assert f"holds {flag}," in result.stderr
