"""A unary call, as its handler sees it."""

import math
import threading
from dataclasses import dataclass, field
from time import monotonic

from kubeverdict.engine import Abandoned
from kubeverdict.server.threads.allowance import Allowance
from kubeverdict.server.threads.core import Rpc
from kubeverdict.server.threads.refusals import Overloaded
from kubeverdict.server.threads.transfers import Transfers

# A call does this much before it needs a turn or an allowance, so that a small one never waits.
_FREE_SECONDS = 0.002
_FREE_STEPS = 10_000
_TURN_SECONDS = 0.01
# A single charge of this many steps stands for long work with no checkpoint, such as parsing.
_LONG_STRETCH_STEPS = 65_536
# A caller gives up by its own clock, a little before the deadline that the server was told.
_DEADLINE_SLACK_SECONDS = 0.05


class FairLock:
    """A lock that the thread which releases it cannot take again ahead of one that waits."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_in_line = threading.Lock()

    def acquire(self) -> None:
        with self._next_in_line:
            self._lock.acquire()

    def release(self) -> None:
        self._lock.release()


@dataclass(frozen=True)
class Shared:
    """What calls compete for."""

    allowance: Allowance
    transfers: Transfers = field(default_factory=Transfers)
    turns: FairLock = field(default_factory=FairLock)
    long_turns: FairLock = field(default_factory=FairLock)


class Call:
    """Long calls take turns to run, so that a small one competes for the GIL with at most two."""

    def __init__(self, rpc: Rpc, queued_at: float, shared: Shared) -> None:
        self.rpc = rpc
        self.queued_at = queued_at
        self.started_at = monotonic()
        self.uploading = False
        self.preempted_among = 0
        """Set to the number of held threads, to end this call at its next turn."""
        self._shared = shared
        self._steps = 0
        self._turns = shared.turns
        self._has_turn = False
        self._turn_ends = 0.0

    def receive(self) -> bytes | None:
        """Waits for the request, as it was sent. None if there is none. Raises Abandoned."""
        self.uploading = True
        try:
            request = self._shared.transfers.receive(self.rpc.read, self.rpc.cancel_upload)
            if request is None:
                # The news of a cancellation can be behind that of the read, but not of the next.
                self.rpc.read()
        finally:
            self.uploading = False
        self._raise_if_ended()
        return request

    def deadline_passed(self) -> bool:
        return self.rpc.seconds_left() < _DEADLINE_SLACK_SECONDS

    def checkpoint(self, steps: int) -> None:
        """For long work to call often. Gives way to other calls, and raises Abandoned."""
        self._steps += steps
        if self._steps > _FREE_STEPS:
            self._shared.allowance.claim(self, self._steps, self._stand_aside)
        if steps >= _LONG_STRETCH_STEPS:
            self._end_turn()
            self._turns = self._shared.long_turns
            self._wait_for_turn()
        elif not self._turn_ends:
            self._turn_ends = monotonic() + _FREE_SECONDS
        elif monotonic() > self._turn_ends:
            self._wait_for_turn()

    def end(self) -> None:
        self._end_turn()
        if self._steps > _FREE_STEPS:
            self._shared.allowance.release(self)

    def _stand_aside(self) -> None:
        self._end_turn()
        self._turn_ends = -math.inf  # So that it asks for a turn when it goes on.
        self._raise_if_ended()

    def _wait_for_turn(self) -> None:
        self._end_turn()
        self._turns.acquire()
        self._has_turn = True
        self._raise_if_ended()
        self._turn_ends = monotonic() + _TURN_SECONDS

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._turns.release()

    def _raise_if_ended(self) -> None:
        if not self.rpc.active:
            raise Abandoned
        if threads := self.preempted_among:
            raise Overloaded(f"long calls hold {threads} threads", "max_threads", threads)
