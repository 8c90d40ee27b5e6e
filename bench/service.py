"""kubeverdict beside a real kube-apiserver, taking turns. Neither is pinned to a core."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from math import ceil
from pathlib import Path
from statistics import fmean, median

from bench import admission, charts, custom, table
from bench.objects import Json
from bench.peers import IN_FLIGHT, KubeApiserver, Kubeverdict, Peer
from bench.processes import free_address, mebibytes, serving
from bench.workloads import ADMITTED_POD, BATCH, STORED_CLAIM, Workload, batch, create, workloads
from tests import apiserver

_SECONDS_A_TURN = 1.0
_OBJECTS_A_TURN = 4
_CHART_TURNS, _CHART_CALLS_A_TURN, _BATCHES_A_TURN = 3, 10_000, 4
_SECONDS_UNTIL_A_CRD_IS_OLD = 6
"""Until then, kube-apiserver holds up each create."""
_TARGETS = {
    "claim, json": 5,
    "100 claims, json": 20,
    "Deployment, json": 3.5,
    "128-device slice, json": 2.5,
    "custom resource, json": 3,
}
_HEADS = ("Workload", "Ratio", "CPU µs", "Peer's", "Objects/s", "Peer's")


def run(rounds: int, only: str) -> Iterator[table.Target]:
    with ExitStack() as stack:
        warm, cold = (
            _start(stack, module, custom.RELAY) for module in ("kubeverdict.server", "bench.cold")
        )
        kube = stack.enter_context(apiserver.start())
        kube.store(STORED_CLAIM)
        kube.store(custom.RELAY)
        time.sleep(_SECONDS_UNTIL_A_CRD_IS_OLD)
        results = {
            each.name: _compare(cold if each.cold else warm, KubeApiserver(kube), each, rounds)
            for each in workloads()
            if only in each.name
        }
        ours, theirs = mebibytes(warm.pid), sum(map(mebibytes, kube.pids))
    table.show("Against kube-apiserver", _HEADS, [(name, *row) for name, row in results.items()])
    print(f"Memory: kubeverdict {ours:.0f} MiB, kube-apiserver and etcd {theirs:.0f} MiB")
    for name in [name for name in _TARGETS if name in results]:
        title = f"kube-apiserver's CPU over ours: {name}"
        yield table.at_least(title, results[name][0], _TARGETS[name])
    yield table.at_most("Our memory over kube-apiserver's and etcd's", ours / theirs, 1 / 4)


def with_admission(rounds: int) -> Iterator[table.Target]:
    """Each server holds the namespace, and kube-apiserver has its default plugins."""
    with ExitStack() as stack:
        ours = _start(stack, "kubeverdict.server", *admission.CLUSTER)
        kube = stack.enter_context(apiserver.start(plugins_off=""))
        for each in admission.CLUSTER:
            kube.store(each)
        row = _compare(ours, KubeApiserver(kube), ADMITTED_POD, rounds)
    table.show("With admission", _HEADS, [(ADMITTED_POD.name, *row)])
    yield table.at_least(f"kube-apiserver's CPU over ours: {ADMITTED_POD.name}", row[0], 3)


def on_charts(rendered: list[charts.Chart]) -> Iterator[table.Target]:
    """Each object counts once. Only those that kube-apiserver accepts are sent."""
    with ExitStack() as stack:
        ours, server = _start(stack, "kubeverdict.server"), stack.enter_context(apiserver.start())
        kube = KubeApiserver(server)
        objects = [each for chart in rendered for each in chart if server.create(each)["valid"]]
        times = max(IN_FLIGHT, _CHART_CALLS_A_TURN // len(objects))
        costs = {}
        for kind, count in Counter(each["kind"] for each in objects).most_common():
            own = [each for each in objects if each["kind"] == kind]
            turns = [_chart_turn(ours, kube, own, times) for _ in range(_CHART_TURNS)]
            costs[kind] = [count, *map(median, zip(*turns, strict=True))]
    counts, *columns = zip(*costs.values(), strict=True)
    costs["All"] = [len(objects), *(fmean(column, counts) for column in columns)]
    rows = [(kind, n, c / a, c / b, a, b, c) for kind, (n, a, b, c) in costs.items()]
    heads = ("Kind", "Objects", "Ratio", "In batches", "CPU µs", "In batches", "Peer's")
    table.show(f"{len(objects):,} of {sum(map(len, rendered)):,} chart objects", heads, rows)
    yield table.at_least("kube-apiserver's CPU over ours: chart objects", rows[-1][2], 3)
    yield table.at_least("kube-apiserver's CPU over ours: the same in batches", rows[-1][3], 10)


def _chart_turn(ours: Peer, kube: Peer, objects: list[Json], times: int) -> list[float]:
    """Our CPU for an object singly and in a batch, and kube-apiserver's."""
    requests, many = list(map(create, objects)), objects * ceil(BATCH / len(objects))
    singly = Workload(objects[0]["kind"], requests.__getitem__)
    samples = (
        ours.load(singly, requests, times),
        ours.load(singly._replace(objects=len(many)), [batch(many)], _BATCHES_A_TURN),
        kube.load(singly, requests, times),
    )
    return [each.cpu for each in samples]


def _start(stack: ExitStack, module: str, *cluster: Json) -> Peer:
    address, metrics = free_address(), free_address()
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    for number, each in enumerate(cluster):
        Path(folder, f"{number}.json").write_text(json.dumps(each))
    flags = ["--listen", address, "--metrics-listen", metrics]
    flags += ["--cluster", folder] if cluster else []
    return Kubeverdict(stack.enter_context(serving(address, module, *flags)), address, metrics)


def _compare(ours: Peer, kube: Peer, workload: Workload, rounds: int) -> list[float]:
    """Medians over the rounds. The ratio is taken within each round, since the machine drifts."""
    our_times, their_times = _warm_up(ours, workload), _warm_up(kube, workload)
    rows = []
    for number in range(1, rounds + 1):
        requests = [workload.request(number * _OBJECTS_A_TURN + n) for n in range(_OBJECTS_A_TURN)]
        a, b = ours.load(workload, requests, our_times), kube.load(workload, requests, their_times)
        rows.append((b.cpu / a.cpu, a.cpu, b.cpu, a.throughput, b.throughput))
    return [median(column) for column in zip(*rows, strict=True)]


def _warm_up(peer: Peer, workload: Workload) -> int:
    """Gives how often to send each request, to fill a turn."""
    times = IN_FLIGHT
    for _ in range(2):
        rate = peer.load(workload, [workload.request(0)], times).throughput
        calls = rate / peer.objects_in(workload) * _SECONDS_A_TURN
        times = max(IN_FLIGHT, int(calls / _OBJECTS_A_TURN))
    return times
