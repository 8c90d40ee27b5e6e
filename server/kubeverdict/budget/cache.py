"""Keeps what was costly to compile, within a bound on memory."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Generic, Protocol, TypeVar
from weakref import WeakSet


class Weighed(Protocol):
    @property
    def steps(self) -> int:
        """What making it was charged. The memory that it holds grows alike."""


_Value = TypeVar("_Value", bound=Weighed)


class Cache(Generic[_Value]):
    """It drops its oldest entries, so that a hit takes no lock and no bookkeeping."""

    def __init__(self, most_steps: int) -> None:
        self._entries: dict[Hashable, _Value] = {}
        self._most_steps, self._steps, self._lock = most_steps, 0, Lock()
        self.get = self._entries.get
        _caches.add(self)

    def keep(self, key: Hashable, value: _Value) -> _Value:
        with self._lock:
            if self._entries.setdefault(key, value) is value:
                self._steps += value.steps
            while self._steps > self._most_steps and len(self._entries) > 1:
                self._steps -= self._entries.pop(next(iter(self._entries))).steps
        return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._steps = 0


_caches: WeakSet[Cache[Any]] = WeakSet()
_clearers: list[Callable[[], object]] = []


def clear_too(*clearers: Callable[[], object]) -> None:
    """For large caches that are a library's."""
    _clearers.extend(clearers)


def clear_caches() -> None:
    for cache in list(_caches):
        cache.clear()
    for clear in _clearers:
        clear()
