"""Ten times the calls that the server can serve."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.message import Message
from grpc_health.v1.health_pb2 import HealthCheckResponse

from bench.soak.calls import batch, cel_case, is_right
from bench.soak.server import MIB, Server, method

OVERLOAD_FACTOR = 10
OVERLOAD_SECONDS = 10
OVERLOAD_CONNECTIONS = 8
OVERLOAD_MEMORY = 256 * MIB


def capacity(server: Server, request: bytes) -> float:
    """Calls a second, with enough in flight that the server never idles."""
    with server.channel() as channel:
        send = method(channel, "ValidateBatch")
        send(request, timeout=60)
        began = time.monotonic()
        for call in [send.future(request, timeout=60) for _ in range(100)]:
            call.result()
        return 100 / (time.monotonic() - began)


def offer(server: Server, request: bytes, rate: float) -> Counter[str]:
    """Starts calls on time whether or not earlier ones are done, and tells how they ended."""
    channels = [server.channel() for _ in range(OVERLOAD_CONNECTIONS)]
    senders = [method(channel, "ValidateBatch") for channel in channels]
    calls: list[grpc.Future[bytes]] = []
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < OVERLOAD_SECONDS:
        time.sleep(max(0, len(calls) / rate - elapsed))
        calls.append(senders[len(calls) % len(senders)].future(request, timeout=10))
    return Counter(call.code().name for call in calls)  # type: ignore[attr-defined]


def probe(channel: grpc.Channel) -> float:
    """The seconds that a health check takes; infinite if it fails."""
    began = time.monotonic()
    try:
        answer = method(channel, "Check", "grpc.health.v1.Health")(b"", timeout=5)
        status = HealthCheckResponse.FromString(answer).status
    except grpc.RpcError:
        return float("inf")
    return time.monotonic() - began if status == HealthCheckResponse.SERVING else float("inf")


def overload(server: Server) -> dict[str, bool]:
    # Batches, since a Python caller could not make ten times as many small calls as are served.
    call = batch([cel_case(number) for number in range(200)])
    assert isinstance(call.request, Message)
    request = call.request.SerializeToString()
    rate = capacity(server, request)
    health, memory, probes = server.channel(), [server.memory()], []
    with ThreadPoolExecutor(1) as pool:
        offered = pool.submit(offer, server, request, OVERLOAD_FACTOR * rate)
        while not offered.done():
            probes.append(probe(health))
            memory.append(server.memory())
            time.sleep(0.25)
    ends = offered.result()
    probes.sort()
    print(f"capacity  {rate:.0f} batches of 200 a second")
    print(f"offered   {ends.total() / OVERLOAD_SECONDS:.0f} a second for {OVERLOAD_SECONDS} s")
    print(f"ended as  {dict(ends.most_common())}")
    print(f"memory    {memory[0] / MIB:.0f} MiB before, {max(memory) / MIB:.0f} MiB at the peak")
    print(f"health    median {probes[len(probes) // 2]:.3f} s, slowest {probes[-1]:.3f} s")
    refusals = server.metric("grpc_server_handled_total", grpc_code="ResourceExhausted")
    return {
        "memory is bounded": max(memory) <= OVERLOAD_MEMORY,
        "health answers": probes[-1] != float("inf"),
        "it goes on serving": ends["OK"] >= rate * OVERLOAD_SECONDS / 4,
        "the excess waits or is refused": ends.keys()
        <= {"OK", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"},
        "refusals are counted": refusals >= ends["RESOURCE_EXHAUSTED"],
        "it recovers": is_right(call, method(server.channel(), call.method)(request, timeout=30)),
    }
