"""`serve --watch` on a large cluster: its memory, and one Fit beside a warm kube-scheduler."""

import json
import random
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median

from bench import clusters, table
from bench.processes import cpu_seconds, free_address, mebibytes, serving
from kubeverdict.client import Client
from tests import apiserver, scheduler
from tests.apiserver import ApiServer, write_kubeconfig

_CHANGES_IN_A_SECOND = 50
_CALLS_IN_A_TURN = 10
_PLANTED_AT_ONCE = 100
_SECONDS_TO_LIST = 1800


def run(rounds: int, nodes: int) -> Iterator[table.Target]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Its cache would take 8 GiB, and bears on neither of the two that are measured.
        cluster = stack.enter_context(apiserver.start(flags=["--watch-cache=false"]))
        objects = clusters.realistic(nodes)
        while batch := list(islice(objects, _PLANTED_AT_ONCE)):
            cluster.plant(*batch)
        cluster.store(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        )
        address, config = free_address(), str(write_kubeconfig(cluster, folder))
        flags = ["--watch", "--kubeconfig", config, "--listen", address, "--metrics-listen=off"]
        pid = stack.enter_context(
            serving(address, "kubeverdict.server", *flags, env={"HOME": str(folder)})
        )
        real = stack.enter_context(scheduler.start(cluster))
        client = stack.enter_context(Client(address, timeout=_SECONDS_TO_LIST))
        client.validate(json.dumps(clusters.spread_pod("first")))  # It waits for the lists.
        starting = cpu_seconds(pid)
        _turn(client, pid, real)  # It warms both.
        quiet = [_turn(client, pid, real) for _ in range(rounds)]
        with _changing(cluster, nodes):
            busy = [_turn(client, pid, real) for _ in range(rounds)]
        peak = mebibytes(pid, "VmHWM")
    title = f"A watching server, {nodes:,} nodes of 30 Pods"
    rows = {"One Fit": quiet, f"While {_CHANGES_IN_A_SECOND} Pods change each second": busy}
    medians = {name: list(map(median, zip(*turns, strict=True))) for name, turns in rows.items()}
    heads = ["Work", "CPU ms", "kube-scheduler's", "Ratio"]
    shown = [[name, *figures] for name, figures in medians.items()]
    table.show(title, heads, [*shown, ["Starting", 1000 * starting, "", ""]])
    yield table.at_most(f"{title}, peak MiB", peak, 1024)
    for name, (*_, share) in medians.items():
        yield table.at_most(f"{name} there, our CPU over kube-scheduler's", share, 1 / 2)


def _turn(client: Client, pid: int, real: scheduler.Scheduler) -> tuple[float, float, float]:
    """The milliseconds of each for one Pod, and their ratio."""
    pods = [clusters.spread_pod(f"asked-{number}") for number in range(_CALLS_IN_A_TURN)]
    before = cpu_seconds(pid)
    fits = [client.fit(json.dumps(pod)) for pod in pods]
    ours, before = cpu_seconds(pid) - before, cpu_seconds(real.pid)
    attempts = list(map(real.attempt, pods))
    theirs = cpu_seconds(real.pid) - before
    if sorted(node.name for node in fits[-1].feasible) != attempts[-1].feasible:
        raise RuntimeError("Fit and kube-scheduler find different nodes")
    return 1000 * ours / len(pods), 1000 * theirs / len(pods), ours / theirs


@contextmanager
def _changing(cluster: ApiServer, nodes: int) -> Iterator[None]:
    """Pods change in a label that no answer hangs on, and each node reports every five minutes."""
    is_over = threading.Event()

    def change() -> None:
        began = time.monotonic()
        chance, reports = random.Random(1), nodes / 300 / _CHANGES_IN_A_SECOND
        for turn in count():
            if is_over.wait(began + turn / _CHANGES_IN_A_SECOND - time.monotonic()):
                return
            pod = clusters.realistic_pod(chance.randrange(30 * nodes), nodes)
            pod["metadata"]["labels"]["change"] = str(turn)
            node = clusters.realistic_node(chance.randrange(nodes))
            node["status"]["conditions"] = [{"type": "Ready", "message": str(turn)}]
            cluster.plant(pod, *[node] * (chance.random() < reports))

    (thread := threading.Thread(target=change)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
