"""Bounds the memory of the calls in work, which grows with the steps that they have spent."""

import threading
from collections.abc import Callable, Hashable

from kubeverdict.server.threads.refusals import Overloaded

_LOOK_SECONDS = 0.05


class Allowance:
    """The oldest call may spend any number of steps. The others share `steps`, and then wait."""

    def __init__(self, steps: int, max_waiting: int) -> None:
        self._steps, self._max_waiting = steps, max_waiting
        self._granted: dict[Hashable, int] = {}  # Oldest first.
        self._waiting = 0
        self._released = threading.Condition(threading.Lock())

    def claim(self, call: Hashable, steps: int, while_waiting: Callable[[], None]) -> None:
        """Returns once the call may have spent `steps` in all. `while_waiting` may raise."""
        with self._released:
            self._granted.setdefault(call, 0)
            while (shared := self._shared_with(call, steps)) > self._steps:
                if self._waiting >= self._max_waiting:
                    found = f"this call would make {shared} steps of work beside the oldest call"
                    raise Overloaded(found, "max_working_steps", self._steps)
                while_waiting()
                self._waiting += 1
                self._released.wait(_LOOK_SECONDS)
                self._waiting -= 1
            self._granted[call] = steps

    def release(self, call: Hashable) -> None:
        with self._released:
            del self._granted[call]
            self._released.notify_all()

    def _shared_with(self, call: Hashable, steps: int) -> int:
        oldest, *others = self._granted
        if call is oldest:
            return 0
        return steps + sum(self._granted[other] for other in others if other is not call)
