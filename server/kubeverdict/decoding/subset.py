"""Cuts a binary object down to its scheduling fields, without parsing the others."""

from functools import cache

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import Message

from kubeverdict.decoding.schema import EMBEDDED, Descriptor
from kubeverdict.releases.scheduling_fields import SUBSETS

_POOL = descriptor_pool.DescriptorPool()
_UNUSED_NUMBERS = 2**28


@cache
def subset_mirror(mirror: Descriptor) -> type[Message]:
    """A copy of the mirror to which every other field is unknown."""
    _copy(mirror.file)
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(mirror.full_name))


@cache
def _copy(file: FileDescriptor) -> None:
    for dependency in file.dependencies:
        _copy(dependency)
    copy = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    for message in copy.message_type:
        if subset := SUBSETS.get(message.name):
            _keep_only(message, file.message_types_by_name[message.name], " ".join(subset).split())
    _POOL.Add(copy)


def _keep_only(
    message: descriptor_pb2.DescriptorProto, original: Descriptor, names: list[str]
) -> None:
    """The others get numbers that no object has. Removing them would upset the oneofs."""
    for field in message.field:
        if (
            field.name not in EMBEDDED
            and original.fields_by_name[field.name].json_name not in names
        ):
            field.number += _UNUSED_NUMBERS
