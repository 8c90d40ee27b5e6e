"""The bound on the search for devices."""

from collections.abc import Iterator
from contextlib import contextmanager

from kubeverdict.budget import Budget


class LimitError(Exception):
    """The work has reached its limit."""


class LimitedBudget(Budget):
    """A part of the request's budget, which is `whole`."""

    __slots__ = ("_left", "_steps", "whole")

    def __init__(self, whole: Budget, steps: int) -> None:
        self.whole, self._steps, self._left = whole, steps, steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitError
        self.whole.spend(steps)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """The work inside has a limit of its own, half as high."""
        left, self._left = self._left, self._steps // 2
        yield
        self._left = left
