"""A bound on work that can grow faster than its request, as terms times nodes do."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from kubeverdict.budget import Budget

_Item = TypeVar("_Item")


class LimitError(Exception):
    """The work has reached its limit."""

    def __init__(self, steps: int = 0) -> None:
        self.steps = steps
        """The least that it would take, where that is known."""


class LimitedBudget(Budget):
    """A part of the request's budget, which is `whole`."""

    __slots__ = ("_left", "_steps", "whole")

    def __init__(self, whole: Budget, steps: int) -> None:
        self.whole, self._steps, self._left = whole, steps, steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitError(self._steps - self._left)
        self.whole.spend(steps)

    def over(self, items: Collection[_Item], steps: int) -> Iterable[_Item]:
        """Refuses a loop that would pass the limit, before it begins."""
        if (needed := steps * len(items)) > self._left:
            raise LimitError(self._steps - self._left + needed)
        self._left -= needed
        return self.whole.over(items, steps)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """The work inside has a limit of its own, half as high."""
        left, self._left = self._left, self._steps // 2
        yield
        self._left = left
