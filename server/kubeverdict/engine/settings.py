"""A request's Options, checked once and made ready for every object in it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from kubeverdict.engine.errors import RequestError
from kubeverdict.findings.wording import either, nearest, quote
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.release import GATES, RELEASES, Release

_LONGEST_PREFIX = 1024
_VERSION = re.compile(r"v?(\d+\.\d+)(\.\d+([-+][-+.\w]*)?)?", re.ASCII)
_MODES = frozenset(api.FieldValidation.values())
_RELEASES = {release.version: release for release in RELEASES}


class Settings(NamedTuple):
    namespace: str
    field_validation: int
    field_prefix: str
    version: str
    """Empty for the newest that serves the kind."""
    releases: Mapping[str, Release]
    """By version, with the request's gates."""


def settings_of(options: api.Options) -> Settings:
    """Raises RequestError."""
    if options.field_validation not in _MODES:
        modes = either(api.FieldValidation.keys()[1:])
        raise RequestError(f"options.field_validation: use {modes}, not {options.field_validation}")
    if (length := len(options.field_prefix)) > _LONGEST_PREFIX:
        raise RequestError(
            f"options.field_prefix: is {length:,} long, over the limit of {_LONGEST_PREFIX:,}"
        )
    return Settings(
        options.namespace or "default",
        options.field_validation or api.FIELD_VALIDATION_STRICT,
        options.field_prefix.removesuffix("."),
        _version(options.kubernetes_version),
        _releases(frozenset(gates.items())) if (gates := options.feature_gates) else _RELEASES,
    )


def _version(asked: str) -> str:
    """A cluster's own version string, such as v1.34.3, names its minor version."""
    if not asked:
        return ""
    if (match := _VERSION.fullmatch(asked)) and match[1] in _RELEASES:
        return match[1]
    raise RequestError(
        f"options.kubernetes_version: {quote(asked)} is not judged; use {either(_RELEASES)}"
    )


@lru_cache(maxsize=64)
def _releases(changes: frozenset[tuple[str, bool]]) -> Mapping[str, Release]:
    for name, _ in sorted(changes):
        if name not in GATES:
            meant = nearest(name, GATES)
            advice = f"did you mean {meant}?" if meant else f"use {either(GATES)}"
            raise RequestError(f"options.feature_gates: {quote(name)} is unknown; {advice}")
    opened = {name for name, is_open in changes if is_open}
    closed = {name for name, is_open in changes if not is_open}
    return {
        version: Release(version, (release.gates | opened) - closed)
        for version, release in _RELEASES.items()
    }


DEFAULT_SETTINGS = settings_of(api.Options())
