"""The HTTP port: /metrics, and /healthz for probes that cannot speak gRPC or TLS."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from kubeverdict.server import sockets
from kubeverdict.server.values import Address

_MAX_CONNECTIONS = 64
_IDLE_SECONDS = 10


class Monitoring:
    def __init__(
        self, address: Address, registry: CollectorRegistry, is_serving: Callable[[], bool]
    ) -> None:
        self.registry = registry
        self.is_serving = is_serving
        self._listeners = sockets.listen(address, "--metrics-listen")
        self.address = address._replace(port=self._listeners[0].getsockname()[1])
        self._connections: dict[socket.socket, None] = {}  # Oldest first.

    def start(self) -> None:
        for listener in self._listeners:
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, peer = listener.accept()
            except OSError:  # Out of descriptors, most likely.
                time.sleep(0.1)
                continue
            # An honest request is over in a moment, so the oldest are the stalled ones.
            for oldest in list(self._connections)[: 1 - _MAX_CONNECTIONS]:
                with contextlib.suppress(OSError):
                    oldest.shutdown(socket.SHUT_RDWR)
            self._connections[connection] = None
            threading.Thread(target=self._answer, args=[connection, peer], daemon=True).start()

    def _answer(self, connection: socket.socket, peer: object) -> None:
        try:
            with connection, contextlib.suppress(OSError):
                _Request(connection, peer, self)  # type: ignore[arg-type]
        finally:
            del self._connections[connection]


class _Request(BaseHTTPRequestHandler):
    server: Monitoring  # type: ignore[assignment]
    timeout = _IDLE_SECONDS

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/metrics":
                encode, content_type = choose_encoder(self.headers.get("Accept", ""))
                self._reply(HTTPStatus.OK, encode(self.server.registry), content_type)
            case "/healthz" if self.server.is_serving():
                self._reply(HTTPStatus.OK, b"ok\n")
            case "/healthz":
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, b"shutting down\n")
            case _:
                self._reply(HTTPStatus.NOT_FOUND, b"not found; try /metrics or /healthz\n")

    do_HEAD = do_GET

    def _reply(self, status: HTTPStatus, body: bytes, content_type: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def version_string(self) -> str:
        return "kubeverdict"

    def log_message(self, format: str, *args: Any) -> None:
        """Probes would fill the log, and a request line is a stranger's text."""
