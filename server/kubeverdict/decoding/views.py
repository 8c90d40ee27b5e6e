"""Copies of a mirror that parse only some of its fields. Protobuf then does the walking, in C."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.message import Message

from kubeverdict.decoding.schema import Descriptor, Field


class Fingerprint:
    """Bytes that are equal for two messages only if certain fields are."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        """JSON names, by the name of the mirror. A mirror that is not there counts in full."""
        self._fields, self._views = fields, cache(lambda mirror: _view(self._describe(mirror)))

    def __call__(self, message: Message) -> bytes:
        view = self._views(message.DESCRIPTOR).FromString(message.SerializeToString())
        view.DiscardUnknownFields()
        return view.SerializeToString()

    def _describe(self, mirror: Descriptor) -> DescriptorProto:
        copy = DescriptorProto()
        for field in mirror.fields:
            if field.json_name in self._fields[mirror.name].split():
                is_entered = field.message_type and field.message_type.name in self._fields
                inner = self._describe(field.message_type) if is_entered else None
                _add(copy, field, inner, repeated=field.is_repeated)
        return copy


class FieldScan:
    """Tells which values certain fields have in any number of messages, but not where.

    Protobuf merges the occurrences of a singular message. So a view in which every message is
    singular, and every scalar repeated, parses them all into a few lists.
    """

    def __init__(
        self, is_wanted: Callable[[Field], bool], is_entered: Callable[[Field], bool] = bool
    ) -> None:
        self._is_wanted, self._is_entered = is_wanted, is_entered
        self._views = cache(lambda mirror: _view(self._describe(mirror)))

    def __call__(
        self, mirror: Descriptor, messages: Iterable[Message]
    ) -> Iterator[tuple[Field, Any]]:
        """Each wanted field that some message sets and, for a scalar, all its values."""
        data = b"".join([message.SerializeToString() for message in messages])
        pending = [(mirror, self._views(mirror).FromString(data))]
        for original, merged in pending:
            for copy, value in merged.ListFields():
                field = original.fields_by_number[copy.number]
                if field.message_type:
                    pending.append((field.message_type, value))
                if self._is_wanted(field):
                    yield field, value

    def _describe(self, mirror: Descriptor) -> DescriptorProto:
        copy = DescriptorProto()
        for field in filter(self._is_entered, mirror.fields):
            inner = self._describe(field.message_type) if field.message_type else None
            if self._is_wanted(field) or (inner and inner.field):
                _add(copy, field, inner, repeated=inner is None)
        return copy


def _add(
    copy: DescriptorProto, field: Field, inner: DescriptorProto | None, *, repeated: bool
) -> None:
    """A message with no `inner` is kept as bytes."""
    label = "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL"
    added = copy.field.add(name=field.name, number=field.number, type=field.type, label=label)
    if inner is not None:
        added.type_name = inner.name = f"Field{field.number}"
        copy.nested_type.append(inner)
    elif field.message_type:
        added.type = added.TYPE_BYTES


def _view(root: DescriptorProto) -> type[Message]:
    root.name, pool = "View", descriptor_pool.DescriptorPool()
    pool.Add(FileDescriptorProto(name="view.proto", message_type=[root]))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(root.name))
