"""NodeResourcesFit: a node has room for one more Pod, and for each resource that it requests."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, key
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import did_you_mean
from kubeverdict.scheduling.filters import CheapFilter, Problem
from kubeverdict.scheduling.phrases import counted, these
from kubeverdict.scheduling.requests import Requests, quantities_in, spelt
from kubeverdict.scheduling.snapshot import NodeInfo
from kubeverdict.validators.common.context import Context
from kubeverdict.values.quantities import amount_of

SHORT = Rule(
    "fit.resource.short",
    FORBIDDEN,
    "needs {need} {name}{sum}; the most that is free is {free}, on {node}, which has {total}",
    "What the Pod requests of a resource is free on the node.",
)
ABSENT = Rule(
    "fit.resource.absent",
    FORBIDDEN,
    "needs {need} {name}{sum}, and on {nodes} status.allocatable {has}",
    "A node has each resource that the Pod requests.",
)
PODS_FULL = Rule(
    "fit.resource.pods",
    FORBIDDEN,
    "needs room for one more Pod, and on {nodes} there is none; {node} {why}",
    "A node runs fewer Pods than its status.allocatable allows.",
)

_PODS = "pods"
_MOST_CAUSES = 8


class NodeResources(CheapFilter[tuple[str, bool]]):
    """A cause is a resource, and whether the node has any."""

    def __init__(
        self, problem: Problem, from_devices: Callable[[NodeInfo, str], bool] | None = None
    ) -> None:
        """`from_devices` tells where a claim takes the place of an extended resource."""
        self._workload = problem.workload
        requests = Requests(Context(problem.release, problem.budget))
        needs = sorted(requests.of(problem.workload.pod).items())
        self._needs = {name: units for name, units in needs if units} | {_PODS: 1}
        self.steps = len(self._needs)
        self._free: dict[NodeInfo, dict[str, int]] = {}
        self._has = {node: requests.in_units(_allocatable(node)) for node in problem.nodes}
        self._from_devices = from_devices
        for node in problem.nodes:
            self._free[node] = free = dict(self._has[node])
            free[_PODS] = free.get(_PODS, 0) - len(node.pods)
            for pod in node.pods if len(self._needs) > 1 else ():
                for name, units in requests.of(pod.pod).items():
                    if name in free and name != _PODS:
                        free[name] -= units

    def causes(self, node: NodeInfo) -> Iterator[tuple[str, bool]]:
        free, from_devices = self._free[node], self._from_devices
        short = (
            (name, name == _PODS or bool(self._has[node].get(name)))
            for name, need in self._needs.items()
            if need > free.get(name, 0) and not (from_devices and from_devices(node, name))
        )
        return islice(short, _MOST_CAUSES)

    def explain(self, cause: tuple[str, bool], nodes: Sequence[NodeInfo]) -> Violation:
        name, has_any = cause
        nearest = max(nodes, key=lambda node: self._free[node].get(name, 0))
        total = self._has[nearest].get(name, 0)
        if name == _PODS:
            why = f"allows {counted(total, 'Pod')}" if total else "has no status.allocatable.pods"
            path = self._workload.path
            return PODS_FULL.at(*path, nodes=these(nodes), node=nearest.name, why=why)
        path, is_alone = self._field_of(name)
        need = spelt(name, self._needs[name])
        facts = {"need": need, "name": name, "sum": "" if is_alone else " for the whole Pod"}
        if not has_any:
            return ABSENT.at(*path, **facts, nodes=these(nodes), has=self._lack(name, nodes))
        free = spelt(name, max(self._free[nearest][name], 0))
        return SHORT.at(*path, **facts, free=free, node=nearest.name, total=spelt(name, total))

    def place(self, node: NodeInfo) -> None:
        free = self._free[node]
        for name in self._needs.keys() & free.keys():
            free[name] -= self._needs[name]

    def _field_of(self, name: str) -> tuple[Path, bool]:
        """The largest request for a resource, and whether it is the only one."""
        found: dict[Path, tuple[Path, str]] = {}
        for path, quantities in quantities_in(self._workload.written):
            if name in quantities:
                found.setdefault(path[:-1], (path, quantities[name].value))
        path, _ = max(found.values(), key=lambda each: amount_of(each[1]), default=((), ""))
        return (*self._workload.path, *path, key(name)), len(found) < 2

    def _lack(self, name: str, nodes: Sequence[NodeInfo]) -> str:
        if zeros := [node for node in nodes if name in self._has[node]]:
            where = "" if len(zeros) == len(nodes) else f" (on {zeros[0].name}) or none"
            return f"has 0{where}"
        offered = {each for has in self._has.values() for each in has}
        if name in offered:
            return "has none"
        return "has none" + did_you_mean(name, sorted(offered))


def _allocatable(node: NodeInfo) -> object:
    return node.node.status.allocatable or node.node.status.capacity
