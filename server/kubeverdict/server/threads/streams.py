"""The threads of streaming calls, which a caller may keep open for ever."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from kubeverdict.server.threads.compression import inflate
from kubeverdict.server.threads.core import canceller
from kubeverdict.server.threads.executors import Executor, Job
from kubeverdict.server.threads.refusals import Overloaded, TooLarge
from kubeverdict.server.threads.transfers import Transfers

StreamMethod = Callable[[Iterator[Any], grpc.ServicerContext], Iterator[Message]]

SIDE_REQUEST_BYTES = 64 * 1024
"""The largest request for health or reflection, which holds no more than a name."""


class Streams(Executor):
    """Gives each stream a thread of its own, so that none takes a thread from the unary calls."""

    def __init__(self, transfers: Transfers) -> None:
        super().__init__()
        self._transfers = transfers
        self.running: set[threading.Thread] = set()
        self._open: set[grpc.ServicerContext] = set()
        self._closed = False

    def execute(self, job: Job) -> None:
        def run() -> None:
            try:
                job()
            finally:
                self.running.discard(thread)

        thread = threading.Thread(target=run, name="stream", daemon=True)
        self.running.add(thread)
        thread.start()

    def handler(
        self, request_type: type[Message], respond: StreamMethod
    ) -> grpc.RpcMethodHandler[bytes, bytes]:
        def parse(data: bytes) -> Message:
            return request_type.FromString(inflate(data, SIDE_REQUEST_BYTES))

        @self.assign
        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            self._open.add(context)
            if self._closed or not context.add_callback(lambda: self._open.discard(context)):
                self._open.discard(context)
                return
            read = partial(next, requests, None)
            messages = iter(partial(self._transfers.receive, read, canceller(context)), None)
            # Parsed here, since grpcio would answer a caller's bad bytes with INTERNAL.
            try:
                for response in respond(map(parse, messages), context):
                    yield response.SerializeToString()
            except DecodeError:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"not a {request_type.__name__}")
            except (TooLarge, Overloaded) as error:
                context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, str(error))

        return grpc.stream_stream_rpc_method_handler(handle)

    def close(self) -> None:
        """Cancels every stream, since a stopping server would wait for them until its timeout."""
        self._closed = True
        for context in self._open.copy():
            context.cancel()
