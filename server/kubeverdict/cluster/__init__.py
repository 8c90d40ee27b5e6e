"""What is known of a cluster: its objects, and where there are no others. Private."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

Key = tuple[str, str]
"""A namespace, which is empty for a cluster-scoped kind, and a name."""
_Index = dict[str, dict[str, Any]]
_Derived = TypeVar("_Derived")

EVERYWHERE = None


class Cluster:
    """Objects by kind, namespace and name, each in the one version that rules and filters read."""

    __slots__ = (
        "_by_kind",
        "_by_namespace",
        "_derived",
        "_owned",
        "forbidden",
        "kept_room",
        "listed",
        "lost",
        "unread",
    )

    def __init__(self, below: "Cluster | None" = None) -> None:
        """A layer over `below`, which is complete by now, and which it never changes."""
        self._by_kind: dict[str, dict[Key, Any]] = dict(below._by_kind) if below else {}
        self._by_namespace: dict[str, _Index] = dict(below._by_namespace) if below else {}
        """For the kinds that have been asked for so."""
        self._derived: dict[str, tuple[object, Any]] = dict(below._derived) if below else {}
        """By kind, after the function that made it."""
        self._owned: set[str | tuple[str, str]] = set()
        """Kinds, and namespaces of a kind's index. The others are shared with the layer below."""
        self.kept_room: Any = below.kept_room if below else None
        """The KeptRoom of the server that holds it."""
        self.listed: set[tuple[str, str | None]] = set(below.listed) if below else set()
        """Each a kind and a namespace, or EVERYWHERE, with no objects but those that are here."""
        self.forbidden: set[str] = set(below.forbidden) if below else set()
        """The kinds that whoever read the cluster may not list."""
        self.lost: set[str] = set(below.lost) if below else set()
        """The kinds of which an object could not be read, or a page is missing."""
        self.unread: set[tuple[str, str]] = set(below.unread) if below else set()
        """The apiVersion and kind of objects that would count, were that version read."""

    def add(self, kind: str, key: Key, obj: Any) -> None:
        """It takes the place of an earlier object of its name."""
        self._own(kind)[key] = obj
        if kind in self._by_namespace:
            self._own_namespace(kind, key[0])[key[1]] = obj

    def remove(self, kind: str, key: Key) -> None:
        del self._own(kind)[key]
        if kind in self._by_namespace:
            del (names := self._own_namespace(kind, key[0]))[key[1]]
            if not names:
                del self._by_namespace[kind][key[0]]

    def replace(self, kind: str, objects: dict[Key, Any]) -> None:
        """All of that kind. It keeps `objects`, and may change it. Its layers share one index."""
        self._owned.add(kind)
        self._by_kind[kind], self._by_namespace[kind] = objects, _indexed(objects)
        self._derived.pop(kind, None)

    def _own(self, kind: str) -> dict[Key, Any]:
        self._derived.pop(kind, None)
        if kind not in self._owned:
            self._owned.add(kind)
            self._by_kind[kind] = self._by_kind.get(kind, {}).copy()
            if kind in self._by_namespace:
                self._by_namespace[kind] = self._by_namespace[kind].copy()
        return self._by_kind[kind]

    def _own_namespace(self, kind: str, namespace: str) -> dict[str, Any]:
        index = self._by_namespace[kind]
        if (kind, namespace) not in self._owned or namespace not in index:
            self._owned.add((kind, namespace))
            index[namespace] = index.get(namespace, {}).copy()
        return index[namespace]

    def objects(self, kind: str) -> Mapping[Key, Any]:
        return self._by_kind.get(kind, {})

    def within(self, kind: str, namespace: str) -> Mapping[str, Any]:
        """By name."""
        return self._index(kind).get(namespace, {})

    def derived(self, kind: str, make: Callable[[Mapping[Key, Any]], _Derived]) -> _Derived:
        """What `make` gives for the objects of that kind. It is kept until one of them changes."""
        kept: tuple[object, _Derived] | None = self._derived.get(kind)
        if not kept or kept[0] is not make:
            self._derived[kind] = kept = make, make(self.objects(kind))
        return kept[1]

    def changes_from(self, other: "Cluster", kind: str) -> Iterator[tuple[Key, Any]]:
        """Each object that is not the very one of `other`, and None for each that only that has."""
        own, others = self._index(kind), other._index(kind)
        for namespace in own | others:
            new, old = own.get(namespace, {}), others.get(namespace, {})
            if new is not old:
                changed = [name for name, obj in new.items() if old.get(name) is not obj]
                if len(old) + sum(name not in old for name in changed) > len(new):
                    changed += old.keys() - new.keys()
                yield from (((namespace, name), new.get(name)) for name in changed)

    def _index(self, kind: str) -> _Index:
        if (index := self._by_namespace.get(kind)) is None:
            index = self._by_namespace[kind] = _indexed(self.objects(kind))
        return index

    def lists(self, kind: str, namespace: str = "") -> bool:
        """Whether it has no objects of the kind there but those that are here."""
        return (kind, namespace) in self.listed or (kind, EVERYWHERE) in self.listed

    def lacks(self, kind: str, key: Key) -> bool:
        """Whether the object is known to be missing, and not merely left out of a snapshot."""
        return self.lists(kind, key[0]) and key not in self.objects(kind)

    def hidden(self, kinds: Iterable[str], namespace: str = "") -> list[str]:
        """Those that are forbidden, unless a later layer has listed them."""
        found = self.forbidden.intersection(kinds)
        return sorted(kind for kind in found if not self.lists(kind, namespace))

    def tells_of(self, kinds: frozenset[str]) -> bool:
        """Whether it has an object of one of them, or knows that there is none."""
        if not kinds.isdisjoint(self._by_kind):
            return True
        return bool(self.listed) and any(map(self.lists, kinds))


def _indexed(objects: Mapping[Key, Any]) -> _Index:
    index: _Index = {}
    for (namespace, name), obj in objects.items():
        index.setdefault(namespace, {})[name] = obj
    return index
