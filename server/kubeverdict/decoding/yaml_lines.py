"""A short cut through YAML in which each line can be read alone, as in most manifests.

Lines recur from one manifest to the next, so each is read once, and only the indentation is
followed here. Anything else goes to the full reader, as does every question about a position.
It is for files: the server does not take it, so that it keeps no caller's lines.
"""

import re
from functools import lru_cache
from itertools import starmap
from typing import Any

from kubeverdict.decoding.document import Document, Position
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.yaml_scalars import resolve_plain
from kubeverdict.decoding.yaml_text import read_yaml
from kubeverdict.findings.paths import Place

_LONGEST_DOCUMENT = 2**16
# Together, these keep the nesting far below its limit.
_WIDEST_INDENT, _DEEPEST_IN_LINE = 40, 16
_KEY = r"[A-Za-z][\w./-]{0,316}+"
# A line, its indentation and its dash. A value takes along the blank and deeper lines below it.
_LINE = re.compile(
    rf"(( *+)(- )?(?:{_KEY}: ++[^\s#].*+(?:\n(?:\2(?(3)  ) .*+| *+$))*+|.*+)\n?)",
    re.ASCII | re.MULTILINE,
)
_BLANK = re.compile(r"(?:---(?!\S))? *(?:#.*)?\n?")
_KEY_AND_REST = re.compile(rf"(?:({_KEY}):(?!\S) *)?(.*)", re.DOTALL)
_WORD_OR_QUOTED = re.compile(r'(?:(\w[\w./:@-]*(?<!:))|"([^"\\\n]*)")\s*')
_BELOW = object()
"""The value of a key whose line ends after the colon."""

_Entry = tuple[int, int, str | None, Any]
"""A line's indentation, the width of its dash or 0, its key if it has one, and its value."""


class _NotPlain(Exception):
    pass


def read_plain_yaml(text: str, depth: int, line: int) -> Document | None:
    """What `read_yaml` gives for one document, only sooner; None if this is no plain one."""
    try:
        value = _build(text)
    except (_NotPlain, Unreadable, ValueError):
        return None
    return Document(value, len(text), (), _Locator(text, line, depth)) if value else None


def _build(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_DOCUMENT:
        raise _NotPlain
    root: dict[str, Any] = {}
    holder: Any = root
    level, open_key = 0, None
    outer: list[tuple[Any, int]] = []
    for indent, dash, key, value in filter(None, starmap(_entry, _LINE.findall(text))):
        if open_key and (indent > level or (dash and indent == level)):
            outer.append((holder, level))
            holder[open_key] = [] if dash else {}
            holder, level = holder[open_key], indent
        open_key = None
        while indent < level or (not dash and type(holder) is list):
            holder, level = outer.pop()
        if indent != level or (dash and type(holder) is dict):
            raise _NotPlain
        if key is None:
            holder.append(value)
            continue
        if dash:
            outer.append((holder, level))
            holder.append({})
            holder, level = holder[-1], level + dash
        if key in holder:
            raise _NotPlain
        if value is _BELOW:
            open_key, value = key, None
        holder[key] = value
    return root


@lru_cache(maxsize=4096)
def _entry(line: str, indent: str, dash: str) -> _Entry | None:
    if not (line.isascii() and line.replace("\n", "").isprintable()):
        raise _NotPlain
    if _BLANK.fullmatch(line):
        return None
    column = len(indent + dash)
    match = _KEY_AND_REST.fullmatch(line, column)
    assert match
    key, rest = match.groups()
    value = _value(rest, column)
    if key:
        is_plain = resolve_plain(key) == key
    else:  # After a dash, each of these characters speaks of the lines below.
        is_plain = bool(dash) and value is not _BELOW and rest[0] not in " |>&!"
    if not is_plain or column > _WIDEST_INDENT:
        raise _NotPlain
    return len(indent), len(dash), key, value


def _value(text: str, column: int) -> Any:
    if simple := _WORD_OR_QUOTED.fullmatch(text):
        return resolve_plain(simple[1]) if simple[1] else simple[2]
    if text.lstrip()[:1] in ("", "#"):
        return _BELOW
    alone = read_yaml(f"{' ' * column}key: {text}", size=0, largest=0, depth=_DEEPEST_IN_LINE)
    if not alone or alone.repeats:
        raise _NotPlain
    return alone.value["key"]


class _Locator:
    __slots__ = ("_depth", "_in_full", "_line", "_text")

    def __init__(self, text: str, line: int, depth: int) -> None:
        self._text, self._line, self._depth = text, line, depth
        self._in_full: Document | None = None

    def __call__(self, place: Place) -> Position:
        self._in_full = self._in_full or read_yaml(self._text, 0, 0, self._depth, self._line)
        assert self._in_full
        return self._in_full.position(place)
