"""The name of a certificate signer, such as example.com/signer."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import TOO_LONG
from kubeverdict.validators.common.checks import VALUE_FORMAT
from kubeverdict.validators.common.tables import FIELD_REQUIRED
from kubeverdict.values.names import is_dns_label, is_subdomain
from kubeverdict.values.strings import byte_length

SIGNER_LENGTH = Rule(
    "volume.signer.length",
    TOO_LONG,
    "{part} is {length:,} bytes long, and the limit is {limit}; shorten it",
    "A signer's name has at most 571 bytes, and its domain at most 253.",
)

_FORMAT = "a lower-case domain with a '.', then '/' and a name, such as example.com/signer"


def signer_name(name: str, _: object) -> Iterator[Violation]:
    if not name:
        yield FIELD_REQUIRED.at(advice="name the signer, such as example.com/signer")
        return
    if name.count("/") != 1:
        yield VALUE_FORMAT.at(format=_FORMAT, value=name)
        return
    domain, path = name.split("/")
    for part, text, limit in (("its domain", domain, 253), ("it", name, 571)):
        if (length := byte_length(text)) > limit:
            yield SIGNER_LENGTH.at(part=part, length=length, limit=limit)
    labels = domain.split(".")
    if not (
        len(labels) > 1
        and all(map(is_dns_label, labels))
        and all(map(is_subdomain, path.split(".")))
    ):
        yield VALUE_FORMAT.at(format=_FORMAT, value=name)
