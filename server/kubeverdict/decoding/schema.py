"""A mirror as a manifest spells it: JSON names, with embedded Go structs inlined."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from kubeverdict.decoding.unjudged import UNJUDGED

# The stubs' descriptor types are unions of two implementations, and tell a reader nothing.
Descriptor = Any
Field = Any

QUANTITY = "google.protobuf.StringValue"
RAW_JSON = "google.protobuf.BytesValue"
TIME = "google.protobuf.Timestamp"
INT_OR_STRING = "kubeverdict.k8s.meta.v1.IntOrString"
EMBEDDED = ("device_configuration", "ephemeral_container_common")


@dataclass(frozen=True)
class Level:
    fields: dict[str, Field]
    unjudged: frozenset[str]

    @property
    def names(self) -> list[str]:
        return sorted(self.fields.keys() | self.unjudged)


@cache
def level_of(descriptor: Descriptor) -> Level:
    fields: dict[str, Field] = {}
    unjudged = UNJUDGED.get(descriptor.name, frozenset())
    for field in descriptor.fields:
        if field.name in EMBEDDED:
            inner = level_of(field.message_type)
            fields |= inner.fields
            unjudged |= inner.unjudged
        else:
            fields[field.json_name] = field
    return Level(fields, unjudged)


@cache
def is_map(field: Field) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def element_of(field: Field) -> Field:
    """The field that says what one value is: for a map, that of its entries."""
    return field.message_type.fields_by_name["value"] if is_map(field) else field


@cache
def object_in(field: Field) -> Descriptor | None:
    """The mirror that the field holds, once or many times, where a manifest has an object."""
    inner = element_of(field).message_type
    if inner is None or inner.full_name in (QUANTITY, RAW_JSON, TIME, INT_OR_STRING):
        return None
    return inner


def descend(
    root: Descriptor, place: tuple[str | int, ...]
) -> tuple[list[tuple[int, Descriptor]], Field | None]:
    """The objects on the way to `place`, each with its depth, and the last known field."""
    objects, field, depth, inner = [], None, 0, root
    while inner and depth <= len(place):
        objects.append((depth, inner))
        if depth == len(place) or place[depth] not in level_of(inner).fields:
            break
        field = level_of(inner).fields[str(place[depth])]
        depth, inner = depth + (2 if field.is_repeated else 1), object_in(field)
    return objects, field
