"""From a file to the objects in it, or to the finding that it is no manifest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import yaml

from kubeverdict.cli.files import File, Problem
from kubeverdict.engine import Document, Limits, Position, Unreadable, read_stream
from kubeverdict.findings.wording import escape, shorten

LIMITS = Limits()

_HEADER = {"apiversion", "kind"}
_BODY = {"metadata", "spec"}
_HEADER_IN_JSON = re.compile(r'"(?:apiVersion|kind)"', re.IGNORECASE)
_HEADER_IN_YAML = re.compile(r"\b(?:apiVersion|kind)\b", re.IGNORECASE)
_LONGEST_NAME = 253


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    def line(self, number: int) -> str:
        """Empty if there is no such line."""
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(slots=True)
class Manifest:
    """One object of a file, or what stands in the place of one."""

    source: Source
    document: Document | Unreadable
    fragment: str | None = None

    @property
    def api_version(self) -> str:
        return self._string("apiVersion")

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return self.fragment or self._string("kind")

    @property
    def namespace(self) -> str:
        return self._string("metadata", "namespace")

    @property
    def name(self) -> str:
        return self._string("metadata", "name")

    @property
    def title(self) -> str:
        """Such as `Pod shop/web`, safe to print. Empty if it has no kind."""
        name = "/".join(filter(None, (self.namespace, self.name)))
        return escape(shorten(f"{self.kind} {name}".strip(), _LONGEST_NAME)) if self.kind else ""

    @property
    def start(self) -> Position:
        if isinstance(self.document, Unreadable):
            return self.document.line, self.document.column
        return self.document.position(())

    def problem(self, message: str) -> Problem:
        return Problem(self.source.name, message, *self.start)

    def _string(self, *keys: str) -> str:
        value = self.document.value if isinstance(self.document, Document) else None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""


@dataclass(frozen=True, slots=True)
class OtherFile:
    """A file that holds no manifest, such as a chart's values.yaml."""

    name: str


def read_manifests(
    files: Iterable[File | Problem], fragment: str | None = None, *, trust_names: bool = True
) -> Iterator[Manifest | OtherFile | Problem]:
    """With `trust_names`, a file that the caller named is a manifest whatever it looks like."""
    for file in files:
        if isinstance(file, Problem):
            yield file
        else:
            yield from _read(
                file, fragment, is_manifest=bool(fragment) or (file.named and trust_names)
            )


def _read(file: File, fragment: str | None, *, is_manifest: bool) -> Iterator[Manifest | OtherFile]:
    source = Source(file.name, file.text)
    if not is_manifest and _is_of_another_tool(file):
        yield OtherFile(file.name)
        return
    documents = read_stream(source.text, LIMITS.object_bytes, LIMITS.depth)
    # If one document is a manifest, all are checked, since kubectl would refuse any other.
    opening = []
    for document in documents:
        opening.append(document)
        if is_manifest or isinstance(document, Unreadable) or _is_manifest(document.value):
            break
    else:
        yield OtherFile(file.name)
        return
    for document in chain(opening, documents):
        for item in (document,) if fragment else _objects_in(document):
            yield Manifest(source, item, fragment)


def _is_of_another_tool(file: File) -> bool:
    """Such a file may hold what kubectl could not read."""
    text = file.text
    if file.name.lower().endswith(".json"):  # Many a tool allows comments there.
        return not _HEADER_IN_JSON.search(text)
    if _HEADER_IN_YAML.search(text) or "%TAG" in text:  # libyaml is quadratic in those.
        return False
    # Broken YAML may be what is left of a manifest, but `.inf` or `{{ name }}` is not broken.
    try:
        return all(yaml.parse(text, yaml.CBaseLoader))
    except yaml.YAMLError:
        return False


def _is_manifest(value: Any) -> bool:
    """An apiVersion or a kind alone is normal in a Chart.yaml or a values.yaml."""
    if isinstance(value, list):
        return any(
            isinstance(item, dict) and item.keys() >= {"apiVersion", "kind"} for item in value
        )
    if not isinstance(value, dict):
        return False
    if str(value.get("apiVersion")).startswith("kustomize.config.k8s.io/"):
        return False
    keys = {key.lower() for key in value}
    header = keys & _HEADER
    return header == _HEADER or (bool(header) and (keys == header or bool(keys & _BODY)))


def _objects_in(document: Document | Unreadable) -> Iterator[Document | Unreadable]:
    if isinstance(document, Document) and document.is_list():
        for item in document.items():
            yield from _objects_in(item)
    else:
        yield document
