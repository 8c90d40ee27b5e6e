"""The way to a field, which kube-apiserver does not always spell as the object does."""

from collections.abc import Iterable
from typing import NamedTuple

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in the object as it was sent."""


class Respelt(NamedTuple):
    """A step that kube-apiserver writes as `spelling`, separator included, and sent as `place`."""

    spelling: str
    place: Place


Step = str | int | Respelt
Path = tuple[Step, ...]


def key(name: str) -> Respelt:
    """A map entry, spelt `[name]`."""
    return Respelt(f"[{name}]", (name,))


def unspelt(*place: str | int) -> Respelt:
    """Steps that kube-apiserver leaves out of its path, though they lead to the fault."""
    return Respelt("", place)


def renamed(spelling: str, *place: str | int) -> Respelt:
    """A field that kube-apiserver calls `spelling`, and that is at `place` (or nowhere) as sent."""
    return Respelt(f".{spelling}", place)


def spell(path: Iterable[Step]) -> str:
    """The path as in Status.details.causes[].field."""
    spelling = ""
    for step in path:
        if isinstance(step, str):
            spelling += f".{step}"
        else:
            spelling += f"[{step}]" if isinstance(step, int) else step.spelling
    return spelling.removeprefix(".")


def place_of(path: Path) -> Place:
    return tuple(
        part for step in path for part in (step.place if isinstance(step, Respelt) else (step,))
    )


def pointer_to(place: Place) -> str:
    """The place as an RFC 6901 pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in place)
