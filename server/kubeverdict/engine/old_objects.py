"""Finds, for an object, the one that it would replace."""

from collections.abc import Iterable, Iterator

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.document import Document
from kubeverdict.engine.custom_kinds import may_be_custom
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.exports import Export, Flaw
from kubeverdict.engine.kinds import KIND_NAMES, is_namespaced
from kubeverdict.engine.sources import Parsed
from kubeverdict.findings.wording import quote
from kubeverdict.releases.apis import group_of
from kubeverdict.releases.snapshot_fields import TRIMMED

_Name = tuple[str, str, str]
"""Group, kind and name. An object is the same one in every version of its API."""
IsNamespaced = bool | None
"""Whether a custom resource is namespaced. None where no CRD says."""


class OldObjects:
    def __init__(
        self, documents: Iterable[Parsed], namespace: str, budget: Budget | None = None
    ) -> None:
        """`namespace` is for the objects, old and new, that name none."""
        self._namespace, self._budget = namespace, budget or Budget()
        self._by_namespace: dict[_Name, dict[str, list[Parsed]]] = {}
        self.flaws: list[Flaw] = []
        """Any of them may hide the partner of a new object."""
        export = Export(KIND_NAMES, self._budget)
        for name, own, old in self._named(export.open_all(documents), export):
            self._by_namespace.setdefault(name, {}).setdefault(own, []).append(old)

    def fall_back_on(self, snapshot: Iterable[Parsed], new: Iterable[Parsed]) -> Iterator[Parsed]:
        """Passes the snapshot's documents on, and keeps the namesakes of the `new` objects.

        They count where it has none of its own. A later one replaces an earlier one.
        """
        wanted = {(each.kind, each.names().name) for each in new}
        export, found = Export(KIND_NAMES), {}
        for document in snapshot:
            for name, namespace, old in self._named(export.open(document), export):
                if name[1:] in wanted:
                    found[name, namespace] = old
            yield document
        self.flaws += export.missing_pages()
        for (name, namespace), old in found.items():
            self._by_namespace.setdefault(name, {}).setdefault(namespace, [old])

    def is_empty(self) -> bool:
        return not (self._by_namespace or self.flaws)

    def partner_of(
        self, new: Parsed, subresource: str, custom: IsNamespaced = None
    ) -> Parsed | None:
        """None for a create. Raises RequestError."""
        if not (self._by_namespace or subresource) or not (identity := self._identity(new, custom)):
            return None
        name, namespace = identity
        if custom is False:  # It was filed before its CRD was known.
            namespace = next(iter(self._by_namespace.get(name, ())), "")
        match self._by_namespace.get(name, {}).get(namespace):
            case [old] if _is_trimmed(old):
                advice = "use --live, or what kubectl get prints"
                raise RequestError("object", f"has an old object that a snapshot trimmed; {advice}")
            case [old]:
                return old
            case [first, second, *_]:
                places = f"{first.whereabouts} and {second.whereabouts}"
                raise RequestError("object", f"has an old object twice, at {places}; keep one")
        if subresource:
            raise RequestError("object", "has no old object, so it has no status to update")
        return None

    def note_on(self, new: Parsed, custom: IsNamespaced = None) -> str:
        """Where it would have a partner, but for its namespace."""
        if (
            custom is False
            or not self._by_namespace
            or not (identity := self._identity(new, custom))
        ):
            return ""
        name, namespace = identity
        if not (others := self._by_namespace.get(name)) or namespace in others:
            return ""
        advice = "change its metadata.namespace" if new.names().namespace else "set the namespace"
        return (
            f"is judged as a create in the namespace {quote(namespace)}, but an old object has its "
            f"name in {quote(next(iter(others)))}; if that one is meant, {advice}"
        )

    def _named(
        self, opened: Iterable[Parsed | Flaw], export: Export
    ) -> Iterator[tuple[_Name, str, Parsed]]:
        """Each object after its name and its namespace. Flaws are noted."""
        for old in opened:
            self._budget.spend(prices.RECORD)
            if isinstance(old, Flaw):
                self.flaws.append(old)
            elif flaw := export.why_not_to_skip(old):
                self.flaws.append(flaw)
            elif identity := self._identity(old, may_be_custom(old.header()[0]) or None):
                yield *identity, old

    def _identity(self, parsed: Parsed, custom: IsNamespaced) -> tuple[_Name, str] | None:
        """With its namespace. None if it has no name yet, or its kind is not judged."""
        api_version, kind = parsed.header()
        in_namespace = is_namespaced(group := group_of(api_version), kind)
        in_namespace = custom if in_namespace is None else in_namespace
        if in_namespace is None or not (names := parsed.names()).name:
            return None
        return (group, kind, names.name), names.namespace or self._namespace if in_namespace else ""


def _is_trimmed(old: Parsed) -> bool:
    mark = ("metadata", "annotations", TRIMMED)
    return isinstance(old.content, Document) and old.content.existing(mark) == mark
