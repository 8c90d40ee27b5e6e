"""NodePorts: no two Pods on a node hold the same host port."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models.core_v1 import PodSpec
from kubeverdict.scheduling.filters import MAX_REASONS, Change, Filter, Occupants, Problem, Refused
from kubeverdict.scheduling.phrases import some_pods
from kubeverdict.scheduling.snapshot import Key, NodeInfo, PodInfo
from kubeverdict.validators.pods.resource_totals import is_sidecar

PORT_TAKEN = Rule(
    "fit.port.taken",
    FORBIDDEN,
    "needs the host port {port}{why}, which is held by {holders}",
    "No other Pod on the node holds a host port of the Pod.",
)

_ANY = "0.0.0.0"
_SOME = ""
"""In place of an address: the port is held on one or another."""


class _Port(NamedTuple):
    number: int
    protocol: str
    address: str


class NodePorts(Filter[_Port]):
    reads = {
        "PodSpec": "containers hostNetwork initContainers",
        "Container": "ports restartPolicy",
        "ContainerPort": "containerPort hostIP hostPort protocol",
    }

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._wanted = dict(self._host_ports(problem.workload.pod.spec))
        self.tests, self.counts_pods = len(self._wanted), bool(self._wanted)
        self._holders: Occupants[NodeInfo] = Occupants()
        self._clashes: dict[Key, Collection[_Port]] = {}
        """The wanted ports that each of those Pods is in the way of."""

    def count(self, pod: PodInfo, change: Change) -> None:
        is_replica = self._problem.workload.is_own(pod)
        if clashes := self._wanted if is_replica else self._clashes_with(pod.spec):
            self._holders.count(pod.node, pod, change)
            self._clashes[pod.key] = clashes

    def causes(self, node: NodeInfo) -> Iterable[_Port]:
        holders = self._problem.each(self._holders.get(node, ()))
        taken = {port for key in holders for port in islice(self._clashes[key], MAX_REASONS)}
        return sorted(taken, key=self._wanted.__getitem__)[:MAX_REASONS]

    def explain(self, port: _Port, refused: Refused) -> Violation:
        workload = self._problem.workload
        address = "" if port.address == _ANY else f" at {port.address}"
        pods = (pod for node in refused.nearest for pod in self._holders.all_in(node))
        return PORT_TAKEN.at(
            *workload.path,
            *self._wanted[port],
            port=f"{port.number}/{port.protocol}{address}",
            why=" (with hostNetwork, every port is one)" if workload.pod.spec.host_network else "",
            holders=some_pods(pod for pod in pods if port in self._clashes[pod.key]),
        )

    def _clashes_with(self, spec: PodSpec) -> dict[_Port, None]:
        held = {port for port, _ in self._host_ports(spec)}
        held |= {port._replace(address=_SOME) for port in held}
        return dict.fromkeys(
            port
            for port in (self._wanted if held else ())
            if port in held
            or port._replace(address=_SOME if port.address == _ANY else _ANY) in held
        )

    def _host_ports(self, spec: PodSpec) -> Iterator[tuple[_Port, Path]]:
        lists = {"initContainers": spec.init_containers, "containers": spec.containers}
        for field, containers in lists.items():
            for index, container in enumerate(self._problem.each(containers)):
                if field == "containers" or is_sidecar(container):
                    for position, port in enumerate(self._problem.each(container.ports)):
                        number = port.host_port or (port.container_port if spec.host_network else 0)
                        if number > 0:
                            path = (field, index, "ports", position, "hostPort")
                            yield _Port(number, port.protocol or "TCP", port.host_ip or _ANY), path
