"""perdure build. Most headers here hold no kernel and compile at once; test_package.py builds a real one."""

import re
import shutil

import pytest
from support.engine import (
    BUILD,
    ENGINE,
    LOOP,
    ROOT,
    call,
    digest_of_run,
    has_cuda,
    perdure,
    require_cuda,
    run,
    write,
)
from support.engines import engine_with

pytestmark = pytest.mark.unsanitized


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERDURE_CACHE", str(tmp_path / "cache"))


def compiled(*headers, **options):
    return sorted(
        re.findall(r"compiling (\S+)", perdure("build", *headers, "-o", "engine", **options).stderr)
    )


def source_hash(folder, part="int part;", far="int far;"):
    (folder / "far").mkdir(parents=True)
    write(folder / "far/far.hpp", f'#include "../main.hpp"\n{far}\n')
    write(folder / "part.hpp", f"#ifdef __CUDACC__\n  #  include <far.hpp>\n#endif\n{part}\n")
    header = write(folder / "main.hpp", '#include <perdure/kernel.hpp>\n#include "part.hpp" // why\n')
    unit = folder / "unit.cpp"
    perdure("build", "--emit-source", header, "-I", folder / "far", "-o", unit)
    assert '#define PERDURE_SOURCE_FILE "main.hpp"' in unit.read_text()
    assert (folder / "unit.cpp.d").read_text().count(".hpp") == 3
    return re.search(r'PERDURE_SOURCE_HASH "(\w+)"', unit.read_text())[1]


def test_the_hash_covers_the_users_files_and_no_path(tmp_path):
    first = source_hash(tmp_path / "one")
    assert source_hash(tmp_path / "another place") == first
    assert (
        len({first, source_hash(tmp_path / "a", part="long part;"), source_hash(tmp_path / "b", far="")}) == 3
    )


def test_only_what_is_new_compiles_even_from_a_built_engine(tmp_path):
    write(tmp_path / "part.hpp", "// one\n")
    write(tmp_path / "a.hpp", '#include "part.hpp"\n')
    write(tmp_path / "b.hpp", "#pragma once\n")
    assert compiled("a.hpp", "b.hpp", "./a.hpp") == ["a.hpp", "b.hpp"]
    write(tmp_path / "part.hpp", "// two\n")
    assert compiled("a.hpp", "b.hpp", engine=tmp_path / "engine") == ["a.hpp"]
    assert perdure("--help", engine=tmp_path / "engine").stdout == perdure("--help").stdout
    assert not list(tmp_path.rglob(".perdure-build-*"))


def test_errors_stay_short_and_the_old_engine_stays(tmp_path):
    shutil.copy(ENGINE, "engine")
    mistakes = "".join(f"std::vector<int&> wrong_{n};\n" for n in range(30))
    write(tmp_path / "a.hpp", f"#include <vector>\nint first = undeclared;\n{mistakes}")
    log = perdure("build", "a.hpp", "-o", "engine", expect=2).stderr
    assert re.search(r"a\.hpp[:(]2\b.*undeclared", log) and "a.hpp does not compile" in log
    assert len(log.splitlines()) <= 10
    assert (tmp_path / "engine").read_bytes() == ENGINE.read_bytes()


def test_a_mistaken_shape_is_told_in_a_few_lines(tmp_path):
    kernel = 'struct Empty { static constexpr auto name = "empty"; };\nPERDURE_PAIR(Empty)\n'
    write(tmp_path / "a.hpp", f"#include <perdure/kernel.hpp>\n{kernel}")
    log = perdure("build", "a.hpp", "-o", "engine", expect=2).stderr
    assert "static assertion failed" in log and len(log.splitlines()) <= 6


def test_an_edited_copy_of_a_built_in_struct_is_not_merged_with_it(tmp_path):
    edited = (ROOT / "physics/library/pairs/lj.hpp").read_text().replace("4 * epsilon", "5 * epsilon")
    write(tmp_path / "mine.hpp", f"{edited}\nPERDURE_PAIR(perdure::library::LennardJones)\n")
    log = perdure("build", "mine.hpp", "-o", "engine", expect=2).stderr
    assert "Perdure itself and mine.hpp register structs of the same C++ name" in log
    assert not (tmp_path / "engine").exists()


@pytest.mark.parametrize("output", ["a.hpp", "part.hpp", "link.hpp", "job.toml", ".", ENGINE])
@pytest.mark.parametrize("mode", [[], ["--emit-source"]])
def test_nothing_else_is_overwritten(tmp_path, output, mode):
    write(tmp_path / "a.hpp", '#include "part.hpp"\n')
    write(tmp_path / "part.hpp", "// precious\n")
    write(tmp_path / "job.toml")
    (tmp_path / "link.hpp").symlink_to("a.hpp")
    before = (tmp_path / output).stat().st_mtime_ns
    assert "would overwrite" in perdure("build", "a.hpp", *mode, "-o", output, expect=2).stderr
    assert (tmp_path / output).stat().st_mtime_ns == before


