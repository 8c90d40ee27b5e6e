"""InterPodAffinity: the Pod's required affinity and anti-affinity, and the others' to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import quote
from kubeverdict.k8s.core.v1.scheduling_pb2 import PodAffinity, PodAntiAffinity
from kubeverdict.scheduling.demands import steps_to_read
from kubeverdict.scheduling.filters import MAX_REASONS, CheapFilter, Problem
from kubeverdict.scheduling.filters.spread import missing_label_advice
from kubeverdict.scheduling.phrases import REPLICA, pod_name, some_of, these
from kubeverdict.scheduling.pod_selectors import AffinityTerm
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo
from kubeverdict.scheduling.workload import is_stored
from kubeverdict.validators.pods.affinity import HARD

KEY_MISSING = Rule(
    "fit.pod_affinity.key",
    FORBIDDEN,
    "finds other Pods by the label {key!r}, which is not set on {nodes}{advice}",
    "A node has the topologyKey of each required pod affinity term.",
)
NO_COMPANY = Rule(
    "fit.pod_affinity.unmet",
    FORBIDDEN,
    "needs {wanted} in the same {key!r}; {found}",
    "The node's domain has a Pod that matches all the required pod affinity terms.",
)
AVOIDS = Rule(
    "fit.pod_affinity.anti",
    FORBIDDEN,
    "forbids {unwanted} in the same {key!r}, and finds {found}",
    "The node's domain has no Pod that a required anti-affinity term matches.",
)
AVOIDED = Rule(
    "fit.pod_affinity.avoided",
    FORBIDDEN,
    "the Pod is kept out of the same {key!r} by the required anti-affinity of {found}",
    "No Pod in the node's domain has a required anti-affinity term that matches the Pod.",
)

_Domains = dict[str, str]
"""For each value of a topology key, one of the Pods there."""


class Affinity(CheapFilter[tuple[int, bool]]):
    """A cause is a term, and whether the node has its key."""

    def __init__(self, problem: Problem) -> None:
        self._problem, meta = problem, problem.workload.pod.metadata
        self._path = _path_to("podAffinity", problem)
        self._terms = _own_terms(problem.workload.pod.spec.affinity.pod_affinity, problem)
        self.steps = 1 + len(self._terms)
        self._company: dict[str, _Domains] = {term.key: {} for term in self._terms}
        self._matches_itself = all(
            each.matches(meta.namespace, meta.labels) for each in self._terms
        )
        self._is_first = self._matches_itself
        for pod in _pods(problem, self._terms):
            if all(term.matches(pod.key[0], pod.labels) for term in self._terms):
                self._add(pod.node, pod_name(pod.key))
        self.starts_a_group = bool(self._terms) and self._is_first
        """The first replica may go anywhere, and the others must follow it."""

    def causes(self, node: NodeInfo) -> Iterator[tuple[int, bool]]:
        failed = (
            (index, domain is not None)
            for index, term in enumerate(self._terms)
            if (domain := node.labels.get(term.key)) is None
            or not (self._is_first or domain in self._company[term.key])
        )
        return islice(failed, MAX_REASONS)

    def explain(self, cause: tuple[int, bool], nodes: Sequence[NodeInfo]) -> Violation:
        index, has_key = cause
        term, path = self._terms[index], (*self._path, index)
        if not has_key:
            advice = missing_label_advice(term.key, nodes, self._problem.nodes)
            facts = {"key": term.key, "nodes": these(nodes), "advice": advice}
            return KEY_MISSING.at(*path, "topologyKey", **facts)
        if domains := self._company[term.key]:
            found = f"the only ones are in {some_of([quote(each) for each in sorted(domains)])}"
        else:
            found = self._nearest_miss(term)
        return NO_COMPANY.at(*path, wanted=_selected_by(term), key=term.key, found=found)

    def place(self, node: NodeInfo) -> None:
        if self._matches_itself:
            self._add(node, REPLICA)

    def _add(self, node: NodeInfo, pod: str) -> None:
        for key, domains in self._company.items():
            if key in node.labels:
                domains.setdefault(node.labels[key], pod)
                self._is_first = False

    def _nearest_miss(self, term: AffinityTerm) -> str:
        labelled = [
            pod for pod in _pods(self._problem, [term]) if term.selector.matches(pod.labels)
        ]
        again = self._problem.budget.over(labelled, term.steps)
        covered = [pod for pod in again if term.matches(pod.key[0], pod.labels)]
        for pod in covered:
            if term.key in pod.node.labels:
                return f"{pod_name(pod.key)} is one, but one Pod must match all of the terms"
        if covered:
            pod = covered[0]
            return f"{pod_name(pod.key)} is one, but its node {pod.node.name} lacks that label"
        if labelled:
            return f"{pod_name(labelled[0].key)} is one, but the term does not cover its namespace"
        return "no node runs one"


class AntiAffinity(CheapFilter[int]):
    """A cause is a term."""

    def __init__(self, problem: Problem) -> None:
        meta = problem.workload.pod.metadata
        self._path = _path_to("podAntiAffinity", problem)
        self._terms = _own_terms(problem.workload.pod.spec.affinity.pod_anti_affinity, problem)
        self.steps = 1 + len(self._terms)
        self._barred: list[_Domains] = [{} for _ in self._terms]
        self._against_itself = []
        terms = list(zip(self._terms, self._barred, strict=True))
        for term, barred in problem.budget.over(terms, 2):
            if term.matches(meta.namespace, meta.labels):
                self._against_itself.append((term.key, barred))
        for pod in _pods(problem, self._terms):
            for term, barred in terms:
                if term.matches(pod.key[0], pod.labels) and term.key in (labels := pod.node.labels):
                    barred.setdefault(labels[term.key], _placed(pod))

    @property
    def keys_between_replicas(self) -> set[str]:
        """Those by which one replica bears on where the next may go."""
        return {key for key, _ in self._against_itself}

    def causes(self, node: NodeInfo) -> Iterator[int]:
        terms = enumerate(self._terms)
        failed = (
            index for index, term in terms if node.labels.get(term.key) in self._barred[index]
        )
        return islice(failed, MAX_REASONS)

    def explain(self, index: int, nodes: Sequence[NodeInfo]) -> Violation:
        term = self._terms[index]
        found = _found_in(self._barred[index], term.key, nodes)
        return AVOIDS.at(*self._path, index, unwanted=_selected_by(term), key=term.key, found=found)

    def place(self, node: NodeInfo) -> None:
        for key, barred in self._against_itself:
            if key in node.labels:
                barred[node.labels[key]] = REPLICA


class OthersAntiAffinity(CheapFilter[str]):
    """A cause is a topology key. A replica's own terms need no second look from this side."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._path = problem, problem.workload.labels_path
        self._barred: dict[str, _Domains] = {}
        known: dict[tuple[str, bytes], list[AffinityTerm]] = {}  # The Pods of a workload are alike.
        for pod in problem.budget.over(problem.pods, 1):
            if pod.spec.HasField("affinity"):
                rules = pod.spec.affinity.pod_anti_affinity
                alike = pod.key[0], rules.SerializeToString()
                problem.budget.spend(3 + len(alike[1]) // 100)
                if alike not in known:
                    known[alike] = self._terms_against_the_pod(rules, pod.key[0])
                self._bar(known[alike], pod)
        self.steps = 1 + len(self._barred)

    def causes(self, node: NodeInfo) -> Iterator[str]:
        failed = (key for key, barred in self._barred.items() if node.labels.get(key) in barred)
        return islice(failed, MAX_REASONS)

    def explain(self, key: str, nodes: Sequence[NodeInfo]) -> Violation:
        return AVOIDED.at(*self._path, key=key, found=_found_in(self._barred[key], key, nodes))

    def _terms_against_the_pod(self, rules: PodAntiAffinity, namespace: str) -> list[AffinityTerm]:
        meta = self._problem.workload.pod.metadata
        terms = _terms(rules, namespace, {}, self._problem)
        return [term for term in terms if term.matches(meta.namespace, meta.labels)]

    def _bar(self, terms: list[AffinityTerm], pod: PodInfo) -> None:
        node = pod.node
        for term in self._problem.budget.over(terms, 2):
            barred = self._barred.get(term.key, ())
            if term.key in node.labels and node.labels[term.key] not in barred:
                who = f"{_placed(pod)} (against {_selected_by(term)})"
                self._barred.setdefault(term.key, {})[node.labels[term.key]] = who


def _terms(
    rules: PodAffinity | PodAntiAffinity,
    namespace: str,
    labels: Mapping[str, str],
    problem: Problem,
) -> list[AffinityTerm]:
    terms = []
    for each in rules.required_during_scheduling_ignored_during_execution:
        problem.budget.spend(steps_to_read(each))
        terms.append(AffinityTerm(each, namespace, labels, problem.snapshot))
    return terms


def _own_terms(rules: PodAffinity | PodAntiAffinity, problem: Problem) -> list[AffinityTerm]:
    meta = problem.workload.pod.metadata
    labels = {} if is_stored(problem.workload.source) else meta.labels
    return _terms(rules, meta.namespace, labels, problem)


def _path_to(side: str, problem: Problem) -> Path:
    return (*problem.workload.path, "affinity", side, HARD)


def _pods(problem: Problem, terms: Sequence[AffinityTerm]) -> Iterable[PodInfo]:
    """Every Pod that is to be tried against the terms."""
    steps = sum(term.steps for term in terms)
    return problem.budget.over_all(problem.pods if terms else (), steps)


def _placed(pod: PodInfo) -> str:
    return f"{pod_name(pod.key)} on {pod.node.name}"


def _selected_by(term: AffinityTerm) -> str:
    if term.selector.requirements:
        return f"a Pod with {quote(str(term.selector))}"
    return (
        "any Pod" if term.selector.matches({}) else "a Pod that its missing labelSelector matches"
    )


def _found_in(barred: _Domains, key: str, nodes: Sequence[NodeInfo]) -> str:
    return some_of(list({barred[node.labels[key]]: None for node in nodes}), most=3)
