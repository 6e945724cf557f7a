import tomllib

import pytest
from support.engine import BUILD, LIQUID


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "python":  # the engine's own tests cover it under the sanitizers
            item.add_marker(pytest.mark.unsanitized)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERDURE_BACKOFF", "0")
    monkeypatch.setenv("PERDURE_CACHE", str(BUILD / "cache"))


@pytest.fixture
def liquid():
    return tomllib.loads(LIQUID)
