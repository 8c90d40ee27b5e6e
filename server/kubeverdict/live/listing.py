"""Reads a cluster once."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache

import orjson

from kubeverdict.cluster import Cluster
from kubeverdict.decoding.document import Document
from kubeverdict.engine.sources import Parsed
from kubeverdict.live.connection import Connection, Json, Resource
from kubeverdict.live.errors import Forbidden, NotFound
from kubeverdict.live.kinds import FOR_ROOM, VERSIONS_OF, served
from kubeverdict.releases.snapshot_fields import FORBIDDEN


class Listing:
    """Each method raises LiveError."""

    def __init__(
        self,
        connection: Connection,
        namespaces: Collection[str] | None = None,
        everywhere: Collection[str] = (),
    ) -> None:
        """With `namespaces`, it cannot tell of room. Elsewhere it reads only the `everywhere`."""
        self._connection, self._namespaces, self._everywhere = connection, namespaces, everywhere
        self._resources = cache(connection.resources)
        self._listed: set[tuple[str, str]] = set()
        self.forbidden: list[str] = []
        """The kinds that could not be listed, so far."""

    def lists(self) -> Iterator[Json]:
        """Typed lists, as in a snapshot: after a kind's pages, an empty one says that is all."""
        for name, versions in VERSIONS_OF.items():
            resource = served(name, self._resources)
            if resource and self._is_narrowed(resource):
                for namespace in filter(_is_step, self._namespaces or ()):
                    yield from self._pages(resource, namespace)
                continue
            if resource:
                yield from self._pages(resource, "")
            if name not in self.forbidden:
                yield _typed_list((resource or versions[0]).api_version, name, [])

    def documents(self) -> Iterator[Parsed]:
        # Only the items are measured, as they are opened.
        return (Parsed(Document(each, 0), origin=self._connection.host) for each in self.lists())

    def mark_listed(self, cluster: Cluster) -> None:
        """No list can say that just one namespace has nothing of a kind."""
        cluster.listed |= self._listed

    def stored(self, parsed: Parsed, default_namespace: str) -> Parsed | None:
        """The whole object that the cluster has of that name."""
        (api_version, kind), (namespace, name, _) = parsed.header(), parsed.names()
        if not (_is_step(namespace := namespace or default_namespace) and _is_step(name)):
            return None
        if not (resource := self.resource(api_version, kind)):
            return None
        try:
            found = self._connection.get(resource.path(namespace, name))
        except NotFound:
            return None
        return as_parsed(found, self._connection.host)

    def resource(self, api_version: str, kind: str) -> Resource | None:
        """None unless the cluster serves it."""
        steps = api_version.split("/")
        is_path = len(steps) <= 2 and all(map(_is_step, steps))
        return self._resources(api_version).get(kind) if is_path else None

    def _is_narrowed(self, resource: Resource) -> bool:
        if not resource.is_namespaced or self._namespaces is None:
            return False
        if resource.kind in self._everywhere:
            with suppress(Forbidden):
                next(self._connection.pages(resource, ""))
                return False
            self.forbidden.append(f"{resource.kind} in other namespaces")
        return True

    def _pages(self, resource: Resource, namespace: str) -> Iterator[Json]:
        name, has_begun = resource.kind, False
        try:
            for page in self._connection.pages(resource, namespace):
                has_begun = True
                if items := page.get("items"):
                    yield _typed_list(resource.api_version, name, items)
        except Forbidden:
            if has_begun or (name in FOR_ROOM and self._namespaces is None):
                raise
            if name not in self.forbidden:
                self.forbidden.append(name)
                yield {"apiVersion": FORBIDDEN, "kind": name}
        else:
            self._listed.add((name, namespace))


def as_parsed(obj: Json, origin: str = "") -> Parsed:
    return Parsed(Document(obj, len(orjson.dumps(obj))), origin=origin)


def _is_step(name: str) -> bool:
    """Of a path. No object is stored under any other name."""
    return name not in ("", ".", "..") and "/" not in name and "%" not in name


def _typed_list(api_version: str, kind: str, items: list[Json]) -> Json:
    return {"apiVersion": api_version, "kind": f"{kind}List", "items": items}
