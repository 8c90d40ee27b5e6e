"""A request's Options, checked once and made ready for every object in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from kubeverdict.engine.errors import RequestError
from kubeverdict.findings.wording import either, nearest, quote
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.release import GATES, RELEASES, Release

_LONGEST_PREFIX = 1024
_VERSION = re.compile(r"v?(\d+\.\d+)(\.\d+([-+][-+.\w]*)?)?", re.ASCII)
_RELEASES = {release.version: release for release in RELEASES}


@dataclass(frozen=True, slots=True)
class Settings:
    namespace: str
    field_validation: int
    field_prefix: str
    version: str
    """Empty for the newest that serves the kind."""
    releases: Mapping[str, Release]
    """By version, with the request's gates."""


def settings_of(options: api.Options) -> Settings:
    """Raises RequestError."""
    if options.field_validation not in api.FieldValidation.DESCRIPTOR.values_by_number:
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
        _releases(options.feature_gates),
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


def _releases(changes: Mapping[str, bool]) -> Mapping[str, Release]:
    if not changes:
        return _RELEASES
    for name in sorted(changes):
        if name not in GATES:
            meant = nearest(name, GATES)
            advice = f"did you mean {meant}?" if meant else f"use {either(GATES)}"
            raise RequestError(f"options.feature_gates: {quote(name)} is unknown; {advice}")
    opened = {name for name in changes if changes[name]}
    return {
        version: replace(release, gates=release.gates.difference(changes) | opened)
        for version, release in _RELEASES.items()
    }


DEFAULT_SETTINGS = settings_of(api.Options())
