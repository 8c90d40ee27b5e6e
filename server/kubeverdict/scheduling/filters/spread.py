"""PodTopologySpread: no domain runs more than maxSkew Pods ahead of the emptiest one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import islice
from operator import itemgetter

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import quote, shorten
from kubeverdict.k8s.core.v1.scheduling_pb2 import TopologySpreadConstraint
from kubeverdict.scheduling.demands import Demands
from kubeverdict.scheduling.filters import MAX_REASONS, CheapFilter, Problem
from kubeverdict.scheduling.filters.node_affinity import NodeSelector, RequiredTerms
from kubeverdict.scheduling.filters.taints import Taints
from kubeverdict.scheduling.phrases import counted, meant_among, some_of, these
from kubeverdict.scheduling.pod_selectors import selector_of
from kubeverdict.scheduling.snapshot import NodeInfo, is_terminating

KEY_MISSING = Rule(
    "fit.spread.key",
    FORBIDDEN,
    "spreads over the label {key!r}, which is not set on {nodes}{advice}",
    "A node has the topologyKey of each DoNotSchedule constraint.",
)
SKEW = Rule(
    "fit.spread.skew",
    FORBIDDEN,
    "allows a domain of {key!r} to be {allowed} ahead of the emptiest, and on {nodes} it would be "
    "at least {skew}; the selected Pods in each are {counts}{advice}",
    "With the Pod, the node's domain is at most maxSkew Pods ahead of the emptiest one.",
)
TOO_FEW_DOMAINS = Rule(
    "fit.spread.min_domains",
    FORBIDDEN,
    "wants {wanted} domains of {key!r} and finds {found}, so each may hold only {allowed}, its "
    "maxSkew; the selected Pods in each are {counts}; lower minDomains, or add a domain",
    "While there are fewer domains than minDomains, each holds at most maxSkew Pods.",
)

_TAINTED = "; {} counts though its nodes' taints keep the Pod out, unless nodeTaintsPolicy is Honor"
_MOST_COUNTS = 10


class _Constraint:
    """The count of selected Pods in each domain."""

    def __init__(
        self, stated: TopologySpreadConstraint, eligible: dict[NodeInfo, bool], problem: Problem
    ) -> None:
        """`eligible` tells of each node whether the Pod tolerates its taints."""
        meta = problem.workload.pod.metadata
        selector, namespace = selector_of(stated, meta.labels), meta.namespace
        self.key, self.max_skew = stated.topology_key, stated.max_skew
        self.min_domains = max(stated.min_domains, 1)
        self.own = int(selector.matches(meta.labels))
        counts_pods = bool(selector.requirements) or problem.release.empty_spread_selector_counts
        self.counts_replicas = bool(self.own) and counts_pods
        # A DaemonSet ties each Pod to its node by affinity, so that no other node is eligible.
        honors = stated.node_affinity_policy != "Ignore"
        self._is_tied = problem.workload.one_for_each_node and honors
        self.counts = {self.domain(node): 0 for node in problem.budget.over(eligible, 2)}
        steps = len(selector.requirements) or 1
        for pod in problem.budget.over(problem.pods if counts_pods else (), steps):
            is_selected = pod.key[0] == namespace and selector.matches(pod.labels)
            if is_selected and pod.node in eligible and not is_terminating(pod.pod):
                self.counts[self.domain(pod.node)] += 1
        self.open_domains = {self.domain(node) for node in eligible if eligible[node]}
        self._domains_with = Counter(self.counts.values())
        self._least = min(self._domains_with, default=0)
        self.domains = 1 if self._is_tied else len(self.counts)

    def domain(self, node: NodeInfo) -> str:
        return node.name if self._is_tied else node.labels[self.key]

    def skew(self, node: NodeInfo) -> int:
        count = self.counts.get(self.domain(node), 0)
        least = count if self._is_tied else self._least
        return count + self.own - (least if self.domains >= self.min_domains else 0)

    def add(self, node: NodeInfo) -> None:
        if self.counts_replicas and (domain := self.domain(node)) in self.counts:
            self._domains_with[self.counts[domain]] -= 1
            self.counts[domain] += 1
            self._domains_with[self.counts[domain]] += 1
            self._least += not self._domains_with[self._least]


class TopologySpread(CheapFilter[tuple[int, bool]]):
    """A cause is a constraint, and whether the node has its key."""

    def __init__(self, problem: Problem, demands: Demands) -> None:
        self._path, self._nodes = problem.workload.spread_path, problem.nodes
        stated = enumerate(problem.workload.pod.spec.topology_spread_constraints)
        hard = {index: each for index, each in stated if each.when_unsatisfiable == "DoNotSchedule"}
        keys, self.steps = [each.topology_key for each in hard.values()], 1 + 2 * len(hard)
        selector, terms = NodeSelector(demands), RequiredTerms(demands, problem.budget)
        taints, steps = Taints(demands, problem.budget), self.steps + selector.steps + terms.steps
        candidates = []
        for node in problem.budget.over_all(problem.nodes if hard else (), steps):
            if all(key in node.labels for key in keys):
                is_selected = selector.admits(node) and terms.admits(node)
                candidates.append((node, is_selected, not any(taints.repelling(node))))
        self._constraints = {}
        for index, each in problem.budget.over(hard.items(), 20):
            eligible = {
                node: is_tolerated
                for node, is_selected, is_tolerated in problem.budget.over(candidates, 1)
                if is_selected or each.node_affinity_policy == "Ignore"
                if is_tolerated or each.node_taints_policy != "Honor"
            }
            self._constraints[index] = _Constraint(each, eligible, problem)

    @property
    def keys_between_replicas(self) -> set[str]:
        """Those by which one replica bears on where the next may go."""
        return {each.key for each in self._constraints.values() if each.counts_replicas}

    def causes(self, node: NodeInfo) -> Iterator[tuple[int, bool]]:
        failed = (
            (index, has_key)
            for index, each in self._constraints.items()
            if not (has_key := each.key in node.labels) or each.skew(node) > each.max_skew
        )
        return islice(failed, MAX_REASONS)

    def hold_on(self, node: NodeInfo) -> tuple[int, str] | None:
        index, has_key = next(self.causes(node))
        return (index, self._constraints[index].domain(node)) if has_key else None

    def explain(self, cause: tuple[int, bool], nodes: Sequence[NodeInfo]) -> Violation:
        index, has_key = cause
        constraint, path = self._constraints[index], (*self._path, index)
        key = constraint.key
        if not has_key:
            advice = missing_label_advice(key, nodes, self._nodes)
            return KEY_MISSING.at(*path, "topologyKey", key=key, nodes=these(nodes), advice=advice)
        emptiest_first = nsmallest(_MOST_COUNTS, constraint.counts.items(), key=itemgetter(1, 0))
        counts = [
            f"{shorten(domain, 63) or '(empty)'}: {count:,}" for domain, count in emptiest_first
        ]
        if more := len(constraint.counts) - len(counts):
            counts.append(f"{more:,} more")
        facts = {"key": key, "counts": some_of(counts, most=len(counts)), "advice": ""}
        allowed = counted(constraint.max_skew, "Pod")
        if (found := constraint.domains) < (wanted := constraint.min_domains):
            rule, facts = TOO_FEW_DOMAINS, facts | {"allowed": allowed}
            return rule.at(*path, "minDomains", wanted=wanted, found=found, **facts)
        skew = min(map(constraint.skew, nodes))
        if emptiest_first and emptiest_first[0][0] not in constraint.open_domains:
            facts["advice"] = _TAINTED.format(quote(emptiest_first[0][0]))
        return SKEW.at(*path, "maxSkew", allowed=allowed, nodes=these(nodes), skew=skew, **facts)

    def place(self, node: NodeInfo) -> None:
        for each in self._constraints.values():
            each.add(node)


def missing_label_advice(key: str, without: Sequence[NodeInfo], nodes: Sequence[NodeInfo]) -> str:
    if len(without) < len(nodes):
        return ""
    return meant_among(key, nodes[0].labels) or "; label the nodes, or use another key"
