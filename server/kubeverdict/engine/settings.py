"""A request's Options, checked once for all the objects in it."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

from kubeverdict.engine.errors import RequestError
from kubeverdict.findings.wording import either, nearest, quote
from kubeverdict.releases import RELEASES, Release
from kubeverdict.releases.gates import GATES, Gate
from kubeverdict.v1 import service_pb2 as api

_LONGEST_PREFIX = 1024
_VERSION = re.compile(r"v?(\d+\.\d+)(\.\d+([-+][-+.\w]*)?)?", re.ASCII)
_MODES = frozenset(api.FieldValidation.values())


class Settings(NamedTuple):
    namespace: str
    field_validation: int
    field_prefix: str
    version: str
    """Empty for the newest that serves the kind."""
    gates: Mapping[Gate, bool]
    """The changes to the default gates."""
    whole: bool

    @classmethod
    def of(cls, options: api.Options) -> Self:
        """Raises RequestError."""
        if (mode := options.field_validation) not in _MODES:
            modes = either(api.FieldValidation.keys()[1:])
            raise RequestError("options.field_validation", f"use {modes}, not {mode}")
        if (length := len(options.field_prefix)) > _LONGEST_PREFIX:
            problem = f"is {length:,} long, over the limit of {_LONGEST_PREFIX:,}"
            raise RequestError("options.field_prefix", problem)
        return cls(
            options.namespace or "default",
            mode or api.FIELD_VALIDATION_STRICT,
            options.field_prefix.removesuffix("."),
            options.kubernetes_version and _version(options.kubernetes_version),
            {_gate(name): is_open for name, is_open in sorted(options.feature_gates.items())},
            options.whole,
        )

    def release_among(self, versions: tuple[str, ...]) -> Release | None:
        """The release to judge by, given the versions that have a kind."""
        version = self.version or versions[-1]
        if version not in versions:
            return None
        return RELEASES[version].with_gates(self.gates) if self.gates else RELEASES[version]


def _version(asked: str) -> str:
    """A cluster's own version string, such as v1.34.3, names its minor version."""
    if (match := _VERSION.fullmatch(asked)) and match[1] in RELEASES:
        return match[1]
    problem = f"{quote(asked)} is not judged; use {either(RELEASES)}"
    raise RequestError("options.kubernetes_version", problem)


def _gate(name: str) -> Gate:
    if name in GATES:
        return GATES[name]
    meant = nearest(name, GATES)
    advice = f"did you mean {meant}?" if meant else f"use {either(sorted(GATES))}"
    raise RequestError("options.feature_gates", f"{quote(name)} is unknown; {advice}")
