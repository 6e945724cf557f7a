"""Builds the engine for pip, and puts its whole installation into the wheel as perdure/prefix."""

import os
import platform
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EngineHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # the package then finds the programs in the checkout's build/
            return self.build("build")
        build = os.environ.get("PERDURE_BUILT")
        if build is None:
            self.build(build := "build/wheel", "-DPERDURE_TESTS=OFF")
        install = 'source tools/environment.sh && cmake --install "$build" --prefix "$1"'
        self.call(build, "bash", "-c", install, "bash", self.scratch.name)
        build_data["force_include"][self.scratch.name] = "perdure/prefix"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{os.environ.get('PERDURE_PLATFORM', 'linux')}_{platform.machine()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def build(self, folder: str, *options: str) -> None:
        self.call(folder, "tools/setup.sh", "wheel")
        if Path(self.root, folder, "env").exists() and options:  # pip may remove it, compilers and all
            options += ("-DPERDURE_PORTABLE=ON",)
        self.call(
            folder, "tools/build.sh", *options, *shlex.split(os.environ.get("PERDURE_CMAKE_OPTIONS", ""))
        )

    def call(self, folder: str, *command: str) -> None:
        subprocess.run(command, cwd=self.root, env=os.environ | {"PERDURE_BUILD": folder}, check=True)
