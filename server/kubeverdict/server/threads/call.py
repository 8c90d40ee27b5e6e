"""A unary call, as its handler sees it."""

import threading
from collections.abc import Iterator
from time import monotonic

import grpc

from kubeverdict.engine import Abandoned

# A call works this long before it needs a turn, so that a small one never waits for one.
_FREE_SECONDS = 0.002
_TURN_SECONDS = 0.01
# A caller gives up by its own clock, a little before the deadline that the server was told.
_DEADLINE_SLACK_SECONDS = 0.05


class Preempted(Abandoned):
    """Ends a long call, because long calls hold every thread while others wait."""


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


class Call:
    """Long calls take turns to run, so that a small one competes for the GIL with at most two."""

    def __init__(
        self,
        requests: Iterator[bytes],
        context: grpc.ServicerContext,
        queued_at: float,
        turns: FairLock,
        large_turns: FairLock,
    ) -> None:
        self.context = context
        self.queued_at = queued_at
        self.started_at = monotonic()
        self.uploading = False
        self.preempted = False
        self._requests = requests
        self._turns, self._large_turns = turns, large_turns
        self._has_turn = False
        self._turn_ends = 0.0

    def receive(self) -> bytes | None:
        """Waits for the request. None if the caller sent none. Raises Abandoned."""
        self.uploading = True
        try:
            request = next(self._requests, None)
        except grpc.RpcError:
            raise Abandoned from None
        finally:
            self.uploading = False
        if request is None and not self.context.is_active():
            raise Abandoned
        return request

    def deadline_passed(self) -> bool:
        return self.context.time_remaining() < _DEADLINE_SLACK_SECONDS

    def checkpoint(self, steps: int) -> None:
        """For long work to call often. Gives way to other calls, and raises Abandoned."""
        if not self._turn_ends:
            self._turn_ends = monotonic() + _FREE_SECONDS
        elif monotonic() > self._turn_ends:
            self._wait_for_turn()

    def queue_as_large(self) -> None:
        """Waits for a turn among large requests, whose parsing has no checkpoint for seconds."""
        self.end_turn()
        self._turns = self._large_turns
        self._wait_for_turn()

    def end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._turns.release()

    def _wait_for_turn(self) -> None:
        self.end_turn()
        self._turns.acquire()
        self._has_turn = True
        if not self.context.is_active():
            raise Abandoned
        if self.preempted:
            raise Preempted
        self._turn_ends = monotonic() + _TURN_SECONDS
