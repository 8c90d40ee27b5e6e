"""A DRA driver's name, which every version of resource.k8s.io checks alike."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Step
from kubeverdict.findings.reasons import REQUIRED, TOO_LONG
from kubeverdict.validators.common.names import SUBDOMAIN, any_case
from kubeverdict.values.strings import byte_length

MAX_DRIVER_NAME = 63

DRIVER_REQUIRED = Rule(
    "driver.name.required",
    REQUIRED,
    "must name the driver, such as gpu.example.com",
    "A driver is named.",
)
DRIVER_LENGTH = Rule(
    "driver.name.length",
    TOO_LONG,
    f"is {{length}} bytes long; shorten the driver's name to {MAX_DRIVER_NAME}",
    f"A driver's name has at most {MAX_DRIVER_NAME} bytes.",
)
DRIVER_FORMAT = any_case(SUBDOMAIN).rule("driver.name.format", "A driver's name, in lower case,")


def check_driver_name(name: str, *path: Step) -> Iterator[Violation]:
    if not name:
        yield DRIVER_REQUIRED.at(*path)
    if byte_length(name) > MAX_DRIVER_NAME:
        yield DRIVER_LENGTH.at(*path, length=byte_length(name))
    yield from DRIVER_FORMAT.check(name, *path)
