"""Text and lists that are sound YAML, and that kubectl still refuses."""

import re

from kubeverdict.applying import rules
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.findings import Violation

# A pattern that starts with a literal, and not with ^, is searched for many times faster.
_CROWDED_SEPARATOR = re.compile(r"---(?<![^\n]---)[^\S\n]*+([^#\s].*)")


def check_part(part: str, line: int, *, follows_document: bool) -> Unreadable | None:
    """kubectl cuts a file at each line that starts with ---, and only then reads it as YAML."""
    # So a directive is cut off from its document. After another document, it is ignored.
    if part.startswith("%") and not follows_document:
        return Unreadable(rules.DIRECTIVE.at(directive=part.partition("\n")[0]), line, 1)
    if crowded := _CROWDED_SEPARATOR.search(part):
        line += part.count("\n", 0, crowded.start())
        column = crowded.start(1) - crowded.start() + 1
        return Unreadable(rules.SEPARATOR.at(), line, column)
    return None


def check_list(document: Document, *, nested: bool) -> Violation | None:
    """None too for what is no list."""
    value = document.value
    is_generic = isinstance(value, dict) and value.get("kind") == "List"
    if not (is_generic or document.is_list()):
        return None
    if repeat := next((place for place in document.repeats if len(place) == 1), None):
        return rules.APPENDED.at(*repeat)
    if nested:
        return rules.NESTED_LIST.at()
    if not isinstance(value.get("apiVersion"), str):
        wanted = "v1" if is_generic else "that of its items"
        return rules.LIST_VERSION.at("apiVersion", wanted=wanted)
    if is_generic and not isinstance(value.get("items"), list):
        return rules.LIST_ITEMS.at("items")
    return None
