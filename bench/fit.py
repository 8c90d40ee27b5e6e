"""Fit beside a real kube-scheduler, and `kubeverdict fit` on ten times the cluster."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import clusters, table
from bench.objects import Json
from bench.processes import KUBEVERDICT, cpu_seconds, free_address, run_measured, serving
from bench.workloads import encode
from kubeverdict.client import Client
from kubeverdict.v1 import service_pb2 as api
from tests import apiserver, scheduler
from tests.apiserver import ApiServer

_NODES, _REPLICAS = 1000, 100
_FEWER_NODES = 500
"""Ten times as many is the most that Kubernetes supports."""
_CALLS_IN_A_TURN = 3
_TOGETHER, _RELEASE = "200 workloads of 5 replicas, together", clusters.release(200, 5)

Answer = list[str] | int
"""The feasible nodes of one Pod, or how many replicas were placed or would preempt."""


class Work(NamedTuple):
    name: str
    pod: Callable[[str], Json]
    replicas: int
    share: float
    """Of kube-scheduler's CPU, that ours may take."""
    preempts: bool = False


_WORK = {
    clusters.with_pods: [
        Work("One Pod on 1,000 nodes with 10,000 Pods", clusters.spread_pod, 1, 1 / 2),
        Work("One there that must preempt", clusters.urgent_pod, 1, 1 / 2, preempts=True),
        Work("100 replicas there", clusters.spread_pod, _REPLICAS, 1 / 5),
    ],
    clusters.with_volumes: [
        Work("One Pod with volumes, among 1,000 more", clusters.mounting_pod, 1, 1 / 2)
    ],
    clusters.with_devices: [
        Work("One claim on 1,000 nodes of 8 devices", clusters.claiming_pod, 1, 1 / 2)
    ],
}


def run(rounds: int) -> Iterator[table.Target]:
    yield from _beside_the_scheduler(rounds)
    yield from _through_the_command()


def _beside_the_scheduler(rounds: int) -> Iterator[table.Target]:
    address, rows, targets = free_address(), [], []
    flags = ("--listen", address, "--metrics-listen", free_address())
    with serving(address, "kubeverdict.server", *flags) as pid, Client(address) as client:
        for make, works in _WORK.items():
            with apiserver.start() as server:
                snapshot = [_typed(server.store(each)) for each in make(_NODES)]
                for work in works:
                    ours = partial(_ours, work, snapshot, client, pid)
                    mine, theirs, share = _race(ours, partial(_theirs, work, server), rounds)
                    rows.append([work.name, 1000 * mine, 1000 * theirs, share])
                    name = f"{work.name}, our CPU over kube-scheduler's"
                    targets.append(table.at_most(name, share, work.share))
                if make is clusters.with_pods:
                    ours = partial(_our_release, snapshot, client, pid)
                    mine, theirs, share = _race(ours, partial(_their_release, server), rounds=1)
                    rows.append([_TOGETHER, 1000 * mine, 1000 * theirs, share])
                    name = f"{_TOGETHER}, our CPU over kube-scheduler's"
                    targets.append(table.at_most(name, share, 1 / 5))
    table.show("Fit", ["Work", "CPU ms", "kube-scheduler's", "Ratio"], rows)
    yield from targets


def _race(
    ours: Callable[[], tuple[float, Answer]],
    theirs: Callable[[], tuple[float, Answer]],
    rounds: int,
) -> tuple[float, float, float]:
    ours()  # The first call loads modules.
    turns = []
    for _ in range(rounds):
        (mine, answer), (peers, expected) = ours(), theirs()
        if answer != expected:
            raise RuntimeError(f"Fit says {answer}, and kube-scheduler {expected}")
        turns.append((mine, peers, mine / peers))
    mine, peers, share = map(median, zip(*turns, strict=True))
    return mine, peers, share


def _ours(
    work: Work, snapshot: list[api.KubeObject], client: Client, pid: int
) -> tuple[float, Answer]:
    before = cpu_seconds(pid)
    for _ in range(_CALLS_IN_A_TURN):
        fit = client.fit(_typed(work.pod("asked")), snapshot, replicas=work.replicas, timeout=60)
    seconds = (cpu_seconds(pid) - before) / _CALLS_IN_A_TURN
    if work.preempts:
        return seconds, len(fit.evictions)
    return seconds, fit.placed if work.replicas > 1 else sorted(node.name for node in fit.feasible)


def _theirs(work: Work, server: ApiServer) -> tuple[float, Answer]:
    """From its start. For one Pod it filters every node, as Fit does, and scores none."""
    pods = [work.pod(f"asked-{number}") for number in range(work.replicas)]
    with ExitStack() as stack:
        for pod in pods:
            stack.callback(server.remove, pod)
        started = scheduler.start(server, stock=work.replicas > 1, preempts=work.preempts)
        attempts = list(map((real := stack.enter_context(started)).attempt, pods))
        if work.preempts:
            return cpu_seconds(real.pid), sum(bool(each.victims) for each in attempts)
        placed = sum(bool(each.node) for each in attempts)
        return cpu_seconds(real.pid), placed if work.replicas > 1 else attempts[0].feasible


def _our_release(snapshot: list[api.KubeObject], client: Client, pid: int) -> tuple[float, Answer]:
    before = cpu_seconds(pid)
    results = client.review(_RELEASE, snapshot, fit=True, timeout=60)
    return cpu_seconds(pid) - before, sum(each.fits[0].response.placed for each in results)


def _their_release(server: ApiServer) -> tuple[float, Answer]:
    pods = [pod for deployment in _RELEASE for pod in clusters.pods_of(deployment)]
    with ExitStack() as stack:
        for pod in pods:
            stack.callback(server.remove, pod)
        real = stack.enter_context(scheduler.start(server, stock=True))
        placed = sum(bool(real.attempt(pod).node) for pod in pods)
        return cpu_seconds(real.pid), placed


def _through_the_command() -> Iterator[table.Target]:
    rows, growths = [], list[float]()
    for make, (work, *_) in _WORK.items():
        small, large = (_command(work.pod("asked"), make(n * _FEWER_NODES)) for n in (1, 10))
        growths += (growth := [after / before for before, after in zip(small, large, strict=True)])
        rows.append([make.__name__.replace("_", " "), *small, *large, *growth])
    heads = ["500 nodes", "CPU s", "MiB", "CPU s at 10x", "MiB at 10x", "Time", "Memory"]
    table.show("kubeverdict fit, on ten times the cluster", heads, rows)
    yield table.at_most("The most growth of fit on ten times the cluster", max(growths), 10)


def _command(pod: Json, cluster: list[Json]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        asked, snapshot = Path(folder, "pod.json"), Path(folder, "cluster.json")
        asked.write_text(json.dumps(pod))
        snapshot.write_text(json.dumps({"kind": "List", "items": cluster}, indent=4))
        return run_measured([KUBEVERDICT, "fit", str(asked), "--cluster", str(snapshot)])


def _typed(obj: Json) -> api.KubeObject:
    """With all that kubectl would print of it."""
    obj["metadata"].pop("managedFields", None)
    return encode(obj, "typed")[0]
