"""Keeps a Secret's values out of all that is said or sent, even where the Secret is miswritten."""

import re
from typing import Any

from kubeverdict.decoding.document import Document
from kubeverdict.decoding.rules import WRONG_TYPE
from kubeverdict.decoding.text import read_part, split_stream
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.engine.limits import Limits
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import SpeltStep, place_of
from kubeverdict.findings.wording import nearest

# Each starts with the characters to look for, which makes the search several times faster.
_KIND = r"[Kk](?<!\w.)(?i:ind)\W{1,20}(\w+)"
_API_VERSION = r"apiVersion(?<!\wapiVersion)\W{1,20}([\w./-]+)"
_DATA = r"""[Dd](?<![\w./-].)(?i:ata)["'\\]*\s*:"""
_STRING_DATA = r"[Ss](?i:tring[_-]?data)"
_LIKENESS = 0.7


def may_hold_secrets(sent: Document) -> bool:
    """Without a --- between them, a Secret's fields end up in the next object."""
    if not isinstance(value := sent.value, dict) or sent.is_list() or "stringData" in value:
        return True
    kind = OBJECTS.get(sent.header())
    return bool(kind and kind.is_secret) or ("data" in value and ("kind",) in sent.repeats)


def secret_lines(text: str) -> set[int]:
    """Those of each document that may hold a Secret. It goes by the text, which may not parse."""
    lines: set[int] = set()
    is_secret = False
    for part, first in split_stream(text):
        # What is no object may be the rest of the document before it.
        is_secret = _looks_secret(part) or (is_secret and not _holds_objects(part))
        if is_secret:
            lines.update(range(first, first + part.removesuffix("\n").count("\n") + 1))
    return lines


def _holds_objects(part: str) -> bool:
    limits = Limits()
    documents = list(read_part(part, 1, limits.object_bytes, limits.depth))
    return bool(documents) and all(
        isinstance(each, Document) and all(each.header()) for each in documents
    )


def _looks_secret(part: str) -> bool:
    kinds = re.findall(_KIND, part)
    if nearest("Secret", set(kinds), _LIKENESS) or re.search(_STRING_DATA, part):
        return True
    api_version = re.search(_API_VERSION, part)
    has_group = api_version and "/" in api_version[1] and "List" not in kinds
    return not has_group and len(re.findall(_DATA, part)) > kinds.count("ConfigMap")


def concealed(finding: Violation, document: Document) -> Violation:
    """For a document that `may_hold_secrets`. A Secret's own rules quote no value."""
    path, facts = finding.path, dict(finding.facts)
    if finding.rule is WRONG_TYPE:
        facts["found"] = re.sub(r"(?s)^the (\w+) .*", r"a \1", str(facts["found"]))
    if glued := _glued_key(finding, document):
        key, shown = glued.string, f"{glued[0]}..."
        path = (*path[:-1], SpeltStep(f"[{shown}]", ()))
        facts |= {name: shown for name, fact in facts.items() if _quotes(fact, key)}
    return Violation(finding.rule, path, facts)


def _glued_key(finding: Violation, document: Document) -> re.Match[str] | None:
    """YAML reads {token:abc} and {token=abc} as one key with no value."""
    *parents, key = place_of(finding.path) or ("",)
    holders = [document.value]
    if parents and isinstance(document.value, dict):
        holders = list(document.value.values())
    is_bare = any(isinstance(each, dict) and each.get(key, "") is None for each in holders)
    return re.match(r"[^:=\s]*[:=\s]", str(key)) if is_bare else None


def _quotes(fact: object, key: str) -> bool:
    """A long fact has been cut short."""
    return isinstance(fact, str) and key[:80] in fact


def keys_only(document: Document, *fields: str) -> Document:
    """With an empty string for each value of those maps."""
    value: dict[str, Any] = document.value
    blanks = {name: dict.fromkeys(value[name], "") for name in fields if _is_map(value, name)}
    return Document(value | blanks, document.size, document.repeats, document.locate)


def _is_map(value: dict[str, Any], name: str) -> bool:
    return isinstance(value.get(name), dict)
