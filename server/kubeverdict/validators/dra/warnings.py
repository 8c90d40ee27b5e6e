"""Valid claims, classes and slices that will not do what their authors meant."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Step
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.k8s.resource.v1.claim_pb2 import (
    DeviceClaim,
    DeviceClaimConfiguration,
    DeviceClassConfiguration,
    DeviceSelector,
)
from kubeverdict.quantity import parse_quantity
from kubeverdict.validators.common.names import lower
from kubeverdict.validators.common.release import CONSUMABLE_CAPACITY, Release
from kubeverdict.validators.dra.allocation import RESULTS_LIMIT
from kubeverdict.validators.dra.names import is_semver
from kubeverdict.validators.dra.selectors import compile_selector

DEVICES_OVER_LIMIT = WarningRule(
    "claim.devices.over_limit",
    INVALID,
    f"need at least {{count:,}} devices, but an allocation holds {RESULTS_LIMIT.limit}, so the "
    "claim will stay pending; ask for fewer, or split them over several claims",
    f"The least number of devices that meets a claim is over {RESULTS_LIMIT.limit}.",
)
LITERAL_INVALID = WarningRule(
    "selector.literal.invalid",
    INVALID,
    "{function}({text!r}) at {where} will fail when it is evaluated, which aborts the "
    "allocation; write {advice}",
    "A selector calls semver or quantity with a literal that does not parse.",
)
DOMAIN_HAS_NAME = WarningRule(
    "selector.domain.has_name",
    INVALID,
    "the index {text!r} at {where} will find nothing, since it must be a domain alone; "
    "write [{domain!r}][{name!r}]",
    "A selector indexes device.attributes or device.capacity by a literal that holds '/'.",
)
DRIVER_UPPER_CASE = WarningRule(
    "driver.name.upper_case",
    INVALID,
    "{value!r} has a capital, and names are compared exactly, so a selector or configuration "
    "will miss a driver spelt otherwise; write {lowered!r} everywhere",
    "The driver of a slice or of an opaque configuration has a capital letter.",
)
ADMIN_IN_DEFAULT = WarningRule(
    "request.admin_access.namespace",
    INVALID,
    "will be refused unless the namespace has the label resource.kubernetes.io/admin-access="
    "true, which default seldom has; use a namespace that is labelled for it",
    "A request for admin access is created in the namespace default.",
)

_VERSION_ADVICE = "a version of three numbers without leading zeros, such as 12.4.7"
_QUANTITY_ADVICE = "a number with a suffix such as k, M, G, Ki, Mi or Gi, as in 24Gi"


def warn_about_claim(
    devices: DeviceClaim, metadata: ObjectMeta, release: Release, *, created: bool
) -> Iterator[Violation]:
    least = 0
    for index, request in enumerate(devices.requests[:]):
        if request.HasField("exactly"):
            exactly = request.exactly
            least += exactly.count or 1  # `All` has no count, and needs one device.
            for warning in warn_about_selectors(exactly.selectors, release):
                yield warning.under("requests", index, "exactly")
            # Only a create looks at the namespace's labels.
            if exactly.admin_access and created and metadata.namespace == "default":
                yield ADMIN_IN_DEFAULT.at("requests", index, "exactly", "adminAccess")
            continue
        alternatives = request.first_available[:]
        least += min(alternative.count or 1 for alternative in alternatives)
        for rank, alternative in enumerate(alternatives):
            for warning in warn_about_selectors(alternative.selectors, release):
                yield warning.under("requests", index, "firstAvailable", rank)
    if least > RESULTS_LIMIT.limit:
        yield DEVICES_OVER_LIMIT.at("requests", count=least)
    if config := devices.config:
        yield from warn_about_config(config)


def warn_about_selectors(
    selectors: Sequence[DeviceSelector], release: Release
) -> Iterator[Violation]:
    multiple_allocations = CONSUMABLE_CAPACITY in release.gates
    for index, selector in enumerate(selectors[:]):
        for warning in _warn_about_expression(selector.cel.expression, multiple_allocations):
            yield warning.under("selectors", index, "cel", "expression")


def warn_about_config(
    config: Sequence[DeviceClaimConfiguration | DeviceClassConfiguration],
) -> Iterator[Violation]:
    for index, entry in enumerate(config[:]):
        driver = entry.device_configuration.opaque.driver
        yield from warn_about_driver(driver, "config", index, "opaque", "driver")


def warn_about_driver(name: str, *path: Step) -> tuple[Violation, ...]:
    lowered = lower(name)
    return () if name == lowered else (DRIVER_UPPER_CASE.at(*path, value=name, lowered=lowered),)


@lru_cache(maxsize=512)
def _warn_about_expression(expression: str, multiple_allocations: bool) -> tuple[Violation, ...]:
    """The last step of compiling it, and kept like the others."""
    literals = compile_selector(expression, multiple_allocations, False).literals
    return tuple(filter(None, (_warn_about_literal(*literal) for literal in literals)))


def _warn_about_literal(use: str, text: str, where: str) -> Violation | None:
    if use == "domain" and "/" in text:
        domain, _, name = text.partition("/")
        return DOMAIN_HAS_NAME.at(text=text, where=where, domain=domain, name=name or "NAME")
    if use == "semver" and not _is_cel_semver(text):
        return LITERAL_INVALID.at(function=use, text=text, where=where, advice=_VERSION_ADVICE)
    if use == "quantity" and parse_quantity(text) is None:
        return LITERAL_INVALID.at(function=use, text=text, where=where, advice=_QUANTITY_ADVICE)
    return None


def _is_cel_semver(text: str) -> bool:
    """CEL's parser also wants each number before the build part to fit 64 bits."""
    if not is_semver(text):
        return False
    core, _, prerelease = text.partition("+")[0].partition("-")
    numbers = filter(str.isdigit, f"{core}.{prerelease}".split("."))
    return all(len(number) <= 20 and int(number) < 2**64 for number in numbers)
