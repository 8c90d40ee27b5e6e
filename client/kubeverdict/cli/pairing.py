"""Finds, for an object, the one that it would replace."""

from collections.abc import Iterable

from kubeverdict.cli.files import Problem
from kubeverdict.cli.manifests import Manifest, OtherFile
from kubeverdict.cli.questions import Question
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.engine.strangers import check_header
from kubeverdict.findings import Violation
from kubeverdict.validators.common.strategy import Scope

_Identity = tuple[str, str, str, str]
"""Group, kind, namespace and name. An object is the same one in every version of its API."""

_SCOPES = {
    (api_version.rpartition("/")[0], name): kind.strategy.scope
    for (api_version, name), kind in OBJECTS.items()
}


class OldObjects:
    def __init__(
        self, found: Iterable[Manifest | OtherFile | Problem], namespace: str, subresource: str
    ) -> None:
        self._namespace, self._subresource = namespace or "default", subresource
        self._objects: dict[_Identity, list[Manifest]] = {}
        self.problems: list[Problem] = []
        """With the old files. Any of them may hide the partner of a new object."""
        for item in found:
            if isinstance(item, Problem):
                self.problems.append(item)
            elif isinstance(item, Manifest):
                self._add(item)

    def pair(self, new: Manifest) -> Question | Problem:
        identity = self._identity(new)
        match self._objects.get(identity, []) if identity else []:
            case [old]:
                return Question(new, old, self._subresource)
            case [first, second, *_]:
                places = " and ".join(
                    f"{old.source.name}:{old.start[0]}" for old in (first, second)
                )
                return new.problem(f"{new.title} is in --old twice, at {places}; keep one")
            case _ if identity and self._subresource:
                return new.problem(f"{new.title} is not in --old, so it has no status to update")
            case _:
                return Question(new)

    def _add(self, old: Manifest) -> None:
        if isinstance(old.document, Unreadable):
            self._refuse(old, old.document.violation)
        elif identity := self._identity(old):
            self._objects.setdefault(identity, []).append(old)
        elif fault := next(check_header(old.document.value), None):
            self._refuse(old, fault)

    def _refuse(self, old: Manifest, fault: Violation) -> None:
        subject = f"object's {fault.field}" if fault.field else "document"
        self.problems.append(old.problem(f"the old {subject} {fault.message}"))

    def _identity(self, manifest: Manifest) -> _Identity | None:
        """None for an object that has no name yet, or whose kind is not judged."""
        scope = _SCOPES.get((manifest.group, manifest.kind))
        if not scope or not manifest.name:
            return None
        namespace = "" if scope is Scope.CLUSTER else manifest.namespace or self._namespace
        return manifest.group, manifest.kind, namespace, manifest.name
