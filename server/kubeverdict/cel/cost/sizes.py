"""What the cost estimate knows about the sizes of values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from kubeverdict.cel.tree import Node
from kubeverdict.cel.types import Type

MAX_SIZE = 2**64 - 1  # Sizes and costs saturate here.

_FIXED_SIZE = {"bool", "double", "duration", "int", "timestamp", "uint"}


class Size(NamedTuple):
    """Bounds on a count of characters, bytes or entries."""

    least: int
    most: int

    def plus(self, other: Size) -> Size:
        return capped(self.least + other.least, self.most + other.most)

    def times(self, other: Size) -> Size:
        return capped(self.least * other.least, self.most * other.most)

    def union(self, other: Size) -> Size:
        return Size(min(self.least, other.least), max(self.most, other.most))


def capped(least: int, most: int) -> Size:
    return Size(min(least, MAX_SIZE), min(most, MAX_SIZE))


def exactly(count: int) -> Size:
    return Size(count, count)


ZERO, ONE, UNKNOWN = exactly(0), exactly(1), Size(0, MAX_SIZE)


def size_of_type(type_: Type) -> Size | None:
    while type_.name == "optional":
        type_ = type_.params[0]
    return ONE if type_.name in _FIXED_SIZE else None


class Entries(NamedTuple):
    """The sizes of what a list or map holds."""

    is_list: bool
    keys: Size | None
    values: Size | None


def unite(a: Entries | None, b: Entries | None) -> Entries | None:
    if a is None or b is None:
        return None
    return Entries(a.is_list, _either(a.keys, b.keys), _either(a.values, b.values))


def _either(a: Size | None, b: Size | None) -> Size | None:
    return a.union(b) if a and b else a or b


# The steps of a path that are not field names.
KEYS, VALUES = "@keys", "@values"


class Shape(NamedTuple):
    """The limits that the API puts on a part of `device`."""

    size: Size | None
    parts: dict[str, Shape]
    any_field: Shape | None = None


def _at_most(most: int, parts: dict[str, Shape] | None = None) -> Shape:
    return Shape(Size(0, most), parts or {})


_NO_SHAPE = Shape(None, {})
_ATTRIBUTE, _DOMAIN, _NAME = _at_most(64), _at_most(63), _at_most(32)
_ATTRIBUTES = Shape(Size(0, 32), {KEYS: _NAME, VALUES: _ATTRIBUTE}, any_field=_ATTRIBUTE)
_CAPACITIES = _at_most(32, {KEYS: _NAME, VALUES: _at_most(0)})
_DEVICE = _at_most(
    0,
    {
        "driver": _at_most(63),
        "allowMultipleAllocations": _at_most(1),
        "attributes": _at_most(32, {KEYS: _DOMAIN, VALUES: _ATTRIBUTES}),
        "capacity": _at_most(32, {KEYS: _DOMAIN, VALUES: _CAPACITIES}),
    },
)


class Path:
    """The part of `device` that a chain of selections, indexes and loop variables reaches."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._next: Path | None = None

    def then(self, step: str) -> Path:
        if self is NO_PATH:
            # cel-go takes any first step called `device` for the variable, even a field.
            return Path(_DEVICE if step == "device" else _NO_SHAPE)
        shape = self.shape.parts.get(step) or self.shape.any_field or _NO_SHAPE
        if self.shape is not _ATTRIBUTES and self.shape is not _CAPACITIES:
            return Path(shape)
        # cel-go keeps a path in a slice, which at this length has room for one more step. All
        # the paths that go on from here share that room, and the last to be made wins.
        if self._next is None:
            self._next = Path(shape)
        self._next.shape = shape
        return self._next


NO_PATH = Path(_NO_SHAPE)


@dataclass(slots=True)
class Estimate:
    node: Node
    cost: int
    size: Size | None
    """None, not UNKNOWN, if nothing has sized it."""
    path: Path = NO_PATH
    entries: Entries | None = None

    @property
    def bounds(self) -> Size:
        return self.size or UNKNOWN

    @property
    def most(self) -> int:
        return self.size.most if self.size else MAX_SIZE
