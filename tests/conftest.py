import signal

import pytest
from support.engine import gpu_problem


def pytest_configure():
    # A script's background jobs inherit an ignored SIGINT, which perdure-loop then cannot trap.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and gpu_problem():
        pytest.skip(f"needs a GPU: {gpu_problem()}")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    return request.param
