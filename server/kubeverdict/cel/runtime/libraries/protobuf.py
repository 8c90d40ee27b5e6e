"""Protobuf's well-known messages, each of which CEL turns into a value of its own at once."""

import math
import struct
from base64 import b64encode

from kubeverdict.cel.declarations import FIELDS, GLOBALS
from kubeverdict.cel.runtime.errors import EvaluationError
from kubeverdict.cel.runtime.libraries import conversions
from kubeverdict.cel.runtime.maps import entries
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Duration, Empty, Uint, Value, type_name
from kubeverdict.values.durations import SECOND
from kubeverdict.values.integers import wrap
from kubeverdict.values.times import Time

_ZEROS = {"bool": False, "bytes": b"", "double": 0.0, "int": 0, "string": "", "uint": Uint(0)}
_LARGEST_EXACT_DOUBLE = 2**53 - 1


def new_message(meter: Meter, full_name: str, fields: dict[str, Value]) -> Value:
    name = full_name.removeprefix(".").removeprefix("google.protobuf.")
    if name == "Any" or "google.protobuf." not in full_name:
        raise EvaluationError(f"the message {name} cannot be built here")
    declared = FIELDS[GLOBALS[f"google.protobuf.{name}"].params[0]]
    for field, value in fields.items():
        if type_name(value) != declared[field].name:
            raise EvaluationError(f"{field} must be {declared[field]}, not {type_name(value)}")
    match name:
        case "Empty":
            return Empty()
        case "Duration" | "Timestamp":
            total = fields.get("seconds", 0) * SECOND + _narrow(fields.get("nanos", 0))
            if name == "Duration":
                return Duration(min(max(total, -(2**63)), 2**63 - 1))
            return Time(total // SECOND, total % SECOND, 0)
        case "Value":
            last = next(reversed(fields), "null_value")
            value = None if last == "null_value" else fields[last]
            return _as_json(meter, value)
        case "ListValue":
            return _as_json(meter, fields.get("values", []))
        case "Struct":
            return _as_json(meter, fields.get("fields", {}))
    value = fields.get("value", _ZEROS[declared["value"].name])
    if name == "FloatValue":
        return _as_float32(value)
    return _narrow(value) if "32" in name else value


def _narrow(number: int) -> int:
    if not (number < 2**32 if type(number) is Uint else number == wrap(number, 32)):
        raise EvaluationError(f"{number} does not fit 32 bits")
    return number


def _as_float32(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def _as_json(meter: Meter, value: Value) -> Value:
    meter.work(2)
    match name := type_name(value):
        case "null" | "bool" | "double" | "string":
            return value
        case "int" | "uint":
            return float(value) if abs(value) <= _LARGEST_EXACT_DOUBLE else str(int(value))
        case "bytes":
            meter.work(len(value) // 5)
            return b64encode(value).decode()
        case "duration" | "timestamp":
            return conversions.IMPLEMENTATIONS[f"string({name})"](meter, value)
        case "list":
            return [_as_json(meter, item) for item in value]
        case "map" if all(type(key) is str for key in value):
            return {key: _as_json(meter, item) for key, item in entries(value)}
        case "optional" if value.has_value:
            return _as_json(meter, value.value)
    raise EvaluationError(f"this {name} cannot be converted to JSON")
