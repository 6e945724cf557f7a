"""tools/check_layout.py and tools/cmake/unique_types.cmake, on small made-up trees."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def layout_problems(root, files):
    write_tree(root, files)
    result = subprocess.run([sys.executable, TOOLS / "check_layout.py", root], capture_output=True, text=True)
    problems = result.stderr.splitlines()
    assert result.returncode == (1 if problems else 0)
    return problems


def test_a_tree_that_keeps_the_layout_passes(tmp_path):
    files = {
        "runtime/os/failure.cpp": "void refuse() { fail(Exit::bad_input); }",
        "runtime/device/launch.hpp": "__global__ void for_each_kernel();",
        "runtime/device/cuda/gpu.cu": '#include "runtime/device/launch.hpp"\n#include <cuda_runtime.h>',
        "physics/loops/cuda/sort.cuh": "#include <thrust/sort.h>\n__global__ void sort();",
        "physics/forces/eam/a.hpp": '#include "physics/forces/force.hpp"\n#include "physics/loops/pair.hpp"',
        "physics/library/lj.hpp": "#include <perdure/kernel.hpp>\nint on_exit(int cell);  // not Exit::bug",
        "io/storage/file.cpp": '#include <hdf5.h>\n#include "physics/system/box.hpp"',
        "tools/main.cpp": '#include "tools/commands/command.hpp"',
        "tools/templates/slurm.sh": "exit(",
    }
    assert layout_problems(tmp_path, files) == []


@pytest.mark.parametrize(
    ("file", "code", "words"),
    [
        ("runtime/os/a.cpp", '#include "runtime/device/b.hpp"', "runtime/device/ comes after runtime/os/"),
        ("physics/checks/a.cpp", '#include "io/text/b.hpp"', "io/text/ comes after physics/checks/"),
        ("physics/system/a/b.hpp", "#include <physics/step/c/d.hpp>", "physics/step/ comes after"),
        ("physics/system/a.hpp", "#include <perdure/kernel.hpp>", "physics/public/ comes after"),
        ("physics/step/a.cpp", 'fail(Exit::bug, "no");', "exit code"),
        ("physics/step/a.cpp", "std::_Exit(1);", "exit code"),
        ("physics/step/a.cpp", "std::exit(1);", "exit code"),
        ("physics/step/a.cpp", "_exit(1);", "exit code"),
        ("physics/step/a.cpp", "#include <hdf5.h>", "only io/"),
        ("tools/run/a.cpp", "#include <toml++/toml.h>", "only io/"),
        ("physics/loops/a.cu", "__global__ void kernel();", "cuda/ folder"),
        ("runtime/device/a.cpp", "#include <cuda_runtime_api.h>", "cuda/ folder"),
        ("physics/loops/a.cu", "#include <cub/cub.cuh>", "cuda/ folder"),
        ("physics/loops/a.cu", "#include <thrust/sort.h>", "cuda/ folder"),
    ],
)
def test_a_line_that_breaks_a_rule_is_named(tmp_path, file, code, words):
    [problem] = layout_problems(tmp_path, {file: f"// A comment.\n\n{code}\n"})
    assert problem.startswith(f"{file}:3: ") and words in problem


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("physics/misc/a.hpp", "physics/misc/ is not in the table"),
        ("runtime/a.hpp", "runtime/ is not in the table"),
        ("physics/loops/a.cuh", "cuda/ folder"),
    ],
)
def test_a_file_in_the_wrong_place_is_named(tmp_path, file, words):
    [problem] = layout_problems(tmp_path, {file: '#include "runtime/os/failure.hpp"'})
    assert problem.startswith(f"{file}:1: ") and words in problem


def test_each_include_of_a_circle_among_subfolders_is_named(tmp_path):
    circle = {
        "physics/forces/force.hpp": '#include "physics/forces/eam/eam.hpp"',
        "physics/forces/eam/eam.hpp": '#include "physics/forces/tabulated/table.hpp"',
        "physics/forces/tabulated/spline.hpp": '#include "physics/forces/term.hpp"',
    }
    outside = {"physics/forces/cuda/loop.cuh": '#include "physics/forces/force.hpp"'}
    problems = layout_problems(tmp_path, circle | outside)
    assert sorted(problem.partition(":1: ")[0] for problem in problems) == sorted(circle)
    assert all(f"{file}:1" in problem for file in circle for problem in problems)


def check_types(root, files):
    write_tree(root, files)
    command = ["cmake", f"-DROOT={root}", "-P", TOOLS / "cmake/unique_types.cmake"]
    return subprocess.run(command, capture_output=True, text=True)


def in_namespace(name, code):
    return f"namespace {name} {{\n\n{code}\n\n}}  // namespace {name}\n"


RANGE = "struct Range {\n  int ends[2];\n};"
LOCAL_RANGE = f"namespace {{\n\n{RANGE}\n\n}}  // namespace"


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("io/text/b.hpp", RANGE),
        ("tools/report/b.cpp", "class Range final : public Base {\n};"),
        ("physics/loops/cuda/b.cuh", "enum class Range { near, far };"),
        ("tests/io/b_test.cpp", "namespace {\n}  // namespace\ntemplate <class T>\nstruct Range {};"),
    ],
)
def test_the_build_refuses_two_types_of_one_name(tmp_path, file, code):
    files = {"physics/api/a.hpp": in_namespace("perdure", RANGE), file: in_namespace("perdure", code)}
    result = check_types(tmp_path, files)
    assert result.returncode != 0
    assert all(word in result.stderr for word in ["perdure::Range", *files])


def test_types_of_one_name_may_stand_in_different_namespaces(tmp_path):
    files = {
        "physics/api/a.hpp": in_namespace("perdure", RANGE),
        "physics/api/b.hpp": in_namespace("perdure", "struct Range;\ntemplate <>\nstruct Range<int> {};"),
        "physics/api/c.hpp": in_namespace("perdure", in_namespace("engine", RANGE)),
        "io/text/a.cpp": in_namespace("perdure", LOCAL_RANGE),
        "io/text/b.cpp": in_namespace("perdure", LOCAL_RANGE),
    }
    result = check_types(tmp_path, files)
    assert (result.returncode, result.stderr) == (0, "")
