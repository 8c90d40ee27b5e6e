"""The gRPC health service.

grpcio's own sends to every watcher under the lock that Check needs, so one watcher that does not
read would block both the probes and the shutdown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from kubeverdict.server.pool import Pool, current_worker
from kubeverdict.server.routing import Route
from kubeverdict.server.streams import Streams

SERVICE_NAME = "grpc.health.v1.Health"


class Health:
    def __init__(self, service_names: Iterable[str]) -> None:
        self.serving = True
        self._names = {"", *service_names}
        self._watchers: set[SimpleQueue[None]] = set()

    def stop_serving(self) -> None:
        self.serving = False
        for wake in self._watchers.copy():
            wake.put(None)

    def check_handler(self, pool: Pool) -> grpc.RpcMethodHandler[Any, Any]:
        @pool.runs
        def check(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            try:
                data = current_worker().receive(requests, context)
                response = self._status(HealthCheckRequest.FromString(data or b"").service)
            except DecodeError:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "not a HealthCheckRequest")
            if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
                context.abort(grpc.StatusCode.NOT_FOUND, "no such service")
            return response.SerializeToString()

        return grpc.stream_unary_rpc_method_handler(check)

    def routes(self, streams: Streams) -> dict[str, Route]:
        return {f"/{SERVICE_NAME}/Watch": streams.route(HealthCheckRequest, self._watch)}

    def _watch(
        self, requests: Iterator[HealthCheckRequest], context: grpc.ServicerContext
    ) -> Iterator[HealthCheckResponse]:
        service = next(requests, HealthCheckRequest()).service
        wake: SimpleQueue[None] = SimpleQueue()
        context.add_callback(lambda: wake.put(None))
        self._watchers.add(wake)
        try:
            sent = None
            while context.is_active():
                if (status := self._status(service)) != sent:
                    yield (sent := status)
                wake.get()
        finally:
            self._watchers.discard(wake)

    def _status(self, service: str) -> HealthCheckResponse:
        if service not in self._names:
            return HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN)
        return HealthCheckResponse(status="SERVING" if self.serving else "NOT_SERVING")
