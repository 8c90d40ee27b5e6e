"""TaintToleration: a pod must tolerate each taint that repels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from kubeverdict.budget import Budget
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.scheduling.demands import Demands
from kubeverdict.scheduling.filters import MAX_REASONS, CheapFilter
from kubeverdict.scheduling.filters.unschedulable import CORDON, Unschedulable
from kubeverdict.scheduling.phrases import these
from kubeverdict.scheduling.snapshot import NodeInfo

TAINT = Rule(
    "rank.taint",
    FORBIDDEN,
    "none tolerates {whose} taint {taint!r}; add one with the key {key!r} and operator Exists",
    "A pod tolerates each NoSchedule and NoExecute taint of its node.",
)

_Taint = tuple[str, str, str]
"""A key, a value and an effect."""


class Taints(CheapFilter[_Taint]):
    def __init__(self, demands: Demands, budget: Budget) -> None:
        self._path = (*demands.path, "tolerations")
        self._tolerations, self._budget = demands.tolerations, budget
        self._unschedulable = Unschedulable(demands)

    def repelling(self, node: NodeInfo) -> Iterator[_Taint]:
        for each in node.node.spec.taints:
            self._budget.spend(3)
            taint = each.key, each.value, each.effect
            repels = each.effect in ("NoSchedule", "NoExecute")
            if repels and self._tolerations and not self._tolerations.tolerate(*taint):
                yield taint

    def causes(self, node: NodeInfo) -> Iterable[_Taint]:
        if not node.node.spec.taints:
            return ()
        # A cordon and its taint are one cause, and the other filter reports it.
        cordoned = not self._unschedulable.admits(node)
        others = (taint for taint in self.repelling(node) if not (cordoned and taint[0] == CORDON))
        return islice(others, MAX_REASONS - cordoned)

    def explain(self, taint: _Taint, nodes: Sequence[NodeInfo]) -> Violation:
        key, value, effect = taint
        spelt = f"{key}={value}:{effect}" if value else f"{key}:{effect}"
        return TAINT.at(*self._path, whose=these(nodes, possessive=True), taint=spelt, key=key)
