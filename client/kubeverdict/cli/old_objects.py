"""Finds, for an object, the one that it would replace."""

from collections.abc import Iterable

from kubeverdict.cli.files import Note, Problem
from kubeverdict.cli.manifests import Manifest, OtherFile
from kubeverdict.cli.requests import Request
from kubeverdict.engine import Unreadable, check_header, is_namespaced
from kubeverdict.findings import Violation
from kubeverdict.findings.wording import quote

_Identity = tuple[str, str, str, str]
"""Group, kind, namespace and name. An object is the same one in every version of its API."""


class OldObjects:
    def __init__(
        self, found: Iterable[Manifest | OtherFile | Problem], namespace: str, subresource: str
    ) -> None:
        self._namespace, self._subresource = namespace, subresource
        self._objects: dict[_Identity, list[Manifest]] = {}
        self._namespaces: dict[tuple[str, str, str], str] = {}
        """For each group, kind and name, one namespace that has such an object."""
        self.problems: list[Problem] = []
        """With the old files. Any of them may hide the partner of a new object."""
        for item in found:
            if isinstance(item, Problem):
                self.problems.append(item)
            elif isinstance(item, Manifest):
                self._add(item)

    def is_empty(self) -> bool:
        return not (self._objects or self.problems)

    def note_on(self, new: Manifest) -> Note | None:
        """Where it would have a partner, but for its namespace."""
        if not (identity := self._identity(new)) or identity in self._objects:
            return None
        group, kind, namespace, name = identity
        if not (other := self._namespaces.get((group, kind, name))):
            return None
        advice = "change its metadata.namespace" if new.namespace else "set --namespace"
        message = (
            f"{new.title} is judged as a create in the namespace {quote(namespace)}, but --old has "
            f"one of its name in {quote(other)}; if that one is meant, {advice}"
        )
        return Note(new.source.name, message, *new.start)

    def pair(self, new: Manifest) -> Request | Problem:
        identity = self._identity(new)
        match self._objects.get(identity, []) if identity else []:
            case [old]:
                return Request(new, old, self._subresource)
            case [first, second, *_]:
                places = " and ".join(
                    f"{old.source.name}:{old.start[0]}" for old in (first, second)
                )
                return new.problem(f"{new.title} is in --old twice, at {places}; keep one")
            case _ if identity and self._subresource:
                return new.problem(f"{new.title} is not in --old, so it has no status to update")
            case _:
                return Request(new)

    def _add(self, old: Manifest) -> None:
        if isinstance(old.document, Unreadable):
            self._refuse(old, old.document.violation)
        elif identity := self._identity(old):
            self._objects.setdefault(identity, []).append(old)
            group, kind, namespace, name = identity
            self._namespaces.setdefault((group, kind, name), namespace)
        elif fault := next(check_header(old.document.value), None):
            self._refuse(old, fault)

    def _refuse(self, old: Manifest, fault: Violation) -> None:
        subject = f"object's {fault.field}" if fault.field else "document"
        self.problems.append(old.problem(f"the old {subject} {fault.message}"))

    def _identity(self, manifest: Manifest) -> _Identity | None:
        """None for an object that has no name yet, or whose kind is not judged."""
        namespaced = is_namespaced(manifest.group, manifest.kind)
        if namespaced is None or not manifest.name:
            return None
        namespace = (manifest.namespace or self._namespace) if namespaced else ""
        return manifest.group, manifest.kind, namespace, manifest.name
