"""Descriptions of JSON values, which can make a sound value and can change one.

A change copies what it alters, so that values may share their parts.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any

Pool = Sequence[Any] | Callable[[Random], Any]

_ANY_TYPE = (True, 0, 7, -1, 1.5, 2.0, "", "1", "true", [], ["a"], [{}], {}, {"a": "b"})
_CHARACTERS = "aZ09-_./ :%+=\n\t\0é\u0131K٣😀"
_USUAL_SIZES = (3, 4, 5, 8, 9, 10, 11, 16, 17, 31, 32, 33, 64, 65)
"""Tried for every list and map, in case it has a limit that its type does not mention."""
_RICHNESS = 0.4
_OWN_PLACES = 6
"""What the length, order and keys of a list or map count for, beside its items."""


class Shape:
    places: float = 3
    """How much there is to change in it. Changes spread by this, so that deep fields get theirs."""
    first = ""
    """The Kubernetes version that added the field, if one that is tried lacks it."""

    def since(self, version: str) -> "Shape":
        marked = copy(self)
        marked.first = version
        return marked

    def as_of(self, version: str) -> "Shape":
        """The same shape, where only a rare change sets a field that the version lacks."""
        return self

    def weighing(self, places: float) -> "Shape":
        """The same shape, changed as often as one with so many places."""
        return _Weighed(self, places)

    def seldom(self) -> "Shape":
        """For a field whose changes mostly meet a known difference."""
        return self.weighing(0.02)

    def make(self, rng: Random, richness: float, index: int = 0) -> Any:
        """`richness` is the chance of each optional field; `index` keeps siblings apart."""
        raise NotImplementedError

    def change(self, rng: Random, value: Any) -> Any:
        raise NotImplementedError

    def replace(self, rng: Random, value: Any) -> Any:
        """As `change`, but the value may also lose its type, or be made anew."""
        roll = rng.random() * self.places
        if roll < 0.08:
            return rng.choice(_ANY_TYPE)
        if roll < 0.2:
            return None
        if roll < (0.6 if value is None else 0.3):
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
    def places(self):
        return self.item.places + self._own_places

    def as_of(self, version):
        return replace(self, item=self.item.as_of(version))

    @property
    def _own_places(self):
        return _OWN_PLACES + (self.item.places / 8 if self.limit else 0)

    def make(self, rng, richness, index=0):
        return [self.item.make(rng, richness, i) for i in range(rng.randint(1, self.most))]

    def change(self, rng, value):
        if self.odd and rng.random() < 0.15:
            return _draw(rng, self.odd)
        items = list(value) if isinstance(value, list) and value else self.make(rng, _RICHNESS)
        at = rng.randrange(len(items))
        if self.kept:
            items[at] = self.item.change(rng, items[at])
        elif rng.random() * self.places > self._own_places:
            items[at] = self.item.replace(rng, items[at])
        elif (roll := rng.random()) < (0.35 if self.limit else 0.1):
            size = _size(rng, self.limit)
            return items[:size] + [self.item.make(rng, 0, i) for i in range(len(items), size)]
        elif roll < 0.5:
            items.append(items[at])
        elif roll < 0.6:
            items.append(self.item.change(rng, items[at]))
        elif roll < 0.75:
            items.append(self.item.make(rng, _RICHNESS, len(items)))
        elif roll < 0.93 and (len(items) > 1 or rng.random() < 0.3):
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
    def places(self):
        return self.item.places + _OWN_PLACES

    def as_of(self, version):
        return replace(self, item=self.item.as_of(version))

    def make(self, rng, richness, index=0):
        return self._entries(rng, richness, range(rng.randint(1, 2)))

    def change(self, rng, value):
        entries = dict(value) if isinstance(value, dict) and value else self.make(rng, _RICHNESS)
        key = rng.choice(list(entries))
        if self.odd and rng.random() < 0.5:
            return entries | _draw(rng, self.odd)
        if rng.random() * self.places > _OWN_PLACES:
            entries[key] = self.item.replace(rng, entries[key])
        elif (roll := rng.random()) < (0.2 if self.limit else 0.05):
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
    def places(self):
        return sum(shape.places for shape in self.fields.values())

    def as_of(self, version):
        lacking = {
            name: shape.seldom() for name, shape in self.fields.items() if shape.first > version
        }
        groups = {
            group: {
                n: s.as_of(version) for n, s in getattr(self, group).items() if n not in lacking
            }
            for group in ("always", "maybe", "one_of", "never", "kept")
        }
        return replace(self, **groups | {"never": groups["never"] | lacking})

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
        weights = [self._weight(name, value) for name in self.fields]
        return self.change_field(rng, value, rng.choices(list(self.fields), weights)[0])

    def _weight(self, name, value):
        places = self.fields[name].places
        if name in value:
            return 1.5 * places**0.8
        # A second alternative is a fault that tends to hide those inside it.
        return places ** (0.4 if name in self.one_of else 1.1)

    def change_field(self, rng, value, name):
        shape = self.fields[name]
        roll = rng.random() * shape.places
        if rng.random() < 0.002:
            return value | {rng.choice(("unknown", name.capitalize(), name + "z")): "a"}
        if name in self.kept:
            return value | {name: shape.change(rng, value.get(name))}
        if name in value and roll < 0.2 + 0.1 * shape.places**0.5:
            return {other: value[other] for other in value if other != name}
        if isinstance(shape, Struct) and roll > shape.places - 0.5:
            return value | {name: {}}
        return value | {name: shape.replace(rng, value.get(name))}


class Holder(Struct):
    """It only carries what is tried, so it gains no unknown field."""

    def change_field(self, rng, value, name):
        return value | {name: self.fields[name].change(rng, value[name])}


class Fields(Struct):
    """A struct inside a whole Pod, where hundreds of fields have to share the cases.

    Changes spread evenly over its places, often come in pairs, and seldom stop the decoding,
    which would hide every other fault.
    """

    def change(self, rng, value):
        if rng.random() * (self.places + 3) < 0.5:
            return {}
        value = super().change(rng, value)
        return super().change(rng, value) if rng.random() < 0.08 else value

    def _weight(self, name, value):
        return self.fields[name].places * (1.5 if name in value else 1)

    def change_field(self, rng, value, name):
        shape, old = self.fields[name], value.get(name)
        if name in self.kept:
            return value | {name: shape.change(rng, old)}
        if name in self.one_of and name not in value and rng.random() < 0.8:
            value = {other: value[other] for other in value if other not in self.one_of}
        if rng.random() < 0.0003:
            return _misplace(rng, value, name, shape.make(rng, _RICHNESS))
        roll = rng.random() * max(shape.places, 3)
        if roll < 0.06:
            return value | {name: rng.choice(_ANY_TYPE) if roll < 0.006 else None}
        if name in value and roll < (0.4 if name in self.maybe else 0.8):
            return {other: value[other] for other in value if other != name}
        if old is None:
            old = shape.make(rng, _RICHNESS)
            if roll < 0.6:
                return value | {name: old}
        return value | {name: shape.change(rng, old)}


def _misplace(rng, holder, name, value):
    """Sets the field under a wrong name, a level too deep, or with its own a level too high."""
    inner = value[0] if isinstance(value, list) and value else value
    slips = [{name.capitalize(): value}, {name[:-1]: value}, {"unknown": value}]
    slips += [{key: item | {name: value}} for key, item in holder.items() if isinstance(item, dict)]
    return holder | rng.choice(slips + [inner] * 3 if isinstance(inner, dict) else slips)


class _Weighed(Shape):
    def __init__(self, shape, places):
        self._shape, self.places, self.first = shape, places, shape.first
        self.make, self.change, self.replace = shape.make, shape.change, shape.replace

    def as_of(self, version):
        return _Weighed(self._shape.as_of(version), self.places)


def since(version: str, fields: Mapping[str, Shape]) -> dict[str, Shape]:
    return {name: shape.since(version) for name, shape in fields.items()}


def _draw(rng, pool):
    return pool(rng) if callable(pool) else rng.choice(pool)


def _size(rng, limit):
    if limit and rng.random() < 0.85:
        return limit + rng.choice((0, 1, 1))
    return rng.choice((0, rng.choice(_USUAL_SIZES)))
