"""tools/setup.sh off Debian and without root. A stand-in takes the place of conda."""

import shutil

import pytest
from support.engine import ROOT, call

CONDA = '#!/bin/sh\necho "$@" >> "${0%/*}/../asked"\nmkdir -p build/env\n'


@pytest.fixture
def setup(tmp_path):
    for folder in ("tools", "bin"):
        (tmp_path / folder).mkdir()
    for name in ("tools/setup.sh", "tools/environment.sh", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path / name)
    for program in ("bash", "cat", "dirname", "mkdir", "mv", "rm", "sed"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))

    def run(*words, **options):
        command = ["env", "-i", f"PATH={tmp_path}/bin", tmp_path / "tools/setup.sh", *words]
        return call(*command, **options)

    return run


@pytest.mark.parametrize("program", ["micromamba", "mamba", "conda"])
def test_the_environment_is_made_once_and_keeps_its_pins(tmp_path, setup, program):
    (tmp_path / "bin" / program).write_text(CONDA)
    (tmp_path / "bin" / program).chmod(0o755)
    for words in ([], [], ["cuda-version=12.4"], []):
        setup(*words)
    plain, pinned = (line.split() for line in (tmp_path / "asked").read_text().splitlines())
    assert pinned == [*plain, "cuda-version=12.4"]
    assert {"--override-channels", "gxx>=12", "tomlplusplus", f"{tmp_path}/build/env"} <= set(plain)
    assert "nodefaults" not in plain


def test_a_failed_installation_leaves_the_old_environment(tmp_path, setup):
    (tmp_path / "bin/conda").write_text(CONDA + 'case "$*" in *=0) exit 1; esac\n')
    (tmp_path / "bin/conda").chmod(0o755)
    setup("cuda-version=12.4")
    setup("cuda-version=0", expect=1)
    assert (tmp_path / "build/env/stamp").read_text().startswith("cuda-version=12.4\n")


def test_without_conda_it_says_what_would_do(tmp_path, setup):
    assert "micromamba, mamba or conda" in setup(expect=1).stderr
    assert not (tmp_path / "build").exists()
