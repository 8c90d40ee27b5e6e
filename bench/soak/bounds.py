"""What the costliest requests take of a server with default flags: alone, left, and all at once."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import grpc

from bench import objects, table
from bench.processes import cpu_seconds, mebibytes
from bench.soak.loads import MANY_OBJECTS, ONE_OBJECT, ORDINARY, Load
from bench.soak.overload import probe
from bench.soak.server import Server, method
from bench.workloads import compact
from kubeverdict.v1 import service_pb2 as api

_DEADLINE = 120
_LEAVE_AFTER = (0.2, 0.45)
_SMALL = api.ValidateRequest(object=api.KubeObject(manifest=compact(objects.claim())))
_HEADS = ("Load", "Ends as", "CPU s a call", "MiB more at the peak", "CPU s after leaving")


class Call(NamedTuple):
    method: str
    data: bytes
    load: Load


class Cost(NamedTuple):
    ends: str
    seconds: float
    mebibytes: float
    seconds_after_leaving: float


def bounds(server: Server, only: str) -> dict[str, bool]:
    loads = {name: load for name, load in (ONE_OBJECT | MANY_OBJECTS).items() if only in name}
    calls = {name: _prepare(load) for name, load in (ORDINARY | loads).items()}
    at_rest = mebibytes(server.pid)
    costs = {name: _cost(server, call) for name, call in calls.items()}
    table.show("Costly requests", _HEADS, [(name, *cost) for name, cost in costs.items()])
    _forget_peak(server)
    waits = sorted(_all_at_once(server, [calls[name] for name in loads]))
    peak = mebibytes(server.pid, "VmHWM")
    _wait_until_idle(server, 3)
    after = mebibytes(server.pid)
    print(f"\nall at once  {at_rest:.0f} MiB before, {peak:.0f} at the peak, {after:.0f} after")
    print(
        f"meanwhile    a small call and a health check: median {waits[len(waits) // 2]:.3f} s,",
        end="",
    )
    print(f" slowest {waits[-1]:.3f} s")
    singles = [costs[name] for name in loads if name in ONE_OBJECT]
    ordinary = max(costs[name].seconds for name in ORDINARY)
    return {
        "ordinary batches are judged to the end": all(costs[n].ends == "valid" for n in ORDINARY),
        "no object takes over 2 s": all(cost.seconds <= 2 for cost in singles),
        "no object takes over 300 MiB": all(cost.mebibytes <= 300 for cost in singles),
        "no request takes twice an ordinary one's CPU": all(
            cost.seconds <= 2 * ordinary for cost in costs.values()
        ),
        "work stops within 0.1 s": all(c.seconds_after_leaving <= 0.1 for c in costs.values()),
        "the server stays under 1 GiB": peak <= 1024,
        "memory returns": after <= at_rest + 100,
        "small calls and health checks are served": waits[-1] < 2,
        "no costly load ends as INTERNAL": not server.metric(
            "grpc_server_handled_total", grpc_code="Internal"
        ),
    }


def _prepare(load: Load) -> Call:
    request = load.request()
    return Call(request.DESCRIPTOR.name.removesuffix("Request"), request.SerializeToString(), load)


def _start(server: Server, call: Call, count: int) -> list["grpc.Future[bytes]"]:
    compression = grpc.Compression.Gzip if call.load.gzip else None
    send = method(server.channel(), call.method)
    return [send.future(call.data, _DEADLINE, compression=compression) for _ in range(count)]


def _send(server: Server, call: Call) -> Counter[str]:
    rounds = (_start(server, call, call.load.at_once) for _ in range(call.load.repeats))
    return Counter(_end_of(call, future) for futures in rounds for future in futures)


def _end_of(call: Call, future: "grpc.Future[bytes]") -> str:
    """Its status, or what became of its last object."""
    try:
        reply = getattr(api, f"{call.method}Response").FromString(future.result())
    except grpc.RpcError as error:
        return error.code().name
    if not getattr(reply, "results", True):
        return "answered"
    last = reply.results[-1] if hasattr(reply, "results") else reply
    if not last.HasField("verdict"):
        return "an item fails"
    if last.verdict.outcome == api.OUTCOME_UNSUPPORTED:
        return "unsupported"
    return str(last.verdict.violations[0].rule) if last.verdict.violations else "valid"


def _cost(server: Server, call: Call) -> Cost:
    _wait_until_idle(server)
    _forget_peak(server)
    before, began = mebibytes(server.pid), cpu_seconds(server.pid)
    ends = _send(server, call)
    seconds = (cpu_seconds(server.pid) - began) / ends.total()
    growth = mebibytes(server.pid, "VmHWM") - before
    left = [_after_leaving(server, call, delay) for delay in _LEAVE_AFTER if delay < seconds]
    return Cost(", ".join(sorted(ends)), seconds, growth, max(left, default=0.0))


def _after_leaving(server: Server, call: Call, delay: float) -> float:
    futures = _start(server, call, call.load.at_once)
    time.sleep(delay)
    for future in futures:
        future.cancel()
    began = cpu_seconds(server.pid)
    _wait_until_idle(server)
    return cpu_seconds(server.pid) - began


def _all_at_once(server: Server, calls: list[Call]) -> Iterator[float]:
    """The seconds that a small call and a health check take together, again and again."""
    with ThreadPoolExecutor(len(calls)) as pool, server.channel() as channel:
        sending = [pool.submit(_send, server, call) for call in calls]
        while not all(each.done() for each in sending):
            began = time.monotonic()
            try:
                method(channel, "Validate")(_SMALL.SerializeToString(), timeout=10)
                yield time.monotonic() - began + probe(channel)
            except grpc.RpcError:
                yield float("inf")
            time.sleep(0.1)


def _wait_until_idle(server: Server, seconds: float = 0.3) -> None:
    before = -1.0
    while (now := cpu_seconds(server.pid)) - before > 0.05 * seconds:
        before = now
        time.sleep(seconds)


def _forget_peak(server: Server) -> None:
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
