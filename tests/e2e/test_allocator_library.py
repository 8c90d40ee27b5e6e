"""A short run against Kubernetes' own allocator."""

from random import Random

import pytest

from tests.differential import allocator_library, go_programs


@pytest.fixture(scope="module")
def library():
    with go_programs.running("allocheck") as started:
        yield started


def test_allocating_agrees(library):
    counts = allocator_library.compare(*library, Random(1), 500)
    assert counts.keys() == {"fits", "does not fit", "error"}


def test_another_version_disagrees(library):
    _, process = library
    assert allocator_library.compare("1.36", process, Random(1), 300)["different"]