@pytest.mark.parametrize(
    "arguments, env, cause",
    [
        (["missing.hpp", "-o", "engine"], {}, "missing.hpp"),
        (["a.hpp"], {}, "-o my_engine"),
        (["a.hpp", "-o", "nowhere/engine"], {}, "no folder"),
        (["a.hpp", "-o", "engine", "-I", "nowhere"], {}, "-I nowhere"),
        (["a.hpp", "-o", "engine", "--arch", "hopper"], {}, "such as sm_90"),
        (["a.hpp", "-o", "engine"], {"CXX": "no-such-compiler"}, "CXX names"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, env, cause):
    write(tmp_path / "a.hpp", "")
    assert cause in perdure("build", *arguments, env=env, expect=2).stderr


def test_a_lone_binary_says_what_it_lacks(tmp_path):
    (tmp_path / "bin").mkdir()
    lone = shutil.copy(ENGINE, tmp_path / "bin")
    assert "recipe.txt" in perdure("build", "a.hpp", "-o", "engine", engine=lone, expect=2).stderr


@pytest.mark.parametrize(
    "arch, known, codes",
    [
        ([], "70 80 120", ["compute_120", "sm_120", "sm_70", "sm_80"]),
        (["--arch", "all"], "80 120", ["compute_120", "sm_120", "sm_80"]),
        ([], "70 80", ["compute_80", "sm_70", "sm_80"]),
        (["--arch", "sm_86", "--arch=sm_121"], "", ["sm_121", "sm_86"]),
        (["--arch", "native"], "", ["sm_89"]),
        (["--arch", "auto"], "", ["sm_89"]),
        (["--arch", "sm_90"], "", []),
    ],
)
def test_architectures_follow_the_built_in_kernels(tmp_path, arch, known, codes):
    # A prefix that claims three architectures, with a compiler that only fails: the command is what counts.
    for folder in ("bin", "lib/perdure"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "include").symlink_to(BUILD / "include")
    kept = re.findall(
        r"^(?!nvcc|architecture).*\n", (BUILD / "lib/perdure/recipe.txt").read_text(), re.MULTILINE
    )
    write(
        tmp_path / "lib/perdure/recipe.txt",
        "".join(kept) + "nvcc x\narchitecture 70-real\narchitecture 80-real\narchitecture 120\n",
    )
    write(tmp_path / "bin/nvidia-smi", "#!/bin/sh\necho 8.9\n").chmod(0o755)
    engine = shutil.copy(ENGINE, tmp_path / "bin")
    write(tmp_path / "a.hpp", "")
    write(tmp_path / "bin/x", f"#!/bin/sh\nprintf 'sm_%s\\n' {known}\nexit 1\n").chmod(0o755)
    env = {"CUDACXX": "x", "CXX": "/bin/false", "PATH": str(tmp_path / "bin"), "CUDA_VISIBLE_DEVICES": "0"}
    log = perdure("build", "a.hpp", "-o", "e", "--verbose", *arch, engine=engine, env=env, expect=2).stderr
    assert sorted(re.findall(r",code=(\w+)", log)) == codes
    assert codes or "not compiled for sm_90" in log


def test_an_include_that_cannot_be_followed_is_refused(tmp_path):
    header = write(tmp_path / "k.hpp", '#define PART "part.hpp"\n#include PART\n')
    words = ("build", "--emit-source", header, "-o", tmp_path / "k.cpp")
    assert "named by a macro" in perdure(*words, expect=2).stderr
    perdure(*words, "--lenient")


def test_a_cpu_only_engine_needs_no_nvcc_and_takes_no_gpu(tmp_path):
    header, config = (ROOT / "configs/examples" / name for name in ("yukawa.hpp", "yukawa.toml"))
    perdure("build", header, "--cpu-only", "-o", "engine", env={"CUDACXX": "no-such-compiler"})
    options = {"engine": tmp_path / "engine", "settings": {"stage.0.steps": 20}}
    assert "CPU only" in perdure("--version", engine=options["engine"]).stdout
    assert "--device cpu" in run(config, "refused", device="gpu:0", expect=71, **options).stderr
    digest = digest_of_run(config, tmp_path / "cpu", **options)
    usual = engine_with(*header.parent.glob("*.hpp"))
    assert digest_of_run(config, tmp_path / "usual", **options | {"engine": usual}) == digest
    if has_cuda():
        assigned = {"CUDA_VISIBLE_DEVICES": "0"}
        assert digest_of_run(config, tmp_path / "auto", device="auto", env=assigned, **options) == digest

    # Neither the loop nor a sweep tries again.
    sweep = ["--set", "sweep.replicas=4", "--at-once", "2"]
    for command in ([LOOP, config, "--engine", "./engine"], ["./engine", "sweep", config, *sweep]):
        said = call(*command, "--device", "gpu:0", env={"PERDURE_LOOP": str(LOOP)}, expect=71).stderr
        assert len(said.splitlines()) == 1


def test_a_cached_engine_is_named_after_its_contents(tmp_path):
    def built(text):
        write(tmp_path / "a.hpp", text)
        result = perdure("build", "a.hpp", "--cached", "--cpu-only")
        return result.stdout.strip(), "compiling" in result.stderr

    (first, _), (second, _) = built("// one\n"), built("// two\n")
    assert first != second and built("// one\n") == (first, False)
    perdure("list", engine=first)


@pytest.mark.parametrize(
    "variable, version, cause",
    [
        ("CXX", "8.5.0\nCopyright (C) Free Software Foundation", "is g++ 8,"),
        ("CUDACXX", "Cuda compilation tools, release 12.2, V12.2.140", "is of CUDA 12.2,"),
    ],
)
def test_a_compiler_that_is_too_old_is_named(tmp_path, variable, version, cause):
    if variable == "CUDACXX":
        require_cuda()
    write(tmp_path / "old", f"#!/bin/sh\necho '{version}'\n").chmod(0o755)
    write(tmp_path / "a.hpp", "")
    assert cause in perdure("build", "a.hpp", "-o", "engine", env={variable: "./old"}, expect=2).stderr
