"""kubeverdict beside an empty grpcio handler and a real kube-apiserver, taking turns."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from statistics import median

from bench import table
from bench.peers import IN_FLIGHT, GrpcPeer, KubeApiserver, Kubeverdict, Peer, Sample
from bench.processes import free_address, mebibytes, on_cores, serving
from bench.workloads import STORED_CLAIM, Workload, workloads
from tests import apiserver

_SECONDS_A_TURN = 1.0
_ONE_CLAIM, _BATCH = "claim, json", "100 claims, json"


@dataclass(frozen=True)
class Servers:
    warm: Peer
    cold: Peer
    empty: Peer
    kube: Peer
    etcd_pid: int


@dataclass(frozen=True)
class Result:
    """Medians over the rounds. A ratio is taken within each round, since the machine drifts."""

    ours: Sample
    empty: Sample
    kube: Sample
    kube_over_ours: float
    ours_over_empty: float


def run(rounds: int, only: str) -> Iterator[table.Target]:
    everywhere = os.sched_getaffinity(0)
    serving_core, loading_core = sorted(everywhere)[:2]
    chosen = {workload.name: workload for workload in workloads() if only in workload.name}
    with _started({serving_core}) as servers, on_cores({loading_core}):
        results = {name: _compare(servers, chosen[name], rounds) for name in chosen}
        ours, kube = mebibytes(servers.warm.pid), mebibytes(servers.kube.pid)
        etcd = mebibytes(servers.etcd_pid)
    _show("Pinned to one core", results)
    print(f"Memory: kubeverdict {ours:.0f} MiB, kube-apiserver {kube:.0f} MiB, etcd {etcd:.0f} MiB")
    if _ONE_CLAIM in chosen:
        with _started(everywhere) as servers:
            _show("Not pinned", {_ONE_CLAIM: _compare(servers, chosen[_ONE_CLAIM], rounds)})
        one = results[_ONE_CLAIM]
        yield table.at_least("One call, kube-apiserver's CPU over ours", one.kube_over_ours, 5)
        yield table.at_most("One call, our CPU over the empty handler's", one.ours_over_empty, 1.4)
    if batch := results.get(_BATCH):
        yield table.at_least("Batches, kube-apiserver's CPU over ours", batch.kube_over_ours, 20)
    closest = min(result.kube_over_ours for result in results.values())
    yield table.at_least("The closest workload, kube-apiserver's CPU over ours", closest, 1)
    yield table.at_most("Our memory over kube-apiserver's and etcd's", ours / (kube + etcd), 1 / 3)


@contextmanager
def _started(cores: set[int]) -> Iterator[Servers]:
    with ExitStack() as stack:

        def kubeverdict(module: str) -> Peer:
            address, metrics = free_address(), free_address()
            flags = ("--listen", address, "--metrics-listen", metrics)
            return Kubeverdict(
                stack.enter_context(serving(address, module, *flags)), address, metrics
            )

        with on_cores(cores):
            warm, cold = kubeverdict("kubeverdict.server"), kubeverdict("bench.cold")
            address = free_address()
            empty = stack.enter_context(serving(address, "bench.empty", address))
            kube = stack.enter_context(apiserver.start())
        kube.store(STORED_CLAIM)
        yield Servers(
            warm, cold, GrpcPeer("empty handler", empty, address), KubeApiserver(kube), kube.pids[1]
        )


def _compare(servers: Servers, workload: Workload, rounds: int) -> Result:
    peers = (servers.cold if workload.cold else servers.warm, servers.empty, servers.kube)
    sizes = [_warm_up(peer, workload) for peer in peers]
    turns = [
        [peer.load(workload, size) for peer, size in zip(peers, sizes, strict=True)]
        for _ in range(rounds)
    ]
    ours, empty, kube = map(_median, zip(*turns, strict=True))
    kube_over_ours = median(kube.cpu / ours.cpu for ours, _, kube in turns)
    ours_over_empty = median(ours.cpu / empty.cpu for ours, empty, _ in turns)
    return Result(ours, empty, kube, kube_over_ours, ours_over_empty)


def _warm_up(peer: Peer, workload: Workload) -> int:
    """Gives the number of requests that fill a turn."""
    requests = IN_FLIGHT
    objects = workload.objects if isinstance(peer, GrpcPeer) else 1
    for share in (0.3, 1):
        rate = peer.load(workload, requests).throughput / objects
        requests = max(IN_FLIGHT, int(rate * share * _SECONDS_A_TURN))
    return requests


def _median(samples: Sequence[Sample]) -> Sample:
    return Sample(*map(median, zip(*map(astuple, samples), strict=True)))


def _show(title: str, results: dict[str, Result]) -> None:
    """Each cell but the ratios reads kubeverdict / empty handler / kube-apiserver."""
    rows = []
    for name, result in results.items():
        columns = zip(*map(astuple, (result.ours, result.empty, result.kube)), strict=True)
        cells = [" / ".join(map(table.figure, column)) for column in columns]
        rows.append([name, result.kube_over_ours, result.ours_over_empty, *cells])
    heads = [
        "Workload",
        "apiserver : ours",
        "ours : empty",
        "CPU µs",
        "Objects/s",
        "p50 ms",
        "p99 ms",
    ]
    table.show(f"{title} (kubeverdict / empty handler / kube-apiserver)", heads, rows)
