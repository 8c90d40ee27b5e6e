"""Durations such as 1h30m."""

import re

SECOND = 10**9

_UNITS = {
    "ns": 1,
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 10**3),
    "ms": 10**6,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_PART = rf"(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?({'|'.join(_UNITS)})"
_TOO_LONG = "a duration can be about 292 years at most"


def parse_duration(text: str) -> int:
    """In nanoseconds. Raises ValueError, saying what would be right."""
    if not re.fullmatch(rf"[+-]?(?:0|(?:{_PART})+)", text):
        raise ValueError("a duration is written like '1h30m', in the units h, m, s, ms, us and ns")
    total = 0
    for whole, fraction, unit in re.findall(_PART, text):
        part = int(whole.lstrip("0")[:21] or "0") * _UNITS[unit]  # 21 digits are out of range.
        part += int(int(fraction[:18] or "0") * (_UNITS[unit] / 10 ** len(fraction[:18])))
        total = (total + part) % 2**64  # Go adds in a uint64, and checks afterwards.
        if max(part, total) > 2**63:
            raise ValueError(_TOO_LONG)
    if text[0] == "-":
        return -total
    if total == 2**63:
        raise ValueError(_TOO_LONG)
    return total
