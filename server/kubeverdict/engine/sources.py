"""From any form of an object to a document, or to bytes that know their kind."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from kubeverdict.budget import Budget
from kubeverdict.decoding.binary import Binary, open_envelope
from kubeverdict.decoding.document import Document, Names, Piece, Position
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.struct_form import read_struct
from kubeverdict.decoding.text import read_manifest
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.kinds import FORMS, FRAGMENT
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place, place_of, spell
from kubeverdict.findings.wording import escape, shorten
from kubeverdict.v1 import service_pb2 as api

_LONGEST_TITLE = 253


class Parsed(Struct):
    """One object or list as it was sent, or why it cannot be parsed."""

    content: Document | Binary | Unreadable
    fragment: str | None = None
    """The kind of a fragment, which cannot name its own."""
    origin: str = ""
    """The field of the request that holds it, or the command's file."""
    place: Place = ()
    """Where it stands there, if it is an item of a list."""
    refusal: Unreadable | None = None
    """Why kubectl would not send it."""

    @property
    def field(self) -> str:
        return spell((self.origin, *self.place))

    @property
    def whereabouts(self) -> str:
        """Its file and line, or else its field. Safe to print."""
        return escape(f"{self.origin}:{line}" if (line := self.position()[0]) else self.field)

    @property
    def kind(self) -> str:
        return self.fragment or self.header()[1]

    @property
    def title(self) -> str:
        """Such as `Pod shop/web`, safe to print. Empty if it has no kind."""
        name = "/".join(filter(None, self.names()[:2]))
        return escape(shorten(f"{self.kind} {name}".strip(), _LONGEST_TITLE)) if self.kind else ""

    @property
    def size(self) -> int:
        if isinstance(content := self.content, Document):
            return content.size
        return len(content.data) if isinstance(content, Binary) else 0

    def header(self) -> tuple[str, str]:
        """Its apiVersion and kind, as far as they can be read. A fragment has neither."""
        if self.fragment is not None or isinstance(self.content, Unreadable):
            return "", ""
        return self.content.header()

    def names(self) -> Names:
        return Names() if isinstance(self.content, Unreadable) else self.content.names()

    def position(self, place: Place = ()) -> Position:
        if isinstance(content := self.content, Document):
            return content.position(place)
        return (content.line, content.column) if isinstance(content, Unreadable) else (0, 0)

    def refused(self, violation: Violation) -> "Parsed":
        at = self.position(place_of(violation.path))
        return replace(self, refusal=Unreadable(violation, *at))

    def items(self) -> Iterator["Parsed"]:
        """Of a list. Raises Unreadable."""
        assert not isinstance(self.content, Unreadable)
        items: Iterable[Document | Binary] = self.content.items()
        first = self.content.first if isinstance(self.content, Piece) else 0
        for index, item in enumerate(items, first):
            yield Parsed(item, origin=self.origin, place=(*self.place, "items", index))


Source = api.KubeObject | Parsed
"""The command parses its files itself."""


def parse(source: Source, field: str, growth: int, depth: int, budget: Budget) -> Parsed:
    """YAML's aliases may add `growth` bytes. Raises RequestError, naming `field`."""
    if isinstance(source, Parsed):
        return source
    match form := source.WhichOneof("form"):
        case "manifest" | "json":
            return Parsed(_document(source, growth, depth, budget))
        case "fragment":
            if not source.fragment.WhichOneof("form"):
                raise RequestError(f"{field}.fragment", "is empty; set its manifest or json")
            return Parsed(_document(source.fragment, growth, depth, budget), source.fragment.kind)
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
    source: api.KubeObject | api.Fragment, growth: int, depth: int, budget: Budget
) -> Document | Unreadable:
    try:
        if source.HasField("json"):
            return read_struct(source.json, depth, budget)
        return read_manifest(source.manifest, growth, depth, budget)
    except Unreadable as fault:
        return fault.copy()
