"""A Pending Pod that is nominated to a node keeps its room there from all but higher Pods."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.scheduling.filters import Filter, Problem, Refused
from kubeverdict.scheduling.filters.pod_affinity import Affinity, AntiAffinity, OthersAntiAffinity
from kubeverdict.scheduling.filters.table import FILTERS, Stage
from kubeverdict.scheduling.phrases import pod_name, some_of
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo, priority_of

KEPT = Rule(
    "fit.nominated",
    FORBIDDEN,
    "the room on {node} is kept for {pods}, nominated to it with no lower priority; "
    "with that taken: {cause}",
    "The Pod fits beside the Pods of its priority or above that are nominated to the node.",
)


class Nominations(Filter[Filter[Any]]):
    """Asks the filters of room again, with a node's nominees on it. A cause is one of them.

    A nominee counts only while its own node is judged, as in kube-scheduler.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, workload = problem, problem.workload
        self._filters = [problem.prepared(k) for k, stage in FILTERS.items() if stage is Stage.ROOM]
        others = problem.prepared(OthersAntiAffinity)
        has_terms = any(problem.prepared(kind).counts_pods for kind in (Affinity, AntiAffinity))
        # kube-scheduler then skips InterPodAffinity, before it has seen a nominee's terms.
        if not (has_terms or others.is_opposed):
            self._filters.remove(others)
        self.nominees: defaultdict[NodeInfo, list[PodInfo]] = defaultdict(list)
        waiting = problem.each(problem.room.waiting.items())
        nominated = [(key, pod) for key, pod in waiting if pod.status.nominated_node_name]
        nodes = {node.name: node for node in problem.each(problem.nodes if nominated else ())}
        for key, pod in sorted(nominated):
            node = nodes.get(pod.status.nominated_node_name)
            is_ahead = priority_of(pod) >= priority_of(workload.pod)
            if node and is_ahead and key not in workload.replaced:
                self.nominees[node].append(PodInfo(key, pod, node, pod.spec, pod.metadata.labels))

    def causes(self, node: NodeInfo) -> list[Filter[Any]]:
        if node not in self.nominees:
            return []
        admitting = [each for each in self._filters if each.admits(node)]
        with self._arrived(node):
            return [each for each in admitting if not each.admits(node)]

    def explain(self, refusing: Filter[Any], refused: Refused) -> Violation:
        node = refused.nearest[0]
        with self._arrived(node):
            cause = refusing.explain(next(iter(refusing.causes(node))), Refused([node], [node]))
        pods = some_of(list(map(pod_name, self.nominees[node])), most=3)
        return KEPT.at(*cause.path, node=node.name, pods=pods, cause=cause.message)

    @contextmanager
    def _arrived(self, node: NodeInfo) -> Iterator[None]:
        tests = sum(1 + each.tests for each in self._filters)
        nominees = self._problem.each(self.nominees[node], 2 * tests)
        told = [(each, pod) for pod in nominees for each in self._filters if each.counts_pods]
        for each, pod in told:
            each.count(pod, 1)
        yield
        for each, pod in told:
            each.count(pod, -1)
