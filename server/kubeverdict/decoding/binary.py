"""The binary forms: Kubernetes protobuf, and typed mirrors."""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message

from kubeverdict.decoding import schema
from kubeverdict.decoding.rules import PROTOBUF, QUANTITY, SIZE, Unreadable
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope
from kubeverdict.quantity import parse_quantity

_M = TypeVar("_M", bound=Message)
_PREFIX = b"k8s\0"


def open_envelope(data: bytes) -> Envelope:
    """Raises Unreadable."""
    if not data.startswith(_PREFIX):
        problem = 'it does not start with "k8s\\0"; use the protobuf serializer of apimachinery'
        raise Unreadable(PROTOBUF.at(problem=problem))
    return parse(Envelope, data[len(_PREFIX) :], len(data))


def parse(mirror: type[_M], data: bytes, largest: int) -> _M:
    """A message of the caller's own to change, without unknown fields. Raises Unreadable."""
    if len(data) > largest:
        raise Unreadable(SIZE.at(size=len(data), limit=largest))
    try:
        message = mirror.FromString(data)
    except DecodeError:
        problem = f"its {mirror.DESCRIPTOR.name} is cut short, corrupt or not UTF-8"
        raise Unreadable(PROTOBUF.at(problem=problem)) from None
    message.DiscardUnknownFields()
    return message


def check_quantities(message: Any) -> Iterator[Violation]:
    """They are strings on the wire, so that they alone can parse and still be unreadable."""
    for field, is_map, is_quantity in _ways_to_quantities(message.DESCRIPTOR):
        items: Any
        if is_map:
            entries = getattr(message, field.name)
            items = [((key,), entries[key]) for key in sorted(entries)]
        elif field.is_repeated:
            items = [((i,), item) for i, item in enumerate(getattr(message, field.name)[:])]
        elif message.HasField(field.name):
            items = [((), getattr(message, field.name))]
        else:
            continue
        for steps, item in items:
            if not is_quantity:
                for violation in check_quantities(item):
                    yield violation.under(field.json_name, *steps)
            elif parse_quantity(item.value or "0") is None:
                yield QUANTITY.at(field.json_name, *steps, value=item.value)


def existing(message: Any, place: Place) -> Place:
    """The longest start of `place` that the message sets."""
    value = message
    for depth, step in enumerate(place):
        if isinstance(value, Message):
            value = _member(value, step)
        elif isinstance(value, str | bytes | int):
            value = None
        elif hasattr(value, "keys"):
            value = value[step] if isinstance(step, str) and step in value else None
        else:
            value = value[step] if isinstance(step, int) and step < len(value) else None
        if value is None:
            return place[:depth]
    return place


def _member(message: Message, name: str | int) -> Any:
    for field, value in message.ListFields():
        if field.name in schema.EMBEDDED and (inner := _member(value, name)) is not None:
            return inner
        if field.json_name == name:
            return value
    return None


@cache
def _ways_to_quantities(descriptor: schema.Descriptor) -> list[tuple[schema.Field, bool, bool]]:
    """Each field that leads to a quantity, whether it is a map, and whether it holds one itself."""
    ways = []
    for field in descriptor.fields:
        if inner := schema.element_of(field).message_type:
            is_quantity = inner.full_name == schema.QUANTITY
            if is_quantity or _ways_to_quantities(inner):
                ways.append((field, schema.is_map(field), is_quantity))
    return ways
