"""Keeps a view current: a list of each kind, and then its changes."""

from collections.abc import Callable, Iterator
from functools import partial
from random import uniform
from threading import Thread
from time import monotonic, sleep
from typing import NamedTuple

from kubeverdict.engine import nearest_version
from kubeverdict.live.connection import Connection, Resource
from kubeverdict.live.errors import Expired, Forbidden, Unreachable
from kubeverdict.live.kinds import FOR_ROOM, VERSIONS_OF, served
from kubeverdict.live.models import Entry, Models
from kubeverdict.live.view import View

OnFailure = Callable[[str, Exception | None], None]
"""It is told the part, and what went wrong; or None, once that part works again."""

_VERSION = "version"
_FIRST_PAUSE_SECONDS = 0.25
_NODES = Resource("v1", "Node", "nodes", is_namespaced=False)
_QUIET_SHARE = 1 / 4
"""Of a watch's time. One that ends on so long a silence had nothing left to send."""
_BRIEF_WATCH_SECONDS = 1


def watch(connection: Connection, seconds: int, most_bytes: int, on_failure: OnFailure) -> View:
    """Each part is confirmed every so many `seconds`, for as long as the process runs."""
    view = View([_VERSION, *VERSIONS_OF], most_bytes)

    def ask_version() -> bool:
        began, view.version = monotonic(), nearest_version([connection.version()])
        connection.resource_version(_NODES)  # Without its etcd, its watches are merely quiet.
        view.confirm(_VERSION, began)
        sleep(seconds)
        return True

    steps = {name: _Follower(name, connection, view, seconds).step for name in VERSIONS_OF}
    for part, step in (steps | {_VERSION: ask_version}).items():
        arguments = step, partial(on_failure, part), seconds
        Thread(target=_repeat, args=arguments, name=f"watch {part}", daemon=True).start()
    return view


def _repeat(step: Callable[[], bool], tell: Callable[[Exception | None], None], most: int) -> None:
    """`step` says whether all is well again. After a list, only the watch that follows can."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            if step():
                tell(None)
                pause = _FIRST_PAUSE_SECONDS
        except Exception as error:  # Even after a bug, the next list may work.
            if not isinstance(error, Expired):
                tell(error)
            sleep(pause * uniform(0.5, 1))  # So that replicas do not all come back at once.
            pause = min(2 * pause, most)


class _Mark(NamedTuple):
    """Where the cluster was at a monotonic time."""

    moment: float
    resource_version: int


class _Follower:
    """Of one kind."""

    def __init__(self, kind: str, connection: Connection, view: View, seconds: int) -> None:
        self._kind, self._connection, self._view, self._seconds = kind, connection, view, seconds
        self._models = Models(kind, view)
        self._resource: Resource | None = None
        """None while a list is due."""
        self._resource_version = ""
        """Empty until it has been read."""
        self._mark: _Mark | None = None
        """One that the watch has yet to pass."""
        self._was_cut_off = False

    def step(self) -> bool:
        """One list, or one watch. Raises LiveError."""
        began = monotonic()
        try:
            if not self._resource:
                self._list(began)
                return not self._resource
            if self._was_cut_off:
                self._check_history(self._resource)
            self._watch(self._resource, began)
            return True
        except Unreachable:
            self._was_cut_off = True
            raise  # A watch goes on where it was.
        except Exception:
            self._resource = None
            raise

    def _list(self, began: float) -> None:
        # An API server refuses all until it has started and knows the role. So a refusal counts
        # only once nodes can be read, and never for a kind that has been.
        may_lack = not (self._kind in FOR_ROOM or self._resource_version)
        may_lack &= _NODES.kind not in self._view.awaited
        resource = served(self._kind, self._connection.resources)
        self._models, self._mark = Models(self._kind, self._view), None
        try:
            self._view.put_all(self._kind, self._entries(resource) if resource else ())
        except Forbidden:
            if may_lack:
                self._view.forbid(self._kind)
                self._view.confirm(self._kind, began)
            raise
        self._resource = resource
        self._view.confirm(self._kind, began)
        if not resource:
            sleep(self._seconds)  # An upgrade may bring it.

    def _entries(self, resource: Resource) -> Iterator[Entry]:
        """A long list is watched meanwhile, since the API server soon forgets its changes."""
        header = {"apiVersion": resource.api_version, "kind": resource.kind}
        changes: list[Entry] = []
        for number, page in enumerate(self._connection.pages(resource)):
            if not number:
                self._resource_version, watched = page["metadata"]["resourceVersion"], monotonic()
            elif monotonic() > watched + 3 * self._seconds:
                changes += self._changes(resource, _BRIEF_WATCH_SECONDS)
                watched = monotonic()
            items = page.get("items") or ()
            yield from filter(None, (self._models.entry(header | obj) for obj in items))
        yield from changes

    def _check_history(self, resource: Resource) -> None:
        """After a restore of etcd, a watch from a later resourceVersion would merely be quiet."""
        if self._connection.resource_version(resource) < int(self._resource_version):
            raise Expired
        self._was_cut_off = False

    def _watch(self, resource: Resource, began: float) -> None:
        """A watch ends on time even if it is behind. So a busy one must pass a mark instead."""
        heard = began
        for key, obj in self._changes(resource, self._seconds):
            self._view.put(self._kind, key, obj)
            heard = monotonic()
            if self._mark and int(self._resource_version) >= self._mark.resource_version:
                self._view.confirm(self._kind, self._mark.moment)
                self._mark = None
        ended = min(monotonic(), began + self._seconds)
        if ended - heard >= _QUIET_SHARE * self._seconds:
            self._view.confirm(self._kind, ended)
            self._mark = None
        elif not self._mark:
            self._mark = _Mark(monotonic(), self._connection.resource_version(resource))
        sleep(max(0, began + _FIRST_PAUSE_SECONDS - monotonic()))

    def _changes(self, resource: Resource, seconds: int) -> Iterator[Entry]:
        for change, obj in self._connection.watch(resource, self._resource_version, seconds):
            self._resource_version = obj["metadata"]["resourceVersion"]
            if change != "BOOKMARK":
                yield from filter(None, [self._models.entry(obj, is_deleted=change == "DELETED")])
