"""Puts the parts of the server together, and stops them in the right order."""

import threading
import time

import grpc

from kubeverdict.engine import MAX_DEPTH, Engine, Limits
from kubeverdict.server import health, logs, reflection, sockets
from kubeverdict.server.errors import StartError, UsageError
from kubeverdict.server.metrics import Metrics
from kubeverdict.server.monitoring import Monitoring
from kubeverdict.server.pool import TEND_SECONDS, Pool
from kubeverdict.server.routing import Router
from kubeverdict.server.service import SERVICE_NAME, ValidationService, report_item_bug
from kubeverdict.server.settings import Settings
from kubeverdict.server.streams import Streams
from kubeverdict.server.tls import Certificates
from kubeverdict.server.values import Address

_MAX_WATCH_STREAMS = 1000
_MAX_REFLECTION_STREAMS = 100
_MAX_CALLS_IN_CORE = 4096
_UNLIMITED = 2**31 - 1
# What gRPC's core refuses for its size looks to a handler like a cancelled call. So the core lets
# through this much more than the limit, for the handler to refuse and to count as what it is.
_OVERSIZE_BYTES = 16 * 2**20


class Server:
    """Holds its ports once made, and answers once started."""

    def __init__(self, settings: Settings) -> None:
        metrics = Metrics()
        engine = Engine(_limits(settings), on_verdict=metrics.count_verdict, on_bug=report_item_bug)
        self.health = health.Health([SERVICE_NAME])
        self._calls = Pool(settings.threads, settings.max_threads, settings.upload_timeout)
        self._probes = Pool(1, settings.max_threads, settings.upload_timeout)
        self._watches = Streams(_MAX_WATCH_STREAMS)
        self._reflections = Streams(_MAX_REFLECTION_STREAMS)
        routes = (
            ValidationService(engine, self._calls, metrics, settings).routes()
            | self.health.routes(self._watches)
            | reflection.routes([SERVICE_NAME, health.SERVICE_NAME], self._reflections)
        )
        self._grpc = grpc.server(self._calls, [Router(routes)], options=_options(settings))
        # A registered method has its own queue in gRPC's core, so a probe passes any backlog.
        self._grpc.add_registered_method_handlers(
            health.SERVICE_NAME, {"Check": self.health.check_handler(self._probes)}
        )
        self.address = self._bind(settings)
        self.monitoring = settings.metrics_listen and Monitoring(
            settings.metrics_listen, metrics.registry, lambda: self.health.serving
        )

    def start(self) -> None:
        self._grpc.start()
        threading.Thread(target=self._tend, name="tend", daemon=True).start()
        if self.monitoring:
            self.monitoring.start()

    def stop(self, grace: float) -> threading.Event:
        """Takes no more calls. The event is set once the accepted ones are done or cut off."""
        self.health.stop_serving()
        stopped = self._grpc.stop(grace)
        self._watches.close()
        self._reflections.close()
        return stopped

    def _bind(self, settings: Settings) -> Address:
        credentials = None
        if settings.tls_cert and settings.tls_key:
            files = Certificates(settings.tls_cert, settings.tls_key, settings.tls_client_ca)
            credentials = files.credentials()
        # gRPC does not say why it cannot bind, and is content with some of a name's addresses.
        for listener in sockets.listen(settings.listen, "--listen"):
            listener.close()
        try:
            if credentials:
                port = self._grpc.add_secure_port(str(settings.listen), credentials)
            else:
                port = self._grpc.add_insecure_port(str(settings.listen))
        except RuntimeError:
            hint = ", or gRPC cannot use the certificate" if credentials else ""
            raise StartError(f"cannot listen on {settings.listen} (--listen){hint}") from None
        return settings.listen._replace(port=port)

    def _tend(self) -> None:
        while True:
            time.sleep(TEND_SECONDS)
            for pool in (self._calls, self._probes):
                try:
                    pool.tend()
                except RuntimeError as error:  # The system has no thread to give, for now.
                    logs.bug(error)


def _limits(settings: Settings) -> Limits:
    if settings.max_depth > MAX_DEPTH:
        raise UsageError(f"--max-depth must be at most {MAX_DEPTH}, not {settings.max_depth}")
    return Limits(
        object_bytes=settings.max_object_bytes,
        depth=settings.max_depth,
        batch_items=settings.max_batch_items,
        nodes=settings.max_nodes,
        findings=settings.max_findings,
    )


def _options(settings: Settings) -> list[tuple[str, int]]:
    return [
        # Otherwise a second server shares a taken port in silence.
        ("grpc.so_reuseport", 0),
        # Nothing serves these statistics, and keeping them costs CPU in each call.
        ("grpc.enable_channelz", 0),
        (
            "grpc.max_receive_message_length",
            min(settings.max_message_bytes + _OVERSIZE_BYTES, _UNLIMITED),
        ),
        # Python cannot refuse as fast as callers can ask, so the excess is made to wait in them.
        ("grpc.max_concurrent_streams", settings.max_connection_calls),
        # With this on, a caller that keeps to that limit still loses calls in a burst.
        ("grpc.http.overload_protection", 0),
        # Past these the core answers CANCELLED, uncounted. They allow for 128 full connections.
        ("grpc.server.max_pending_requests", _MAX_CALLS_IN_CORE),
        ("grpc.server.max_pending_requests_hard_limit", _MAX_CALLS_IN_CORE),
        # Small windows keep the requests of waiting calls in their callers.
        ("grpc.http2.bdp_probe", 0),
        ("grpc.max_connection_age_ms", round(settings.max_connection_age * 1000) or _UNLIMITED),
        ("grpc.max_connection_age_grace_ms", 300_000),
        # Callers may ping this often, to notice a replica whose machine has died.
        ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ]
