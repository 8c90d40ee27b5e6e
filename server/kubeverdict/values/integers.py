"""Go's fixed-size integers."""

import re

_INTEGER = re.compile(r"([-+]?)0*([0-9]{1,19})")


def parse_integer(text: str, bits: int = 64) -> int | None:
    """None unless `text` is a decimal that fits a signed integer of that size."""
    if not (match := _INTEGER.fullmatch(text)):
        return None
    number, limit = int(match[1] + match[2]), 1 << (bits - 1)
    return number if -limit <= number < limit else None


def wrap(number: int, bits: int = 64) -> int:
    """What the number becomes when it overflows a signed integer of that size."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half
