"""From any form of an object to a document, or to bytes that know their kind."""

from typing import NamedTuple

from kubeverdict.budget import Budget
from kubeverdict.decoding.binary import Binary, open_envelope
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.rules import SIZE, Unreadable
from kubeverdict.decoding.struct_form import read_struct
from kubeverdict.decoding.text import read_manifest
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.kinds import FORMS, FRAGMENT
from kubeverdict.v1 import service_pb2 as api


class Parsed(NamedTuple):
    content: Document | Binary | Unreadable
    fragment: str | None = None
    """The kind of a fragment, which cannot name its own."""


Source = api.KubeObject | Parsed
"""The command parses its files itself."""


def parse(source: Source, field: str, largest: int, depth: int, budget: Budget) -> Parsed:
    """Raises RequestError, naming `field`."""
    if isinstance(source, Parsed):
        return _within_size(source, largest)
    match form := source.WhichOneof("form"):
        case "manifest" | "json":
            return Parsed(_document(source, largest, depth, budget))
        case "fragment":
            if not source.fragment.WhichOneof("form"):
                raise RequestError(f"{field}.fragment", "is empty; set its manifest or json")
            return Parsed(_document(source.fragment, largest, depth, budget), source.fragment.kind)
        case "kubernetes_protobuf":
            try:
                return Parsed(open_envelope(source.kubernetes_protobuf))
            except Unreadable as fault:
                return Parsed(fault.copy())
        case None:
            raise RequestError(field, "is missing; set one of its forms, such as manifest")
    kind = FORMS[form]
    data = getattr(source, form).SerializeToString()
    content = Binary(kind.api_version, kind.name, data, is_typed=True)
    return Parsed(content, kind.name if kind.api_version == FRAGMENT else None)


def _document(
    source: api.KubeObject | api.Fragment, largest: int, depth: int, budget: Budget
) -> Document | Unreadable:
    try:
        if source.HasField("json"):
            return read_struct(source.json, largest, depth, budget)
        return read_manifest(source.manifest, largest, depth, budget)
    except Unreadable as fault:
        return fault.copy()


def _within_size(parsed: Parsed, largest: int) -> Parsed:
    if isinstance(document := parsed.content, Document) and document.size > largest:
        too_large = SIZE.at(size=document.size, limit=largest)
        return parsed._replace(content=Unreadable(too_large, *document.position(())))
    return parsed
