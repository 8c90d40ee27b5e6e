"""Descriptions of JSON values, which can make a sound value and can change one.

A change copies what it alters, so that values may share their parts.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

Pool = Sequence[Any] | Callable[[Random], Any]

_ANY_TYPE = (True, 0, 7, -1, 1.5, 2.0, "", "1", "true", [], ["a"], [{}], {}, {"a": "b"})
_CHARACTERS = "aZ09-_./ :%+=\n\t\0é\u0131K٣😀"
_USUAL_SIZES = (3, 4, 5, 8, 9, 10, 11, 16, 17, 31, 32, 33, 64, 65)
"""Tried for every list and map, in case it has a limit that its type does not mention."""
_RICHNESS = 0.4


class Shape:
    leaves: float = 1

    def make(self, rng: Random, richness: float, index: int = 0) -> Any:
        """`richness` is the chance of each optional field; `index` keeps siblings apart."""
        raise NotImplementedError

    def change(self, rng: Random, value: Any) -> Any:
        raise NotImplementedError

    def replace(self, rng: Random, value: Any) -> Any:
        """As `change`, but the value may also lose its type, or be made anew."""
        roll = rng.random()
        if roll < 0.01:
            return rng.choice(_ANY_TYPE)
        if roll < 0.025:
            return None
        if roll < (0.35 if value is None else 0.08):
            return self.make(rng, _RICHNESS, rng.randrange(3))
        return self.change(rng, self.make(rng, _RICHNESS) if value is None else value)


@dataclass
class Leaf(Shape):
    sound: Pool
    """A `#` in a string stands for the index."""
    odd: Pool = ()

    def make(self, rng, richness, index=0):
        value = _draw(rng, self.sound)
        return value.replace("#", str(index)) if isinstance(value, str) else value

    def change(self, rng, value):
        if self.odd and rng.random() < 0.8:
            return _draw(rng, self.odd)
        return self.make(rng, 0, rng.randrange(3))


class Text(Leaf):
    """Its changes include slips of one character."""

    def change(self, rng, value):
        text = super().change(rng, value)
        if not isinstance(text, str) or rng.random() < 0.85:
            return text
        at = rng.choice((0, len(text), rng.randint(0, len(text))))
        return text[:at] + rng.choice(("", *_CHARACTERS)) + text[at + rng.randrange(2) :]


@dataclass
class List(Shape):
    item: Shape
    limit: int = 0
    most: int = 2
    """In a sound value."""
    kept: bool = False
    """Only the insides of its items change."""
    odd: Pool = ()
    """Whole lists, whose items mean something together."""

    @property
    def leaves(self):
        return self.item.leaves + 1

    def make(self, rng, richness, index=0):
        return [self.item.make(rng, richness, i) for i in range(rng.randint(1, self.most))]

    def change(self, rng, value):
        if self.odd and rng.random() < 0.1:
            return _draw(rng, self.odd)
        items = list(value) if isinstance(value, list) and value else self.make(rng, _RICHNESS)
        at = rng.randrange(len(items))
        if self.kept:
            items[at] = self.item.change(rng, items[at])
        elif rng.random() > _chance_of_own_change(self.item):
            items[at] = self.item.replace(rng, items[at])
        elif (roll := rng.random()) < 0.25:
            size = _size(rng, self.limit)
            return items[:size] + [self.item.make(rng, 0, i) for i in range(len(items), size)]
        elif roll < 0.45:
            items.append(items[at])
        elif roll < 0.55:
            items.append(self.item.change(rng, items[at]))
        elif roll < 0.75:
            items.append(self.item.make(rng, _RICHNESS, len(items)))
        elif roll < 0.93:
            del items[at]
        else:
            items.reverse()
        return items


@dataclass
class Map(Shape):
    key: Leaf
    item: Shape
    limit: int = 0
    odd: Pool = ()
    """Entries that mean something together."""

    @property
    def leaves(self):
        return self.item.leaves + 2

    def make(self, rng, richness, index=0):
        return self._entries(rng, richness, range(rng.randint(1, 2)))

    def change(self, rng, value):
        entries = dict(value) if isinstance(value, dict) and value else self.make(rng, _RICHNESS)
        key = rng.choice(list(entries))
        if self.odd and rng.random() < 0.3:
            return entries | _draw(rng, self.odd)
        if rng.random() > _chance_of_own_change(self.item) + 0.1:
            entries[key] = self.item.replace(rng, entries[key])
        elif (roll := rng.random()) < 0.25:
            return self._entries(rng, 0, range(_size(rng, self.limit)))
        elif roll < 0.85:
            entries[self.key.change(rng, key)] = self.item.make(rng, _RICHNESS)
        else:
            del entries[key]
        return entries

    def _entries(self, rng, richness, indexes):
        return {self.key.make(rng, 0, i): self.item.make(rng, richness, i) for i in indexes}


@dataclass
class Struct(Shape):
    """The groups say when a sound value has a field. A change may set or remove any of them."""

    always: Mapping[str, Shape] = field(default_factory=dict)
    maybe: Mapping[str, Shape] = field(default_factory=dict)
    one_of: Mapping[str, Shape] = field(default_factory=dict)
    never: Mapping[str, Shape] = field(default_factory=dict)
    kept: Mapping[str, Shape] = field(default_factory=dict)
    """Always there, since they hold fields that are not judged. Only their insides change."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Values that are not judged, and so never change."""
    tidy: Callable[[Random, dict[str, Any]], None] | None = None
    """Makes the fields of a fresh value agree with each other."""

    @cached_property
    def fields(self):
        return {**self.always, **self.maybe, **self.one_of, **self.never, **self.kept}

    @cached_property
    def leaves(self):
        return sum(shape.leaves for shape in self.fields.values())

    def make(self, rng, richness, index=0):
        names = [*self.always, *self.kept, *(n for n in self.maybe if rng.random() < richness)]
        if self.one_of:
            names.append(rng.choice(list(self.one_of)))
        value = {name: self.fields[name].make(rng, richness, index) for name in names}
        if self.tidy:
            self.tidy(rng, value)
        return {**self.fixed, **value}

    def change(self, rng, value):
        if not isinstance(value, dict):
            return self.make(rng, _RICHNESS)
        weights = [
            math.sqrt(shape.leaves) * (2 if name in value else 1)
            for name, shape in self.fields.items()
        ]
        return self.change_field(rng, value, rng.choices(list(self.fields), weights)[0])

    def change_field(self, rng, value, name):
        shape, roll = self.fields[name], rng.random()
        if roll < 0.004:
            return value | {rng.choice(("unknown", name.capitalize(), name + "z")): "a"}
        if name in self.kept:
            return value | {name: shape.change(rng, value.get(name))}
        if name in value and roll < 0.15 / math.sqrt(shape.leaves) + 0.02:
            return {other: value[other] for other in value if other != name}
        if isinstance(shape, Struct) and roll > 0.98:
            return value | {name: {}}
        return value | {name: shape.replace(rng, value.get(name))}


class Holder(Struct):
    """It only carries what is tried, so it gains no unknown field."""

    def change_field(self, rng, value, name):
        return value | {name: self.fields[name].change(rng, value[name])}


@dataclass
class Seldom(Shape):
    """A field whose changes mostly meet a known difference."""

    shape: Shape
    leaves = 0.001

    def make(self, rng, richness, index=0):
        return self.shape.make(rng, richness, index)

    def change(self, rng, value):
        return self.shape.change(rng, value)


def _draw(rng, pool):
    return pool(rng) if callable(pool) else rng.choice(pool)


def _size(rng, limit):
    if limit and rng.random() < 0.7:
        return limit + rng.randrange(2)
    return rng.choice((0, rng.choice(_USUAL_SIZES)))


def _chance_of_own_change(item):
    return 0.12 + 0.4 / math.sqrt(item.leaves)
