"""One parsed document, which can tell where its parts stand in the text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import orjson

from kubeverdict.findings.paths import Place

Position = tuple[int, int]
"""A line and a column, counted in characters from 1."""


class Names(NamedTuple):
    namespace: str = ""
    name: str = ""
    generate_name: str = ""


class Page(NamedTuple):
    """What a list says of the longer one that it may be part of."""

    resource_version: str
    continue_token: str
    remaining: int | None
    """The items on later pages, if it tells."""

    @property
    def continues(self) -> bool:
        """controller-runtime's cache puts the second on every list that it gives."""
        return self.continue_token not in ("", "continue-not-supported")


@dataclass(slots=True)
class Document:
    value: Any
    """Dicts, lists, strings, numbers, booleans and None, as from JSON."""
    size: int
    """In bytes, as compact JSON."""
    repeats: Sequence[Place] = ()
    """The fields that were set more than once."""
    locate: Callable[[Place], Position] | None = None
    """Where the key, or the list item, at a place that exists begins. None if there was no text."""

    def header(self) -> tuple[str, str]:
        """Its apiVersion and kind, each empty unless it is a string."""
        return _text(self.value, "apiVersion"), _text(self.value, "kind")

    def names(self) -> Names:
        metadata = _member(self.value, "metadata")
        return Names(*(_text(metadata, key) for key in ("namespace", "name", "generateName")))

    def generation(self) -> int:
        """0 unless it has one that fits its field."""
        number = _member(_member(self.value, "metadata"), "generation")
        return number if type(number) is int and 0 < number < 2**63 else 0

    def existing(self, place: Place) -> Place:
        """The longest start of `place` that the document has."""
        value = self.value
        for depth, step in enumerate(place):
            if isinstance(value, list):
                present = isinstance(step, int) and step < len(value)
            else:
                present = isinstance(value, dict) and step in value
            if not present:
                return place[:depth]
            value = value[step]
        return place

    def position(self, place: Place) -> Position:
        """That of the place or, if it is missing, of what should hold it; (0, 0) without text."""
        return self.locate(self.existing(place)) if self.locate else (0, 0)

    def is_list(self) -> bool:
        """A `List`, as kubectl prints, or a list kind such as `NodeList`."""
        value = self.value
        return (
            isinstance(value, dict)
            and isinstance(value.get("kind"), str)
            and value["kind"].endswith("List")
            and isinstance(value.get("items", False), list | None)
        )

    def page(self) -> Page:
        """Of a list."""
        metadata = _member(self.value, "metadata")
        remaining = _member(metadata, "remainingItemCount")
        return Page(
            _text(metadata, "resourceVersion"),
            _text(metadata, "continue"),
            remaining if type(remaining) is int else None,
        )

    def items(self) -> Iterator[Document]:
        """The objects of a list. Those of a list kind take their kind and version from it."""
        kind = self.value["kind"].removesuffix("List")
        implied = {"apiVersion": self.value.get("apiVersion"), "kind": kind}
        repeats: dict[Place, list[Place]] = {}
        for place in self.repeats:
            repeats.setdefault(place[:2], []).append(place[2:])
        for index, item in enumerate(self.value["items"] or ()):
            value = implied | item if kind and isinstance(item, dict) else item
            yield self._part(("items", index), value, repeats.get(("items", index), []))

    def part(self, start: Place) -> Document:
        """What is at a place that exists, as a document of its own."""
        depth = len(start)
        repeats = [each[depth:] for each in self.repeats if each[:depth] == start and each[depth:]]
        return self._part(start, reduce(getitem, start, self.value), repeats)

    def _part(self, start: Place, value: Any, repeats: list[Place]) -> Document:
        locate = (lambda place: self.position(start + place)) if self.locate else None
        return Document(value, len(orjson.dumps(value)), repeats, locate)


@dataclass(slots=True)
class Piece(Document):
    """A long list, with only some of its items. The last piece has what follows them."""

    first: int = 0
    """The index that its first item has in the whole list."""
    is_last: bool = False
    first_kind: str = ""
    """That of the first item of the whole list."""


def _member(value: Any, key: str) -> Any:
    return value.get(key) if type(value) is dict else None


def _text(value: Any, key: str) -> str:
    return text if type(value) is dict and type(text := value.get(key)) is str else ""
