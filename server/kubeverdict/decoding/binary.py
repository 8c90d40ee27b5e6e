"""The binary forms: Kubernetes protobuf, and typed mirrors."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from msgspec import Struct

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.descriptors import is_inlined
from kubeverdict.decoding.document import Names, Page
from kubeverdict.decoding.parsed_size import parsed_size
from kubeverdict.decoding.rules import (
    ITEMS,
    PROTOBUF,
    Unreadable,
)
from kubeverdict.findings.paths import Place
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, NamedObject, ObjectList, TypeMeta

_M = TypeVar("_M", bound=Message)
_PREFIX = b"k8s\0"
_ALWAYS_SMALL = 32 * 1024


class Binary(Struct, frozen=True):
    """An object that is still in its wire format."""

    api_version: str
    kind: str
    data: bytes
    is_typed: bool = False

    def header(self) -> tuple[str, str]:
        return self.api_version, self.kind

    def names(self) -> Names:
        try:
            metadata = parse(NamedObject, self.data).metadata
        except Unreadable:
            return Names()
        return Names(metadata.namespace, metadata.name, metadata.generate_name)

    def is_list(self) -> bool:
        return self.kind.endswith("List")

    def page(self) -> Page:
        """Of a list. Raises Unreadable."""
        metadata = parse(ObjectList, self.data).metadata
        remaining = metadata.remaining_item_count or None
        return Page(metadata.resource_version, getattr(metadata, "continue"), remaining)

    def items(self) -> Iterator["Binary"]:
        kind = self.kind.removesuffix("List")
        for item in parse(ObjectList, self.data).items:
            yield Binary(self.api_version, kind, item)


def open_envelope(data: bytes) -> Binary:
    """Raises Unreadable."""
    if not data.startswith(_PREFIX):
        problem = 'it does not start with "k8s\\0"; use the protobuf serializer of apimachinery'
        raise Unreadable(PROTOBUF.at(problem=problem))
    envelope = parse(Envelope, data[len(_PREFIX) :])
    return Binary(envelope.type_meta.api_version, envelope.type_meta.kind, envelope.raw)


def in_envelope(api_version: str, kind: str, data: bytes) -> bytes:
    envelope = Envelope(type_meta=TypeMeta(api_version=api_version, kind=kind), raw=data)
    return _PREFIX + envelope.SerializeToString()


def list_in_envelope(api_version: str, kind: str, items: Iterable[bytes]) -> bytes:
    return in_envelope(api_version, f"{kind}List", ObjectList(items=items).SerializeToString())


def parse(mirror: type[_M], data: bytes) -> _M:
    """Drops unknown fields. Raises Unreadable."""
    try:
        message = mirror.FromString(data)
    except DecodeError:
        raise _corrupt(mirror) from None
    message.DiscardUnknownFields()
    return message


def parse_within(mirror: type[_M], data: bytes, most_items: int, budget: Budget) -> _M:
    """As `parse`, but first counts the items, and charges for their memory."""
    if len(data) > min(most_items, _ALWAYS_SMALL):
        try:
            size = parsed_size(mirror.DESCRIPTOR, data, math.inf, most_items, budget.spend)
        except DecodeError:
            raise _corrupt(mirror) from None
        if size.items > most_items:
            raise Unreadable(ITEMS.at(count=size.items, limit=most_items))
        budget.spend(size.bytes // prices.BYTES_SKIMMED)
    return parse(mirror, data)


def _corrupt(mirror: type[Message]) -> Unreadable:
    problem = f"its {mirror.DESCRIPTOR.name} is cut short, corrupt or not UTF-8"
    return Unreadable(PROTOBUF.at(problem=problem))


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
        if is_inlined(field) and (inner := _member(value, name)) is not None:
            return inner
        if field.json_name == name:
            return value
    return None
