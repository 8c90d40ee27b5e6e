"""Arithmetic on timestamps and durations, and their parts."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from kubeverdict.cel.conversions import in_range, local_time
from kubeverdict.cel.errors import quote
from kubeverdict.cel.runtime.errors import EvaluationError
from kubeverdict.cel.runtime.libraries.operators import checked_int, divide
from kubeverdict.cel.runtime.libraries.wrappers import Implementation, Table, plain
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Duration
from kubeverdict.values.durations import SECOND
from kubeverdict.values.integers import parse_integer, wrap
from kubeverdict.values.times import Time

_STEPS_TO_LOAD_A_ZONE = 200
# Python can look up a zone's offset only well inside the years 1 to 9999.
_FIRST_SECOND, _LAST_SECOND = -62_135_000_000, 253_402_000_000

_PARTS: dict[str, Callable[[Time, int, datetime], int]] = {
    "getFullYear": lambda _, year, __: year,
    "getMonth": lambda _, __, moment: moment.month - 1,
    "getDate": lambda _, __, moment: moment.day,
    "getDayOfMonth": lambda _, __, moment: moment.day - 1,
    "getDayOfYear": lambda _, __, moment: moment.timetuple().tm_yday - 1,
    "getDayOfWeek": lambda _, __, moment: moment.isoweekday() % 7,
    "getHours": lambda _, __, moment: moment.hour,
    "getMinutes": lambda _, __, moment: moment.minute,
    "getSeconds": lambda _, __, moment: moment.second,
    "getMilliseconds": lambda time, _, __: time.nanoseconds // 10**6,
}
_UNITS = {
    "getHours": 3600 * SECOND,
    "getMinutes": 60 * SECOND,
    "getSeconds": SECOND,
    "getMilliseconds": 10**6,
}


def _later(time: Time, nanoseconds: int) -> Time:
    seconds, rest = divmod(time.nanoseconds + nanoseconds, SECOND)
    try:
        return in_range(Time(time.seconds + seconds, rest, time.offset))
    except ValueError as error:
        raise EvaluationError(str(error)) from None


def _between(a: Time, b: Time) -> Duration:
    whole = checked_int((a.seconds - b.seconds) * SECOND)
    return Duration(checked_int(whole + a.nanoseconds - b.nanoseconds))


def _offset(meter: Meter, time: Time, zone: str) -> int:
    """Seconds east of UTC, in a zone such as Europe/Paris or -08:00."""
    if zone in ("", "UTC", "Local"):
        return 0
    meter.work(len(zone))
    before, colon, after = zone.partition(":")
    hours, minutes = parse_integer(before), parse_integer(after)
    if hours is not None and minutes is not None:
        total = hours * 60 + (-minutes if zone[0] == "-" else minutes)
        return divide(wrap(total * 60 * SECOND), SECOND)
    if not colon and (offset := _named_offset(meter, time, zone)) is not None:
        return int(offset.total_seconds())
    raise EvaluationError(f"{quote(zone)} is no time zone; write one like 'Asia/Tokyo' or '+09:00'")


def _named_offset(meter: Meter, time: Time, name: str) -> timedelta | None:
    meter.work(_STEPS_TO_LOAD_A_ZONE)
    try:
        zone = ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        return None
    seconds = min(max(time.seconds, _FIRST_SECOND), _LAST_SECOND)
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone).utcoffset()


def _part(name: str) -> Implementation:
    def implementation(meter: Meter, time: Time, zone: str = "") -> int:
        time = time._replace(offset=_offset(meter, time, zone))
        return _PARTS[name](time, *local_time(time))

    return implementation


def _total(unit: int) -> Implementation:
    return plain(lambda duration: divide(duration, unit))


IMPLEMENTATIONS: Table = {
    "+(duration, duration)": plain(lambda a, b: Duration(checked_int(a + b))),
    "-(duration, duration)": plain(lambda a, b: Duration(checked_int(a - b))),
    "+(timestamp, duration)": plain(_later),
    "+(duration, timestamp)": plain(lambda duration, time: _later(time, duration)),
    "-(timestamp, duration)": plain(lambda time, duration: _later(time, checked_int(-duration))),
    "-(timestamp, timestamp)": plain(_between),
    **{f"timestamp.{name}({zone})": _part(name) for name in _PARTS for zone in ("", "string")},
    **{f"duration.{name}()": _total(unit) for name, unit in _UNITS.items()},
}
