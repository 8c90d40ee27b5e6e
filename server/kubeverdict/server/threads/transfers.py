"""The messages on their way in or out, which gRPC's core holds whole and Python cannot measure."""

from collections.abc import Callable
from time import monotonic

from grpc import StatusCode

from kubeverdict.server.threads.refusals import Overloaded

Cancel = Callable[[StatusCode, str], None]
"""Ends a call. It also stands for the call's transfer."""

_SLOW_SECONDS = 0.05


class Transfers:
    def __init__(self) -> None:
        self._begun: dict[Cancel, float] = {}  # Oldest first.
        self._last_reason = "", "", 0

    def begin(self, cancel: Cancel) -> None:
        self._begun[cancel] = monotonic()

    def end(self, cancel: Cancel) -> bool:
        """Whether it was still under way."""
        return self._begun.pop(cancel, None) is not None

    def receive(self, read: Callable[[], bytes | None], cancel: Cancel) -> bytes | None:
        """Raises Overloaded if the upload is shed meanwhile."""
        self.begin(cancel)
        try:
            message = read()
        finally:
            was_shed = not self.end(cancel)
        if was_shed and message is None:
            raise Overloaded(*self._last_reason)
        return message

    def shed(self, resident: int, limit: int) -> int:
        """Ends the slow ones with RESOURCE_EXHAUSTED, but for the oldest. Returns how many."""
        self._last_reason = f"it holds {resident} bytes of memory", "max_memory_bytes", limit
        since = monotonic() - _SLOW_SECONDS
        slow = [cancel for cancel, begun in self._begun.copy().items() if begun < since][1:]
        for cancel in filter(self.end, slow):
            cancel(StatusCode.RESOURCE_EXHAUSTED, str(Overloaded(*self._last_reason)))
        return len(slow)
