"""Parses the YAML of many files on every core, before the Reader comes to it."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from kubeverdict.cli.files import File, Problem
from kubeverdict.cli.workers import LEAST_SHARE, over_cores, usable_cores
from kubeverdict.engine import (
    Document,
    Limits,
    Unreadable,
    opens_as_json,
    read_part,
    split_stream,
    yaml_locator,
)

_Part = tuple[str, int]
"""The text of a document, and its first line."""

_LARGEST = Limits().object_bytes
_CHARACTERS_AT_ONCE = 2**24
"""So that the count of objects goes on."""


class ParsingAhead:
    """What is not sound YAML, or repeats a key, is left to the Reader, which words the fault."""

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._found: dict[_Part, bytes] = {}
        """As compact JSON, which is passed on in a fraction of the time and memory of a pickle."""

    def over(self, files: Iterable[File | Problem]) -> Iterator[File | Problem]:
        """Passes each on, once it is parsed."""
        batch, size = [], 0
        for file in files:
            batch.append(file)
            size += len(file.text) if isinstance(file, File) else 0
            if size >= _CHARACTERS_AT_ONCE:
                yield from self._parsed(batch, size)
                batch, size = [], 0
        yield from self._parsed(batch, size)

    def take(self, part: str, line: int) -> Document | None:
        if not (self._found and (found := self._found.pop((part, line), None))):
            return None
        locate = yaml_locator(part, _LARGEST, self._depth, line)
        return Document(orjson.loads(found), len(found), (), locate)

    def _parsed(self, files: list[File | Problem], size: int) -> list[File | Problem]:
        self._found = {}
        if size >= 2 * LEAST_SHARE and usable_cores() > 1:
            parts = (each for f in files if isinstance(f, File) for each in split_stream(f.text))
            worthwhile = [each for each in dict.fromkeys(parts) if _is_worthwhile(each[0])]
            shares = over_cores(self._parse, worthwhile, [len(text) for text, _ in worthwhile])
            answers = zip(worthwhile, (each for share in shares for each in share), strict=True)
            self._found = {part: found for part, found in answers if found}
        return files

    def _parse(self, parts: Sequence[_Part]) -> list[bytes]:
        firsts = (next(read_part(*each, _LARGEST, self._depth), None) for each in parts)
        return [_as_json(each) for each in firsts]


def _as_json(found: Document | Unreadable | None) -> bytes:
    if not isinstance(found, Document) or found.repeats:
        return b""
    return orjson.dumps(found.value)


def _is_worthwhile(part: str) -> bool:
    """JSON is parsed faster than it is passed on, and of a huge object only the name is read."""
    return len(part) <= _LARGEST and "apiVersion" in part and not opens_as_json(part)
