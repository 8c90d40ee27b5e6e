"""The fields of the models, for code that treats all alike."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from inspect import get_annotations
from itertools import compress
from operator import is_not
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from msgspec import Struct
from msgspec.structs import astuple

from kubeverdict.models.base import IntOrString, Model, defaults_of


class Field(Struct, frozen=True, eq=False):
    name: str
    json_name: str
    mirror: str
    """The full name of the message that declares it."""
    value_type: Any
    """That of one value: an item of a list, an entry of a map, or else the field itself."""
    model: type[Model] | None
    """The same, if it is an object."""
    is_list: bool
    is_map: bool
    is_nullable: bool
    """A scalar that is None unless it is set, and so may be set to its zero."""
    default: Any

    @property
    def is_repeated(self) -> bool:
        return self.is_list or self.is_map

    @property
    def is_pointer(self) -> bool:
        """Then it is set unless it is its very default."""
        return self.is_nullable or bool(self.model and not self.is_repeated and not self.default)

    def is_set(self, value: object) -> bool:
        """An empty list is not, and an empty string is only where the default is a number."""
        return value != self.default and bool(self.is_nullable or value or value == "")

    def clear(self, holder: Model) -> None:
        setattr(holder, self.name, getattr(type(holder)(), self.name))


def model_for(mirror: str) -> type[Model]:
    """By the full name of its message."""
    *_, group, version, name = mirror.split(".")
    model: type[Model] = getattr(import_module(f"kubeverdict.models.{group}_{version}"), name)
    return model


@cache
def fields_of(model: type[Model]) -> dict[str, Field]:
    """By JSON name, in the order of their numbers. Those that are inlined come first."""
    if model is Model:
        return {}
    fields = dict(fields_of(model.__base__))
    json_names = dict(zip(model.__struct_fields__, model.__struct_encode_fields__, strict=True))
    empty = model()
    hints: dict[str, Any] = get_annotations(model, eval_str=True)
    for name in model.__struct_fields__[len(fields) :]:
        hint, default = hints[name], getattr(empty, name)
        origin: object = get_origin(hint)
        is_list, is_map = origin is Sequence, origin is Mapping
        value_type = get_args(hint)[-1] if is_list or is_map else _without_none(hint)
        is_object = isinstance(value_type, type) and issubclass(value_type, Model)
        fields[json_names[name]] = Field(
            name=name,
            json_name=json_names[name],
            mirror=model.__mirror__,
            value_type=value_type,
            model=value_type if is_object else None,
            is_list=is_list,
            is_map=is_map,
            is_nullable=default is None,
            default=default,
        )
    return fields


@cache
def models_in(root: type[Model]) -> frozenset[type[Model]]:
    """Itself, and all that it can hold at any depth."""
    found, pending = {root}, [root]
    while pending:
        inner = {field.model for field in fields_of(pending.pop()).values() if field.model} - found
        found |= inner
        pending += inner
    return frozenset(found)


def set_values(model: Model) -> list[tuple[Field, Any]]:
    fields, values = fields_of(type(model)).values(), astuple(model)
    is_changed = map(is_not, values, defaults_of(type(model)))
    changed = compress(zip(fields, values, strict=True), is_changed)
    return [(field, value) for field, value in changed if field.is_set(value)]


def set_fields(model: Model) -> list[str]:
    """Their JSON names."""
    return [field.json_name for field, _ in set_values(model)]


def _without_none(hint: Any) -> Any:
    if get_origin(hint) not in (Union, UnionType):
        return hint
    types = [each for each in get_args(hint) if each is not NoneType]
    return types[0] if len(types) == 1 else IntOrString
