"""Regular expressions, matched by RE2."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import groupby, islice
from typing import Any

import re2

from kubeverdict.budget.cache import clear_too
from kubeverdict.cel import regex_syntax
from kubeverdict.cel.errors import quote
from kubeverdict.cel.runtime.errors import EvaluationError, TooComplexError
from kubeverdict.cel.runtime.libraries.wrappers import Table, every_overload
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.unicode_classes import Spelling, unicode_class
from kubeverdict.releases.cel import LOOSE_SCRIPT_NAMES, LOOSE_UNICODE_NAMES, Feature

# For each pattern. The module keeps the last 128, so this bounds its memory.
_MAX_MEMORY = 2 * 2**20
_CLASS = r"\\(?P<letter>[pP])(?:\{(?P<caret>\^?)(?P<name>[^}]*)\}|(?P<short>.))"
_IN_SET = re.compile(rf"{_CLASS}|\\.", re.DOTALL)
_OUTSIDE_SET = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|(?P<set>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\])|{_CLASS}|\\.", re.DOTALL
)
_LONGEST_PATTERN = 10 * 1024
# The classes that Go has and RE2 lacks.
_EXTRA_CLASSES: dict[str, Callable[[str], bool]] = {
    "ASCII": str.isascii,
    "Assigned": lambda char: unicodedata.category(char) != "Cn",
    "Cn": lambda char: unicodedata.category(char) == "Cn",
    "LC": lambda char: unicodedata.category(char) in ("Lu", "Ll", "Lt"),
}


@cache
def _ranges(name: str, negated: bool) -> str:
    members = _EXTRA_CLASSES[name]
    runs = groupby(range(sys.maxunicode + 1), lambda code: members(chr(code)) != negated)
    spans = (list(codes) for is_member, codes in runs if is_member)
    return "".join(f"\\x{{{span[0]:x}}}-\\x{{{span[-1]:x}}}" for span in spans)


def _respell(token: re.Match[str], *, in_set: bool) -> str:
    """Gives a Unicode class the spelling that RE2 knows."""
    if not in_set and token["set"]:
        return _IN_SET.sub(partial(_respell, in_set=True), token[0])
    name = token["letter"] and unicode_class(token["name"] or token["short"], Spelling.LOOSE)
    if not name:
        return token[0]
    negated = (token["letter"] == "P") != bool(token["caret"])
    if name not in _EXTRA_CLASSES:
        return f"\\{'P' if negated else 'p'}{{{name}}}"
    return _ranges(name, negated) if in_set else f"[{_ranges(name, negated)}]"


@lru_cache(maxsize=64)
def _compile(pattern: str, spelling: Spelling) -> Any:
    regex_syntax.check(pattern, spelling)
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, _MAX_MEMORY
    try:
        return re2.compile(
            _OUTSIDE_SET.sub(partial(_respell, in_set=False), pattern).encode(), options
        )
    except re2.error:  # It is sound, so it is too large.
        raise TooComplexError from None


clear_too(_compile.cache_clear, re2.purge)


def _matches_in(meter: Meter, text: str, pattern: str, spelling: Spelling) -> Iterator[str]:
    """In Go's way: an empty match right after another match does not count."""
    if len(pattern) > _LONGEST_PATTERN:
        raise TooComplexError
    meter.work(len(pattern))
    try:
        compiled = _compile(pattern, spelling)
    except ValueError as error:
        raise EvaluationError(
            f"{quote(pattern)} is not an RE2 regular expression: {error}"
        ) from None
    data, size = text.encode(), compiled.programsize
    meter.work(size // 10 + len(data) // 10)
    position, previous_end = 0, -1
    while position <= len(data):
        meter.work(3 + (len(data) - position) * size // 200)  # If RE2 must fall back on its NFA.
        if not (match := compiled.search(data, position)):
            return
        start, end = match.span()
        splits_character = start < len(data) and data[start] & 0xC0 == 0x80
        if end > start or not (start == previous_end or splits_character):
            yield data[start:end].decode()
        position, previous_end = end + (end == start), end


def has_match(meter: Meter, text: str, pattern: str, spelling: Spelling) -> bool:
    """Raises EvaluationError."""
    return next(_matches_in(meter, text, pattern, spelling), None) is not None


def _table(spelling: Spelling) -> Table:
    def matches_in(meter: Meter, text: str, pattern: str) -> Iterator[str]:
        meter.count((len(text) // 10 + 1) * -(-len(pattern) // 4) - 1)
        return _matches_in(meter, text, pattern, spelling)

    def first(meter: Meter, text: str, pattern: str) -> str | None:
        return next(matches_in(meter, text, pattern), None)

    def find_all(meter: Meter, text: str, pattern: str, limit: int = -1) -> list[str]:
        matches = matches_in(meter, text, pattern)
        if limit < 0:
            return list(matches)
        return list(islice(matches, max(limit, 1)))[:limit]  # A bad pattern fails even for 0.

    return {
        **every_overload("matches .matches", lambda *args: first(*args) is not None),
        **every_overload(".find", lambda *args: first(*args) or ""),
        **every_overload(".findAll", find_all),
    }


IMPLEMENTATIONS = _table(Spelling.EXACT)
BY_FEATURE: dict[Feature, Table] = {
    LOOSE_UNICODE_NAMES: _table(Spelling.LOOSE_SINGLE_WORDS),
    LOOSE_SCRIPT_NAMES: _table(Spelling.LOOSE),
}
