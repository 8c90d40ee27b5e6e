"""NodeUnschedulable: a cordoned node takes only pods that tolerate that."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.scheduling.demands import Demands

CORDON = "node.kubernetes.io/unschedulable"

CORDONED = Rule(
    "rank.cordoned",
    FORBIDDEN,
    f"this node is cordoned; uncordon it, or tolerate {CORDON} with operator Exists",
    "A pod goes to a cordoned node only if it tolerates that.",
)


class Unschedulable:
    def __init__(self, demands: Demands) -> None:
        self._path = (*demands.path, "tolerations")
        tolerations = demands.tolerations
        self._is_tolerated = not tolerations or tolerations.tolerate(CORDON, "", "NoSchedule")

    def refusals(self, node: Node) -> Iterator[Violation]:
        if node.spec.unschedulable and not self._is_tolerated:
            yield CORDONED.at(*self._path)
