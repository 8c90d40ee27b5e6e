"""Colour, progress and error lines, which depend on whether there is a terminal."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from typing import Self, TextIO, TypeVar

from kubeverdict.findings.wording import escape

_Item = TypeVar("_Item")
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


class Style(StrEnum):
    BOLD = "1"
    DIM = "2"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"
    CYAN = "1;36"


class Painter:
    """Styles text for standard output, where that is a terminal and colour is welcome."""

    def __init__(self) -> None:
        self._colours = _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")

    def __call__(self, text: str, style: Style) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colours and text else text


class Progress:
    """A count on the terminal's last line, once a run has gone on for a while."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._watched = _is_terminal(sys.stderr)
        self._due = time.monotonic() + _QUIET_SECONDS
        self._count = 0
        self._drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.erase()

    def advance(self, count: int = 1) -> None:
        self._count += count
        if self._watched and (now := time.monotonic()) >= self._due:
            self._due, self._drawn = now + _REDRAW_SECONDS, True
            # The cursor goes back, so that a pager or another program writes over the count.
            print(f"\x1b[K{self._activity}: {self._done()}", end="\r", file=sys.stderr, flush=True)

    def over(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            yield item
            self.advance()

    def erase(self) -> None:
        if self._drawn:
            self._drawn = False
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def _done(self) -> str:
        return f"{self._count:,}"


class ByteProgress(Progress):
    def __init__(self, activity: str, total: int) -> None:
        """`total` is 0 where it is not known."""
        super().__init__(activity)
        self._total = total

    def _done(self) -> str:
        whole = f" of {self._total / 1e6:,.0f}" if self._total else ""
        return f"{self._count / 1e6:,.0f}{whole} MB"


def print_error(message: str) -> None:
    with suppress(OSError):
        sys.stdout.flush()  # Keeps the order where both streams go to one log.
    with suppress(OSError):
        print(f"kubeverdict: {escape(message)}", file=sys.stderr)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
