"""A device's attributes and capacities."""

from collections.abc import Iterator, Mapping

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import INVALID, REQUIRED
from kubeverdict.k8s.resource.v1.slice_pb2 import DeviceAttribute, DeviceCapacity
from kubeverdict.validators.common.limits import most_bytes
from kubeverdict.validators.dra.names import (
    MAX_ATTRIBUTE_NAME,
    check_attribute_name,
    shortened_key,
)
from kubeverdict.validators.dra.request_policy import check_request_policy
from kubeverdict.values.semvers import is_semver

VALUE_REQUIRED = Rule(
    "attribute.value.required",
    REQUIRED,
    "has no value; set one of int, bool, string or version",
    "An attribute has a value.",
)
VALUE_SINGLE = Rule(
    "attribute.value.single",
    INVALID,
    "has {fields}; keep one of them",
    "An attribute has only one of int, bool, string and version.",
)
VALUE_LENGTH = most_bytes("attribute.value.length", "An attribute's string or version", 64)
VERSION_FORMAT = Rule(
    "attribute.version.format",
    INVALID,
    "must be a semantic version such as 12.4.7 or 1.0.0-rc.1, not {value!r}; write three numbers "
    "without a 'v' or leading zeros, or make it a string",
    "An attribute's version follows Semantic Versioning 2.0.0.",
)


def check_attributes(
    attributes: Mapping[str, DeviceAttribute], valid_names: set[str]
) -> Iterator[Violation]:
    """Adds to `valid_names`: devices repeat each other's names, so each is checked once."""
    for name in sorted(attributes):
        if name not in valid_names:
            yield from _check_name("attributes", name, valid_names)
        for violation in _check_value(attributes[name]):
            yield violation.under("attributes", shortened_key(name, MAX_ATTRIBUTE_NAME))


def check_capacities(
    capacities: Mapping[str, DeviceCapacity], valid_names: set[str], *, shared: bool
) -> Iterator[Violation]:
    for name in sorted(capacities):
        if name not in valid_names:
            yield from _check_name("capacity", name, valid_names)
        if (capacity := capacities[name]).HasField("request_policy"):
            for violation in check_request_policy(capacity, shared=shared):
                yield violation.under(
                    "capacity", shortened_key(name, MAX_ATTRIBUTE_NAME), "requestPolicy"
                )


def _check_name(field: str, name: str, valid_names: set[str]) -> list[Violation]:
    violations = [
        violation.under(field, shortened_key(name, MAX_ATTRIBUTE_NAME))
        for violation in check_attribute_name(name)
    ]
    if not violations:
        valid_names.add(name)
    return violations


def _check_value(attribute: DeviceAttribute) -> tuple[Violation, ...]:
    values = attribute.ListFields()
    if not values:
        return (VALUE_REQUIRED.at(),)
    violations: tuple[Violation, ...] = ()
    if len(values) > 1:
        violations = (VALUE_SINGLE.at(fields=" and ".join(field.name for field, _ in values)),)
    for field, value in values:
        if isinstance(value, str):
            kind = field.name
            violations += VALUE_LENGTH.check(value, kind)
            if kind == "version" and not is_semver(value):
                violations += (VERSION_FORMAT.at(kind, value=value),)
    return violations
