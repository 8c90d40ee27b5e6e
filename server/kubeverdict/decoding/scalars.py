"""Readers of the values that a manifest writes as a scalar, or as opaque JSON."""

from collections.abc import Callable
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor

from kubeverdict.decoding import rules, schema
from kubeverdict.decoding.problems import Problems, Trail
from kubeverdict.values.quantities import is_quantity, trim
from kubeverdict.values.times import parse_time

Reader = Callable[[Any, Trail, Problems], Any]
"""Gives what a message's constructor takes for the value, or None after noting a fault."""

_GO_ZERO_TIME = -62_135_596_800


def _exactly(kind: type, wanted: str) -> Reader:
    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is kind:
            return value
        return problems.wrong_type(wanted, value, trail)

    return read


def _integer(bits: int) -> Reader:
    least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1

    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is int and least <= value <= most:
            return value
        if type(value) in (int, float) and not least <= value <= most:
            return problems.fault(rules.NUMBER_RANGE, trail, least=least, most=most, value=value)
        return problems.wrong_type("a whole number", value, trail)

    return read


def _read_quantity(value: Any, trail: Trail, problems: Problems) -> Any:
    if type(value) not in (str, int, float):
        return problems.wrong_type("a quantity such as 80Gi", value, trail)
    text = trim(str(value))
    if not is_quantity(text):
        return problems.fault(
            rules.QUANTITY, trail, value=value, advice=rules.quantity_advice(text)
        )
    return {"value": text}


def _read_time(value: Any, trail: Trail, problems: Problems) -> Any:
    if type(value) is not str:
        return problems.wrong_type("a time such as 2026-01-31T12:00:00Z", value, trail)
    try:
        seconds = parse_time(value).seconds
    except ValueError:
        return problems.fault(rules.TIME, trail, value=value)
    # Go writes its zero time as an empty message, so the start of 1970 must not look like one.
    return {} if seconds == _GO_ZERO_TIME else {"seconds": seconds, "nanos": int(not seconds)}


def _read_raw_json(value: Any, trail: Trail, problems: Problems) -> Any:
    return {"value": orjson.dumps(value)}


def _read_int_or_string(value: Any, trail: Trail, problems: Problems) -> Any:
    if type(value) is str:
        return {"type": 1, "str_val": value}
    return {"int_val": SCALARS[FieldDescriptor.TYPE_INT32](value, trail, problems)}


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
PLAIN_TYPES: dict[Reader, type] = {
    SCALARS[FieldDescriptor.TYPE_STRING]: str,
    SCALARS[FieldDescriptor.TYPE_BOOL]: bool,
}
"""What these readers return unchanged. Most values are such, and not calling saves a tenth."""
