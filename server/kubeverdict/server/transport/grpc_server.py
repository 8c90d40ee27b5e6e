"""grpcio's server, with separate limits for the service's calls and for the side services.

It is the threaded server, since `grpc.aio` takes about 1.6 times the CPU for a small call.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc import ServicerContext, StatusCode

from kubeverdict.engine import Abandoned
from kubeverdict.server import logs
from kubeverdict.server.memory import Memory
from kubeverdict.server.settings import Settings
from kubeverdict.server.transport.call import Call, Shared
from kubeverdict.server.transport.compression import inflate
from kubeverdict.server.transport.options import core_options
from kubeverdict.server.transport.refusals import Overloaded, TooLarge
from kubeverdict.server.transport.slots import Slots
from kubeverdict.server.transport.threads import Threads
from kubeverdict.server.transport.transfers import Transfers
from kubeverdict.server.transport.turns import Turns

_TICK_SECONDS = 0.05
_TICKS_BETWEEN_TIDYING = 20
_SLOW_SECONDS = 0.5
_LARGE_RESPONSE_BYTES = 64 * 1024
# A request for health or reflection holds no more than a name.
_SIDE_REQUEST_BYTES = 64 * 1024


class GrpcServer:
    """Add methods and a port, then start it.

    Every method is registered as taking a stream of requests, which is the same on the wire. Its
    handler then runs before the request has arrived, and so can refuse it unread or time it out.
    """

    def __init__(self, settings: Settings, bytes_held: Callable[[], int] = int) -> None:
        """`bytes_held` is the most memory that is not the calls'."""
        self._settings, self._bytes_held = settings, bytes_held
        waiting = settings.max_waiting_calls
        self._shared = Shared(
            Slots(settings.max_threads, waiting),
            Turns(waiting, settings.max_working_bytes, settings.max_working_steps),
            Transfers(),
        )
        self._downloads = Transfers()
        self._stream_reads = Transfers()
        self._side_calls: set[ServicerContext] = set()
        self._stopping = False
        self._threads = Threads(settings.threads)
        self._grpc = grpc.server(self._threads, options=core_options(settings))

    def add_unary(self, service: str, name: str, respond: Callable[[Call], bytes]) -> None:
        def handle(requests: Iterator[bytes], context: ServicerContext) -> bytes:
            call = Call(requests, context, self._shared)
            try:
                response = respond(call)
            finally:
                call.end()
            if len(response) > _LARGE_RESPONSE_BYTES:
                self._downloads.watch_response(context)
            return response

        handler: Any = grpc.stream_unary_rpc_method_handler(handle)
        self._grpc.add_registered_method_handlers(service, {name: handler})

    def add_side_method(
        self,
        services: Iterable[str],
        name: str,
        request_type: type[Message],
        respond: Callable[[Iterator[Any], ServicerContext], Iterable[Message]],
        *,
        limit: int,
        when_full: StatusCode = StatusCode.RESOURCE_EXHAUSTED,
        streams_requests: bool = False,
    ) -> None:
        """A method that waits behind no other. At most `limit` of its calls may be open."""
        slots = Slots(limit)
        full = f"this call would make {limit + 1} of its kind, and the limit is {limit}"
        # A stream may be silent for as long as it likes, so the timeout of uploads is not for it.
        reads = self._stream_reads if streams_requests else self._shared.uploads

        def parsed(requests: Iterator[bytes], context: ServicerContext) -> Iterator[Message]:
            while (data := reads.receive(requests, context)) is not None:
                yield request_type.FromString(inflate(data, _SIDE_REQUEST_BYTES))

        def handle(requests: Iterator[bytes], context: ServicerContext) -> Iterator[bytes]:
            try:
                slots.take()
            except Overloaded:
                context.abort(when_full, full)
            self._side_calls.add(context)
            try:
                if self._stopping:
                    context.abort(StatusCode.UNAVAILABLE, "the server is stopping")
                for response in respond(parsed(requests, context), context):
                    yield response.SerializeToString()
            except DecodeError:
                context.abort(StatusCode.INVALID_ARGUMENT, f"not a {request_type.__name__}")
            except TooLarge as error:
                context.abort(StatusCode.RESOURCE_EXHAUSTED, str(error))
            except Abandoned:
                pass
            finally:
                self._side_calls.discard(context)
                slots.give_back()

        handler: Any = grpc.stream_stream_rpc_method_handler(handle)
        for service in services:
            self._grpc.add_registered_method_handlers(service, {name: handler})

    def add_port(self, address: str, credentials: grpc.ServerCredentials | None) -> int:
        """Returns the port's number. Raises RuntimeError, which does not give the cause."""
        if credentials:
            return self._grpc.add_secure_port(address, credentials)
        return self._grpc.add_insecure_port(address)

    def start(self) -> None:
        self._grpc.start()
        threading.Thread(target=self._supervise, name="supervisor", daemon=True).start()

    def stop(self, grace: float) -> threading.Event:
        """Takes no more calls. The event is set once the accepted ones are done or cut off."""
        stopped = self._grpc.stop(grace)
        self._stopping = True
        for context in self._side_calls.copy():  # A stream would stay for all of the grace.
            context.cancel()
        return stopped

    def has_calls(self) -> bool:
        """Whether any accepted call is still in work, or is sending a large answer."""
        return bool(self._shared.slots.taken or self._shared.turns.calls or self._downloads.begun)

    def _supervise(self) -> None:
        slots, turns, uploads = self._shared
        timeout, max_memory = self._settings.upload_timeout, self._settings.max_memory_bytes
        stalled = logs.ThrottledWarning("cancelled a call whose request did not arrive")
        shedding = logs.ThrottledWarning("short of memory, so slow transfers are cancelled")
        memory = Memory()
        for tick in itertools.count():
            time.sleep(_TICK_SECONDS)
            if tick % _TICKS_BETWEEN_TIDYING == 0:
                self._threads.tidy()
                memory.give_back(busy=bool(turns.calls))
            is_short = memory.resident() > max_memory + min(self._bytes_held(), memory.at_rest)
            for transfers in (uploads, self._downloads, self._stream_reads):
                transfers.tick(_TICK_SECONDS)
                if is_short and transfers.cancel_older_than(_SLOW_SECONDS, spared=1):
                    shedding.warn(max_memory_bytes=max_memory)
            late = uploads.cancel_older_than(timeout)
            if slots.waiting:  # The older half goes on, so that slow uploads still get through.
                late += uploads.cancel_older_than(_SLOW_SECONDS, spared=slots.taken // 2)
            if late:
                stalled.warn(peer=late[0])
