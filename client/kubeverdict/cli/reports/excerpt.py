"""A source line cut to a readable width, and the marker that goes under it."""

import re
import unicodedata

from kubeverdict.findings.wording import escape

_WIDEST = 100
_LEAD = 30
"""How much of a long line is shown ahead of the marker."""
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[^\s:,\]}]+""")


def excerpt(line: str, column: int) -> tuple[str, str]:
    """The line, safe to print, and a marker under the key or value that starts at `column`."""
    at = min(max(column - 1, 0), len(line))
    start = at - _LEAD if len(line) > _WIDEST and at > _WIDEST - _LEAD else 0
    before, after = line[start:at], line[at : start + _WIDEST]
    token = _TOKEN.match(after)
    before = ("..." if start else "") + escape(before)
    shown = before + escape(after) + ("..." if len(line) > start + _WIDEST else "")
    return shown, " " * width(before) + "^" * max(width(escape(token[0])) if token else 0, 1)


def width(text: str) -> int:
    """In the cells of a terminal."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
