"""From a file to the objects in it, or to the finding that it is no manifest."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import yaml

from kubeverdict.cli.exits import UsageError
from kubeverdict.cli.files import File, Problem
from kubeverdict.cli.outline import outline_if_too_large
from kubeverdict.cli.parsing_ahead import ParsingAhead
from kubeverdict.engine import (
    Document,
    Limits,
    Parsed,
    Position,
    Unreadable,
    documents_in,
    documents_in_pieces,
    objects_in,
    read_part,
    secret_lines,
)

LIMITS = Limits()

_Parse = Callable[[str, int], Iterable[Document | Unreadable]]

_HEADER = {"apiversion", "kind"}
_BODY = {"metadata", "spec"}
_HEADER_IN_JSON = re.compile(r'"(?:apiVersion|kind)"', re.IGNORECASE)
_HEADER_IN_YAML = re.compile(r"\b(?:apiVersion|kind)\b", re.IGNORECASE)
_HELM_SOURCE = re.compile(r"(?:---.*\n)?# Source: (\S.*)")
_COMPLAINT = re.compile(r"\s*(error: \S+ \S|Error from server|Unable to connect|[EW]\d{4} )", re.I)
_OPENS_AS_JSON = re.compile(r"\s*[{\[/]")


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    def line(self, number: int) -> str:
        """Empty if there is no such line, or if it must not be shown."""
        is_shown = 0 < number <= len(self._lines) and number not in self.secret_lines
        return self._lines[number - 1] if is_shown else ""

    @cached_property
    def secret_lines(self) -> set[int]:
        return secret_lines(self.text)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(slots=True)
class Manifest:
    """One object of a file, or what stands in the place of one."""

    source: Source
    parsed: Parsed
    helm_template: str = ""
    """The file that Helm rendered it from."""

    @property
    def fragment(self) -> str | None:
        return self.parsed.fragment

    @property
    def api_version(self) -> str:
        return self.parsed.header()[0]

    @property
    def kind(self) -> str:
        return self.parsed.kind

    @property
    def namespace(self) -> str:
        return self.parsed.names().namespace

    @property
    def name(self) -> str:
        return self.parsed.names().name

    @property
    def title(self) -> str:
        """Such as `Pod shop/web`, safe to print. Empty if it has no kind."""
        return self.parsed.title

    @property
    def start(self) -> Position:
        refusal = self.parsed.refusal
        return (refusal.line, refusal.column) if refusal else self.parsed.position()

    def problem(self, message: str) -> Problem:
        return Problem(self.source.name, f"{self.title or 'the input'}: {message}", *self.start)


@dataclass(frozen=True, slots=True)
class OtherFile:
    """A file that holds no manifest, such as a chart's values.yaml."""

    name: str


@dataclass(frozen=True, slots=True)
class Reader:
    fragment: str | None = None
    trust_names: bool = True
    """A file that the caller named is a manifest, whatever it looks like."""
    is_export: bool = False
    """What a cluster printed. kubectl never reads it, and the engine opens its lists."""
    depth: int = LIMITS.depth

    def read(self, files: Iterable[File | Problem]) -> Iterator[Manifest | OtherFile | Problem]:
        ahead = ParsingAhead(self.depth)
        # A snapshot's file can be read only until the next is opened.
        for file in files if self.is_export else ahead.over(files):
            if isinstance(file, Problem):
                yield file
            else:
                yield from self._read(file, partial(self._parse, ahead))

    def _read(self, file: File, parse: _Parse) -> Iterator[Manifest | OtherFile]:
        is_manifest = bool(self.fragment) or (file.named and self.trust_names)
        is_foreign = not is_manifest and _is_of_another_tool(file)
        if is_foreign and not self.is_export:
            yield OtherFile(file.name)
            return
        for_kubectl = not (self.fragment or self.is_export)
        documents = self._documents(file, parse, for_kubectl=for_kubectl)
        # If one document is a manifest, all are checked, since kubectl would refuse any other.
        opening = []
        for parsed, part in documents:
            opening.append((parsed, part))
            if is_manifest or (not is_foreign and _shows_manifest(parsed.content)):
                break
            if self.is_export and _is_failed_export(parsed.content, file):
                break
        else:
            yield OtherFile(file.name)
            return
        source = Source(file.name, file.text)
        for parsed, part in chain(opening, documents):
            parsed.fragment = self.fragment
            template = comment[1].rstrip() if (comment := _HELM_SOURCE.match(part)) else ""
            for each in objects_in(parsed) if for_kubectl else [parsed]:
                yield Manifest(source, each, template)

    def _documents(
        self, file: File, parse: _Parse, *, for_kubectl: bool
    ) -> Iterator[tuple[Parsed, str]]:
        if file.rest is None:
            return documents_in(file.text, file.name, parse, for_kubectl=for_kubectl)
        chunks, limits = chain([file.text], file.rest), Limits(depth=self.depth)
        return ((parsed, "") for parsed in documents_in_pieces(chunks, file.name, limits))

    def _parse(self, ahead: ParsingAhead, part: str, line: int) -> Iterable[Document | Unreadable]:
        largest = LIMITS.object_bytes
        if document := ahead.take(part, line) or outline_if_too_large(part, line, largest):
            return [document]
        return read_part(part, line, largest, self.depth)


def only_manifests(items: Iterable[Manifest | OtherFile | Problem]) -> Iterator[Manifest]:
    """For a command that cannot go on past a file that it cannot read. Raises UsageError."""
    for item in items:
        if isinstance(item, Problem):
            raise UsageError(str(item))
        if isinstance(item, Manifest):
            yield item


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


def _shows_manifest(document: object) -> bool:
    return not isinstance(document, Document) or _is_manifest(document.value) or document.is_list()


def _is_failed_export(document: object, file: File) -> bool:
    """kubectl's complaint or table, or objects with no kind, and not a values.yaml beside them."""
    if _COMPLAINT.match(file.text):
        return True
    if not isinstance(document, Document):
        is_json = file.name.lower().endswith(".json")
        return is_json and ('"metadata"' in file.text or not _OPENS_AS_JSON.match(file.text))
    match document.value:
        case str() | {"metadata": dict(), "spec": _} | {"metadata": dict(), "status": _}:
            return True
        case {"items": list(items)} | list(items):
            return any(isinstance(item, dict) and "metadata" in item for item in items)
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
