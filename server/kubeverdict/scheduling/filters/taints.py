"""TaintToleration: a pod must tolerate each taint that repels."""

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.matching.tolerations import Tolerations
from kubeverdict.scheduling.filters import MAX_REASONS, Filter, Problem, Refused
from kubeverdict.scheduling.filters.unschedulable import CORDON, Unschedulable
from kubeverdict.scheduling.snapshot import NodeInfo

TAINT = Rule(
    "rank.taint",
    FORBIDDEN,
    "none tolerates {whose} taint {taint!r}; add one with the key {key!r} and operator Exists",
    "A pod tolerates each NoSchedule and NoExecute taint of its node.",
)

_Taint = tuple[str, str, str]
"""A key, a value and an effect."""


class Taints(Filter[_Taint]):
    reads = {"NodeSpec": "taints unschedulable", "Taint": "effect key value"}

    def __init__(self, problem: Problem) -> None:
        self._problem, self._path = problem, (*problem.workload.path, "tolerations")
        self._tolerations = Tolerations(problem.workload.pod.spec.tolerations, problem.release)
        self._unschedulable = problem.prepared(Unschedulable)

    def repelling(self, node: NodeInfo) -> Iterator[_Taint]:
        for each in self._problem.each(node.node.spec.taints):
            taint = each.key, each.value, each.effect
            repels = each.effect in ("NoSchedule", "NoExecute")
            if repels and not self._tolerations.tolerate(*taint):
                yield taint

    def suspects(self, nodes: Iterable[NodeInfo]) -> Iterable[NodeInfo]:
        return filter(attrgetter("node.spec.taints"), nodes)

    def causes(self, node: NodeInfo) -> Iterable[_Taint]:
        if not node.node.spec.taints:
            return ()
        # A cordon and its taint are one cause, and the other filter reports it.
        cordoned = not self._unschedulable.admits(node)
        others = (taint for taint in self.repelling(node) if not (cordoned and taint[0] == CORDON))
        return islice(others, MAX_REASONS - cordoned)

    def explain(self, taint: _Taint, refused: Refused) -> Violation:
        key, value, effect = taint
        spelt = f"{key}={value}:{effect}" if value else f"{key}:{effect}"
        return TAINT.at(*self._path, whose=refused.whose, taint=spelt, key=key)
