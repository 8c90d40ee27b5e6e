"""A short run against Kubernetes' own CEL library."""

from random import Random

import pytest

from tests.differential import cel_library


@pytest.fixture(scope="module")
def library():
    with cel_library.library() as started:
        yield started


def test_compiling_agrees(library):
    counts = cel_library.tally(cel_library.compare_compiling(library, Random(1), 1000))
    assert counts.keys() - {"panic"} == {"ok", "cost", "compilation", "result", "program"}


def test_evaluating_agrees(library):
    counts = cel_library.tally(cel_library.compare_evaluating(library, Random(1), 1000))
    assert {outcome for outcome in counts if "known" not in outcome} == {"true", "false", "error"}


def test_another_version_disagrees(library):
    older = library._replace(version="1.36")
    assert cel_library.tally(cel_library.compare_compiling(older, Random(1), 300))["different"]
