"""Prints results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Target(NamedTuple):
    name: str
    measured: float
    wanted: str
    holds: bool


def at_least(name: str, measured: float, least: float) -> Target:
    return Target(name, measured, f"{figure(least)} or more", measured >= least)


def at_most(name: str, measured: float, most: float) -> Target:
    return Target(name, measured, f"{figure(most)} or less", measured <= most)


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def show(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (heads, ["---"] * len(heads), *rows):
        cells = (figure(cell) if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
