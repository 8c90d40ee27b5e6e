"""NodePorts: no two Pods on a node hold the same host port."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from kubeverdict.budget import Budget
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.k8s.core.v1.pod_pb2 import PodSpec
from kubeverdict.scheduling.filters import MAX_REASONS, CheapFilter, Problem
from kubeverdict.scheduling.phrases import REPLICA, pod_name, some_of
from kubeverdict.scheduling.snapshot import NodeInfo
from kubeverdict.validators.pods.resource_totals import is_sidecar

PORT_TAKEN = Rule(
    "fit.port.taken",
    FORBIDDEN,
    "needs the host port {port}{why}, which is held by {holders}",
    "No other Pod on the node holds a host port of the Pod.",
)

_ANY = "0.0.0.0"


class _Port(NamedTuple):
    number: int
    protocol: str
    address: str


class NodePorts(CheapFilter[_Port]):
    def __init__(self, problem: Problem) -> None:
        workload = problem.workload
        self._path, self._on_host = workload.path, workload.written.host_network
        self._wanted = dict(_host_ports(workload.pod.spec, problem.budget))
        self.steps = 1 + 3 * len(self._wanted)
        # For each node, the Pod that a port would clash with.
        self._held: defaultdict[NodeInfo, dict[_Port, str]] = defaultdict(dict)
        self._with_replica: set[NodeInfo] = set()
        for pod in problem.budget.over(problem.pods if self._wanted else (), 3):
            ports = (port for port, _ in _host_ports(pod.spec, problem.budget))
            self._hold(pod.node, ports, pod_name(pod.key))

    def causes(self, node: NodeInfo) -> Iterable[_Port]:
        if node not in self._held and node not in self._with_replica:
            return ()
        return islice((port for port in self._wanted if self._holder(node, port)), MAX_REASONS)

    def explain(self, port: _Port, nodes: Sequence[NodeInfo]) -> Violation:
        address = "" if port.address == _ANY else f" at {port.address}"
        holders = {
            holder if holder == REPLICA else f"{holder} on {node.name}": None
            for node in nodes
            if (holder := self._holder(node, port))
        }
        return PORT_TAKEN.at(
            *self._path,
            *self._wanted[port],
            port=f"{port.number}/{port.protocol}{address}",
            why=" (with hostNetwork, every port is one)" if self._on_host else "",
            holders=some_of(list(holders), most=3),
        )

    def place(self, node: NodeInfo) -> None:
        self._with_replica.add(node)

    def _hold(self, node: NodeInfo, ports: Iterable[_Port], holder: str) -> None:
        for port in ports:
            # The empty address stands for "on some address".
            self._held[node] |= {port: holder, port._replace(address=""): holder}

    def _holder(self, node: NodeInfo, port: _Port) -> str | None:
        if node in self._with_replica:
            return REPLICA
        held, rival = self._held[node], "" if port.address == _ANY else _ANY
        return held.get(port) or held.get(port._replace(address=rival))


def _host_ports(spec: PodSpec, budget: Budget) -> Iterator[tuple[_Port, Path]]:
    for field, containers in (
        ("initContainers", spec.init_containers),
        ("containers", spec.containers),
    ):
        for index, container in enumerate(containers):
            budget.spend(2)
            keeps_running = field == "containers" or is_sidecar(container)
            for position, port in enumerate(container.ports if keeps_running else ()):
                budget.spend(2)
                number = port.host_port or (port.container_port if spec.host_network else 0)
                if number > 0:
                    path = (field, index, "ports", position, "hostPort")
                    yield _Port(number, port.protocol or "TCP", port.host_ip or _ANY), path
