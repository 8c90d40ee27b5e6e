"""Unary calls, made straight on gRPC's core.

grpcio's own way, with its contexts and conditions, costs a small call as much as judging it does.
Its server still owns the ports, the streams and the one thread on which all callbacks here run.
They must neither block nor raise.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import grpc
from grpc import StatusCode
from grpc._cython import cygrpc  # type: ignore[attr-defined]

_NO_FLAGS = 0
# What grpcio's loop expects of a callback: a call of its own that has ended, and more callbacks.
_Done = tuple[None, tuple[()]]
_DONE: _Done = (None, ())


class Rpc:
    """One call, from its headers to its status."""

    __slots__ = ("_arrived", "_call", "_details", "_message", "_on_end", "active", "reading")

    def __init__(self, event: Any) -> None:
        self._call, self._details = event.call, event.call_details
        self._arrived = threading.Lock()
        self._message: bytes | None = None
        self.reading = False
        self.active = True
        """Until its caller has gone, or it is cancelled."""
        self._start(self._closed, cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS))

    def start_reading(self) -> None:
        """Until then, flow control keeps a large request in its client."""
        self.reading = self._arrived.acquire()
        self._start(self._received, cygrpc.ReceiveMessageOperation(_NO_FLAGS))

    def read(self) -> bytes | None:
        """Waits for the next message. None if there is no more, or if the call was cancelled."""
        if not self.reading:
            self.start_reading()
        with self._arrived:
            message, self._message, self.reading = self._message, None, False
        return message

    def finish(self, code: StatusCode, content: bytes, on_end: Callable[[], object]) -> None:
        """`content` is the response, or the text of an error. `on_end` hears when it is sent."""
        self._on_end = on_end
        if not self.active:
            on_end()
            return
        headers = cygrpc.SendInitialMetadataOperation(None, _NO_FLAGS)
        if code is StatusCode.OK:
            response = cygrpc.SendMessageOperation(content, _NO_FLAGS)
            status = cygrpc.SendStatusFromServerOperation(None, 0, b"", _NO_FLAGS)
            self._start(self._sent, headers, response, status)
        else:
            status = cygrpc.SendStatusFromServerOperation(None, code.value[0], content, _NO_FLAGS)
            self._start(self._sent, headers, status)

    def cancel(self, code: StatusCode, details: str) -> None:
        """From any thread."""
        self._call.cancel(code.value[0], details.encode())

    def cancel_upload(self, code: StatusCode, details: str) -> None:
        """Spares a message that has arrived, though the news of it is still in grpcio's queue."""

        def after_the_news(event: Any) -> _Done:
            if self._arrived.locked():
                self.cancel(code, details)
            return _DONE

        self._start(after_the_news)

    def peer(self) -> str:
        address: bytes = self._call.peer()
        return address.decode(errors="replace")

    def seconds_left(self) -> float:
        deadline: float = self._details.deadline
        return deadline - time.time()

    def _start(self, callback: Callable[[Any], _Done], *operations: object) -> None:
        self._call.start_server_batch(operations, callback)

    def _received(self, event: Any) -> _Done:
        self._message = event.batch_operations[0].message()
        self._arrived.release()
        return _DONE

    def _closed(self, event: Any) -> _Done:
        self.active = False
        return _DONE

    def _sent(self, event: Any) -> _Done:
        self._on_end()
        del self._on_end  # It may refer to this call.
        return _DONE


class Method:
    """Hands each call of one method to `accept`. It has a queue of its own in the core."""

    def __init__(self, server: grpc.Server, path: str, accept: Callable[[Rpc], None]) -> None:
        """Before the server starts."""
        self._state = server._state  # type: ignore[attr-defined]
        self._path, self._accept = path, accept
        self._state.server.register_method(path)

    def listen(self) -> None:
        """Asks the core for the next call, once the server has started."""
        core, queue = self._state.server, self._state.completion_queue
        with self._state.lock:
            if self._state.stage.value == "started":
                core.request_registered_call(queue, queue, self._path, self._called)

    def _called(self, event: Any) -> _Done:
        if event.success:
            self._accept(Rpc(event))
            self.listen()
        return _DONE


def canceller(context: grpc.ServicerContext) -> Callable[[StatusCode, str], None]:
    """`Rpc.cancel`, for a stream. grpcio's own `cancel` takes no status."""
    call = context._rpc_event.call  # type: ignore[attr-defined]
    return lambda code, details: call.cancel(code.value[0], details.encode())
