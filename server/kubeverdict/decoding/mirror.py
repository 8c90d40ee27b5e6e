"""Reads a document into its mirror, with readers that are made once from the descriptor."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from kubeverdict.decoding.document import Document
from kubeverdict.decoding.plan import Plan, fields_of, subset_of
from kubeverdict.decoding.problems import Problems, Trail
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.scalars import SCALARS, WRAPPERS, Reader
from kubeverdict.decoding.schema import EMBEDDED, Descriptor, Field, element_of, is_map
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place
from kubeverdict.releases.scheduling_fields import Subset

_HEADER = ("apiVersion", "kind")


class Decoded(NamedTuple):
    message: Any
    """The caller's own to change. None if there are faults."""
    faults: Sequence[Violation] = ()
    unknown_fields: Sequence[Violation] = ()
    """Repeated fields are among them."""
    unchecked: Sequence[Place] = ()
    empty_lists: Collection[Place] = ()
    dropped: Sequence[Violation] = ()
    """Warnings of the fields in a binary form that the version lacks."""
    unconverted: Any = None
    """Where `message` was converted from another version's mirror, that mirror."""


def read_mirror(
    document: Document, mirror: type[Message], plan: Plan, problems: Problems, *, has_header: bool
) -> Decoded:
    """An object has an apiVersion and a kind as its header; a fragment has none."""
    read = _object_reader(mirror.DESCRIPTOR, plan, _HEADER if has_header else ())
    try:
        fields = read(document.value, None, problems)
    except Unreadable as fault:
        return Decoded(None, [fault.violation])
    for place in document.repeats:
        problems.repeated(place)
    message = None if problems.faults else mirror(**fields)
    return Decoded(
        message, problems.faults, problems.unknown_fields, problems.unchecked, problems.empty_lists
    )


@cache
def _object_reader(descriptor: Descriptor, plan: Plan, ignored: tuple[str, ...] = ()) -> Reader:
    if descriptor.name == "PersistentVolumeClaim":  # A claim template may have a header.
        ignored = _HEADER
    subset = subset_of(descriptor, plan)
    readers = {
        key: (field.name, _subset_reader(key, field, subset, plan))
        for key, field in fields_of(descriptor, plan.version).items()
        if field.containing_type is descriptor
    }

    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is not dict:
            return problems.wrong_type("a map", value, trail)
        arguments = {}
        for key, item in value.items():
            if key in readers:
                if item is not None:
                    name, read_field = readers[key]
                    arguments[name] = read_field(item, (trail, key), problems)
            elif key not in ignored:
                problems.unknown(item, (trail, key))
        return arguments

    embedded = [field for field in descriptor.fields if field.name in EMBEDDED]
    return _with_embedded(read, embedded[0], plan) if embedded else read


def _with_embedded(read_outer: Reader, embedded: Field, plan: Plan) -> Reader:
    inner_names = fields_of(embedded.message_type, plan.version)
    read_inner = _object_reader(embedded.message_type, plan)

    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is not dict:
            return read_outer(value, trail, problems)
        inner = {key: item for key, item in value.items() if key in inner_names}
        outer = {key: item for key, item in value.items() if key not in inner_names}
        arguments = read_outer(outer, trail, problems)
        return arguments | {embedded.name: read_inner(inner, trail, problems)}

    return read


def _subset_reader(key: str, field: Field, subset: Subset, plan: Plan) -> Reader:
    judged, strictly, glanced_at = (key in names.split() for names in subset)
    if judged:
        return _field_reader(field, plan)
    read_field = _field_reader(field, plan) if strictly or glanced_at else None

    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        problems.unjudged(trail)
        if not read_field:
            return None
        if strictly:
            return read_field(value, trail, problems)
        own = problems.silent_copy()
        argument = read_field(value, trail, own)
        return None if own.faults else argument

    return read


def _field_reader(field: Field, plan: Plan) -> Reader:
    element = element_of(field)
    if inner := element.message_type:
        read = WRAPPERS.get(inner.full_name) or _object_reader(inner, plan)
    else:
        read = SCALARS[element.type]
    if not field.is_repeated:
        return read
    # In a list or a map, Go reads null as the zero value.
    zero: object = {} if inner else "" if element.type == element.TYPE_STRING else 0
    return _map_reader(read, zero) if is_map(field) else _list_reader(read, zero)


def _list_reader(read_item: Reader, zero: object) -> Reader:
    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is not list:
            return problems.wrong_type("a list", value, trail)
        if not value:
            problems.empty_list(trail)
        return [
            zero if item is None else read_item(item, (trail, index), problems)
            for index, item in enumerate(problems.over(value))
        ]

    return read


def _map_reader(read_item: Reader, zero: object) -> Reader:
    def read(value: Any, trail: Trail, problems: Problems) -> Any:
        if type(value) is not dict:
            return problems.wrong_type("a map", value, trail)
        return {
            key: zero if item is None else read_item(item, (trail, key), problems)
            for key, item in problems.over(value.items())
        }

    return read
