"""What can be wrong with a topology key, which is a Kubernetes qualified name."""

import re

from kubeverdict.findings.wording import quote
from kubeverdict.validators.common.names import LABEL_VALUE, QUALIFIED_NAME, SUBDOMAIN
from kubeverdict.values.strings import byte_length

_PREFIX = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_NAME = rf"[A-Za-z0-9]([{LABEL_VALUE.alphabet}]{{0,{LABEL_VALUE.longest - 2}}}[A-Za-z0-9])?"
KEY_PATTERN = f"^({_PREFIX}/)?{_NAME}$"
"""For a CRD, so in Go's syntax. It leaves out only the length of the prefix."""


def key_fault(key: str) -> str | None:
    """The first of nine tests that the key fails, in words."""
    if QUALIFIED_NAME.matches(key):
        return None
    if not key:
        return "it is empty"
    if byte_length(key) > QUALIFIED_NAME.longest:
        return _too_long("it", key, QUALIFIED_NAME.longest)
    prefix, slash, name = key.partition("/")
    if not slash:
        return _name_fault(key)
    return _prefix_fault(prefix) or _name_fault(name)


def _prefix_fault(prefix: str) -> str | None:
    if not prefix:
        return "nothing stands before the '/'"
    if byte_length(prefix) > SUBDOMAIN.longest:
        return _too_long("its prefix", prefix, SUBDOMAIN.longest)
    if not SUBDOMAIN.matches(prefix):
        return "its prefix is not a lower-case DNS name such as example.com"
    return None


def _name_fault(name: str) -> str:
    if not name:
        return "nothing follows the '/'"
    if byte_length(name) > LABEL_VALUE.longest:
        return _too_long("its name", name, LABEL_VALUE.longest)
    if wrong := re.search(f"[^{LABEL_VALUE.alphabet}]", name):
        return f"its name contains {quote(wrong[0])}, which is not a letter, digit, '-', '_' or '.'"
    return "its name does not have a letter or digit at each end"


def _too_long(subject: str, text: str, longest: int) -> str:
    return f"{subject} is {byte_length(text)} bytes long, over the limit of {longest}"
