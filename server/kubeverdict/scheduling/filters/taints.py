"""TaintToleration: a pod must tolerate each taint that repels."""

from collections.abc import Iterable
from itertools import islice

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.k8s.core.v1.node_pb2 import Node, Taint
from kubeverdict.scheduling.demands import Demands
from kubeverdict.scheduling.filters import MAX_REASONS
from kubeverdict.scheduling.filters.unschedulable import CORDON, Unschedulable

TAINT = Rule(
    "rank.taint",
    FORBIDDEN,
    "none tolerates this node's taint {taint!r}; add one with the key {key!r} and operator Exists",
    "A pod tolerates each NoSchedule and NoExecute taint of its node.",
)


class Taints:
    def __init__(self, demands: Demands) -> None:
        self._path = (*demands.path, "tolerations")
        self._tolerations = demands.tolerations
        self._unschedulable = Unschedulable(demands)

    def refusals(self, node: Node) -> Iterable[Violation]:
        if not (self._tolerations and node.spec.taints):
            return ()
        # A cordon and its taint are one cause, and the other filter reports it.
        cordoned = any(self._unschedulable.refusals(node))
        repelling = (
            taint
            for taint in node.spec.taints
            if taint.effect in ("NoSchedule", "NoExecute")
            and not self._tolerations.tolerate(taint.key, taint.value, taint.effect)
            and not (cordoned and taint.key == CORDON)
        )
        return map(self._refusal, islice(repelling, MAX_REASONS - cordoned))

    def _refusal(self, taint: Taint) -> Violation:
        value = f"={taint.value}" if taint.value else ""
        return TAINT.at(*self._path, taint=f"{taint.key}{value}:{taint.effect}", key=taint.key)
