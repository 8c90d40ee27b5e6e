"""The cluster that a watching server holds, and how current it is."""

from collections.abc import Iterable
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple

from kubeverdict.cluster import EVERYWHERE, Cluster, Key
from kubeverdict.engine.clusters import note_forbidden
from kubeverdict.live.errors import LiveError
from kubeverdict.live.footprint import bytes_of
from kubeverdict.scheduling.kept_room import KeptRoom


class State(NamedTuple):
    """It never changes."""

    cluster: Cluster
    version: str
    confirmed_at: float
    """It has every change up to this monotonic time, and most of the later ones."""


class View:
    """Each part, such as a kind, is written by a thread of its own. Any thread may read."""

    def __init__(self, parts: Iterable[str], most_bytes: int) -> None:
        self._lock, self._most_bytes = Lock(), most_bytes
        self._given, self._draft, self._has_changed = Cluster(), Cluster(), False
        """Calls get the former. Changes go to the latter, which copies a kind when it must."""
        self._confirmed_at = dict.fromkeys(parts, monotonic())
        self._bytes = dict.fromkeys(self._confirmed_at, 0)
        self.awaited = set(self._confirmed_at)
        """The parts that have never been confirmed."""
        self.version, self._draft.kept_room = "", KeptRoom()

    def state(self) -> State:
        with self._lock:
            if self._has_changed:
                self._given, self._draft = self._draft, Cluster(self._draft)
                self._has_changed = False
            return State(self._given, self.version, self.confirmed_at())

    def confirmed_at(self) -> float:
        return min(self._confirmed_at.values())

    def bytes_held(self) -> int:
        return sum(self._bytes.values())

    def get(self, kind: str, key: Key) -> Any:
        return self._draft.objects(kind).get(key)

    def confirm(self, part: str, moment: float) -> None:
        self._confirmed_at[part] = moment
        self.awaited.discard(part)

    def put(self, kind: str, key: Key, obj: Any) -> None:
        """None removes it. Raises LiveError where there is no room."""
        if (old := self.get(kind, key)) is obj:
            return
        self._check_room(kind, size := self._bytes[kind] + bytes_of(obj) - bytes_of(old))
        with self._lock:
            if obj is None:
                self._draft.remove(kind, key)
            else:
                self._draft.add(kind, key, obj)
            self._bytes[kind], self._has_changed = size, True

    def put_all(self, kind: str, entries: Iterable[tuple[Key, Any]]) -> None:
        """As `put`, but from nothing, and in one step once all have come."""
        objects: dict[Key, Any] = {}
        size = 0
        for key, obj in entries:
            size += bytes_of(obj) - bytes_of(objects.pop(key, None))
            self._check_room(kind, size)
            if obj is not None:
                objects[key] = obj
        with self._lock:
            self._check_room(kind, size)  # Another kind may have grown.
            self._replace(kind, objects, size)
            self._draft.listed.add((kind, EVERYWHERE))
            self._draft.forbidden.discard(kind)
            self._draft.lost.discard(kind)

    def forbid(self, kind: str) -> None:
        with self._lock:
            self._replace(kind, {}, 0)
            self._draft.listed.discard((kind, EVERYWHERE))
            note_forbidden(self._draft, kind)

    def _replace(self, kind: str, objects: dict[Key, Any], size: int) -> None:
        self._draft.replace(kind, objects)
        self._bytes[kind], self._has_changed = size, True

    def _check_room(self, kind: str, size: int) -> None:
        if (total := self.bytes_held() - self._bytes[kind] + size) > self._most_bytes:
            found = f"{total:,} bytes or more, over the limit of {self._most_bytes:,}"
            raise LiveError(f"the cluster takes {found}; raise --max-cluster-bytes")
