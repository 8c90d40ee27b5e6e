"""The server under loads that take seconds."""

import gzip
import os
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from grpc import RpcError, StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from kubeverdict.client import Client
from kubeverdict.v1 import service_pb2 as api
from tests.server.calls import (
    HTTP2_GREETING,
    RIGGED,
    SERVICE,
    ask,
    claim,
    handled,
    occupy,
    serves,
    stalled,
    started,
)
from tests.server.running import PATIENCE, eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the memory")


def mebibytes(server, measure):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) / 1024


@linux_only
def test_compressed_calls_are_inflated_one_at_a_time_and_the_memory_returns(start_server):
    server = start_server()
    before = mebibytes(server, "VmRSS")
    # Compressed once and by hand, to spare the client: the server goes by the bytes.
    bomb = gzip.compress(ask(" " * 31 * 2**20).SerializeToString())
    methods = [server.channel().unary_unary(f"/{SERVICE}/Validate") for _ in range(2)]
    calls = [method.future(bomb, timeout=PATIENCE) for method in methods * 30]
    assert serves(server.stub())
    assert {call.code() for call in calls} == {StatusCode.RESOURCE_EXHAUSTED}
    assert mebibytes(server, "VmHWM") < before + 100
    eventually(lambda: mebibytes(server, "VmRSS") < before + 40)


@linux_only
def test_short_of_memory_a_response_that_nobody_reads_is_dropped(start_server):
    server = start_server("--max-memory-bytes=1MiB")
    many_findings = ask(claim() | {f"unknown{number}": 1 for number in range(1000)})
    request = api.ValidateBatchRequest(items=[{"object": many_findings.object}] * 3)
    method = server.channel(None, ("grpc.http2.bdp_probe", 0)).unary_stream(
        f"/{SERVICE}/ValidateBatch", response_deserializer=api.ValidateBatchResponse.FromString
    )
    oldest = method(request.SerializeToString())
    oldest.initial_metadata()
    younger = method(request.SerializeToString())
    younger.initial_metadata()
    eventually(lambda: "slow transfers are cancelled" in server.log)
    assert len(next(oldest).results) == 3
    with pytest.raises(RpcError):
        next(younger)


def test_a_cancelled_upload_is_never_taken_for_a_faulty_request(start_server):
    server = start_server()
    channel = server.channel()
    for count in range(20, 201, 20):
        uploads = [stalled(channel) for _ in range(20)]
        eventually(lambda count=count: started(server) == count)
        for upload in uploads:
            upload.cancel()
    eventually(lambda: server.metric("grpc_server_handled_total") == 200)
    assert handled(server, "Canceled") == 200


def test_a_client_that_finds_no_room_to_watch_health_still_calls(start_server):
    server = start_server("--max-connection-calls=2000")
    stub = HealthStub(server.channel())
    watches = [stub.Watch(HealthCheckRequest()) for _ in range(1000)]
    assert all(map(next, watches))
    assert stub.Watch(HealthCheckRequest()).code() == StatusCode.UNIMPLEMENTED
    with Client(server.address) as client:
        assert client.validate(claim()).condition.reason == "Valid"


def test_accepted_calls_finish(start_server, tmp_path):
    server = start_server("--drain-timeout=1h", module=RIGGED)
    calls = occupy(server, f"block {tmp_path}/go", 3)
    server.process.terminate()
    late = server.stub()
    eventually(lambda: late.Validate.future(ask(claim())).code() == StatusCode.UNAVAILABLE)
    time.sleep(1.5)  # Longer than the server lingers once it has no calls.
    (tmp_path / "go").touch()
    assert {call.code() for call in calls} == {StatusCode.OK}
    assert server.wait() == 0


@pytest.mark.parametrize("greeting", [b"", HTTP2_GREETING], ids=["TCP", "HTTP/2"])
def test_a_silent_connection_does_not_hold_up_the_end(start_server, greeting):
    server = start_server("--drain-timeout=1h")
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(greeting)
        assert serves(server.stub())
        server.process.terminate()
        assert server.process.wait(15) == 0  # gRPC itself would give up after 20 s at best.


needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores of Linux"
)


def affinities(pid):
    """How many threads have each set of cores."""
    found = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(ProcessLookupError):
            found[frozenset(os.sched_getaffinity(int(task.name)))] += 1
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="a thread has a priority of its own on Linux")
@pytest.mark.parametrize(("policy", "levels"), [("batch", {0, 4}), ("inherit", {0})])
def test_grpcs_own_threads_give_way_to_the_calls(start_server, policy, levels):
    pid, own = start_server(f"--cpu-policy={policy}").process.pid, os.nice(0)
    threads = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    assert {os.getpriority(os.PRIO_PROCESS, each) - own for each in threads} == levels
    assert os.getpriority(os.PRIO_PROCESS, pid) == own


@needs_two_cores
def test_all_threads_but_the_one_that_chooses_share_a_core(start_server):
    confined, free = start_server(), start_server("--cpu-affinity=inherit")
    eventually(lambda: sorted(affinities(confined.process.pid).values())[:-1] == [1])
    assert len(os.sched_getaffinity(confined.process.pid)) == 1
    assert serves(confined.stub())
    time.sleep(1)
    assert affinities(free.process.pid).keys() == {frozenset(os.sched_getaffinity(0))}


BUSY_REPLICA = """
import os, sys
from kubeverdict.server import cores

allowed = set(map(int, sys.argv[1:]))
os.sched_setaffinity(0, allowed)
choose = cores.choose
cores.choose = lambda core, *rest: min(allowed) if core is None else choose(core, *rest)
cores.keep_to_one_core()
while os.sched_getaffinity(0) != {min(allowed)}:
    pass
print(flush=True)
while True:
    pass
"""


@needs_two_cores
def test_two_busy_processes_that_begin_on_one_core_part():
    command = [sys.executable, "-c", BUSY_REPLICA, *map(str, sorted(os.sched_getaffinity(0))[:2])]
    replicas = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    try:
        assert all(replica.stdout.readline() for replica in replicas)
        eventually(
            lambda: os.sched_getaffinity(replicas[0].pid).isdisjoint(
                os.sched_getaffinity(replicas[1].pid)
            )
        )
    finally:
        for replica in replicas:
            replica.kill()
            replica.communicate()
