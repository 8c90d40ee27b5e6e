"""Reads a file of any size as its text arrives, and holds little of it at once.

It gives the documents of `text.py`, with the same positions, except that a long list comes as
several pieces. The items that have been read are taken out of the text, and its head stays. So
what is left when the list ends is a short list, which is read like any other document.
"""

import codecs
import mmap
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import IncrementalNewlineDecoder
from itertools import chain
from json import detect_encoding
from typing import Any

import yaml
from msgspec import Struct

from kubeverdict.budget import Budget
from kubeverdict.decoding.cutting import OpenList, open_list_in
from kubeverdict.decoding.document import Document, Piece, Position
from kubeverdict.decoding.json_text import split_json
from kubeverdict.decoding.rules import SIZE, Unreadable
from kubeverdict.decoding.text import opens_as_json, read_part, split_stream, without_marks

PIECE = 2**18
"""In characters. A larger one no longer fits the processor's cache once it is parsed."""
LONGEST_UNCUT = 2**30
_PIECES_BEFORE_DOUBT = 16
_BYTES_TO_PARSE_A_PIECE = 64 * PIECE
_LOOKAHEAD = 4096
"""A parser that fails this far from the end of a text would fail whatever followed."""
_HEADER = ("apiVersion", "kind")

_Found = Document | Unreadable


def text_in(descriptor: int, on_read: Callable[[int], None] = lambda size: None) -> Iterator[str]:
    """In chunks. `on_read` is told their bytes. Raises OSError."""
    chunks = iter(partial(os.read, descriptor, PIECE), b"")
    first = next(chunks, b"")
    # Like kubectl, this replaces a byte that is no character.
    characters = codecs.getincrementaldecoder(detect_encoding(first))("replace")
    decoder = IncrementalNewlineDecoder(characters, translate=True)
    for chunk in chain([first], chunks, [b""]):
        on_read(len(chunk))
        yield decoder.decode(chunk, final=not chunk)


def read_in_pieces(chunks: Iterable[str], growth: int, depth: int) -> Iterator[_Found]:
    """It may end at a fault."""
    return _Reader(growth, depth).read(chunks)


class _Origin(Struct, frozen=True):
    """Where a text stands in its file, although items were taken out of it."""

    start: Position = (1, 1)
    seam: Position = (1, 1)
    """Where in the text they were."""
    resumed: Position = (1, 1)
    """Where that is in the file."""

    def in_file(self, position: Position) -> Position:
        if position < self.seam:
            return _moved(position, (1, 1), self.start)
        return _moved(position, self.seam, self.resumed)

    def after(self, position: Position) -> "_Origin":
        """That of the text from there on."""
        return _Origin(start := self.in_file(position), resumed=start)

    def placed(self, found: _Found, start: Position = (1, 1)) -> _Found:
        """For what was read alone, from `start` on."""

        def in_file(position: Position) -> Position:
            return self.in_file(_moved(position, (1, 1), start))

        if isinstance(found, Unreadable):
            return Unreadable(found.violation, *in_file((found.line, found.column)))
        locate = found.locate
        assert locate
        return Document(found.value, found.size, found.repeats, lambda at: in_file(locate(at)))


class _CutList:
    """Makes the pieces of one list."""

    def __init__(self, opening: OpenList) -> None:
        self.opening = opening
        self._count, self._first_kind = 0, ""
        self._waiting: list[tuple[bytes, _Origin]] = []
        """Compressed. Their items have no kind, and the list tells its own only after them."""

    def add(self, document: Document, text: str, origin: _Origin) -> Iterator[Piece]:
        value = document.value
        if _has_header(value):
            yield self._piece(origin.placed(document), {})
        elif not self._waiting and all(map(_has_header, value["items"])):
            yield self._piece(origin.placed(document), {"kind": value.get("kind", "List")})
        else:
            self._waiting.append((zlib.compress(text.encode(), 1), origin))

    def end(self, rest: _Found) -> Iterator[_Found]:
        if isinstance(rest, Unreadable) or not (self._count or self._waiting):
            yield rest
            return
        if rest.is_list():
            header = {key: rest.value[key] for key in _HEADER if key in rest.value}
            for packed, origin in self._waiting:
                document = self.opening.closed(zlib.decompress(packed).decode())
                assert document
                yield self._piece(origin.placed(document), header)
        yield self._piece(rest, {}, is_last=True)

    def _piece(self, document: _Found, header: dict[str, Any], *, is_last: bool = False) -> Piece:
        assert isinstance(document, Document)
        value, first = document.value | header, self._count
        piece = Piece(value, document.size, document.repeats, document.locate, first, is_last)
        if not is_last:
            self._count += len(value["items"])
            self._first_kind = self._first_kind or next(piece.items(), piece).header()[1]
        piece.first_kind = self._first_kind
        return piece


