"""JSON text. orjson reads it, and positions are worked out only after a fault."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.document import Document, Position
from kubeverdict.decoding.rules import SYNTAX, Unreadable, too_deep
from kubeverdict.findings.paths import Place

ORJSON_DEPTH = 254
"""The deepest nesting that orjson.dumps takes."""
MOST_REPEATS = 10_000
_KEYS_KEPT = 2048
_MANY_COLLECTIONS = 100_000
_OPENING_CHARACTERS = 10_000
_DEEPEST_LOCATED = 20
"""Bounds the work, since each level parses what is below it again. No judged field is deeper."""

_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_ESCAPED_COLON = re.compile(r"\\u003[aA]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]', re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_FILLER = re.compile(r"[ \t\r\n,:]*")
_skip_value = json.JSONDecoder().raw_decode


def read_json(text: str, depth: int, start: Position, budget: Budget) -> Document:
    """`start` is where the text begins in its file."""
    locate = _Locator(text, start, budget)
    if (collections := text.count("[") + text.count("{")) > _MANY_COLLECTIONS:
        # The charge below may refuse it, and its depth would be the plainer cause.
        _check_depth(text[:_OPENING_CHARACTERS], depth, locate, budget)
    # Charged first, and for the memory that they take, since orjson cannot be stopped.
    budget.spend(collections * prices.ITEM + text.count(",") // 2)
    return _read(text, depth, collections, locate, budget)


def read_trusted_json(text: str, depth: int) -> Document:
    """Counting what to charge for would take longer than parsing."""
    return _read(text, depth, len(text), _Locator(text, (1, 1), budget := Budget()), budget)


def _read(text: str, depth: int, collections: int, locate: "_Locator", budget: Budget) -> Document:
    """The text has at most so many lists and maps."""
    try:
        value = _parse(text)
    except orjson.JSONDecodeError as error:
        _check_depth(text[: error.pos], depth, locate, budget)
        problem = SYNTAX.at(language="JSON", problem=error.msg)
        raise Unreadable(problem, *locate.offset(error.pos)) from None
    # One list more, since an older orjson does not count an empty list as a level.
    levels = 0 if collections <= depth else ORJSON_DEPTH - depth + 1
    try:
        rewritten = orjson.dumps(_wrapped_in_lists(value, levels))
    except orjson.JSONEncodeError:
        _check_depth(text, depth, locate, budget)
        rewritten, levels = orjson.dumps(value), 0
    size = len(rewritten) - 2 * levels
    if not _may_repeat_keys(text, rewritten[levels : levels + size]):
        return Document(value, size, (), locate)
    members = json.loads(_without_lone_surrogates(text), object_pairs_hook=tuple)
    return Document(value, size, list(islice(_repeats(members, (), budget), MOST_REPEATS)), locate)


def split_json(text: str, budget: Budget) -> Iterator[tuple[str, Position]]:
    """The values of a JSON stream, and where each begins. A faulty one runs to the end."""
    locate, start = _Locator(text, (1, 1), budget), _next_token(text, 0)
    while start < len(text):
        budget.spend(prices.RECORD)
        try:
            end = _skip_value(text, start)[1]
        except (ValueError, RecursionError):
            end = len(text)
        yield text[start:end], locate.offset(start)
        start = _next_token(text, end)


def forget_json_keys() -> None:
    """orjson keeps keys until others evict them, and each pins the pages around it."""
    for number in range(8 * _KEYS_KEPT):
        orjson.loads(f'{{"{number:064}":0}}')


def _may_repeat_keys(text: str, rewritten: bytes) -> bool:
    """A repeated key loses a colon, unless an escaped colon makes up for it.

    Counting colons takes half the time of parsing with a hook that sees each key.
    """
    if len(text) == len(rewritten) and text.encode() == rewritten:
        return False
    is_escaped = "\\" in text and _ESCAPED_COLON.search(text)
    return bool(is_escaped) or rewritten.count(b":") != text.count(":")


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "surrogate" not in error.msg:
            raise
    return orjson.loads(_without_lone_surrogates(text))


def _without_lone_surrogates(text: str) -> str:
    """Go reads half a surrogate pair as U+FFFD."""
    return _ESCAPE.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def _wrapped_in_lists(value: Any, levels: int) -> Any:
    """Wraps the value in lists, so that orjson's depth limit enforces ours."""
    for _ in range(levels):
        value = [value]
    return value


def _check_depth(text: str, limit: int, locate: "_Locator", budget: Budget) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        budget.spend(1)
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > limit:
            raise too_deep(limit, *locate.offset(token.start()))


def _repeats(value: Any, place: Place, budget: Budget) -> Iterator[Place]:
    """In `value`, an object is a tuple of its members."""
    seen = set()
    for step, item in value if isinstance(value, tuple) else enumerate(value):
        budget.spend(1)
        if step in seen:
            yield (*place, step)
        seen.add(step)
        if isinstance(item, tuple | list):
            yield from _repeats(item, (*place, step), budget)


def _next_token(text: str, offset: int) -> int:
    filler = _FILLER.match(text, offset)
    assert filler
    return filler.end()


class _Locator:
    """Indexes only the objects and lists on the way to a place, each once."""

    __slots__ = ("_budget", "_line_starts", "_members", "_searched", "_start", "_text")

    def __init__(self, text: str, start: Position, budget: Budget) -> None:
        self._text, self._start, self._budget = text, start, budget
        self._line_starts, self._searched = [0], 0
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}

    def __call__(self, place: Place) -> Position:
        key = value = _next_token(self._text, 0)
        for step in place[:_DEEPEST_LOCATED]:
            if value not in self._members:
                self._members[value] = dict(self._index(value))
            key, value = self._members[value].get(step, (key, value))
        return self.offset(key)

    def offset(self, offset: int) -> Position:
        if offset > self._searched:  # No further, since a long text would hold up its call.
            ends = _LINE_END.finditer(self._text, self._searched, offset)
            self._line_starts += (end.end() for end in ends)
            self._searched = offset
        line = bisect_right(self._line_starts, offset) - 1
        first_line, first_column = self._start
        return first_line + line, offset - self._line_starts[line] + (1 if line else first_column)

    def _index(self, opening: int) -> Iterator[tuple[str | int, tuple[int, int]]]:
        """Each member's step, and the offsets of its key and its value."""
        text, index = self._text, 0
        key = _next_token(text, opening + 1)
        while text[key] not in "]}":
            step, value = index, key
            if text[opening] == "{":
                step, end = _skip_value(text, key)
                value = _next_token(text, end)
            yield step, (key, value)
            key, index = _next_token(text, _skip_value(text, value)[1]), index + 1
            self._budget.spend(prices.ITEM + (key - value) // prices.BYTES_SKIMMED)
