"""IP addresses and CIDR ranges."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

from kubeverdict.cel.runtime.libraries.wrappers import Implementation, Table, parses, parsing, plain
from kubeverdict.cel.runtime.values import LibraryValue
from kubeverdict.releases.cel import CIDR_CONTAINS_BY_START, Feature


@dataclass(frozen=True, slots=True)
class IP(LibraryValue):
    type_name = "IP"
    address: IPv4Address | IPv6Address


@dataclass(frozen=True, slots=True)
class CIDR(LibraryValue):
    type_name = "CIDR"
    address: IPv4Address | IPv6Address
    prefix_length: int

    def masked(self) -> CIDR:
        spare = self.address.max_prefixlen - self.prefix_length
        return CIDR(type(self.address)(int(self.address) >> spare << spare), self.prefix_length)

    def contains(self, address: IPv4Address | IPv6Address) -> bool:
        same_family = address.version == self.address.version
        return same_family and CIDR(address, self.prefix_length).masked() == self.masked()


def _parse_ip(text: str) -> IP:
    try:
        address = ip_address(text)
    except ValueError:
        raise ValueError("an address is written like 192.0.2.1 or 2001:db8::1") from None
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError("an address can have no zone, and cannot be IPv4 mapped into IPv6")
    return IP(address)


def _parse_cidr(text: str) -> CIDR:
    if not (match := re.fullmatch(r"([^/]*)/(0|[1-9][0-9]{0,2})", text)):
        raise ValueError("a range is written like 192.0.2.0/24")
    address = _parse_ip(match[1]).address
    if int(match[2]) > address.max_prefixlen:
        raise ValueError(f"the prefix can have {address.max_prefixlen} bits at most")
    return CIDR(address, int(match[2]))


def _contains_cidr(outer: CIDR, inner: CIDR) -> bool:
    return outer.prefix_length <= inner.prefix_length and outer.contains(inner.address)


def _is_link_local_multicast(ip: IP) -> bool:
    packed = ip.address.packed
    if ip.address.version == 4:
        return packed[:3] == b"\xe0\0\0"
    return packed[0] == 0xFF and packed[1] & 0x0F == 2


def _is_global_unicast(ip: IP) -> bool:
    """As in Go, a private address counts."""
    address = ip.address
    special = address.is_unspecified or address.is_loopback or address.is_link_local
    return not (special or address.is_multicast or address.packed == b"\xff" * 4)


_ip: Implementation = parsing("ip", _parse_ip)
_cidr: Implementation = parsing("cidr", _parse_cidr)


def _containing(contains: Callable[[CIDR, CIDR], bool]) -> Table:
    return {
        "CIDR.containsCIDR(CIDR)": plain(contains),
        "CIDR.containsCIDR(string)": lambda meter, cidr, text: contains(cidr, _cidr(meter, text)),
    }


IMPLEMENTATIONS: Table = {
    "ip(string)": _ip,
    "isIP(string)": parses(_parse_ip),
    "ip.isCanonical(string)": lambda meter, text: str(_ip(meter, text).address) == text,
    "string(IP)": plain(lambda ip: str(ip.address)),
    "IP.family()": plain(lambda ip: ip.address.version),
    "IP.isUnspecified()": plain(lambda ip: ip.address.is_unspecified),
    "IP.isLoopback()": plain(lambda ip: ip.address.is_loopback),
    "IP.isLinkLocalUnicast()": plain(lambda ip: ip.address.is_link_local),
    "IP.isLinkLocalMulticast()": plain(_is_link_local_multicast),
    "IP.isGlobalUnicast()": plain(_is_global_unicast),
    "cidr(string)": _cidr,
    "isCIDR(string)": parses(_parse_cidr),
    "string(CIDR)": plain(lambda cidr: f"{cidr.address}/{cidr.prefix_length}"),
    "CIDR.ip()": plain(lambda cidr: IP(cidr.address)),
    "CIDR.masked()": plain(CIDR.masked),
    "CIDR.isMask()": plain(lambda cidr: cidr == cidr.masked()),
    "CIDR.prefixLength()": plain(lambda cidr: cidr.prefix_length),
    "CIDR.containsIP(IP)": plain(lambda cidr, ip: cidr.contains(ip.address)),
    "CIDR.containsIP(string)": lambda meter, cidr, text: cidr.contains(_ip(meter, text).address),
    **_containing(_contains_cidr),
}
BY_FEATURE: dict[Feature, Table] = {
    CIDR_CONTAINS_BY_START: _containing(
        lambda a, b: a.masked().address == b.address and _contains_cidr(a, b)
    )
}
