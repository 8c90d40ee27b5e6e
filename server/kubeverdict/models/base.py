"""What the generated models are made of."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Annotated, Any, ClassVar, TypeVar, cast

from msgspec import Meta, Struct
from msgspec.structs import astuple

Int32 = Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)]
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
IntOrString = Int32 | str
Strings = list[str]
"""A list that protobuf wraps in a message, so that a map can hold it."""
NO_ENTRIES: Mapping[str, Any] = MappingProxyType({})


class Quantity(str):
    """Well-formed, or empty if it was null."""

    __slots__ = ()


class Time(int):
    """Whole seconds since the year 1, where Go's zero time is."""

    __slots__ = ()
    UNIX_EPOCH: ClassVar = 62_135_596_800


class MicroTime(Time):
    """Written with exactly six decimals, which no rule reads."""

    __slots__ = ()


class RawJson(bytes):
    """A value that Kubernetes stores and does not read."""

    __slots__ = ()


class Model(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """An object is a tree, so the collector need not look at it."""

    __mirror__: ClassVar[str]
    """The full name of its message."""


M = TypeVar("M", bound=Model)


@cache
def unset(model: type[M]) -> M:
    """What a pointer to `model` reads as where it is nil."""
    members = {"__bool__": bool, "__module__": model.__module__}  # bool() is False.
    frozen = cast(Any, type(model))(model.__name__, (model,), members, frozen=True)
    empty = model()
    held = {name: getattr(empty, name) for name in model.__struct_fields__}
    inner = {name: unset(value.__class__) for name, value in held.items() if _is_writable(value)}
    return cast(M, frozen(**inner))


def writable(model: M) -> M:
    """Itself or, if it is unset, an empty one to put in its place."""
    return model or cast(type[M], type(model).__base__)()


def clone(model: M) -> M:
    """A deep copy that can be written to."""
    if not model:
        return writable(model)
    pairs = zip(astuple(model), defaults_of(type(model)), strict=True)
    return type(model)(*[value if value is default else _cloned(value) for value, default in pairs])


@cache
def defaults_of(model: type[Model]) -> tuple[Any, ...]:
    return astuple(model())


def _cloned(value: Any) -> Any:
    if type(value) is dict:
        return {key: _cloned(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_cloned, value))
    return clone(value) if _is_writable(value) else value


def _is_writable(value: object) -> bool:
    return isinstance(value, Model) and bool(value)


def shared(new: Any, similar: Any) -> Any:
    """`new`, with each part that `similar` has too taken from there. Replicas have much alike."""
    if type(new) is not type(similar):
        return new
    if new == similar:
        return similar
    if isinstance(new, Model):
        parts = zip(new.__struct_fields__, astuple(new), astuple(similar), strict=True)
        for name, own, other in parts:
            if own is not other:
                setattr(new, name, shared(own, other))
    elif isinstance(new, list) and len(new) == len(similar):
        return list(map(shared, new, similar))
    return new


def was_sent(items: object) -> bool:
    """Of a list or a map, even if it is empty. A few rules count `[]` or `{}` as set."""
    return type(items) in (list, dict)
