"""ValidationService: passes each call's request to the engine, and counts how the call ends."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from google.protobuf.message import Message
from grpc import StatusCode

from kubeverdict.engine import Abandoned, Engine, RequestError, parse_request
from kubeverdict.server import logs
from kubeverdict.server.metrics import Metrics
from kubeverdict.server.refusal_log import RefusalLog
from kubeverdict.server.settings import Settings
from kubeverdict.server.threads import Call, GrpcServer, Overloaded, Rpc, TooLarge, inflate
from kubeverdict.v1 import service_pb2 as api

SERVICE_NAME = api.DESCRIPTOR.services_by_name["ValidationService"].full_name

# Larger requests count towards --max-working-bytes.
_LARGE_BYTES = 256 * 1024
# Parsing is quick, but a dense message grows 64-fold, so it is charged by the memory it may take.
_BYTES_IN_A_STEP = 4
_REFUSALS = (StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED)


class ValidationService:
    def __init__(
        self, engine: Engine, metrics: Metrics, refusals: RefusalLog | None, settings: Settings
    ) -> None:
        self._engine = engine
        self._metrics = metrics
        self._refusals = refusals
        self._settings = settings
        self._working_bytes = 0
        self._working_lock = threading.Lock()
        self._overloaded = logs.ThrottledWarning("overloaded, so calls are being refused")

    def add_to(self, server: GrpcServer) -> None:
        engine = self._engine
        self._add(server, "Validate", api.ValidateRequest, engine.validate)
        self._add(server, "ValidateUpdate", api.ValidateUpdateRequest, engine.validate_update)
        self._add(server, "ValidateBatch", api.ValidateBatchRequest, engine.validate_batch)
        self._add(server, "RankNodes", api.RankNodesRequest, engine.rank_nodes)
        self._add(server, "Fit", api.FitRequest, engine.fit)

    def _add(
        self,
        server: GrpcServer,
        name: str,
        request_type: type[Message],
        engine_method: Callable[..., Message],
    ) -> None:
        metrics, refusals = self._metrics.for_method(SERVICE_NAME, name), self._refusals
        limit, parsed_limit = self._settings.max_message_bytes, self._settings.max_parsed_bytes

        def answer(data: bytes, call: Call) -> tuple[bytes, StatusCode]:
            data = inflate(data, limit, lambda size: call.checkpoint(size // _BYTES_IN_A_STEP))
            request = parse_request(request_type, data, parsed_limit, call.checkpoint)
            response = engine_method(request, checkpoint=call.checkpoint)
            counted = StatusCode.OK
            for failure in _failures(response):
                if failure.code == StatusCode.INTERNAL.value[0]:
                    counted = StatusCode.INTERNAL  # The caller gets OK, but metrics must show it.
                elif refusals:
                    refusals.request_refused(StatusCode.INVALID_ARGUMENT, failure.message)
            return response.SerializeToString(), counted

        def respond(call: Call) -> tuple[StatusCode, bytes]:
            metrics.started.inc()
            if refusals:
                refusals.begin_call(name, call.rpc.peer())
            try:
                data = call.receive()
                if data is None:
                    raise RequestError("", "the call has no request message")
                metrics.received.inc()
                if _LARGE_BYTES < len(data) <= limit:
                    with self._reserve(len(data)):
                        response, code = answer(data, call)
                else:
                    response, code = answer(data, call)
            except Exception as error:
                code, details = self._status(error, name, call)
                metrics.count_end(code, monotonic() - call.queued_at)
                if refusals and code in _REFUSALS:
                    refusals.request_refused(code, details)
                return code, details.encode(errors="backslashreplace")
            metrics.sent.inc()
            metrics.count_end(code, monotonic() - call.queued_at)
            return StatusCode.OK, response

        def count_refusal(rpc: Rpc) -> None:
            metrics.started.inc()
            metrics.count_end(StatusCode.RESOURCE_EXHAUSTED, 0)
            self._overloaded.warn(max_waiting_calls=self._settings.max_waiting_calls)
            if refusals:
                refusals.begin_call(name, rpc.peer())
                refusals.request_refused(StatusCode.RESOURCE_EXHAUSTED, "the server is overloaded")

        server.add_unary(f"/{SERVICE_NAME}/{name}", respond, count_refusal)

    @contextmanager
    def _reserve(self, size: int) -> Iterator[None]:
        """Bounds the bytes of the large requests that are in work, or wait to be."""
        with self._working_lock:
            total, limit = self._working_bytes + size, self._settings.max_working_bytes
            if self._working_bytes and total > limit:
                found = f"this call would make {total} bytes of large requests in work"
                raise Overloaded(found, "max_working_bytes", limit)
            self._working_bytes = total
        try:
            yield
        finally:
            with self._working_lock:
                self._working_bytes -= size

    def _status(self, error: Exception, method: str, call: Call) -> tuple[StatusCode, str]:
        match error:
            case RequestError():
                return StatusCode.INVALID_ARGUMENT, str(error)
            case TooLarge():
                return StatusCode.RESOURCE_EXHAUSTED, str(error)
            case Overloaded():
                self._overloaded.warn(**error.facts)
                return StatusCode.RESOURCE_EXHAUSTED, str(error)
            case Abandoned() if call.deadline_passed():
                return StatusCode.DEADLINE_EXCEEDED, "the deadline has passed"
            case Abandoned():
                return StatusCode.CANCELLED, "the call was cancelled"
        logs.bug(error, method=method)
        return StatusCode.INTERNAL, "a bug in kubeverdict; the server's log has the trace"


def _failures(response: Message) -> list[api.ValidateBatchResponse.Failure]:
    if not isinstance(response, api.ValidateBatchResponse):
        return []
    return [result.failure for result in response.results if result.HasField("failure")]
