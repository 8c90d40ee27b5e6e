"""Several servers behind one client, coming and going under load."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from kubeverdict.client import Client
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.v1.service_pb2_grpc import ValidationServiceStub
from tests.client.replicas import calls_to, documented_channel, name_server
from tests.server.calls import claim, serves
from tests.server.running import PATIENCE, eventually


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


def test_callers_use_every_replica_and_then_spare_one_that_is_leaving(start_server):
    leaving, staying = start_server("--shutdown-delay=1h"), start_server()
    target = f"ipv4:{leaving.address},{staying.address}"
    with Client(target) as client, documented_channel(target) as channel:
        callers = [lambda: client.validate(claim()), lambda: serves(ValidationServiceStub(channel))]

        def share_of_the_leaving_one(call):
            before = calls_to(leaving)
            assert all(call() for _ in range(10))
            return (calls_to(leaving) - before) / 10

        eventually(lambda: list(map(share_of_the_leaving_one, callers)) == [0.5, 0.5])
        leaving.process.terminate()
        eventually(lambda: list(map(share_of_the_leaving_one, callers)) == [0, 0])
        assert serves(leaving.stub())
