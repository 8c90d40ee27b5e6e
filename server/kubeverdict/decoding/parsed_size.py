"""Tells the memory that a protobuf message would take, without parsing it.

Two bytes on the wire can become a message of some hundred bytes. So each level is read into a copy
of its type whose fields are all lists of bytes. Protobuf merges messages that are joined, so the
values of one field, in any number of messages, are counted in one call.
"""

from functools import cache
from typing import NamedTuple

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import Message

from kubeverdict.budget import Checkpoint
from kubeverdict.decoding.schema import Descriptor, Field

MOST_GROWTH = 256
"""No message takes more than this many times its bytes."""
_BYTES_FOR_A_FIELD = 10
_BYTES_FOR_A_VALUE = 24
_AT_ONCE = 50_000
_DEEPEST = 100
"""Protobuf refuses more."""


class Size(NamedTuple):
    bytes: int
    items: int
    """Of lists and maps."""


def parsed_size(descriptor: Descriptor, data: bytes, most: float, spend: Checkpoint) -> Size:
    """An estimate, which stops once it is past `most` bytes. Raises DecodeError."""
    size, items, level = len(data), 0, {descriptor: [data]}
    for _ in range(_DEEPEST):
        outer, level = level, {}
        for holder, parts in outer.items():
            for listed, values in _as_lists(holder).FromString(b"".join(parts)).ListFields():
                field = holder.fields_by_number[listed.number]
                inner, items = field.message_type, items + len(values) * field.is_repeated
                fields = len(inner.fields) if inner else 0
                size += len(values) * (_BYTES_FOR_A_VALUE + fields * _BYTES_FOR_A_FIELD)
                if size > most:
                    return Size(size, items)
                for start in range(0, len(values) if inner else 0, _AT_ONCE):
                    spend(min(len(values) - start, _AT_ONCE) // 8)
                    level.setdefault(inner, []).append(b"".join(values[start : start + _AT_ONCE]))
    return Size(size, items)


@cache
def _as_lists(descriptor: Descriptor) -> type[Message]:
    file, pool = FileDescriptorProto(name="lists.proto"), descriptor_pool.DescriptorPool()
    copy = file.message_type.add(name="Lists")
    for field in filter(_takes_room, descriptor.fields):
        copy.field.add(
            name=field.name, number=field.number, type="TYPE_BYTES", label="LABEL_REPEATED"
        )
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Lists"))


def _takes_room(field: Field) -> bool:
    """Beyond that of the message that holds it, and its own bytes."""
    return bool(field.message_type or (field.is_repeated and field.type == field.TYPE_STRING))
