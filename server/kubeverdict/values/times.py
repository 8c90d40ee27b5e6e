"""Times as RFC 3339 writes them."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

# Go allows an hour of one digit, a comma before the fraction, and offsets up to 24:60.
_RFC_3339 = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d++))?(?:Z|([-+])(\d\d):(\d\d))", re.ASCII
)
_SECONDS_IN_400_YEARS = 146_097 * 86_400


class Time(NamedTuple):
    seconds: int
    """Since 1970."""
    nanoseconds: int
    offset: int
    """Of the zone in which it was written, in seconds east of UTC."""


def parse_time(text: str) -> Time:
    """Raises ValueError, saying what is wrong."""
    if not (match := _RFC_3339.fullmatch(text)):
        raise ValueError("a timestamp is written like '2025-01-31T12:00:00Z'")
    *clock, fraction, sign, zone_hours, zone_minutes = match.groups("0")
    year, month, day, hour, minute, second = map(int, clock)
    try:  # Python has no year 0, but the calendar repeats every 400 years.
        midnight = datetime(year or 400, month, day, tzinfo=UTC)
    except ValueError:
        raise ValueError("the calendar has no such day") from None
    if hour > 23 or minute > 59 or second > 59 or int(zone_hours) > 24 or int(zone_minutes) > 60:
        raise ValueError("the clock has no such time")
    offset = (int(zone_hours) * 60 + int(zone_minutes)) * (-60 if sign == "-" else 60)
    seconds = int(midnight.timestamp()) + (hour * 60 + minute) * 60 + second - offset
    nanoseconds = int(fraction[:9].ljust(9, "0"))
    return Time(seconds - (0 if year else _SECONDS_IN_400_YEARS), nanoseconds, offset)
