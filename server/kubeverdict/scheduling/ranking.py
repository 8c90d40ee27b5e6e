"""The nodes that a pod could run on, as far as the nodes alone tell, and its scores for them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from google.protobuf.message import Message

from kubeverdict.budget import Budget
from kubeverdict.findings import Violation
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.scheduling.demands import demands_of
from kubeverdict.scheduling.filters import CheapFilter
from kubeverdict.scheduling.filters.node_affinity import NodeSelector, RequiredTerms
from kubeverdict.scheduling.filters.taints import Taints
from kubeverdict.scheduling.filters.unschedulable import Unschedulable
from kubeverdict.scheduling.preferences import Preferences
from kubeverdict.scheduling.snapshot import NodeInfo

_STEPS_FOR_A_NODE = 20


class RankedNode(NamedTuple):
    name: str
    score: int
    matched_terms: list[int]
    reasons: list[Violation]
    """Why the node is refused; empty if it is not."""


def rank(obj: Message, nodes: Iterable[Node], budget: Budget) -> list[RankedNode]:
    """In the order of their names. `obj` is a valid pod, workload, or fragment of one."""
    demands = demands_of(obj)
    filters: list[CheapFilter[Any]] = [
        NodeSelector(demands),
        Unschedulable(demands),
        Taints(demands, budget),
        RequiredTerms(demands, budget),
    ]
    preferences, ranked = Preferences(demands, budget), []
    steps = _STEPS_FOR_A_NODE + preferences.steps + sum(each.steps for each in filters)
    for node in budget.over_all(sorted(map(NodeInfo, nodes), key=lambda node: node.name), steps):
        reasons = [each.explain(cause, [node]) for each in filters for cause in each.causes(node)]
        matched = {} if reasons else preferences.matched_by(node)
        ranked.append(RankedNode(node.name, sum(matched.values()), list(matched), reasons))
    if preferences.unparsable and sum(not node.reasons for node in ranked) > 1:
        failure = preferences.unparsable[:1]
        return [RankedNode(node.name, 0, [], node.reasons or failure) for node in ranked]
    return ranked
