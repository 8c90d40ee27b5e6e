"""Converts values as `int(x)`, `duration(x)` and their kin do, with Go's syntax for text."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from kubeverdict.cel.lexer import read_digits
from kubeverdict.cel.types import BOOL, BYTES, DOUBLE, DURATION, INT, STRING, TIMESTAMP, UINT, Type
from kubeverdict.values.durations import SECOND, parse_duration
from kubeverdict.values.integers import parse_integer
from kubeverdict.values.times import Time, parse_time

TARGETS = {
    type_.name: type_ for type_ in (BOOL, BYTES, DOUBLE, DURATION, INT, STRING, TIMESTAMP, UINT)
}

_BOOLS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}
_EPOCH = datetime(1970, 1, 1)
_SECONDS_IN_400_YEARS = 146_097 * 86_400
_YEARS_1_TO_9999 = range(-62_135_596_800, 253_402_300_800)

_DIGITS, _HEX_DIGITS = r"[0-9]++(?:_[0-9]++)*+", r"[0-9a-f]++(?:_[0-9a-f]++)*+"
_DECIMAL = rf"(?ai)[+-]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:e[+-]?{_DIGITS})?"
_HEXADECIMAL = (
    rf"(?ai)[+-]?0x(?:_?{_HEX_DIGITS}(?:\.(?:{_HEX_DIGITS})?)?|\.{_HEX_DIGITS})p[+-]?{_DIGITS}"
)


class Value(NamedTuple):
    """A constant. A duration is in nanoseconds, and a timestamp is a `Time`."""

    type: Type
    data: Any = None


def convert(value: Value, target: Type) -> Value:
    """Raises ValueError, with what would be right, if the conversion fails."""
    if value.type is target:
        return value
    conversion = CONVERSIONS.get((value.type, target))
    if conversion is None:
        raise ValueError(f"{value.type.name} cannot be converted to {target}")
    return Value(target, conversion(value.data))


def _int(number: float) -> int:
    # A double may not sit on the lower bound, though an int may.
    if not (-(2**63) < number < 2**63 or (type(number) is int and number == -(2**63))):
        raise ValueError("the value does not fit a 64-bit int")
    return int(number)


def _uint(number: float) -> int:
    if not 0 <= number < 2**64:
        raise ValueError("a uint must be at least 0, and fit 64 bits")
    return int(number)


def _parse_int(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", text):
        raise ValueError("an int is written in decimal digits, such as '-42'")
    if (number := parse_integer(text)) is None:
        raise ValueError("the value does not fit a 64-bit int")
    return number


def _parse_uint(text: str) -> int:
    if not re.fullmatch(r"[0-9]+", text):
        raise ValueError("a uint is written in decimal digits, such as '42'")
    return _uint(read_digits(text))


def _parse_bool(text: str) -> bool:
    if text not in _BOOLS:
        raise ValueError("a bool is written 'true' or 'false'")
    return _BOOLS[text]


def _parse_double(text: str) -> float:
    if re.fullmatch(r"(?ai)[+-]?inf(?:inity)?|nan", text):
        return float(text)
    if re.fullmatch(_DECIMAL, text):
        number = float(text)
    elif re.fullmatch(_HEXADECIMAL, text):
        try:
            number = float.fromhex(text.replace("_", ""))
        except OverflowError:
            number = math.inf
    else:
        raise ValueError("a double is written like '1.5' or '2e3'")
    if math.isinf(number):
        raise ValueError("the value is too large for a double")
    return number


def in_range(time: Time) -> Time:
    if time.seconds not in _YEARS_1_TO_9999:
        raise ValueError("a timestamp must be in the years 1 to 9999")
    return time


def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ValueError("the bytes must be valid UTF-8") from None


def _format_double(number: float) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    if abs(number) < 1e6:
        return repr(number).removesuffix(".0")
    return next(text for n in range(17) if float(text := f"{number:.{n}e}") == number)


def _format_duration(nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), SECOND)
    digits = f"{Decimal(repr(seconds + fraction / SECOND)):f}".removesuffix(".0")
    return f"{'-' if nanoseconds < 0 else ''}{digits}s"


def local_time(time: Time) -> tuple[int, datetime]:
    """The year in the time's own zone, and the rest in a year that has the same calendar."""
    cycles, seconds = divmod(time.seconds + time.offset, _SECONDS_IN_400_YEARS)
    moment = _EPOCH + timedelta(seconds=seconds)  # Python has no year 0 or 10,000.
    return moment.year + 400 * cycles, moment


def _format_timestamp(time: Time) -> str:
    year, moment = local_time(time)
    fraction = f".{time.nanoseconds:09}".rstrip(".0")
    hours, minutes = divmod(abs(time.offset) // 60, 60)
    zone = f"{'-' if time.offset < 0 else '+'}{hours:02}:{minutes:02}" if time.offset else "Z"
    return f"{year:04}-{moment:%m-%dT%H:%M:%S}{fraction}{zone}"


CONVERSIONS: dict[tuple[Type, Type], Callable[[Any], Any]] = {
    (STRING, BOOL): _parse_bool,
    (STRING, BYTES): lambda text: text.encode(errors="replace"),
    (INT, DOUBLE): float,
    (UINT, DOUBLE): float,
    (STRING, DOUBLE): _parse_double,
    (STRING, DURATION): parse_duration,
    (DOUBLE, INT): _int,
    (DURATION, INT): _int,
    (STRING, INT): _parse_int,
    (TIMESTAMP, INT): lambda time: time.seconds,
    (UINT, INT): _int,
    (BOOL, STRING): lambda truth: str(truth).lower(),
    (BYTES, STRING): _decode,
    (DOUBLE, STRING): _format_double,
    (DURATION, STRING): _format_duration,
    (INT, STRING): str,
    (TIMESTAMP, STRING): _format_timestamp,
    (UINT, STRING): str,
    (INT, TIMESTAMP): lambda seconds: in_range(Time(seconds, 0, 0)),
    (STRING, TIMESTAMP): lambda text: in_range(parse_time(text)),
    (DOUBLE, UINT): _uint,
    (INT, UINT): _uint,
    (STRING, UINT): _parse_uint,
}
