import pytest
from support.engine import run, write


@pytest.fixture(scope="session")
def liquid(tmp_path_factory):
    """The config of 200 steps, with a checkpoint every 50."""
    return write(tmp_path_factory.mktemp("config") / "liquid.toml")


@pytest.fixture(scope="session")
def unbroken(liquid, tmp_path_factory):
    """The directory of its unbroken run on the CPU, for reading only."""
    directory = tmp_path_factory.mktemp("unbroken") / "run"
    run(liquid, directory)
    return directory
