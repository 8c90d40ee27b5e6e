"""The gRPC health service.

grpcio-health-checking's servicer writes to watchers while it holds the lock that Check needs.
So one watcher that does not read would block both the probes and the shutdown.
"""

from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from typing import Any

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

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
        # Reflection tells of List only with a grpcio-health-checking that knows it.
        if list_request := getattr(health_pb2, "HealthListRequest", None):
            server.add_probe(f"/{SERVICE_NAME}/List", list_request, self._list)
        paths = [f"/{SERVICE_NAME}/Watch"]
        # For any other code, a client with healthCheckConfig would send this replica no calls.
        when_full = grpc.StatusCode.UNIMPLEMENTED
        server.add_stream(paths, HealthCheckRequest, self._watch, _MAX_WATCH_STREAMS, when_full)

    def stop_serving(self) -> None:
        self.serving = False
        for wake in self._watchers.copy():
            wake.put(None)

    def _check(self, request: HealthCheckRequest) -> HealthCheckResponse | None:
        return self._status(request.service) if request.service in self._names else None

    def _list(self, request: Message) -> Any:
        statuses = {name: self._status(name) for name in self._names}
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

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
