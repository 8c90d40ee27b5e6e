"""Text that is JSON or YAML: one manifest, or a file of many."""

import re
from collections.abc import Iterator

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.document import Document, Position
from kubeverdict.decoding.json_text import read_json, split_json
from kubeverdict.decoding.rules import EMPTY, SYNTAX, Unreadable
from kubeverdict.decoding.yaml_text import read_yaml, split_yaml

opens_as_json = re.compile(r'[ \t\r\n]*+\{[ \t\r\n]*+["}]').match


def read_manifest(text: str, growth: int, depth: int, budget: Budget) -> Document:
    """Aliases may add `growth` bytes. Raises Unreadable."""
    budget.spend(len(text) // prices.BYTES_SKIMMED)
    document = _read(text.removeprefix("\ufeff"), growth, depth, (1, 1), budget)
    if document is None:
        raise Unreadable(EMPTY.at(), 1, 1)
    return document


def split_stream(text: str) -> Iterator[tuple[str, int]]:
    """The text from each `---` to the next, and its first line."""
    return split_yaml(without_marks(text))


def without_marks(text: str) -> str:
    """In YAML, each document may start with a byte order mark. Files that were joined have them."""
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff")


def read_part(
    part: str, line: int, growth: int, depth: int, budget: Budget | None = None
) -> Iterator[Document | Unreadable]:
    """Each document, or why it cannot be read. Aliases may add `growth` bytes to each.

    A part has one document at most, unless it is a stream of JSON objects.
    """
    budget = budget or Budget()
    found = _try_to_read(part, growth, depth, (line, 1), budget)
    values = list(split_json(part, budget)) if _may_be_json_stream(found, part) else []
    if len(values) > 1:
        for value, (row, column) in values:
            if found := _try_to_read(value, growth, depth, (line + row - 1, column), budget):
                yield found
    elif found:
        yield found


def _may_be_json_stream(found: Document | Unreadable | None, text: str) -> bool:
    return isinstance(found, Unreadable) and bool(opens_as_json(text))


def _try_to_read(
    text: str, growth: int, depth: int, start: Position, budget: Budget
) -> Document | Unreadable | None:
    try:
        return _read(text, growth, depth, start, budget)
    except Unreadable as fault:
        return fault.copy()


def _read(text: str, growth: int, depth: int, start: Position, budget: Budget) -> Document | None:
    if not opens_as_json(text):
        return read_yaml(text, growth, depth, start[0], budget)
    try:
        return read_json(text, depth, start, budget)
    except Unreadable as fault:
        if fault.violation.rule is not SYNTAX:
            raise
        # Like kubectl, give it a second chance as YAML, which allows comments and final commas.
        try:
            return read_yaml(text, growth, depth, start[0], budget)
        except Unreadable as as_yaml:
            raise fault if as_yaml.violation.rule is SYNTAX else as_yaml from None
