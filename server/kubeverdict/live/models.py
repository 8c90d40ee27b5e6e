"""From what an API server sends to what a view keeps."""

from typing import Any

from kubeverdict.cluster import Key
from kubeverdict.custom.known import KnownDefinition
from kubeverdict.decoding.replicas import owner_uid
from kubeverdict.engine import ClusterReader, Limits, RequestError, Subjects
from kubeverdict.engine.kinds import CLUSTER_KINDS, DEFINITION
from kubeverdict.live.connection import Json
from kubeverdict.live.errors import LiveError
from kubeverdict.live.listing import as_parsed
from kubeverdict.live.view import View
from kubeverdict.models.base import shared

Entry = tuple[Key, Any]
"""None in place of an object removes it."""

_LIMITS = Limits(object_items=2**31)  # The API server has accepted each object.


def model_of(obj: Json) -> Entry:
    """With all that any question reads. Raises LiveError."""
    reader = ClusterReader("", _LIMITS, subjects=Subjects(everything=True))
    try:
        return reader.model_of(as_parsed(obj), CLUSTER_KINDS[obj["apiVersion"], obj["kind"]])
    except RequestError as error:
        raise LiveError(f"an object cannot be read: {error.problem}") from None


class Models:
    """Of one kind. Each shares its parts with a sibling, however long after that it comes."""

    def __init__(self, kind: str, view: View) -> None:
        self._kind, self._view = kind, view
        self._families: dict[str, dict[Key, None]] = {}
        """By their owner's uid, and eldest first."""
        self._latest: Any = None

    def entry(self, obj: Json, *, is_deleted: bool = False) -> Entry | None:
        """It has the very object that the view has, if nothing that is read has changed."""
        if self._kind == DEFINITION.name:
            return self._definition(obj, is_deleted)
        key, model = model_of(obj)
        old, owner = self._view.get(self._kind, key), owner_uid(model)
        if old and owner_uid(old) != owner:  # It was adopted, or orphaned.
            self._leave(owner_uid(old), key)
        if is_deleted:
            self._leave(owner, key)
            return key, None
        (family := self._families.setdefault(owner, {}))[key] = None
        if model == old:
            return key, old
        sibling = self._view.get(self._kind, next(iter(family))) if owner else None
        self._latest = shared(model, sibling or old or self._latest)
        return key, self._latest

    def _leave(self, owner: str, key: Key) -> None:
        (family := self._families.setdefault(owner, {})).pop(key, None)
        if not family:
            del self._families[owner]

    def _definition(self, crd: Json, is_deleted: bool) -> Entry | None:
        if crd["status"]["acceptedNames"].get("kind") != crd["spec"]["names"]["kind"]:
            return None  # Another CRD may have that kind.
        new = KnownDefinition.of(crd)
        old = self._view.get(self._kind, new.key)  # That may be compiled already.
        return new.key, None if is_deleted else old if old and old.text == new.text else new
