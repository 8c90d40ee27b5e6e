"""One request's account of its work. Private."""

import functools
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import Any, TypeVar

Checkpoint = Callable[[int], None]
"""Called now and then with the steps since last time. It may raise to end the work.

It may also wait for other calls, so nothing that spends may hold a lock.
"""

_STEPS_BETWEEN_CHECKPOINTS = 1000
_Item = TypeVar("_Item")


def never_cancel(steps: int) -> None:
    pass


class cached_property(functools.cached_property[_Item]):  # noqa: TID251
    """Without the lock that all instances share in Python 3.11."""

    def __init__(self, compute: Callable[[Any], _Item]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()


class OverBudget(Exception):
    def __init__(self, budget: "Budget", steps: int) -> None:
        self.budget, self.steps = budget, steps


class Budget:
    """Work is counted in steps of about a microsecond, so that every machine counts alike.

    A part of the work can have a budget of its own, whose checkpoint is the whole one's `spend`.
    """

    __slots__ = ("_checkpoint", "_settled", "_until_checkpoint", "limit")

    def __init__(self, checkpoint: Checkpoint = never_cancel, limit: float = math.inf) -> None:
        self._checkpoint, self.limit = checkpoint, limit
        self._until_checkpoint = _STEPS_BETWEEN_CHECKPOINTS
        self._settled = 0

    @property
    def spent(self) -> int:
        return self._settled + _STEPS_BETWEEN_CHECKPOINTS - self._until_checkpoint

    def spend(self, steps: int) -> None:
        """Here a long call gives way to others, or learns that its caller has gone.

        Past the limit, each call raises OverBudget.
        """
        self._until_checkpoint -= steps
        if self._until_checkpoint <= 0:
            total = self._settled + _STEPS_BETWEEN_CHECKPOINTS - self._until_checkpoint
            if total > self.limit:
                raise OverBudget(self, total)
            self.settle()

    def over(self, items: Collection[_Item], steps: int) -> Iterable[_Item]:
        """For a loop that takes `steps` for each item. A long one is charged as it goes."""
        if (left := self._until_checkpoint - len(items) * steps) <= 0:
            return chain.from_iterable(self._in_batches(items, steps))
        self._until_checkpoint = left
        return items

    def over_all(self, items: Collection[_Item], steps: int) -> Iterable[_Item]:
        """For a loop that never ends early. One that would pass the limit does not begin."""
        if (total := self._settled + len(items) * steps) > self.limit:
            raise OverBudget(self, total)
        return self.over(items, steps)

    def unless_left(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """For a quick pass that is paid for already. It ends only if the caller has gone."""
        left = iter(items)
        while batch := list(islice(left, _STEPS_BETWEEN_CHECKPOINTS)):
            yield from batch
            if len(batch) == _STEPS_BETWEEN_CHECKPOINTS:
                self._checkpoint(0)

    def go_on_for(self, steps: int) -> None:
        """The next so many steps pass no checkpoint, and so give way to no other call."""
        self._until_checkpoint += steps
        self._settled += steps

    def settle(self) -> None:
        """Tells the checkpoint of all that it has not heard of."""
        steps = _STEPS_BETWEEN_CHECKPOINTS - self._until_checkpoint
        self._until_checkpoint = _STEPS_BETWEEN_CHECKPOINTS
        self._settled += steps
        self._checkpoint(steps)

    def _in_batches(self, items: Iterable[_Item], steps: int) -> Iterator[list[_Item]]:
        left, size = iter(items), max(_STEPS_BETWEEN_CHECKPOINTS // (10 * steps or 1), 1)
        while batch := list(islice(left, size)):
            self.spend(len(batch) * steps)
            yield batch
