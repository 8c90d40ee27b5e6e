"""Finds all the quantities in many typed messages at once, without walking them in Python.

Protobuf merges the occurrences of a singular message. So a copy of a mirror in which every message
is singular, and only a quantity's text is repeated, parses any number of objects into a few lists.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.message import Message

from kubeverdict.decoding.plan import Plan, subset_of
from kubeverdict.decoding.schema import QUANTITY, Descriptor
from kubeverdict.values.quantities import parse_quantity


def has_bad_quantity(messages: Sequence[Message], plan: Plan) -> bool:
    """In the fields that the plan reads. The messages are of one type."""
    data = b"".join([message.SerializeToString() for message in messages])
    merged = _merging_mirror(messages[0].DESCRIPTOR, plan).FromString(data)
    return any(parse_quantity(text or "0") is None for text in set(_texts(merged)))


def _texts(merged: Any) -> Iterator[str]:
    for field, value in merged.ListFields():
        yield from value if field.is_repeated else _texts(value)


@cache
def _merging_mirror(mirror: Descriptor, plan: Plan) -> type[Message]:
    file, pool = FileDescriptorProto(name="merging.proto"), descriptor_pool.DescriptorPool()
    _describe(mirror, file.message_type.add(name="Root"), plan)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Root"))


def _describe(mirror: Descriptor, copy: DescriptorProto, plan: Plan) -> None:
    if mirror.full_name == QUANTITY:
        copy.field.add(name="texts", number=1, type="TYPE_STRING", label="LABEL_REPEATED")
        return
    wanted = subset_of(mirror, plan).judged.split()
    for field in mirror.fields:
        if field.message_type and field.json_name in wanted:
            inner = DescriptorProto(name=f"Field{field.number}")
            _describe(field.message_type, inner, plan)
            if inner.field:
                copy.nested_type.append(inner)
                copy.field.add(
                    name=field.name, number=field.number, type="TYPE_MESSAGE", type_name=inner.name
                )
