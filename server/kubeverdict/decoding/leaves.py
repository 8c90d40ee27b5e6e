"""Readers of the values that a manifest writes as a scalar, or as opaque JSON."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor

from kubeverdict.decoding import rules, schema
from kubeverdict.decoding.notes import Notes, Trail
from kubeverdict.quantity import parse_quantity

Reader = Callable[[Any, Trail, Notes], Any]
"""Gives what a message's constructor takes for the value, or None after noting a fault."""

# Go allows an hour of one digit, a comma before the fraction, and offsets up to 24:60.
_RFC_3339 = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,]\d++)?"
    r"(?:Z|([-+])([01]\d|2[0-4]):([0-5]\d|60))",
    re.ASCII,
)
_GO_ZERO_TIME = -62_135_596_800
_SECONDS_IN_400_YEARS = 146_097 * 86_400


def _exactly(kind: type, wanted: str) -> Reader:
    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is kind:
            return value
        return notes.wrong_type(wanted, value, trail)

    return read


def _integer(bits: int) -> Reader:
    least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1

    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is int and least <= value <= most:
            return value
        if type(value) in (int, float) and not least <= value <= most:
            return notes.fault(rules.NUMBER_RANGE, trail, least=least, most=most, value=value)
        return notes.wrong_type("a whole number", value, trail)

    return read


def _read_quantity(value: Any, trail: Trail, notes: Notes) -> Any:
    if type(value) not in (str, int, float):
        return notes.wrong_type("a quantity such as 80Gi", value, trail)
    # Go trims the text before it undoes JSON's escapes, so a tab or a line break stays.
    text = str(value).strip(" \u00a0")
    if parse_quantity(text) is None:
        return notes.fault(rules.QUANTITY, trail, value=value)
    return {"value": text}


def _read_time(value: Any, trail: Trail, notes: Notes) -> Any:
    if type(value) is not str:
        return notes.wrong_type("a time such as 2026-01-31T12:00:00Z", value, trail)
    seconds = _seconds_since_1970(value)
    if seconds is None:
        return notes.fault(rules.TIME, trail, value=value)
    # Go writes its zero time as an empty message, so the start of 1970 must not look like one.
    return {} if seconds == _GO_ZERO_TIME else {"seconds": seconds, "nanos": int(not seconds)}


def _seconds_since_1970(text: str) -> int | None:
    if not (match := _RFC_3339.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    try:  # Python has no year 0, but the calendar repeats.
        seconds = int(datetime(year or 400, month, day, hour, minute, second, 0, UTC).timestamp())
    except ValueError:
        return None
    offset = int(match[7] + "60") * (int(match[8]) * 60 + int(match[9])) if match[7] else 0
    return seconds - offset - (0 if year else _SECONDS_IN_400_YEARS)


def _read_raw_json(value: Any, trail: Trail, notes: Notes) -> Any:
    return {"value": orjson.dumps(value)}


def _read_int_or_string(value: Any, trail: Trail, notes: Notes) -> Any:
    if type(value) is str:
        return {"type": 1, "str_val": value}
    return {"int_val": SCALARS[FieldDescriptor.TYPE_INT32](value, trail, notes)}


SCALARS: dict[int, Reader] = {
    FieldDescriptor.TYPE_STRING: _exactly(str, "a string"),
    FieldDescriptor.TYPE_BOOL: _exactly(bool, "true or false"),
    FieldDescriptor.TYPE_INT32: _integer(32),
    FieldDescriptor.TYPE_INT64: _integer(64),
}
WRAPPERS: dict[str, Reader] = {
    schema.QUANTITY: _read_quantity,
    schema.TIME: _read_time,
    schema.RAW_JSON: _read_raw_json,
    schema.INT_OR_STRING: _read_int_or_string,
}
