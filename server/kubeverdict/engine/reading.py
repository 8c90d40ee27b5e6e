"""Step 1: from any form of an object to its kind and its mirror."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from google.protobuf.message import Message

from kubeverdict.decoding import binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.mirror import read_mirror
from kubeverdict.decoding.notes import Notes
from kubeverdict.decoding.rules import SIZE, Unreadable
from kubeverdict.decoding.struct_form import read_struct
from kubeverdict.decoding.text import read_manifest
from kubeverdict.engine import strangers
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.kinds import FORMS, FRAGMENT, FRAGMENTS, OBJECTS, Kind
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.settings import Settings
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.release import Release


class Reading:
    """Filled in step by step, until `message` is set, or `faults`, or `unsupported`."""

    sent: Document | Message | None = None
    """Untouched, for pointers and positions."""
    kind: Kind | None = None
    release: Release | None = None
    message: Any = None
    """The mirror that the kind's strategy reads. It is ours to change."""
    faults: Sequence[Violation] = ()
    unsupported: str = ""
    operation: str = "create"
    old: "Reading | None" = None
    size: int = 0
    """The bytes that it was read from, aliases expanded."""
    generation: int = 0
    warnings: Sequence[Violation] = ()
    unchecked: Sequence[Place] = ()


@dataclass(frozen=True, slots=True)
class Parsed:
    """Text that was parsed already, as by `kubeverdict check`."""

    document: Document | Unreadable
    fragment: str | None = None


Source = api.KubeObject | Parsed


def read(source: Source, field: str, settings: Settings, limits: Limits) -> Reading:
    """`field` names the source in a RequestError."""
    reading = Reading()
    try:
        if isinstance(source, Parsed):
            _read_parsed(reading, source, settings, limits)
        elif text := source.manifest:
            document = read_manifest(text, limits.object_bytes, limits.depth)
            _read_object(reading, document, settings, limits)
        else:
            _read_form(reading, source, field, settings, limits)
    except Unreadable as fault:
        position = (fault.line, fault.column)
        reading.sent = Document(None, 0, locate=lambda _: position)
        reading.faults = [fault.violation]
    return reading


def document_of(source: api.KubeObject | api.Fragment, largest: int, depth: int) -> Document:
    """For the forms `manifest` and `json`. Raises Unreadable."""
    if source.HasField("json"):
        return read_struct(source.json, largest, depth)
    return read_manifest(source.manifest, largest, depth)


def _read_form(
    reading: Reading, source: api.KubeObject, field: str, settings: Settings, limits: Limits
) -> None:
    match form := source.WhichOneof("form"):
        case "manifest" | "json":
            document = document_of(source, limits.object_bytes, limits.depth)
            _read_object(reading, document, settings, limits)
        case "fragment":
            if not source.fragment.WhichOneof("form"):
                raise RequestError(f"{field}.fragment: is empty; set its manifest or json")
            if kind := _find_fragment(reading, source.fragment.kind, settings):
                document = document_of(source.fragment, limits.object_bytes, limits.depth)
                reading.sent, reading.size = document, document.size
                _read_document(reading, kind, document, settings, limits)
        case "kubernetes_protobuf":
            envelope = binary.open_envelope(source.kubernetes_protobuf)
            header = {"apiVersion": envelope.type_meta.api_version, "kind": envelope.type_meta.kind}
            if kind := _find_object(reading, header, settings):
                reading.sent = binary.parse(kind.mirror, envelope.raw, limits.object_bytes)
                _read_binary(reading, kind, envelope.raw, limits)
        case None:
            raise RequestError(f"{field}: is missing; set one of its forms, such as manifest")
        case "node":
            reading.unsupported = "A Node is not judged; it is for the nodes of RankNodes."
        case _:
            if kind := _admit(reading, FORMS[form], settings):
                reading.sent = typed = getattr(source, form)
                _read_binary(reading, kind, typed.SerializeToString(), limits)


def _read_parsed(reading: Reading, source: Parsed, settings: Settings, limits: Limits) -> None:
    document = source.document
    if isinstance(document, Unreadable):
        raise document
    if document.size > limits.object_bytes:
        too_large = SIZE.at(size=document.size, limit=limits.object_bytes)
        raise Unreadable(too_large, *document.position(()))
    if source.fragment is None:
        _read_object(reading, document, settings, limits)
    elif kind := _find_fragment(reading, source.fragment, settings):
        reading.sent = document
        _read_document(reading, kind, document, settings, limits)


def _read_object(reading: Reading, document: Document, settings: Settings, limits: Limits) -> None:
    reading.sent, reading.size = document, document.size
    if kind := _find_object(reading, document.value, settings):
        _read_document(reading, kind, document, settings, limits)
        # From the text, so that an object that does not decode has one too.
        metadata = document.value.get("metadata")
        if type(metadata) is dict and type(metadata.get("generation")) is int:
            reading.generation = metadata["generation"]


def _find_object(reading: Reading, manifest: Any, settings: Settings) -> Kind | None:
    try:
        kind = OBJECTS[manifest["apiVersion"], manifest["kind"]]
    except (KeyError, TypeError):
        reading.faults = list(strangers.check_header(manifest))
        if not reading.faults:
            reading.unsupported = strangers.why_not_judged(manifest["apiVersion"], manifest["kind"])
        return None
    return _admit(reading, kind, settings)


def _find_fragment(reading: Reading, name: str, settings: Settings) -> Kind | None:
    if name in FRAGMENTS:
        return _admit(reading, FRAGMENTS[name], settings)
    reading.faults = list(strangers.check_fragment_kind(name))
    if not reading.faults:
        reading.unsupported = strangers.why_no_fragment(name)
    return None


def _admit(reading: Reading, kind: Kind, settings: Settings) -> Kind | None:
    """The kind, if the version that was asked for has it."""
    reading.kind = kind
    version = settings.version or kind.versions[-1]
    if version not in kind.versions:
        reading.unsupported = strangers.why_not_in(version, kind)
        return None
    reading.release = settings.releases[version]
    return kind


def _read_document(
    reading: Reading, kind: Kind, document: Document, settings: Settings, limits: Limits
) -> None:
    assert reading.release
    mode = settings.field_validation
    noticed = mode != api.FIELD_VALIDATION_IGNORE
    notes = Notes(kind.mirror, reading.release.version, limits.findings, strays=noticed)
    message = read_mirror(document, kind.mirror, notes, whole=kind.api_version != FRAGMENT)
    reading.unchecked = notes.unchecked
    if strays := notes.strays:
        if mode == api.FIELD_VALIDATION_STRICT:
            notes.faults += strays
        else:
            reading.warnings = strays
    if notes.faults:
        reading.faults = notes.faults
    else:
        reading.message = kind.convert(message) if kind.convert else message


def _read_binary(reading: Reading, kind: Kind, data: bytes, limits: Limits) -> None:
    message: Any = binary.parse(kind.mirror, data, limits.object_bytes)
    reading.size = len(data)
    if kind.api_version != FRAGMENT:
        reading.generation = message.metadata.generation
    reading.faults = list(islice(binary.check_quantities(message), limits.findings + 1))
    if not reading.faults:
        reading.message = kind.convert(message) if kind.convert else message
