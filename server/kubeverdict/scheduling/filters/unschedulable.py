"""NodeUnschedulable: a cordoned node takes only pods that tolerate that."""

from collections.abc import Iterable
from operator import attrgetter

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.matching.tolerations import Tolerations
from kubeverdict.scheduling.filters import Filter, Problem, Refused
from kubeverdict.scheduling.snapshot import NodeInfo

CORDON = "node.kubernetes.io/unschedulable"

CORDONED = Rule(
    "rank.cordoned",
    FORBIDDEN,
    f"{{which}} node is cordoned; uncordon it, or tolerate {CORDON} with operator Exists",
    "A pod goes to a cordoned node only if it tolerates that.",
)


class Unschedulable(Filter[str]):
    reads = {"NodeSpec": "unschedulable"}

    def __init__(self, problem: Problem) -> None:
        self._path = (*problem.workload.path, "tolerations")
        tolerations = Tolerations(problem.workload.pod.spec.tolerations, problem.release)
        self._is_tolerated = tolerations.tolerate(CORDON, "", "NoSchedule")

    def suspects(self, nodes: Iterable[NodeInfo]) -> Iterable[NodeInfo]:
        return filter(attrgetter("node.spec.unschedulable"), nodes)

    def causes(self, node: NodeInfo) -> Iterable[str]:
        return (CORDON,) if node.node.spec.unschedulable and not self._is_tolerated else ()

    def explain(self, _: str, refused: Refused) -> Violation:
        return CORDONED.at(*self._path, which="this" if len(refused.nodes) == 1 else "each")
