"""The documented settings of a channel, and a name that leads to several replicas."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager

import grpc

from tests.support import ROOT


def documented_channel(target):
    """With the service config and the options of gRPC's core in docs/clients.md."""
    page = (ROOT / "docs/clients.md").read_text()
    (config,) = re.findall(r"```json(.*?)```", page, re.DOTALL)
    numbers = [(name, int(value)) for name, value in re.findall(r"`(grpc\.[\w.]+)=(\d+)`", page)]
    return grpc.insecure_channel(target, [("grpc.service_config", config), *dict(numbers).items()])


def calls_to(server):
    return server.metric("grpc_server_started_total")


@contextmanager
def name_server(hosts):
    """A DNS server on loopback, for which every name has the IPv4 addresses now in `hosts`."""

    def answer(request, peer, server):
        query, udp = request
        question = query[12 : query.index(b"\0", 12) + 5]
        found = list(hosts) if question[-4:-2] == b"\0\1" else []
        header = query[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0)
        record = struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4)
        udp.sendto(header + question + b"".join(record + socket.inet_aton(h) for h in found), peer)

    with socketserver.UDPServer(("127.0.0.1", 0), answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
