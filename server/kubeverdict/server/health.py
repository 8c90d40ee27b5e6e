"""The gRPC health service.

grpcio-health-checking's servicer writes to watchers while it holds the lock that Check needs.
So one watcher that does not read would block both the probes and the shutdown.
"""

from collections.abc import Iterable, Iterator
from queue import SimpleQueue

import grpc
from grpc_health.v1.health_pb2 import (  # type: ignore[attr-defined]
    HealthCheckRequest,
    HealthCheckResponse,
    HealthListRequest,
    HealthListResponse,
)

from kubeverdict.server.threads import GrpcServer

SERVICE_NAME = "grpc.health.v1.Health"
_MAX_WATCH_STREAMS = 1000


class Health:
    def __init__(self, service_names: Iterable[str]) -> None:
        self.serving = True
        self._names = {"", *service_names}
        self._watchers: set[SimpleQueue[None]] = set()

    def add_to(self, server: GrpcServer) -> None:
        server.add_probe(f"/{SERVICE_NAME}/Check", HealthCheckRequest, self._check)
        server.add_probe(f"/{SERVICE_NAME}/List", HealthListRequest, self._list)
        paths = [f"/{SERVICE_NAME}/Watch"]
        server.add_stream(paths, HealthCheckRequest, self._watch, _MAX_WATCH_STREAMS)

    def stop_serving(self) -> None:
        self.serving = False
        for wake in self._watchers.copy():
            wake.put(None)

    def _check(self, request: HealthCheckRequest) -> HealthCheckResponse | None:
        return self._status(request.service) if request.service in self._names else None

    def _list(self, request: HealthListRequest) -> HealthListResponse:
        return HealthListResponse(statuses={name: self._status(name) for name in self._names})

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
