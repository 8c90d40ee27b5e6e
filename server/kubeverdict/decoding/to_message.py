"""From a model back to its mirror."""

from functools import cache
from typing import Any

from kubeverdict.decoding.descriptors import Descriptor, is_inlined
from kubeverdict.models.base import IntOrString, MicroTime, Model, Quantity, RawJson, Strings, Time
from kubeverdict.models.schema import Field, set_values

_Member = tuple[str, Descriptor]
"""The name of a field, and the message of its values if they are messages."""


def message_fields(model: Model, mirror: Descriptor) -> dict[str, Any]:
    """What the constructor of the mirror takes."""
    own, inlined = _layout(mirror)
    fields: dict[str, Any] = {name: message_fields(model, inner) for name, inner in inlined}
    for field, value in set_values(model):
        if field.json_name not in own:
            continue
        name, inner = own[field.json_name]
        if field.is_map:
            fields[name] = {key: _value(field, value[key], inner) for key in value}
        elif field.is_list:
            fields[name] = [_value(field, item, inner) for item in value]
        else:
            fields[name] = _value(field, value, inner)
    return fields


@cache
def _layout(mirror: Descriptor) -> tuple[dict[str, _Member], list[_Member]]:
    """Its own fields by their JSON names, and those that are inlined."""
    own, inlined = {}, []
    for field in mirror.fields:
        inner = field.message_type
        if is_inlined(field):
            inlined.append((field.name, inner))
        elif inner and inner.GetOptions().map_entry:
            own[field.json_name] = field.name, inner.fields_by_name["value"].message_type
        else:
            own[field.json_name] = field.name, inner
    return own, inlined


def _value(field: Field, value: Any, mirror: Descriptor) -> Any:
    if field.model:
        return message_fields(value, mirror)
    if field.value_type in (Time, MicroTime):
        # Go writes its zero time as an empty message, so the start of 1970 must not look like one.
        seconds = value - Time.UNIX_EPOCH
        return {"seconds": seconds, "nanos": int(not seconds)} if value else {}
    if field.value_type == Strings:
        return {"items": value}
    if field.value_type == IntOrString:
        return {"type": 1, "str_val": value} if isinstance(value, str) else {"int_val": value}
    return {"value": value} if field.value_type in (Quantity, RawJson) else value
