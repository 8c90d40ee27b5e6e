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
            texts = (file.text for file in files if isinstance(file, File))
            self._parse([part for text in texts for part in split_stream(text) if _pays(part[0])])
        return files

    def _parse(self, parts: list[_Part]) -> None:
        def parse(indices: Sequence[int]) -> dict[int, bytes]:
            return {n: _as_json(read_part(*parts[n], _LARGEST, self._depth)) for n in indices}

        for share in over_cores(parse, range(len(parts)), [len(text) for text, _ in parts]):
            self._found |= {parts[index]: found for index, found in share.items()}


def _as_json(documents: Iterator[Document | Unreadable]) -> bytes:
    """Empty for what is left to the Reader."""
    found = next(documents, None)
    return orjson.dumps(found.value) if isinstance(found, Document) and not found.repeats else b""


def _pays(part: str) -> bool:
    """JSON is parsed faster than it is passed on, and of a huge object only the name is read."""
    return len(part) <= _LARGEST and "apiVersion" in part and not opens_as_json(part)
