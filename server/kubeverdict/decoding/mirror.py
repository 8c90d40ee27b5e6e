"""Reads a document into its mirror, by a plan that is made once from the mirror's descriptor."""

from functools import cache
from typing import Any, TypeVar

from google.protobuf.message import Message

from kubeverdict.decoding.document import Document
from kubeverdict.decoding.leaves import SCALARS, WRAPPERS, Reader
from kubeverdict.decoding.notes import Notes, Trail
from kubeverdict.decoding.schema import EMBEDDED, Descriptor, Field, element_of, is_map, level_of

_M = TypeVar("_M", bound=Message)


def read_mirror(document: Document, mirror: type[_M], notes: Notes, *, whole: bool) -> _M | None:
    """None if `notes` has faults. A `whole` object has an apiVersion and a kind; a fragment not."""
    fields = _object_reader(mirror.DESCRIPTOR, whole)(document.value, None, notes)
    for place in document.repeats:
        notes.repeated(place)
    return None if notes.faults else mirror(**fields)


@cache
def _object_reader(descriptor: Descriptor, whole: bool = False) -> Reader:
    unjudged = level_of(descriptor).unjudged
    # By JSON name: the field's own name, the type that it takes as it is, and its reader.
    plan = {
        field.json_name: (field.name, _plain_type(field), _field_reader(field))
        for field in descriptor.fields
        if field.name not in EMBEDDED
    }
    judged = {key: plan[key] for key in plan.keys() - unjudged}
    ignored = ("apiVersion", "kind") if whole else ()

    def read_unjudged(key: str, item: Any, trail: Trail, notes: Notes) -> dict[str, Any]:
        notes.unjudged(trail)
        if key not in plan:
            return {}
        name, _, read_field = plan[key]
        return {name: read_field(item, trail, notes)}

    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is not dict:
            return notes.wrong_type("a map", value, trail)
        fields = {}
        for key, item in value.items():
            if key in judged:
                name, plain_type, read_field = judged[key]
                if type(item) is plain_type:
                    fields[name] = item
                elif item is not None:
                    fields[name] = read_field(item, (trail, key), notes)
            elif key in unjudged:
                if item is not None:
                    fields |= read_unjudged(key, item, (trail, key), notes)
            elif key not in ignored:
                notes.unknown(item, (trail, key))
        return fields

    for field in descriptor.fields:
        if field.name in EMBEDDED:
            return _inlining(read, field)
    return read


def _inlining(read_outer: Reader, embedded: Field) -> Reader:
    inner_names = frozenset(level_of(embedded.message_type).names)
    read_inner = _object_reader(embedded.message_type)

    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is not dict:
            return read_outer(value, trail, notes)
        inner = {key: item for key, item in value.items() if key in inner_names}
        outer = {key: item for key, item in value.items() if key not in inner_names}
        return read_outer(outer, trail, notes) | {embedded.name: read_inner(inner, trail, notes)}

    return read


def _plain_type(field: Field) -> type | None:
    return str if field.type == field.TYPE_STRING and not field.is_repeated else None


def _field_reader(field: Field) -> Reader:
    element = element_of(field)
    if inner := element.message_type:
        read = WRAPPERS.get(inner.full_name) or _object_reader(inner)
    else:
        read = SCALARS[element.type]
    if not field.is_repeated:
        return read
    # In a list or a map, Go reads null as the zero value.
    zero = {} if inner else ""
    read_all = _map_reader(read, zero) if is_map(field) else _list_reader(read, zero)
    return read_all if inner else _passing_strings(read_all, dict if is_map(field) else list)


def _passing_strings(read_all: Reader, container: type[Any]) -> Reader:
    """Labels and lists of names are nearly always sound, and then need no copy."""

    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is container:
            for item in value.values() if container is dict else value:
                if type(item) is not str:
                    break
            else:
                return value
        return read_all(value, trail, notes)

    return read


def _list_reader(read_item: Reader, zero: object) -> Reader:
    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is not list:
            return notes.wrong_type("a list", value, trail)
        items: list[Any] = []
        for item in value:
            items.append(zero if item is None else read_item(item, (trail, len(items)), notes))
        return items

    return read


def _map_reader(read_item: Reader, zero: object) -> Reader:
    def read(value: Any, trail: Trail, notes: Notes) -> Any:
        if type(value) is not dict:
            return notes.wrong_type("a map", value, trail)
        items = {}
        for key, item in value.items():
            items[key] = zero if item is None else read_item(item, (trail, key), notes)
        return items

    return read
