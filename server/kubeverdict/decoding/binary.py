"""The binary forms: Kubernetes protobuf, and typed mirrors."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message

from kubeverdict.decoding import schema
from kubeverdict.decoding.mirror import Decoded
from kubeverdict.decoding.rules import PROTOBUF, QUANTITY, Unreadable
from kubeverdict.decoding.search import FieldSearch, elements
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place, place_of
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, ObjectList
from kubeverdict.values.quantities import parse_quantity

_M = TypeVar("_M", bound=Message)
_PREFIX = b"k8s\0"


@dataclass(slots=True)
class Binary:
    """An object that is still in its wire format."""

    api_version: str
    kind: str
    data: bytes

    def is_list(self) -> bool:
        return self.kind.endswith("List")

    def item_count(self) -> int:
        """Raises Unreadable."""
        return len(parse(ObjectList, self.data).items)

    def items(self) -> Iterator["Binary"]:
        for item in parse(ObjectList, self.data).items:
            yield Binary(self.api_version, self.kind.removesuffix("List"), item)


def open_envelope(data: bytes) -> Binary:
    """Raises Unreadable."""
    if not data.startswith(_PREFIX):
        problem = 'it does not start with "k8s\\0"; use the protobuf serializer of apimachinery'
        raise Unreadable(PROTOBUF.at(problem=problem))
    envelope = parse(Envelope, data[len(_PREFIX) :])
    return Binary(envelope.type_meta.api_version, envelope.type_meta.kind, envelope.raw)


def parse(mirror: type[_M], data: bytes) -> _M:
    """Drops unknown fields. Raises Unreadable."""
    try:
        message = mirror.FromString(data)
    except DecodeError:
        problem = f"its {mirror.DESCRIPTOR.name} is cut short, corrupt or not UTF-8"
        raise Unreadable(PROTOBUF.at(problem=problem)) from None
    message.DiscardUnknownFields()
    return message


def check_quantities(message: Message, most: int) -> Decoded:
    """Quantities are strings on the wire, so they alone can parse and still be unreadable."""
    faults = list(islice(_bad_quantities(message), most + 1))
    return Decoded(None if faults else message, faults)


def _is_quantity(field: schema.Field) -> bool:
    inner = schema.element_of(field).message_type
    return bool(inner and inner.full_name == schema.QUANTITY)


_find_quantities = FieldSearch(_is_quantity)


def _bad_quantities(message: Message) -> Iterator[Violation]:
    for holder, field, path in _find_quantities(message):
        for steps, quantity in elements(field, getattr(holder, field.name)):
            if parse_quantity(quantity.value or "0") is None:
                yield QUANTITY.at(*place_of(path + steps), value=quantity.value)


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
