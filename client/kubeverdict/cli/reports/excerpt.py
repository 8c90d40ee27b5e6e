"""A source line cut to a readable width, and the marker that goes under it."""

import re

from wcwidth import wcswidth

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
    return shown, " " * wcswidth(before) + "^" * max(wcswidth(escape(token[0])) if token else 0, 1)
