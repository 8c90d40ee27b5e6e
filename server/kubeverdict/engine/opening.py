"""The first step: from streams of documents, and from lists, to single objects."""

from collections.abc import Callable, Iterable, Iterator

from kubeverdict.applying import numbers, refusals, rules
from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.binary import Binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.pieces import read_in_pieces
from kubeverdict.decoding.rules import EMPTY, Unreadable
from kubeverdict.decoding.text import read_part, split_stream
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.sources import Parsed, parse
from kubeverdict.findings import Violation
from kubeverdict.v1 import service_pb2 as api


def documents_in(
    text: str,
    origin: str,
    read: Callable[[str, int], Iterable[Document | Unreadable]],
    *,
    for_kubectl: bool,
    budget: Budget | None = None,
) -> Iterator[tuple[Parsed, str]]:
    """Each with its part of the text, which `read` gets with the number of its first line."""
    follows_document = False
    for part, line in split_stream(text):
        refusal = None
        if for_kubectl:
            refusal = refusals.check_part(part, line, follows_document=follows_document)
        follows_document, has_floats = False, for_kubectl and numbers.may_have_floats(part)
        for document in read(part, line):
            if has_floats and isinstance(document, Document):
                document = numbers.with_whole_numbers(document, budget or Budget())
            follows_document, is_read = True, isinstance(document, Document)
            yield Parsed(document, origin=origin, refusal=refusal if is_read else None), part
        if refusal and not follows_document:
            yield Parsed(Document(None, 0), origin=origin, refusal=refusal), part


def documents_in_pieces(chunks: Iterable[str], origin: str, limits: Limits) -> Iterator[Parsed]:
    """For what a cluster printed, of any size."""
    found = read_in_pieces(chunks, limits.object_bytes, limits.depth)
    return (Parsed(each, origin=origin) for each in found)


def objects_in(parsed: Parsed) -> Iterator[Parsed]:
    """As kubectl finds them in a manifest. A list that it refuses stays closed."""
    content = parsed.content
    if parsed.refusal or parsed.fragment is not None or isinstance(content, Unreadable):
        yield parsed
    elif isinstance(content, Document) and (fault := _check_manifest(parsed, content)):
        yield parsed.refused(fault)
    elif content.is_list():
        try:
            for item in parsed.items():
                yield from objects_in(item)
        except Unreadable as corrupt:
            yield Parsed(corrupt.copy(), origin=parsed.origin, place=parsed.place)
    else:
        yield parsed


def _check_manifest(parsed: Parsed, document: Document) -> Violation | None:
    # Nothing else would tell of the object that this one hides.
    if ("kind",) in document.repeats and parsed.header() not in OBJECTS:
        return rules.APPENDED.at("kind")
    return refusals.check_list(document, nested=bool(parsed.place))


class Opener:
    """For the lists of one request, each of which may fill the message."""

    def __init__(self, limits: Limits, budget: Budget) -> None:
        self._depth, self._budget = limits.depth, budget
        self._growth = limits.object_bytes
        """What aliases may still add, to all the documents together."""

    def documents(
        self, sources: Iterable[api.KubeObject], field: str, *, for_kubectl: bool = False
    ) -> Iterator[Parsed]:
        """Raises RequestError."""
        for index, source in enumerate(sources):
            origin, form = f"{field}[{index}]", source.WhichOneof("form")
            if form == "manifest":
                yield from self._in_text(source.manifest, origin, for_kubectl=for_kubectl)
                continue
            # A binary form tells its size once it is opened, and measuring would copy it.
            size = source.ByteSize() if form in ("json", "fragment") else 0
            self._budget.spend(size // prices.BYTES_SKIMMED)
            parsed = parse(source, origin, self._growth, self._depth, self._budget)
            parsed.origin = origin
            if isinstance(content := parsed.content, Binary):
                self._budget.spend(len(content.data) // prices.BYTES_SKIMMED)
            elif isinstance(content, Document):
                self._note_growth(content.size, size)
            yield parsed

    def _in_text(self, text: str, origin: str, *, for_kubectl: bool) -> Iterator[Parsed]:
        self._budget.spend(len(text) // prices.BYTES_SKIMMED)
        is_empty = True
        for parsed, _ in documents_in(
            text, origin, self._read, for_kubectl=for_kubectl, budget=self._budget
        ):
            is_empty = False
            yield parsed
        if is_empty:
            yield Parsed(Unreadable(EMPTY.at(), 1, 1), origin=origin)

    def _read(self, part: str, line: int) -> Iterator[Document | Unreadable]:
        self._budget.spend(prices.RECORD)
        for document in read_part(part, line, self._growth, self._depth, self._budget):
            self._note_growth(document.size if isinstance(document, Document) else 0, len(part))
            yield document

    def _note_growth(self, size: int, as_sent: int) -> None:
        self._growth -= max(size - as_sent, 0)
