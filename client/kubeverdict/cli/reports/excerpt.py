"""A source line cut to a readable width, and the marker that goes under it."""

import re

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
    token = token_at(after, 1)
    before = ("..." if start else "") + escape(before)
    shown = before + escape(after) + ("..." if len(line) > start + _WIDEST else "")
    return shown, " " * _width(before) + "^" * max(_width(escape(token)), 1)


def token_at(line: str, column: int) -> str:
    """The key or value that starts there, if any does."""
    return token[0] if (token := _TOKEN.match(line, column - 1)) else ""


def _width(printable: str) -> int:
    if printable.isascii():
        return len(printable)
    from wcwidth import wcswidth  # It is slow to load.

    return wcswidth(printable)
