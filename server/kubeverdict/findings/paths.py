"""The way to a field, which kube-apiserver does not always spell as the object does."""

from collections.abc import Iterable
from typing import NamedTuple

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in the object as it was sent."""


class SpeltStep(NamedTuple):
    """A step that kube-apiserver writes as `spelling`, separator included, and sent as `place`."""

    spelling: str
    place: Place


Step = str | int | SpeltStep
Path = tuple[Step, ...]


def key(name: str) -> SpeltStep:
    """A map entry, spelt `[name]`."""
    return SpeltStep(f"[{name}]", (name,))


def pointer_only(*place: str | int) -> SpeltStep:
    """Steps that kube-apiserver leaves out of its path, though they lead to the fault."""
    return SpeltStep("", place)


def renamed(spelling: str, *place: str | int) -> SpeltStep:
    """A field that kube-apiserver calls `spelling`, and that is at `place` (or nowhere) as sent."""
    return SpeltStep(f".{spelling}", place)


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
        part for step in path for part in (step.place if isinstance(step, SpeltStep) else (step,))
    )


def pointer_to(place: Place) -> str:
    """The place as an RFC 6901 pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in place)
