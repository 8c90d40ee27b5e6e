"""From a document to its model: by msgspec if it is sound, and else by readers that say why not."""

from functools import cache
from types import GenericAlias
from typing import Any, TypedDict, cast

from msgspec import ValidationError, convert, defstruct

from kubeverdict.decoding.decoded import Decoded
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.plan import Plan, exists_in, is_read
from kubeverdict.decoding.problems import Problems
from kubeverdict.decoding.readers import object_reader
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.scalars import convert_scalar
from kubeverdict.models.base import Model
from kubeverdict.models.schema import Field, fields_of, models_in


class _Absent:
    """No JSON value is one, so msgspec refuses a field of this type, even if it is null."""


def convert_if_sound(document: Document, model: type[Model], plan: Plan, has_header: bool) -> Any:
    """None at any doubt, such as a null. msgspec knows only the first fault, and cannot pause."""
    value = document.value
    if document.repeats:
        return None
    try:
        if plan.in_snapshot:
            value = convert(value, fields_read(model, plan))
        elif has_header:
            value = value.copy()
            del value["apiVersion"], value["kind"]
        if absences := _absences(model, plan.version):
            convert(value, absences)
        return convert(value, model, dec_hook=convert_scalar)
    except ValidationError:
        return None


def read_fields(
    document: Document, model: type[Model], plan: Plan, problems: Problems, *, has_header: bool
) -> Decoded:
    """An object has an apiVersion and a kind as its header; a fragment has none."""
    try:
        message = object_reader(model, plan, has_header=has_header)(document.value, None, problems)
    except Unreadable as fault:
        return Decoded(None, [fault.violation])
    for place in document.repeats:
        problems.repeated(place)
    return Decoded(None if problems.faults else message, problems.faults, problems.unknown_fields)


@cache
def _absences(model: type[Model], version: str) -> Any:
    """A Struct that refuses the fields that the version lacks, and ignores all else."""
    members: list[tuple[str, Any, None]] = []
    for name, field in fields_of(model).items():
        is_recursive = field.model and model in models_in(field.model)
        if is_recursive or not exists_in(field, version):
            members.append((name, _Absent, None))
        elif field.model and (inner := _absences(field.model, version)):
            members.append((name, _shaped_as(field, inner), None))
    return defstruct(model.__name__, members, gc=False) if members else None


@cache
def fields_read(model: type[Model], plan: Plan) -> Any:
    """A TypedDict, to which msgspec cuts a map down."""
    members = {
        name: _shaped_as(field, fields_read(field.model, plan))
        if field.model and model not in models_in(field.model)
        else Any
        for name, field in fields_of(model).items()
        if is_read(field, plan)
    }
    return cast(Any, TypedDict)(model.__name__, members, total=False)


def _shaped_as(field: Field, value_type: Any) -> Any:
    if field.is_map:
        return GenericAlias(dict, (str, value_type))
    return GenericAlias(list, value_type) if field.is_list else value_type
