"""Mirrors with only the fields that are read, so that upb does the trimming."""

from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as _Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from kubeverdict.decoding.descriptors import Descriptor, is_inlined
from kubeverdict.decoding.plan import Plan, is_read
from kubeverdict.models.base import Model
from kubeverdict.models.schema import fields_of


def trimmed_mirror(mirror: Descriptor, model: type[Model], plan: Plan) -> Any:
    """A message class that leaves the other fields unknown."""
    file = FileDescriptorProto(name="trimmed.proto")
    name = _describe(mirror, model, plan, file)
    (pool := DescriptorPool()).Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(name))


def _describe(mirror: Descriptor, model: type[Model], plan: Plan, file: FileDescriptorProto) -> str:
    message = file.message_type.add(name=f"{mirror.name}{len(file.message_type)}")
    for descriptor in mirror.fields:
        field = None if is_inlined(descriptor) else fields_of(model)[descriptor.json_name]
        if field and not is_read(field, plan):
            continue
        described = message.field.add(name=descriptor.name, number=descriptor.number)
        inner, is_list = (field.model, field.is_list) if field else (model, False)
        if inner and not (field and field.is_map):
            described.type = _Field.TYPE_MESSAGE
            described.type_name = _describe(descriptor.message_type, inner, plan, file)
        elif descriptor.message_type:  # A map, or a value such as a time. Its parts stay bytes.
            described.type, is_list = _Field.TYPE_BYTES, True
        else:
            described.type = descriptor.type
        described.label = _Field.LABEL_REPEATED if is_list else _Field.LABEL_OPTIONAL
    return message.name
