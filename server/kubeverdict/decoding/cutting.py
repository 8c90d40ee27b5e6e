"""Cuts the first items off a list whose text has arrived only in part.

A cut is guessed, and then proved: the text before it must parse, once the list is closed there.
"""

import re
from collections.abc import Iterator

import yaml
from msgspec import Struct

from kubeverdict.budget import Budget
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.json_text import read_trusted_json, split_json
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.text import opens_as_json
from kubeverdict.decoding.yaml_text import read_yaml

_LONGEST_HEAD = 2**14
_HEAD = re.compile(r'(?:\nitems|\Aitems):[ ]*\n(?=[ ]*-\s)|\bitems"?\s*:\s*\[\s*(?=\{)')
_BLOCK_ITEM = re.compile(r"([ ]*)-\s")
_MAYBE_ANCHOR = re.compile(r"&[\w-]")


class OpenList(Struct, frozen=True):
    head: str
    """The document's text up to its first item."""
    closer: str
    """A last item, which is null, and whatever ends the document after it."""
    lead: str
    """How each item starts, from the line break on. Empty unless the text is indented."""
    depth: int

    def cut(self, text: str, *, exactly: bool = False) -> tuple[int, Document] | None:
        """Where the last item of `text` begins, and the document with the items before that."""
        offset = self._last_value(text) if exactly else self._guess(text)
        document = self.closed(text[:offset]) if offset > len(self.head) else None
        return (offset, document) if document else None

    def closed(self, text: str) -> Document | None:
        """None unless the text ends between two of the document's own items."""
        text += self.closer
        try:
            if opens_as_json(text):
                document: Document | None = read_trusted_json(text, self.depth)
            elif _has_anchor(text):  # A later item may refer to it.
                return None
            else:
                document = read_yaml(text, 0, self.depth, 1, Budget())
        except Unreadable:
            return None
        if not document or any(len(place) == 1 for place in document.repeats):
            return None
        match list(document.value.items()) if isinstance(document.value, dict) else None:
            case [*_, ("items", [*_, None] as items)]:
                items.pop()
                return document
        return None

    def _guess(self, text: str) -> int:
        if not self.lead:
            return _last_outer_brace(text, len(self.head))
        if (found := text.rfind(self.lead)) < 0:
            return 0
        return found + (len(self.lead) - 1 if self.lead.endswith("{") else 1)

    def _last_value(self, text: str) -> int:
        """Slower than a guess, but no brace in a string misleads it."""
        *_, (last, _) = split_json(text[len(self.head) :], Budget())
        return text.rfind(last)


def open_list_in(text: str, depth: int) -> OpenList | None:
    """None unless the text begins a document that may be a list."""
    for candidate in _candidates(text, depth):
        if document := candidate.closed(candidate.head):
            return candidate if "kind" not in document.value or document.is_list() else None
    return None


def _candidates(text: str, depth: int) -> Iterator[OpenList]:
    for found in _HEAD.finditer(text, 0, _LONGEST_HEAD):
        head = text[: found.end()]
        if item := _BLOCK_ITEM.match(text, len(head)):
            yield OpenList(head, f"{item[1]}- null\n", f"\n{item[0]}", depth)
        else:
            indent = found[0].rpartition("[")[2].partition("\n")[2]
            yield OpenList(head, "null]}", indent and f"\n{indent}{{", depth)


def _last_outer_brace(text: str, start: int) -> int:
    """The last one that opens within no other, from `start` on, if no string has a stray one."""
    end = len(text)
    level = text.count("{", start) - text.count("}", start)
    while (opening := text.rfind("{", start, end)) > start:
        level += text.count("}", opening, end) - 1
        if level == 0:
            return opening
        end = opening
    return 0


def _has_anchor(text: str) -> bool:
    if not _MAYBE_ANCHOR.search(text):
        return False
    try:
        return any(type(token) is yaml.AnchorToken for token in yaml.scan(text, yaml.CBaseLoader))
    except yaml.YAMLError:
        return False  # Reading it fails too.
