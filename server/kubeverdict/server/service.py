"""ValidationService: the path of one call, from its bytes to the engine and back."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc import ServicerContext, StatusCode

from kubeverdict.engine import Abandoned, Engine, RequestError
from kubeverdict.server import logs
from kubeverdict.server.metrics import Metrics
from kubeverdict.server.pool import Displaced, Pool, Worker, current_worker
from kubeverdict.server.routing import Route, refusal
from kubeverdict.server.settings import Settings
from kubeverdict.v1 import service_pb2 as api

SERVICE_NAME = api.DESCRIPTOR.services_by_name["ValidationService"].full_name

# Larger requests are counted against a budget, and unpacked one at a time.
_LARGE_BYTES = 256 * 1024
# A caller gives up by its own clock, which runs a little ahead of the deadline that it sent.
_DEADLINE_SLACK_SECONDS = 0.05


class _NoRoom(Exception):
    """The request is too large, by itself or with the others."""


class ValidationService:
    def __init__(self, engine: Engine, pool: Pool, metrics: Metrics, settings: Settings) -> None:
        self._engine = engine
        self._pool = pool
        self._metrics = metrics
        self._settings = settings
        self._working_bytes = 0
        self._working_lock = threading.Lock()
        self._overloaded = logs.Recurring("overloaded, so calls are being refused")

    def routes(self) -> dict[str, Route]:
        engine = self._engine
        methods: dict[str, tuple[type[Message], Callable[..., Message]]] = {
            "Validate": (api.ValidateRequest, engine.validate),
            "ValidateUpdate": (api.ValidateUpdateRequest, engine.validate_update),
            "ValidateBatch": (api.ValidateBatchRequest, engine.validate_batch),
            "RankNodes": (api.RankNodesRequest, engine.rank_nodes),
        }
        return {f"/{SERVICE_NAME}/{name}": self._route(name, *methods[name]) for name in methods}

    def _route(self, name: str, request_type: type[Message], ask: Callable[..., Message]) -> Route:
        counts = self._metrics.method(SERVICE_NAME, name)
        waiting, max_waiting = self._pool.jobs.qsize, self._settings.max_waiting_calls
        small_bytes = min(_LARGE_BYTES, self._settings.max_message_bytes)

        def answer(data: bytes, worker: Worker) -> bytes:
            try:
                request = request_type.FromString(data)
            except DecodeError:
                raise RequestError("", f"the message is not a {request_type.__name__}") from None
            return ask(request, checkpoint=worker.checkpoint).SerializeToString()

        def handle(requests: Iterator[bytes], context: ServicerContext) -> bytes:
            worker = current_worker()
            counts.started += 1
            try:
                data = worker.receive(requests, context)
                if data is None:
                    raise _no_request(context)
                counts.received += 1
                if len(data) <= small_bytes:
                    response = answer(data, worker)
                else:
                    with self._room_for(len(data)):
                        worker.wait_for_turn(large=True)
                        response = answer(data, worker)
            except Exception as error:
                code, details = self._status(error, name, context)
                counts.count_failed(code, worker.arrived)
                context.abort(code, details)
            counts.count_answered(worker.arrived, worker.met_bug)
            return response

        def count_refusal() -> None:
            counts.started += 1
            counts.count_failed(StatusCode.RESOURCE_EXHAUSTED, monotonic())
            self._overloaded.warn(max_waiting_calls=max_waiting)

        # As a stream of bytes, which unary callers cannot tell apart: grpcio then leaves the read
        # to the handler, which can give up on it, and can count a request that it cannot parse.
        handler: grpc.RpcMethodHandler[Any, Any] = grpc.stream_unary_rpc_method_handler(handle)
        reason = (
            f"the server is overloaded: this call would make {max_waiting + 1} that wait for a "
            f"thread, and the limit is {max_waiting}; try again later"
        )
        return Route(lambda: waiting() >= max_waiting, handler, refusal(reason, count_refusal))

    @contextmanager
    def _room_for(self, size: int) -> Iterator[None]:
        """Bounds the memory of the large requests that are being worked on."""
        if size > (limit := self._settings.max_message_bytes):
            raise _NoRoom(f"the message has {size} bytes, and the limit is {limit}")
        with self._working_lock:
            total, limit = self._working_bytes + size, self._settings.max_working_bytes
            if self._working_bytes and total > limit:
                self._overloaded.warn(max_working_bytes=limit)
                raise _NoRoom(
                    f"the server is overloaded: this call would make {total} bytes of large "
                    f"requests in work, and the limit is {limit}; try again later"
                )
            self._working_bytes = total
        try:
            yield
        finally:
            with self._working_lock:
                self._working_bytes -= size

    def _status(
        self, error: Exception, method: str, context: ServicerContext
    ) -> tuple[StatusCode, str]:
        match error:
            case RequestError():
                return StatusCode.INVALID_ARGUMENT, str(error)
            case _NoRoom():
                return StatusCode.RESOURCE_EXHAUSTED, str(error)
            case Displaced():
                limit = self._settings.max_threads
                self._overloaded.warn(max_threads=limit)
                return StatusCode.RESOURCE_EXHAUSTED, (
                    f"the server is overloaded: long calls hold {limit} threads, "
                    f"and the limit is {limit}; try again later"
                )
            case Abandoned() | grpc.RpcError():
                if context.time_remaining() < _DEADLINE_SLACK_SECONDS:
                    return StatusCode.DEADLINE_EXCEEDED, "the deadline has passed"
                return StatusCode.CANCELLED, "the call was cancelled"
        logs.bug(error, method=method)
        return StatusCode.INTERNAL, "a bug in kubeverdict; the server's log has the trace"


def report_item_bug(error: Exception) -> None:
    current_worker().met_bug = True
    logs.bug(error, method="ValidateBatch")


def _no_request(context: ServicerContext) -> Exception:
    return (
        RequestError("", "the call has no request message") if context.is_active() else Abandoned()
    )
