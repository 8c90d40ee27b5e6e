"""Several servers behind one client, coming and going under load."""

import re
import socket
import socketserver
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from kubeverdict.client import Client
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.v1.service_pb2_grpc import ValidationServiceStub
from tests.server.calls import claim, serves
from tests.server.running import PATIENCE, ROOT, eventually


@contextmanager
def load(address):
    """Calls until the block ends, and fails if any call is lost or misjudged."""
    done = threading.Event()

    def keep_calling(client):
        while not done.wait(0.01):  # The pause leaves a starting server some CPU.
            assert client.validate(claim(1)).outcome == api.OUTCOME_VALID
            assert client.validate(claim(-1)).outcome == api.OUTCOME_INVALID

    with Client(address, timeout=PATIENCE) as client, ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(keep_calling, client) for _ in range(4)]
        try:
            yield
        finally:
            done.set()
    for caller in callers:
        caller.result()


def await_traffic(*servers):
    for server in servers:
        goal = server.metric("grpc_server_started_total") + 20
        eventually(lambda: server.metric("grpc_server_started_total") > goal)  # noqa: B023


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


def test_restarting_each_replica_and_killing_one_loses_no_call(start_server):
    replicas = [start_server(), start_server()]
    with load("ipv4:" + ",".join(replica.address for replica in replicas)):
        await_traffic(*replicas)
        for index, old in enumerate(replicas):
            old.process.terminate()
            assert old.wait() == 0
            replicas[index] = start_server("--listen", old.address)
            await_traffic(*replicas)
        replicas[0].process.kill()
        replicas[0].wait()
        await_traffic(replicas[1])


def test_connection_age_brings_traffic_to_a_new_replica_of_a_name(start_server):
    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("this machine has only one loopback address")
    first = start_server("--max-connection-age=500ms")
    hosts = ["127.0.0.1"]
    with name_server(hosts) as dns, load(f"dns://{dns}/kubeverdict.test.:{first.port}"):
        await_traffic(first)
        second = start_server(f"--listen=127.0.0.2:{first.port}")
        hosts.append("127.0.0.2")
        await_traffic(second, first)


def test_the_documented_service_config_spreads_calls(start_server):
    page = (ROOT / "docs/controllers.md").read_text()
    (config,) = re.findall(r"```json(.*?)```", page, re.DOTALL)
    replicas = [start_server(), start_server()]
    target = "ipv4:" + ",".join(replica.address for replica in replicas)

    def all_were_called():
        assert serves(ValidationServiceStub(channel))
        return all(replica.metric("grpc_server_started_total") for replica in replicas)

    with grpc.insecure_channel(target, [("grpc.service_config", config)]) as channel:
        eventually(all_were_called)
