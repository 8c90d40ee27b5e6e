"""NodeUnschedulable: a cordoned node takes only pods that tolerate that."""

from collections.abc import Iterable, Sequence

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.scheduling.demands import Demands
from kubeverdict.scheduling.filters import CheapFilter
from kubeverdict.scheduling.snapshot import NodeInfo

CORDON = "node.kubernetes.io/unschedulable"

CORDONED = Rule(
    "rank.cordoned",
    FORBIDDEN,
    f"{{which}} node is cordoned; uncordon it, or tolerate {CORDON} with operator Exists",
    "A pod goes to a cordoned node only if it tolerates that.",
)


class Unschedulable(CheapFilter[str]):
    def __init__(self, demands: Demands) -> None:
        self._path = (*demands.path, "tolerations")
        tolerations = demands.tolerations
        self._is_tolerated = not tolerations or tolerations.tolerate(CORDON, "", "NoSchedule")

    def causes(self, node: NodeInfo) -> Iterable[str]:
        return (CORDON,) if node.node.spec.unschedulable and not self._is_tolerated else ()

    def explain(self, _: str, nodes: Sequence[NodeInfo]) -> Violation:
        return CORDONED.at(*self._path, which="this" if len(nodes) == 1 else "each")
