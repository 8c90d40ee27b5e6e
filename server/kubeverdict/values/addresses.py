"""IP addresses, as Kubernetes' older fields read them."""

import re
from ipaddress import IPv6Address, ip_address
from typing import NamedTuple


class Address(NamedTuple):
    canonical: str
    is_ambiguous: bool
    """It has leading zeros, or is IPv4 written as IPv6, which programs read in different ways."""


def parse_ip(text: str) -> Address | None:
    head, colon, last = text.rpartition(":")
    dotted = re.sub(r"(?<![0-9])0+(?=[0-9])", "", last) if "." in last else last
    # Go's old parser takes a group of any length, if its value fits.
    tidy = re.sub(r"(?<![0-9A-Fa-f.])0+(?=[0-9A-Fa-f]{4}(?::|\Z))", "", head + colon + dotted)
    try:
        address = ip_address(tidy)
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        if address.scope_id:
            return None
        if address.ipv4_mapped:
            return Address(str(address.ipv4_mapped), is_ambiguous=True)
    return Address(str(address), is_ambiguous=tidy != text)
