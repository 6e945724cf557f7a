import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder():
    """In memory where possible: these tests sync a great deal."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as name:
        yield Path(name)


@pytest.fixture(params=["h5md", "gsd"])
def trajectory_format(request):
    return request.param
