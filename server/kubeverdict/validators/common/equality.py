"""Equality as kube-apiserver sees it, and the rule that most specs are immutable."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from kubeverdict.decoding.schema import EMBEDDED
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, Step, key, place_of, pointer_only, spell
from kubeverdict.findings.reasons import INVALID
from kubeverdict.validators.common.context import Context
from kubeverdict.values.quantities import parse_quantity

IMMUTABLE = Rule(
    "update.immutable",
    INVALID,
    "cannot be changed, but {changed} differs from the old object's; "
    "restore it, or delete the object and create it anew",
    "An update leaves an immutable field, such as a claim's spec, as it was.",
)


def check_immutable(new: Any, old: Any, context: Context, *path: Step) -> Iterator[Violation]:
    """`new` and `old` are two scalars or two messages. The pointer leads to what changed."""
    if (inner := difference(new, old, context)) is not None:
        yield IMMUTABLE.at(*path, pointer_only(*place_of(inner)), changed=spell(path + inner))


def check_fields_immutable(
    new: Any, old: Any, json_names: Sequence[str], context: Context, *path: Step
) -> Iterator[Violation]:
    for field in new.DESCRIPTOR.fields:
        if (
            field.json_name in json_names
            and (inner := _field_difference(new, old, field, context)) is not None
        ):
            here = (*path, field.json_name)
            yield IMMUTABLE.at(*here, pointer_only(*place_of(inner)), changed=spell(here + inner))


def same(new: Any, old: Any, context: Context) -> bool:
    return difference(new, old, context) is None


def difference(new: Any, old: Any, context: Context) -> Path | None:
    """The path to the first thing that differs between two scalars or messages, if any does.

    Quantities count by amount, times by second and opaque JSON by value. An empty message equals an
    absent one unless it is `optional`, since Go writes every struct that is no pointer.
    """
    if new == old:
        return None
    if not isinstance(new, Message):
        return ()
    descriptor: Any = new.DESCRIPTOR
    if compared_by := _COMPARED_BY.get(descriptor.full_name):
        return None if compared_by(new) == compared_by(old) else ()
    for field in context.budget.over(descriptor.fields, 1):
        if (inner := _field_difference(new, old, field, context)) is not None:
            return inner if field.name in EMBEDDED else (field.json_name, *inner)
    return None


def _field_difference(new: Any, old: Any, field: FieldDescriptor, context: Context) -> Path | None:
    now, before = getattr(new, field.name), getattr(old, field.name)
    if not field.is_repeated:
        if field.containing_oneof and new.HasField(field.name) != old.HasField(field.name):
            return ()
        return difference(now, before, context)
    if field.message_type and field.message_type.GetOptions().map_entry:
        if set(now) != set(before):
            return ()
        pairs: list[tuple[Step, Any, Any]] = [(key(k), now[k], before[k]) for k in sorted(now)]
    elif len(now) == len(before):
        pairs = list(zip(range(len(now)), now, before, strict=True))
    else:
        return ()
    for step, new_item, old_item in context.over(pairs):
        if (inner := difference(new_item, old_item, context)) is not None:
            return (step, *inner)
    return None


def _canonical_json(raw: Any) -> object:
    try:
        return orjson.dumps(orjson.loads(raw.value), option=orjson.OPT_SORT_KEYS)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return raw.value


_COMPARED_BY = {
    "google.protobuf.StringValue": lambda quantity: parse_quantity(quantity.value or "0"),
    "google.protobuf.Timestamp": lambda time: (time.seconds, bool(time.ByteSize())),
    "google.protobuf.BytesValue": _canonical_json,
}
