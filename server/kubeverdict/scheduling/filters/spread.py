"""PodTopologySpread: no domain runs more than maxSkew Pods ahead of the emptiest one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import islice
from operator import itemgetter

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import counted, quote, shorten
from kubeverdict.models.core_v1 import TopologySpreadConstraint
from kubeverdict.scheduling.filters import MAX_REASONS, Change, Filter, Problem, Refused
from kubeverdict.scheduling.filters.node_affinity import NodeSelector, RequiredTerms
from kubeverdict.scheduling.filters.taints import Taints
from kubeverdict.scheduling.phrases import missing_label_advice, some_of
from kubeverdict.scheduling.pod_selectors import selector_of
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo, is_terminating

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
        self.selector = selector = selector_of(stated, meta.labels)
        self.key, self.max_skew = stated.topology_key, stated.max_skew
        self.min_domains = stated.min_domains or 1
        self.own = int(selector.matches(meta.labels))
        self.counts_pods = (
            bool(selector.requirements) or problem.release.empty_spread_selector_counts
        )
        # A DaemonSet ties each Pod to its node by affinity, so that no other node is eligible.
        honors = stated.node_affinity_policy != "Ignore"
        self._is_tied = problem.workload.one_for_each_node and honors
        self._eligible, self.counts = eligible, {self.domain(node): 0 for node in eligible}
        self.open_domains = {self.domain(node) for node in eligible if eligible[node]}
        self._domains_with, self._least = Counter({0: len(self.counts)}), 0
        self.domains = 1 if self._is_tied else len(self.counts)

    def domain(self, node: NodeInfo) -> str:
        return node.name if self._is_tied else node.labels[self.key]

    def skew(self, node: NodeInfo) -> int:
        count = self.counts.get(self.domain(node), 0)
        least = count if self._is_tied else self._least
        return count + self.own - (least if self.domains >= self.min_domains else 0)

    def count(self, pod: PodInfo, change: Change) -> None:
        """For a Pod of the same namespace."""
        is_selected = self.counts_pods and self.selector.matches(pod.labels)
        if is_selected and pod.node in self._eligible and not is_terminating(pod.pod):
            domain = self.domain(pod.node)
            self._domains_with[self.counts[domain]] -= 1
            self.counts[domain] = count = self.counts[domain] + change
            self._domains_with[count] += 1
            if count < self._least or not self._domains_with[self._least]:
                self._least = count


class TopologySpread(Filter[tuple[int, bool]]):
    """A cause is a constraint, and whether the node has its key."""

    reads = Taints.reads

    def __init__(self, problem: Problem) -> None:
        workload = problem.workload
        self._path, self._nodes = workload.spread_path, problem.nodes
        self._namespace = workload.pod.metadata.namespace
        stated = enumerate(workload.pod.spec.topology_spread_constraints)
        hard = {index: each for index, each in stated if each.when_unsatisfiable == "DoNotSchedule"}
        keys = {each.topology_key for each in hard.values()}
        selector, terms = problem.prepared(NodeSelector), problem.prepared(RequiredTerms)
        taints = problem.prepared(Taints)
        nodes = problem.each(problem.nodes if hard else (), len(keys))
        candidates = [node for node in nodes if node.labels.keys() >= keys]
        repelled = {node for node in taints.suspects(candidates) if any(taints.repelling(node))}
        unselected = {
            node
            for own in (selector, terms)
            for node in problem.each(candidates if own.tests else (), own.tests)
            if not own.admits(node)
        }
        self._constraints = {}
        for index, each in hard.items():
            eligible = {
                node: node not in repelled
                for node in problem.each(candidates)
                if node not in unselected or each.node_affinity_policy == "Ignore"
                if node not in repelled or each.node_taints_policy != "Honor"
            }
            self._constraints[index] = _Constraint(each, eligible, problem)
        self.tests = sum(1 + len(each.selector.requirements) for each in self._constraints.values())
        self.counts_pods = bool(hard)

    @property
    def keys_between_replicas(self) -> set[str]:
        """Those by which one replica bears on where the next may go."""
        return {each.key for each in self._constraints.values() if each.own and each.counts_pods}

    def concerned(self, problem: Problem) -> Sequence[PodInfo]:
        return problem.pods_for(each.selector for each in self._constraints.values())

    def count(self, pod: PodInfo, change: Change) -> None:
        if pod.key[0] == self._namespace:
            for each in self._constraints.values():
                each.count(pod, change)

    def causes(self, node: NodeInfo) -> Iterator[tuple[int, bool]]:
        failed = (
            (index, has_key)
            for index, each in self._constraints.items()
            if not (has_key := each.key in node.labels) or each.skew(node) > each.max_skew
        )
        return islice(failed, MAX_REASONS)

    def full_domain(self, node: NodeInfo) -> tuple[int, str] | None:
        index, has_key = next(self.causes(node))
        return (index, self._constraints[index].domain(node)) if has_key else None

    def explain(self, cause: tuple[int, bool], refused: Refused) -> Violation:
        index, has_key = cause
        constraint, path = self._constraints[index], (*self._path, index)
        key = constraint.key
        if not has_key:
            advice = missing_label_advice(key, refused.nodes, self._nodes)
            return KEY_MISSING.at(*path, "topologyKey", key=key, nodes=refused.these, advice=advice)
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
        skew = min(map(constraint.skew, refused.nodes))
        if emptiest_first and emptiest_first[0][0] not in constraint.open_domains:
            facts["advice"] = _TAINTED.format(quote(emptiest_first[0][0]))
        return SKEW.at(*path, "maxSkew", allowed=allowed, nodes=refused.these, skew=skew, **facts)
