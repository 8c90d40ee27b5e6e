"""Opens what a cluster printed. An object that is lost looks like free room, or like a create."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from msgspec import Struct

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.document import Document, Piece
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.sources import Parsed
from kubeverdict.engine.unknown_kinds import check_header
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place, place_of
from kubeverdict.findings.wording import nearest, quote
from kubeverdict.releases.apis import APIS
from kubeverdict.releases.snapshot_fields import FORBIDDEN, LOST

_PARTS_OF_AN_OBJECT = {"items", "metadata", "spec", "status"}
_NO_OBJECT = "must be an object with an apiVersion and a kind, or a list of them"
_SUMMARIES = ("Table", "PartialObjectMetadata")


class Flaw(Struct):
    """What is wrong with a stored object or list, and where in it."""

    parsed: Parsed
    message: str
    place: Place = ()


class ExportError(RequestError):
    """It names the field of a call. The command names the file, from `flaw`."""

    def __init__(self, flaw: Flaw) -> None:
        line, column = flaw.parsed.position(flaw.place)
        where = f" (line {line}, column {column})" if line else ""
        super().__init__(flaw.parsed.field, flaw.message + where)
        self.flaw = flaw


class Export:
    """One for all the documents of a snapshot, since the pages of a list may be far apart."""

    def __init__(self, kinds: Collection[str], budget: Budget | None = None) -> None:
        """No object of these `kinds` may be lost. Any other is passed over."""
        self._kinds, self._budget = kinds, budget or Budget()
        self._harmless: set[tuple[str, str]] = set()
        self._pages: set[tuple[str, str, int | None]] = set()
        """Each by its kind, its resourceVersion, and the items from its first to the very last."""
        self._awaited: dict[tuple[str, str, int | None], Flaw] = {}
        self.empty_kinds: set[str] = set()
        """Those that came as a typed list with no items."""
        self.cut_kinds: set[str] = set()
        """The other kinds of which a list may lack a page."""

    def open_all(self, documents: Iterable[Parsed]) -> Iterator[Parsed | Flaw]:
        for document in documents:
            yield from self.open(document)
        yield from self.missing_pages()

    def missing_pages(self) -> list[Flaw]:
        """Once every document has been opened."""
        return [flaw for page, flaw in self._awaited.items() if page not in self._pages]

    def open(self, parsed: Parsed) -> Iterator[Parsed | Flaw]:
        """An object, or those of a list, however deep."""
        if isinstance(content := parsed.content, Unreadable):
            yield Flaw(parsed, content.violation.message)
            return
        if isinstance(content, Document):
            self._budget.spend(content.size // prices.BYTES_SKIMMED)
            if place := _where_appended(content):
                fault = f"sets {quote(str(place[0]))} twice, so the first is lost; "
                yield Flaw(parsed, fault + "put --- between documents", place)
                return
        if not content.is_list():
            yield _no_list(parsed) if isinstance(content, Piece) else parsed
            return
        try:
            kind, count, is_whole = parsed.kind.removesuffix("List"), 0, True
            if isinstance(content, Piece):
                kind, count, is_whole = kind or content.first_kind, content.first, content.is_last
            for item in parsed.items():
                kind, count = kind or item.kind, count + 1
                yield from self.open(item)
            if is_whole:
                self._note_list(parsed, kind, count)
        except Unreadable as fault:
            yield Flaw(parsed, fault.violation.message)

    def why_not_to_skip(self, parsed: Parsed) -> Flaw | None:
        """For an object whose apiVersion and kind are none of those that are wanted."""
        api_version, kind = header = parsed.header()
        if header in APIS or api_version in (FORBIDDEN, LOST):
            return None
        value = parsed.content.value if isinstance(parsed.content, Document) else {}
        if not (api_version and kind):
            return Flaw(parsed, _NO_OBJECT)
        if header == ("v1", "Status"):
            said = " ".join(str(value[key]) for key in ("code", "reason") if value.get(key))
            answer = f"the API server's answer {quote(said)}" if said else "the API server's Status"
            return Flaw(parsed, f"holds {answer} in place of objects; export them again")
        if kind in _SUMMARIES and api_version.startswith("meta.k8s.io/"):
            return Flaw(parsed, f"holds a {kind}, which lacks the objects' fields")
        if header not in self._harmless and (fault := self._mistake(api_version, kind)):
            return Flaw(parsed, f"{fault.field} {fault.message}", place_of(fault.path))
        self._harmless.add(header)
        if isinstance(value.get("items"), list):
            return _no_list(parsed)
        is_list = kind.endswith("List") and kind.removesuffix("List") in ("", *self._kinds)
        if is_list and value.keys() - {"apiVersion", "kind", "metadata"}:
            return Flaw(parsed, f"is of the kind {kind}, with no list of items", ("items",))
        return None

    def _mistake(self, api_version: str, kind: str) -> Violation | None:
        """Only near a wanted kind, since a newer cluster has kinds that are unknown here."""
        self._budget.spend(prices.TABLE)
        if not (meant := nearest(kind, [*self._kinds, "List"])):
            return None
        headers = ({"apiVersion": api_version, "kind": each} for each in (kind, meant))
        return next(chain.from_iterable(map(check_header, headers)), None)

    def _note_list(self, parsed: Parsed, kind: str, count: int) -> None:
        assert not isinstance(parsed.content, Unreadable)
        page = parsed.content.page()
        if page.continues and kind not in self._kinds:
            self.cut_kinds.add(kind)
            return
        self._pages.add((kind, page.resource_version, count + (page.remaining or 0)))
        if page.continues:
            fault = f"is one page of a longer list of {kind}s, as metadata.continue shows; "
            flaw = Flaw(parsed, fault + "add the other pages", ("metadata", "continue"))
            self._awaited[kind, page.resource_version, page.remaining] = flaw
            return
        self._pages.add((kind, page.resource_version, None))
        if not count:
            self.empty_kinds.add(kind)


def _no_list(parsed: Parsed) -> Flaw:
    if not all(parsed.header()):
        return Flaw(parsed, _NO_OBJECT)
    return Flaw(parsed, f"has items, but {quote(parsed.kind)} is no list; write List")


def _where_appended(document: Document) -> Place:
    """Where a second object starts, if two were joined without a separator."""
    for place in document.repeats:
        if len(place) == 1 and (place[0] in _PARTS_OF_AN_OBJECT or "items" in document.value):
            return place
    return ()
