"""NodeResourcesFit: a node has room for one more Pod, and for each resource that it requests."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

from kubeverdict.budget import cached_property
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, key
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import counted
from kubeverdict.scheduling.filters import Change, Filter, Problem, Refused
from kubeverdict.scheduling.filters.claims import Claims
from kubeverdict.scheduling.phrases import meant_among
from kubeverdict.scheduling.requests import SIZE_FIELDS, quantities_in
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo
from kubeverdict.scheduling.usage import PODS, Usage
from kubeverdict.values.amounts import spelt
from kubeverdict.values.quantities import amount_of

SHORT = Rule(
    "fit.resource.short",
    FORBIDDEN,
    "needs {need} {name}{sum}; {among}the most that is free is {free}, on {node}, "
    "which has {total}",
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

_MOST_CAUSES = 8
_AMONG_NEAREST = "on the nodes that come nearest, "


class NodeResources(Filter[tuple[str, bool]]):
    """A cause is a resource, and whether the node has any."""

    reads = {
        **SIZE_FIELDS,
        "NodeStatus": "allocatable capacity",
        "DeviceClassSpec": "extendedResourceName",
    }
    counts_pods = True

    def __init__(self, problem: Problem) -> None:
        self._problem, self._workload = problem, problem.workload
        self._extended = problem.prepared(Claims).extended
        release, room = problem.release, problem.room
        self._usage = usage = room.tally(release, lambda: Usage(release, room))
        needs = sorted(usage.requests.of(problem.workload.pod).items())
        self.needs = {name: units for name, units in needs if units} | {PODS: 1}
        self.tests = len(self.needs)
        names = problem.each(self.needs, len(problem.nodes) // 4)
        self._free = {name: usage.free(name) for name in names}
        for replaced in problem.each(problem.workload.replaced, self.tests):
            if replaced in room.pods:
                self.count(room.pods[replaced], -1)

    def concerned(self, problem: Problem) -> tuple[()]:
        return ()

    def count(self, pod: PodInfo, change: Change) -> None:
        taken = self.needs if self._workload.is_own(pod) else self._usage.requests.of(pod.pod)
        for name, free in self._free.items():
            free[pod.node] -= change * (1 if name == PODS else taken.get(name, 0))

    def suspects(self, nodes: Iterable[NodeInfo]) -> Iterable[NodeInfo]:
        short: set[NodeInfo] = set()
        for name, free in self._problem.each(self._free.items(), len(self._problem.nodes) // 16):
            short.update(compress(free, map(self.needs[name].__gt__, free.values())))
        return filter(short.__contains__, nodes)

    def causes(self, node: NodeInfo) -> list[tuple[str, bool]]:
        short = []
        for name, need in self.needs.items():
            if need > self._free[name][node] and not self._extended.provides(node, name):
                short.append((name, name == PODS or bool(self._usage.offered(name).get(node))))
        return short[:_MOST_CAUSES]

    def free_on(self, node: NodeInfo) -> dict[str, int]:
        """Of each resource that the Pod needs."""
        return {name: max(free[node], 0) for name, free in self._free.items()}

    def emptiest_first(self, nodes: Iterable[NodeInfo]) -> list[NodeInfo]:
        return sorted(nodes, key=self._usage.fullness)

    def explain(self, cause: tuple[str, bool], refused: Refused) -> Violation:
        name, has_any = cause
        free = {node: max(self._free[name][node], 0) for node in refused.nodes}
        nearest = max(refused.nearest, key=self._free[name].__getitem__)
        total = self._usage.offered(name).get(nearest, 0)
        if name == PODS:
            why = f"allows {counted(total, 'Pod')}" if total else "has no status.allocatable.pods"
            path = self._workload.path
            return PODS_FULL.at(*path, nodes=refused.these, node=nearest.name, why=why)
        path, is_alone = self._field_of(name)
        need = spelt(name, self.needs[name])
        facts = {"need": need, "name": name, "sum": "" if is_alone else " for the whole Pod"}
        if not has_any:
            return ABSENT.at(
                *path, **facts, nodes=refused.these, has=self._lack(name, refused.nodes)
            )
        facts["among"] = _AMONG_NEAREST if free[nearest] < max(free.values()) else ""
        facts["free"], facts["total"] = spelt(name, free[nearest]), spelt(name, total)
        return SHORT.at(*path, **facts, node=nearest.name)

    def _field_of(self, name: str) -> tuple[Path, bool]:
        """The largest request for a resource that was written, and whether it is the only one."""
        found: dict[Path, tuple[Path, str]] = {}
        for holder, quantities in self._problem.each(self._quantities):
            path = (*self._workload.path, *holder, key(name))
            if name in quantities and self._workload.was_written(path):
                found.setdefault(holder[:-1], (path, quantities[name]))
        largest = max(found.values(), key=lambda each: amount_of(each[1]), default=None)
        return largest[0] if largest else self._workload.path, len(found) < 2

    def _lack(self, name: str, nodes: Sequence[NodeInfo]) -> str:
        offered = self._usage.offered(name)
        if zeros := [node for node in nodes if node in offered]:
            where = "" if len(zeros) == len(nodes) else f" (on {zeros[0].name}) or none"
            return f"has 0{where}"
        if offered:
            return "has none"
        return "has none" + meant_among(name, self._offered)

    @cached_property
    def _offered(self) -> Iterable[str]:
        each = self._problem.each
        return {name: None for node in each(self._problem.nodes) for name in each(node.allocatable)}

    @cached_property
    def _quantities(self) -> list[tuple[Path, Any]]:
        return list(quantities_in(self._workload.pod.spec))
