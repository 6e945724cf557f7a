#!/usr/bin/env python3
"""Checks that the C++ sources keep the layout of docs/architecture.md: tools/check_layout.py [ROOT]"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# The floors and their folders, lowest first. A file includes only its own folder and those before it.
# A subfolder has the place of its folder, and "." stands for the files that lie in the floor itself.
LAYOUT = {
    "runtime": "exact os settings state device ranks recovery",
    "physics": "system particles neighbors domains api loops kernels public mesh forces "
    "constraints integrators analysis step model_checks simulation library builders checks",
    "io": "text config formats openmm potentials storage output input sweep",
    "tools": "commands run sweep build doctor report benchmarks .",
}
FOLDERS = [PurePosixPath(floor, name) for floor, names in LAYOUT.items() for name in names.split()]

SOURCE_ENDINGS = {".hpp", ".cpp", ".cuh", ".cu"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
EXIT_CODE = re.compile(r"\bExit::|\b_Exit\b|\b(_|quick_)?exit\(")
FILE_LIBRARY = re.compile(r"#\s*include\s*<(hdf5|H5|toml)")
CUDA_ONLY = re.compile(r"\b__global__\b|#\s*include\s*<(cuda_runtime|cub/|thrust/)")
LAUNCHER = PurePosixPath("runtime/device/launch.hpp")  # all other files launch through it


@dataclass(frozen=True)
class Line:
    file: PurePosixPath
    number: int
    code: str  # without its comment

    def problem(self, what: str) -> str:
        return f"{self.file}:{self.number}: {what}"


# For each folder, the other folders that it includes, each with the first line that does so.
Graph = dict[PurePosixPath, dict[PurePosixPath, Line]]


def source_files(root: Path) -> list[PurePosixPath]:
    paths = (path for floor in LAYOUT for path in sorted((root / floor).rglob("*")))
    return [PurePosixPath(path.relative_to(root)) for path in paths if path.suffix in SOURCE_ENDINGS]


def lines_of(root: Path, file: PurePosixPath) -> Iterator[Line]:
    for number, text in enumerate((root / file).read_text(encoding="utf-8").splitlines(), start=1):
        yield Line(file, number, text.partition("//")[0])


def listed_folder(file: PurePosixPath) -> PurePosixPath:
    """The folder under which the table would list this file."""
    return PurePosixPath(*file.parent.parts[:2])


def included_file(line: Line) -> PurePosixPath | None:
    """The file of a floor that the line includes, if any."""
    match = INCLUDE.match(line.code)
    if match is None:
        return None
    path = PurePosixPath(match[1])
    if path.parts[0] == "perdure":
        return "physics/public" / path
    return path if path.parts[0] in LAYOUT else None


def is_for_cuda(file: PurePosixPath) -> bool:
    return "cuda" in file.parent.parts


def file_problems(file: PurePosixPath) -> Iterator[str]:
    if listed_folder(file) not in FOLDERS:
        yield f"{file}:1: the folder {listed_folder(file)}/ is not in the table of tools/check_layout.py"
    if file.suffix == ".cuh" and not is_for_cuda(file):
        yield f"{file}:1: a .cuh file belongs in a cuda/ folder"


def line_problems(line: Line) -> Iterator[str]:
    floor = line.file.parts[0]
    if floor == "physics" and EXIT_CODE.search(line.code):
        yield line.problem("physics/ chooses no exit code; call a function of runtime/os/failure.hpp")
    if floor != "io" and FILE_LIBRARY.search(line.code):
        yield line.problem("only io/ includes HDF5 and TOML headers")
    if CUDA_ONLY.search(line.code) and not is_for_cuda(line.file) and line.file != LAUNCHER:
        yield line.problem("CUDA-only code belongs in a cuda/ folder")


def include_chain(graph: Graph, start: PurePosixPath, goal: PurePosixPath) -> list[Line]:
    """The fewest includes that lead from one folder to another; empty if none do."""
    chains: dict[PurePosixPath, list[Line]] = {start: []}
    queue = [start]
    for folder in queue:
        for reached, line in graph.get(folder, {}).items():
            if reached not in chains:
                chains[reached] = [*chains[folder], line]
                queue.append(reached)
    return chains.get(goal, [])


def include_problems(lines: list[Line]) -> Iterator[str]:
    subfolders: Graph = {}  # the table orders everything else
    for line in lines:
        included = included_file(line)
        if included is None or included.parent == line.file.parent:
            continue
        own, other = listed_folder(line.file), listed_folder(included)
        if own == other:
            subfolders.setdefault(line.file.parent, {}).setdefault(included.parent, line)
        elif own in FOLDERS and other in FOLDERS and FOLDERS.index(other) > FOLDERS.index(own):
            yield line.problem(f"includes {included}, but {other}/ comes after {own}/")
    for folder, includes in subfolders.items():
        for subfolder, line in includes.items():
            if way_back := include_chain(subfolders, subfolder, folder):
                places = ", ".join(f"{step.file}:{step.number}" for step in way_back)
                yield line.problem(f"includes {subfolder}/, which makes a circle of folders with {places}")


def layout_problems(root: Path) -> list[str]:
    files = source_files(root)
    lines = [line for file in files for line in lines_of(root, file)]
    return [
        *(problem for file in files for problem in file_problems(file)),
        *(problem for line in lines for problem in line_problems(line)),
        *include_problems(lines),
    ]


if __name__ == "__main__":
    problems = layout_problems(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1])
    sys.exit("\n".join(problems) or 0)
