"""Streams that a caller may keep open for ever: reflection, and health's Watch."""

from collections.abc import Callable, Iterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from kubeverdict.server.executors import ThreadPerCall
from kubeverdict.server.routing import Route, refusal


class Streams:
    """Each has a thread of its own, so none takes one from the calls."""

    def __init__(self, limit: int) -> None:
        self._executor = ThreadPerCall(limit)
        self._open: set[grpc.ServicerContext] = set()
        self._closed = False

    def route(
        self,
        request_type: type[Message],
        respond: Callable[[Iterator[Any], grpc.ServicerContext], Iterator[Message]],
    ) -> Route:
        @self._executor.runs
        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            self._open.add(context)
            if self._closed or not context.add_callback(lambda: self._open.discard(context)):
                self._open.discard(context)
                return
            # Parsed here, since grpcio would take a caller's bad bytes for a bug of ours.
            try:
                for response in respond(map(request_type.FromString, requests), context):
                    yield response.SerializeToString()
            except DecodeError:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"not a {request_type.__name__}")

        limit = self._executor.limit
        return Route(
            self._executor.is_full,
            grpc.stream_stream_rpc_method_handler(handle),
            refusal(f"this stream would make {limit + 1} of its kind, and the limit is {limit}"),
        )

    def close(self) -> None:
        """Ends them all, since a stopping server would wait for them until its time is up."""
        self._closed = True
        for context in self._open.copy():
            context.cancel()
