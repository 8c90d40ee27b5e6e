"""NodeResourcesFit: a node has room for one more Pod, and for each resource that it requests."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from kubeverdict.budget import cached_property
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, key
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.scheduling.filters import CheapFilter, Problem
from kubeverdict.scheduling.phrases import counted, meant_among, these
from kubeverdict.scheduling.requests import Requests, Units, quantities_in, spelt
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
        self._workload, self._budget = problem.workload, problem.budget
        requests = Requests(Context(problem.release, problem.budget))
        needs = sorted(requests.of(problem.workload.pod).items())
        self._needs = {name: units for name, units in needs if units} | {_PODS: 1}
        self.steps = len(self._needs)
        self._free: dict[NodeInfo, dict[str, int]] = {}
        self._has: dict[NodeInfo, Units] = {}
        self._from_devices = from_devices
        for node in problem.budget.over_all(problem.nodes, 3 + 2 * self.steps):
            self._has[node] = requests.in_units(node.allocatable, self._needs)
            self._free[node] = {_PODS: 0, **self._has[node]}
        for pod in problem.budget.over(problem.pods, self.steps):
            free = self._free[pod.node]
            free[_PODS] -= 1
            if len(free) > 1:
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
            self._budget.spend(2)
            if name in quantities:
                found.setdefault(path[:-1], (path, quantities[name].value))
        path, _ = max(found.values(), key=lambda each: amount_of(each[1]), default=((), ""))
        return (*self._workload.path, *path, key(name)), len(found) < 2

    def _lack(self, name: str, nodes: Sequence[NodeInfo]) -> str:
        if zeros := [node for node in nodes if name in self._has[node]]:
            where = "" if len(zeros) == len(nodes) else f" (on {zeros[0].name}) or none"
            return f"has 0{where}"
        if any(name in has for has in self._budget.over(self._has.values(), 1)):
            return "has none"
        return "has none" + meant_among(name, self._offered)

    @cached_property
    def _offered(self) -> Iterable[str]:
        lists = (node.allocatable for node in self._budget.over(self._has, 2))
        return {name: None for each in lists for name in self._budget.over(each, 1)}
