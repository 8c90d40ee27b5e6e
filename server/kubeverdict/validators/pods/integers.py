"""Whole numbers in strings, read as Go reads them."""

import re

_INTEGER = re.compile(r"([-+]?)0*([0-9]{1,19})")


def parse_integer(text: str, bits: int = 64) -> int | None:
    """None unless `text` is a decimal that fits a signed integer of that size."""
    if len(text) < 10 and text.isascii() and text.isdigit():  # The usual case, at half the cost.
        return int(text)
    if not (match := _INTEGER.fullmatch(text)):
        return None
    number, limit = int(match[1] + match[2]), 1 << (bits - 1)
    return number if -limit <= number < limit else None