class _Reader:
    def __init__(self, growth: int, depth: int) -> None:
        self._growth, self._depth = growth, depth
        self._text, self._origin = "", _Origin()
        """What has arrived and is not yet read. It begins with a document."""
        self._list: _CutList | None = None
        """That document, if it is a list."""
        self._is_json_stream = False

    def read(self, chunks: Iterable[str]) -> Iterator[_Found]:
        arrived, size, wanted = list[str](), 0, PIECE
        for chunk in chunks:
            arrived.append(chunk)
            if (size := size + len(chunk)) < wanted:
                continue
            self._text = without_marks("".join([self._text, *arrived]))
            arrived, size, before = [], 0, len(self._text)
            if self._text.endswith("\n---"):  # What follows decides whether it is a separator.
                continue
            _check_memory()
            yield from self._read_some()
            if len(self._text) < before:
                continue
            if before > _PIECES_BEFORE_DOUBT * PIECE and (fault := self._certain_fault()):
                yield fault
                return
            if before > LONGEST_UNCUT:
                yield Unreadable(SIZE.at(size=before, limit=LONGEST_UNCUT), *self._origin.start)
                return
            wanted = max(wanted, min(before, LONGEST_UNCUT + 1 - before))
        self._text = without_marks("".join([self._text, *arrived]))
        arrived.clear()
        yield from self._read_parts()
        yield from self._read_to_end(self._text, 1)

    def _read_some(self) -> Iterator[_Found]:
        """By the first way that gets on, of which the likeliest comes first."""
        ways: list[Callable[[], Iterator[_Found]]] = [self._read_parts, self._read_items]
        if opens_as_json(self._text):
            exactly = partial(self._read_items, exactly=True)
            ways = [self._read_items, self._read_parts, self._read_values, exactly]
        before = len(self._text)
        for read in ways:
            yield from read()
            if len(self._text) < before:
                return

    def _read_parts(self) -> Iterator[_Found]:
        """Those that a `---` has ended."""
        if "\n---" not in self._text:
            return
        *ended, (rest, line) = split_stream(self._text)
        for part in ended:
            if part[0]:
                yield from self._read_to_end(*part)
        if len(rest) < len(self._text):
            self._text, self._origin = rest, self._origin.after((line, 1))

    def _read_to_end(self, part: str, line: int) -> Iterator[_Found]:
        values = split_json(part, Budget()) if self._is_json_stream else [(part, (line, 1))]
        yield from self._read_whole(values)
        self._is_json_stream = False

    def _read_whole(self, texts: Iterable[tuple[str, Position]]) -> Iterator[_Found]:
        for text, start in texts:
            for found in read_part(text, 1, self._growth, self._depth):
                placed, cut, self._list = self._origin.placed(found, start), self._list, None
                yield from cut.end(placed) if cut else [placed]

    def _read_values(self) -> Iterator[_Found]:
        """Those of a JSON stream that another follows."""
        *ended, (last, start) = split_json(text := self._text, Budget())
        if ended and opens_as_json(last):
            yield from self._read_whole(ended)
            self._text, self._origin = text[text.rfind(last) :], self._origin.after(start)
            self._is_json_stream = True

    def _read_items(self, *, exactly: bool = False) -> Iterator[_Found]:
        """Those of a list that another follows."""
        if not self._list and (opening := open_list_in(self._text, self._depth)):
            self._list = _CutList(opening)
        if self._list and (cut := self._list.opening.cut(self._text, exactly=exactly)):
            (offset, document), head, origin = cut, self._list.opening.head, self._origin
            yield from self._list.add(document, taken := self._text[:offset], origin)
            self._text = head + self._text[offset:]
            self._origin = _Origin(origin.start, _end_of(head), origin.in_file(_end_of(taken)))

    def _certain_fault(self) -> _Found | None:
        """One that no further text could mend, so that the rest of the file need not be read."""
        if not _fails_early_as_yaml(self._text):
            return None
        limit = _end_of(self._text[:-_LOOKAHEAD])
        for found in read_part(self._text, 1, self._growth, self._depth):
            if isinstance(found, Unreadable) and (found.line, found.column) < limit:
                return self._origin.placed(found)
        return None


def _check_memory() -> None:
    """Where orjson itself meets the cap of `ulimit -v`, it ends in a segmentation fault."""
    try:
        mmap.mmap(-1, _BYTES_TO_PARSE_A_PIECE).close()
    except OSError:
        raise MemoryError from None


def _fails_early_as_yaml(text: str) -> bool:
    """JSON that is faulty may still be YAML."""
    try:
        all(yaml.parse(text, yaml.CBaseLoader))
    except yaml.MarkedYAMLError as error:
        return bool(error.problem_mark and error.problem_mark.index < len(text) - _LOOKAHEAD)
    except yaml.YAMLError:  # A control character.
        return True
    return False


def _has_header(value: Any) -> bool:
    return not isinstance(value, dict) or ("kind" in value and "apiVersion" in value)


def _end_of(text: str) -> Position:
    return text.count("\n") + 1, len(text) - text.rfind("\n")


def _moved(position: Position, start: Position, to: Position) -> Position:
    """Where it stands once the text from `start` on begins at `to`."""
    line, column = position
    return line - start[0] + to[0], column - start[1] + to[1] if line == start[0] else column
