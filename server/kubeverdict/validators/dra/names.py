"""The names of pools, devices, shares, attributes and capacities."""

import re
from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import SpeltStep, Step, key
from kubeverdict.findings.reasons import INVALID, REQUIRED, TOO_LONG
from kubeverdict.releases import Release
from kubeverdict.validators.common.driver import MAX_DRIVER_NAME
from kubeverdict.validators.common.limits import most_bytes
from kubeverdict.validators.common.names import DNS_LABEL, SUBDOMAIN, any_case
from kubeverdict.values.strings import byte_length, lower

MAX_IDENTIFIER = 32
MAX_ATTRIBUTE_NAME = MAX_DRIVER_NAME + 1 + MAX_IDENTIFIER

POOL_REQUIRED = Rule(
    "pool.name.required",
    REQUIRED,
    "must name the pool; a pool of one node's devices usually has that node's name",
    "A pool is named.",
)
POOL_LENGTH = most_bytes("pool.name.length", "A pool's name", 253)
POOL_FORMAT = SUBDOMAIN.rule(
    "pool.name.format", "Each part of a pool's name, between slashes,", "each part between slashes"
)
DEVICE_FORMAT = DNS_LABEL.rule("device.name.format", "A device's name")
SHARE_FORMAT = Rule(
    "device.share_id.format",
    INVALID,
    "must be a UUID in lower case, as in 01234567-89ab-cdef-0123-456789abcdef, not {value!r}",
    "A shareID is a UUID in lower case, with hyphens.",
)
ATTRIBUTE_REQUIRED = Rule(
    "attribute.name.required",
    REQUIRED,
    "has an empty {part}; write a name such as gpu.example.com/model",
    "The name of an attribute or capacity is not empty, nor is either side of its '/'.",
)
DOMAIN_LENGTH = Rule(
    "attribute.domain.length",
    TOO_LONG,
    f"has a domain of {{length:,}} bytes, and the limit is {MAX_DRIVER_NAME}; shorten it",
    f"The domain of an attribute or capacity has at most {MAX_DRIVER_NAME} bytes.",
)
DOMAIN_FORMAT = any_case(SUBDOMAIN).rule(
    "attribute.domain.format",
    "The domain of an attribute or capacity, in lower case,",
    "its domain",
)
IDENTIFIER_LENGTH = Rule(
    "attribute.name.length",
    TOO_LONG,
    f"has a name of {{length:,}} bytes, not counting any domain, "
    f"and the limit is {MAX_IDENTIFIER}; shorten it",
    f"The name of an attribute or capacity has at most {MAX_IDENTIFIER} bytes after its domain.",
)
IDENTIFIER_FORMAT = Rule(
    "attribute.name.format",
    INVALID,
    "{value!r} is not an identifier; use letters, digits and '_', and no digit first, "
    "as in driverVersion",
    "The name of an attribute or capacity is a C identifier, after an optional domain.",
)
SLASHES = Rule(
    "attribute.name.slashes",
    INVALID,
    "{value!r} has more than one '/'; write a name such as gpu.example.com/model",
    "The name of an attribute or capacity has at most one '/'.",
)
ATTRIBUTE_DOMAIN = Rule(
    "constraint.attribute.domain",
    INVALID,
    "{value!r} needs a domain, usually the driver's name, as in gpu.example.com/model",
    "The attribute in a constraint has a domain.",
)
DOMAIN_CASE = Rule(
    "constraint.attribute.domain_case",
    INVALID,
    "{value!r} has a capital in its domain; write that in lower case",
    "The domain of the attribute in a constraint is in lower case.",
)

_is_identifier = re.compile(r"[A-Za-z_]\w*+", re.ASCII).fullmatch
_is_uuid = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


def check_pool_name(name: str, *path: Step) -> tuple[Violation, ...]:
    if not name:
        return (POOL_REQUIRED.at(*path),)
    too_long = POOL_LENGTH.check(name, *path)
    for part in name.split("/"):
        if malformed := POOL_FORMAT.check(part, *path):
            return too_long + malformed
    return too_long


def check_share_id(share_id: str) -> tuple[Violation, ...]:
    return () if _is_uuid(share_id) else (SHARE_FORMAT.at("shareID", value=share_id),)


def check_attribute_name(name: str, release: Release, *path: Step) -> Iterator[Violation]:
    """Capacities are named alike."""
    domain, slash, identifier = name.rpartition("/")
    if "/" in domain:  # kube-apiserver looks no further at a name with two slashes.
        if release.slashes_counted:
            yield SLASHES.at(*path, value=name)
        return
    if domain:
        if (length := byte_length(domain)) > MAX_DRIVER_NAME:
            yield DOMAIN_LENGTH.at(*path, length=length)
        yield from DOMAIN_FORMAT.check(domain, *path)
    elif slash:
        yield ATTRIBUTE_REQUIRED.at(*path, part="domain")
    if not identifier:
        yield ATTRIBUTE_REQUIRED.at(*path, part="name")
        return
    if (length := byte_length(identifier)) > MAX_IDENTIFIER:
        yield IDENTIFIER_LENGTH.at(*path, length=length)
    if not _is_identifier(identifier):
        yield IDENTIFIER_FORMAT.at(*path, value=identifier)


def check_full_name(name: str, release: Release, field: str) -> Iterator[Violation]:
    """Of an attribute, where no driver stands in for its domain."""
    yield from check_attribute_name(name, release, field)
    domain, slash, identifier = name.partition("/")
    if name and not slash:
        yield ATTRIBUTE_DOMAIN.at(field, value=name)
    elif release.declarative and "/" not in identifier and domain != lower(domain):
        yield DOMAIN_CASE.at(field, value=name)


def shortened_key(name: str, longest: int) -> SpeltStep:
    """A map entry. kube-apiserver cuts the middle out of a key of more than `longest` bytes."""
    encoded = name.encode()
    if len(encoded) <= longest:
        return key(name)
    kept = longest - len("...")
    cut = encoded[: (kept + 1) // 2] + b"..." + encoded[-(kept // 2) :]
    # Go writes one replacement character for each byte of a character that was cut in two.
    spelling = re.sub("[\udc80-\udcff]", "\ufffd", cut.decode(errors="surrogateescape"))
    return SpeltStep(f"[{spelling}]", (name,))
