"""The implementations of CEL's functions, a file for each library.

Each has a table, IMPLEMENTATIONS, and may have BY_FEATURE for what differs between versions.
"""

from functools import cache

from kubeverdict.cel.runtime.libraries import (
    conversions,
    formats,
    formatting,
    lists,
    network,
    operators,
    optionals,
    patterns,
    quantities,
    semvers,
    strings,
    times,
    urls,
)
from kubeverdict.cel.runtime.libraries.wrappers import Implementation
from kubeverdict.releases.cel import Feature

_LIBRARIES = (
    conversions, formats, formatting, lists, network, operators, optionals, patterns,
    quantities, semvers, strings, times, urls,
)  # fmt: skip


@cache
def implementations(features: frozenset[Feature]) -> dict[str, Implementation]:
    """By overload id."""
    tables = [library.IMPLEMENTATIONS for library in _LIBRARIES]
    for library in _LIBRARIES:
        by_feature = getattr(library, "BY_FEATURE", {})
        tables += [table for feature, table in by_feature.items() if feature in features]
    return {id_: implementation for table in tables for id_, implementation in table.items()}
