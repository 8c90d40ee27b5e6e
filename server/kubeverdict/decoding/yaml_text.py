"""YAML text: its documents, the positions in them, and what to say when it does not parse."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson
from yaml import MarkedYAMLError, YAMLError

from kubeverdict.budget import Budget
from kubeverdict.decoding.document import Document, Position
from kubeverdict.decoding.rules import SEVERAL, SYNTAX, TEMPLATE, Unreadable, too_deep
from kubeverdict.decoding.yaml_values import ValueBuilder
from kubeverdict.findings.paths import Place

_MOST_DIRECTIVES = 64
_BREAK = "\r\n?|[\n\x85\u2028\u2029]"
_NOT_PRINTABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
_TAG_DIRECTIVE = f"(?:{_BREAK})%TAG"
_TEMPLATE = r"""(?m)^(?:[^#"'{\n]*+)(\{\{)"""
_USUAL_CAUSES = {
    r"^ *+(\t)": "a tab indents this line; use spaces",
    r"^ *+(```)": "this is the fence of a Markdown block; remove it",
    r"^ *+(//|/\*)": "a comment starts with # in YAML, and JSON has none",
    r"(?:^ *+-?|:)([\u00a0\u2000-\u200b\u3000])": "this is no plain space; type it anew",
}
_SEPARATOR = re.compile(r"((?:%.*\n(?:[ \t\r]*+(?:#.*)?\n)*+){0,8}+---)(?=\s|\Z)")
_LATER_SEPARATOR = re.compile(rf"\n{_SEPARATOR.pattern}")  # Several times faster than ^.


def read_yaml(text: str, growth: int, depth: int, line: int, budget: Budget) -> Document | None:
    """The text's one document, or None if it has none. `line` is where it begins in its file."""
    builder = ValueBuilder(text, growth, depth, budget, marking=False)
    try:
        _refuse_many_directives(text)
        values = builder.documents()
        value = next(values, None)
        if next(values, None) is not None:
            raise Unreadable(SEVERAL.at(), *builder.start)
    except (Unreadable, YAMLError, UnicodeError) as error:
        fault = _explain(error, text, depth)
        position = _in_file(text, line)(fault.line, fault.column)
        raise Unreadable(fault.violation, *position) from None
    if value is None:
        return None
    locate = _Locator(text, growth, depth, line, budget)
    return Document(value, len(orjson.dumps(value)), builder.repeats, locate)


def yaml_locator(text: str, growth: int, depth: int, line: int) -> Callable[[Place], Position]:
    """For a document that another process has read."""
    return _Locator(text, growth, depth, line, Budget())


def split_yaml(text: str) -> Iterator[tuple[str, int]]:
    """Each document's text and first line. As in kubectl, a fault then spoils only one."""
    start, line = 0, 1
    if first := _SEPARATOR.match(text):
        yield "", line
    for later in _LATER_SEPARATOR.finditer(text, first.end() if first else 0):
        yield text[start : later.start(1)], line
        line += text.count("\n", start, later.start(1))
        start = later.start(1)
    yield text[start:], line


def _refuse_many_directives(text: str) -> None:
    # libyaml takes quadratic time over them.
    if "%TAG" in text and (count := len(re.findall(_TAG_DIRECTIVE, text))) > _MOST_DIRECTIVES:
        problem = f"it has {count} %TAG directives, over the limit of {_MOST_DIRECTIVES}"
        raise _syntax(problem, (1, 1))


def _explain(error: Exception, text: str, depth: int) -> Unreadable:
    if isinstance(error, Unreadable) and error.violation.rule is not SYNTAX:
        return error.copy()
    if action := re.search(_TEMPLATE, text):
        return Unreadable(TEMPLATE.at(), *_position_of(action.start(1), text))
    if isinstance(error, Unreadable):
        return error.copy()
    if isinstance(error, MarkedYAMLError) and (mark := error.problem_mark):
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and met its own limit.
            return too_deep(depth, mark.line + 1, mark.column + 1)
        # The cause is on the line where the parser gave up, or shortly before.
        lines = re.split(_BREAK, text, maxsplit=mark.line + 1)[: mark.line + 1]
        for number in reversed(range(max(len(lines) - 3, 0), len(lines))):
            for pattern, cause in _USUAL_CAUSES.items():
                if culprit := re.search(pattern, lines[number]):
                    return _syntax(cause, (number + 1, culprit.start(1) + 1))
        problem = f"{error.problem} {error.context}" if error.context else str(error.problem)
        position = (mark.line + 1, mark.column + 1)
        return _syntax(f"{problem}; check the indentation and quotes", position)
    if character := re.search(_NOT_PRINTABLE, text):
        advice = "is it a binary file?" if "\0" in text else "remove or escape it"
        problem = f"it holds the control character U+{ord(character[0]):04X}; {advice}"
        return _syntax(problem, _position_of(character.start(), text))
    return _syntax("a tag or an escape is not UTF-8", (1, 1))


def _syntax(problem: str, position: Position) -> Unreadable:
    return Unreadable(SYNTAX.at(language="YAML", problem=problem), *position)


def _position_of(offset: int, text: str) -> Position:
    lines = re.split(_BREAK, text[:offset])
    return len(lines), len(lines[-1]) + 1


def _in_file(text: str, first_line: int) -> Callable[[int, int], Position]:
    """From libyaml's positions to an editor's, for which U+0085, U+2028 and U+2029 end no line."""
    if text.isascii() or not re.search("[\x85\u2028\u2029]", text):
        return lambda line, column: (line + first_line - 1, column)
    starts, line, line_offset = [(first_line, 0)], first_line, 0
    for end in re.finditer(_BREAK, text):
        if end[0].isascii():
            line, line_offset = line + 1, end.end()
        starts.append((line, end.end() - line_offset))
    starts.append((line + 1, 0))  # libyaml ends a last line that has no break.
    return lambda line, column: (starts[line - 1][0], starts[line - 1][1] + column)


class _Locator:
    """Reads the text again when first asked, this time noting positions."""

    __slots__ = ("_budget", "_depth", "_growth", "_line", "_marked", "_text")

    def __init__(self, text: str, growth: int, depth: int, line: int, budget: Budget) -> None:
        self._budget = budget
        self._text, self._growth, self._depth, self._line = text, growth, depth, line
        self._marked: tuple[ValueBuilder, Any, Callable[[int, int], Position]] | None = None

    def __call__(self, place: Place) -> Position:
        if not self._marked:
            builder = ValueBuilder(
                self._text, self._growth, self._depth, self._budget, marking=True
            )
            self._marked = builder, next(builder.documents()), _in_file(self._text, self._line)
        builder, value, in_file = self._marked
        line, column = builder.start
        for step in place:
            line, column = builder.marks[id(value)][step]
            value = value[step]
        return in_file(line, column)
