"""Which architectures tools/build.sh asks CMake for. Stand-ins take the place of the tools."""

import os

import pytest
from support.engine import ROOT, call


@pytest.mark.parametrize(
    "cards, words, earlier, chosen",
    [
        ([], [], "90", None),
        ([], ["--quick"], None, "90"),
        ([], ["--quick"], "75-real;120", "75-real;120"),
        (["8.6", "7.5", "8.6"], [], None, "75;86"),
        (["8.0"], ["--quick"], None, "80"),
        ([], ["-DCMAKE_CUDA_ARCHITECTURES=89"], None, "89"),
    ],
)
def test_a_host_without_a_gpu_builds_for_any_unless_told(tmp_path, cards, words, earlier, chosen):
    listing = f"printf '%s\\n' {' '.join(cards)}" if cards else "echo 'No devices were found'; exit 6"
    for name, command in {"nvcc": "true", "nvidia-smi": listing, "cmake": "printf '%s\\n' \"$@\""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{command}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDACXX": str(tmp_path / "nvcc")}
    env |= {"PERDURE_BUILD": str(tmp_path), "CONDA_PREFIX": ""}
    if earlier:
        (tmp_path / "CMakeCache.txt").write_text(f"CMAKE_CUDA_ARCHITECTURES:STRING={earlier}\n")
    given = call(ROOT / "tools" / "build.sh", *words, env=env).stdout.splitlines()
    last = [word for word in given if "CMAKE_CUDA_ARCHITECTURES" in word][-1]
    assert last == (f"-DCMAKE_CUDA_ARCHITECTURES={chosen}" if chosen else "-UCMAKE_CUDA_ARCHITECTURES")
    assert "--quick" not in given
