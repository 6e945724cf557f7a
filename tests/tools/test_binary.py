import pytest
from support.binaries import expected_libraries, foreign_libraries
from support.engine import ENGINE


@pytest.mark.unsanitized
def test_the_binary_needs_only_glibc():
    assert foreign_libraries(ENGINE) == expected_libraries()
