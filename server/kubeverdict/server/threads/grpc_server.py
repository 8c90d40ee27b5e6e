"""grpcio's server, with separate threads and limits for calls, probes and streams."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import grpc
from google.protobuf.message import DecodeError, Message
from grpc import StatusCode

from kubeverdict.engine import Abandoned
from kubeverdict.server import logs
from kubeverdict.server.memory import Memory
from kubeverdict.server.settings import Settings
from kubeverdict.server.threads.allowance import Allowance
from kubeverdict.server.threads.call import Call, Shared
from kubeverdict.server.threads.compression import inflate
from kubeverdict.server.threads.core import Method, Rpc
from kubeverdict.server.threads.executors import Executor
from kubeverdict.server.threads.options import core_options
from kubeverdict.server.threads.pool import HELD_SECONDS, Pool, Respond
from kubeverdict.server.threads.refusals import Overloaded, TooLarge
from kubeverdict.server.threads.streams import SIDE_REQUEST_BYTES, StreamMethod, Streams

_GIVE_BACK_SECONDS = 1
_THREADS_KEPT_FOR_SMALL_CALLS = 5


class GrpcServer:
    """Add methods and a port, then start it. A path is /SERVICE/METHOD."""

    def __init__(self, settings: Settings) -> None:
        self._max_waiting = settings.max_waiting_calls
        self._max_memory = settings.max_memory_bytes
        self._shedding = logs.ThrottledWarning("short of memory, so slow transfers are refused")
        max_aside = max(1, settings.max_threads - _THREADS_KEPT_FOR_SMALL_CALLS)
        self._shared = shared = Shared(Allowance(settings.max_working_steps, max_aside))
        self._calls = Pool(settings.threads, settings.max_threads, settings.upload_timeout, shared)
        self._probes = Pool(1, settings.max_threads, settings.upload_timeout, shared)
        self._streams: list[Streams] = []
        self._methods: list[Method] = []
        self._router = _Router()
        self._grpc = grpc.server(Executor(), [self._router], options=core_options(settings))

    def add_unary(self, path: str, respond: Respond, on_refused: Callable[[Rpc], None]) -> None:
        """Its calls are refused while too many wait for a thread. `on_refused` must not block."""
        limit = self._max_waiting
        found = f"this call would make {limit + 1} that wait for a thread"
        reason = str(Overloaded(found, "max_waiting_calls", limit)).encode()

        def accept(rpc: Rpc) -> None:
            if self._calls.jobs.qsize() < limit:
                self._calls.submit(respond, rpc)
            else:
                on_refused(rpc)
                rpc.finish(StatusCode.RESOURCE_EXHAUSTED, reason, lambda: None)

        self._methods.append(Method(self._grpc, path, accept))

    def add_probe(
        self, path: str, request_type: type[Message], respond: Callable[[Any], Message | None]
    ) -> None:
        """A unary method that does not wait behind the others. None stands for NOT_FOUND."""

        def answer(call: Call) -> tuple[StatusCode, bytes]:
            try:
                data = inflate(call.receive() or b"", SIDE_REQUEST_BYTES)
                response = respond(request_type.FromString(data))
            except DecodeError:
                return StatusCode.INVALID_ARGUMENT, f"not a {request_type.__name__}".encode()
            except (TooLarge, Overloaded) as error:
                return StatusCode.RESOURCE_EXHAUSTED, str(error).encode()
            except Abandoned:
                return StatusCode.CANCELLED, b"the call was cancelled"
            if response is None:
                return StatusCode.NOT_FOUND, b"no such service"
            return StatusCode.OK, response.SerializeToString()

        self._methods.append(Method(self._grpc, path, partial(self._probes.submit, answer)))

    def add_stream(
        self,
        paths: Iterable[str],
        request_type: type[Message],
        respond: StreamMethod,
        limit: int,
        when_full: StatusCode = StatusCode.RESOURCE_EXHAUSTED,
    ) -> None:
        """At most `limit` streams may be open on these paths together."""
        streams = Streams(self._shared.transfers)
        self._streams.append(streams)
        route = _Route(
            lambda: len(streams.running) >= limit,
            streams.handler(request_type, respond),
            _refusal(
                when_full,
                f"this stream would make {limit + 1} of its kind, and the limit is {limit}",
            ),
        )
        self._router.routes |= dict.fromkeys(paths, route)

    def add_port(self, address: str, credentials: grpc.ServerCredentials | None) -> int:
        """Returns the port's number. Raises RuntimeError, which does not give the cause."""
        if credentials:
            return self._grpc.add_secure_port(address, credentials)
        return self._grpc.add_insecure_port(address)

    def start(self) -> None:
        self._grpc.start()
        for method in self._methods:
            method.listen()
        threading.Thread(target=self._supervise, name="supervisor", daemon=True).start()

    def stop(self, grace: float) -> threading.Event:
        """Takes no more calls. The event is set once the accepted ones are done or cut off."""
        stopped = self._grpc.stop(grace)
        for streams in self._streams:
            streams.close()
        return stopped

    def has_calls(self) -> bool:
        """Whether any accepted call has yet to send all of its answer."""
        return bool(self._calls.unfinished)

    def _supervise(self) -> None:
        memory = Memory()
        for tick in itertools.count():
            time.sleep(HELD_SECONDS)
            if tick % round(_GIVE_BACK_SECONDS / HELD_SECONDS) == 0:
                memory.give_back(busy=self._calls.has_held_calls)
            resident, limit = memory.resident(), self._max_memory
            if resident > limit and self._shared.transfers.shed(resident, limit):
                self._shedding.warn(max_memory_bytes=limit)
            for pool in (self._calls, self._probes):
                try:
                    pool.supervise()
                except RuntimeError as error:  # The system cannot start a thread just now.
                    logs.bug(error)


class _Route(NamedTuple):
    is_full: Callable[[], bool]
    handler: grpc.RpcMethodHandler[bytes, bytes]
    refusal: grpc.RpcMethodHandler[bytes, None]


class _Router(grpc.GenericRpcHandler):
    """grpcio asks it for the handler of each stream, before the stream gets a thread."""

    def __init__(self) -> None:
        self.routes: dict[str, _Route] = {}

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler[Any, Any] | None:
        route = self.routes.get(details.method)
        if route is None:
            return None
        return route.refusal if route.is_full() else route.handler


def _refusal(code: StatusCode, reason: str) -> grpc.RpcMethodHandler[bytes, None]:
    """Answers on the accepting thread: it reads nothing, so it never waits."""

    @Executor().assign
    def refuse(requests: Iterator[bytes], context: grpc.ServicerContext) -> None:
        context.abort(code, reason)

    return grpc.stream_unary_rpc_method_handler(refuse)
