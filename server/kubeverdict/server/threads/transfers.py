"""The messages on their way in or out, which gRPC's core holds whole and Python cannot measure."""

from collections.abc import Iterator
from time import monotonic

import grpc

from kubeverdict.engine import Abandoned
from kubeverdict.server.threads.refusals import Overloaded

_SLOW_SECONDS = 0.05


class Transfers:
    def __init__(self) -> None:
        self._begun: dict[grpc.ServicerContext, float] = {}  # Oldest first.
        self._last_reason = "", "", 0

    def receive(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes | None:
        """The next message, or None after the last. Raises Abandoned."""
        self._begun[context] = monotonic()
        try:
            # A cancelled call can look like one with no more messages, until the next read.
            request = next(requests, None)
            if request is None:
                next(requests, None)
        except grpc.RpcError:
            request = None
        if self._begun.pop(context, None) is None:
            raise Overloaded(*self._last_reason)
        if request is None and not context.is_active():
            raise Abandoned
        return request

    def sending(self, context: grpc.ServicerContext) -> None:
        """Counts the call's response as on its way, until the call ends."""
        self._begun[context] = monotonic()
        if not context.add_callback(lambda: self._forget(context)):
            self._forget(context)

    def shed(self, resident: int, limit: int) -> int:
        """Ends the slow ones with RESOURCE_EXHAUSTED, but for the oldest. Returns how many."""
        self._last_reason = f"it holds {resident} bytes of memory", "max_memory_bytes", limit
        details = str(Overloaded(*self._last_reason)).encode()
        since = monotonic() - _SLOW_SECONDS
        slow = [context for context, begun in self._begun.copy().items() if begun < since][1:]
        code = grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]
        for context in slow:
            if self._begun.pop(context, None) is not None:
                # The public `cancel` takes no status.
                context._rpc_event.call.cancel(code, details)  # type: ignore[attr-defined]
        return len(slow)

    def _forget(self, context: grpc.ServicerContext) -> None:
        self._begun.pop(context, None)
