"""InterPodAffinity: the Pod's required affinity and anti-affinity, and the others' to it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.findings.wording import quote
from kubeverdict.matching.labels import Selector, unmet
from kubeverdict.models.core_v1 import PodAffinity, PodAntiAffinity
from kubeverdict.models.meta_v1 import LabelSelector
from kubeverdict.scheduling import phrases
from kubeverdict.scheduling.filters import (
    MAX_REASONS,
    Cause,
    Change,
    Filter,
    Occupants,
    Problem,
    Refused,
)
from kubeverdict.scheduling.pod_selectors import AffinityTerm
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo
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

_Domain = tuple[str, str]
"""A topology key and its value."""

_EVERY_NAMESPACE = "takes a namespaceSelector of only NotIn and DoesNotExist for every namespace"


class _OwnTerms(Filter[Cause]):
    """A filter by the Pod's required terms of one side."""

    def _prepare(self, problem: Problem, side: str, rules: PodAffinity | PodAntiAffinity) -> None:
        workload, meta = problem.workload, problem.workload.pod.metadata
        self._problem, self._path = problem, (*workload.path, "affinity", side, HARD)
        labels = {} if workload.is_stored_pod else meta.labels
        stated = rules.required_during_scheduling_ignored_during_execution
        self._terms = [AffinityTerm(each, meta.namespace, labels, problem) for each in stated]
        self._meets_defect = False
        for term in self._terms if problem.release.defect_negated_namespaces else ():
            if term.namespace_selector.requirements and term.namespace_selector.matches({}):
                term.namespace_selector, self._meets_defect = Selector(LabelSelector()), True
        self._matching_itself = [t for t in self._terms if t.matches(meta.namespace, meta.labels)]
        self.tests, self.counts_pods = sum(each.tests for each in self._terms), bool(self._terms)

    def concerned(self, problem: Problem) -> Sequence[PodInfo]:
        return problem.pods_for(term.selector for term in self._terms)

    def not_considered(self) -> Iterable[str]:
        if self._meets_defect:
            version = self._problem.release.version
            yield phrases.about_defect(version, _EVERY_NAMESPACE, is_followed=True)


class Affinity(_OwnTerms[tuple[int, bool]]):
    """A cause is a term, and whether the node has its key."""

    def __init__(self, problem: Problem) -> None:
        self._prepare(problem, "podAffinity", problem.workload.pod.spec.affinity.pod_affinity)
        self._company: Occupants[_Domain] = Occupants()
        """The Pods that match all the terms."""

    @property
    def starts_a_group(self) -> bool:
        """The next replica may go anywhere, and the others must follow it."""
        return 0 < len(self._terms) == len(self._matching_itself) and not self._company

    def count(self, pod: PodInfo, change: Change) -> None:
        if all(term.matches(pod.key[0], pod.labels) for term in self._terms):
            for term in self._terms:
                if domain := _domain(term.key, pod.node):
                    self._company.count(domain, pod, change)

    def causes(self, node: NodeInfo) -> Iterator[tuple[int, bool]]:
        failed = (
            (index, bool(domain))
            for index, term in enumerate(self._terms)
            if not (domain := _domain(term.key, node))
            or not (domain in self._company or self.starts_a_group)
        )
        return islice(failed, MAX_REASONS)

    def explain(self, cause: tuple[int, bool], refused: Refused) -> Violation:
        index, has_key = cause
        term, path = self._terms[index], (*self._path, index)
        if not has_key:
            advice = phrases.missing_label_advice(term.key, refused.nodes, self._problem.nodes)
            facts = {"key": term.key, "nodes": refused.these, "advice": advice}
            return KEY_MISSING.at(*path, "topologyKey", **facts)
        if values := [value for key, value in self._problem.each(self._company) if key == term.key]:
            found = f"the only ones are in {phrases.some_of(list(map(quote, sorted(values))))}"
        else:
            found = self._nearest_miss(term)
        return NO_COMPANY.at(*path, wanted=_selected_by(term), key=term.key, found=found)

    def _nearest_miss(self, term: AffinityTerm) -> str:
        pods = self._problem.each(self._problem.pods, 2 * term.tests)
        labelled = [pod for pod in pods if term.selector.matches(pod.labels)]
        labelled.sort(key=attrgetter("key"))
        covered = [pod for pod in labelled if term.matches(pod.key[0], pod.labels)]
        for pod in covered:
            if term.key in pod.node.labels:
                return f"{phrases.pod_name(pod)} is one, but one Pod must match all of the terms"
        for pod in covered:
            return f"{phrases.pod_name(pod)} is one, but its node {pod.node.name} lacks that label"
        for pod in labelled:
            return f"{phrases.pod_name(pod)} is one, but the term does not cover its namespace"
        return "no node runs one"


class AntiAffinity(_OwnTerms[int]):
    """A cause is a term."""

    def __init__(self, problem: Problem) -> None:
        rules = problem.workload.pod.spec.affinity.pod_anti_affinity
        self._prepare(problem, "podAntiAffinity", rules)
        self._unwanted: dict[AffinityTerm, Occupants[str]] = {t: Occupants() for t in self._terms}
        """By the value of the term's key."""

    @property
    def keys_between_replicas(self) -> set[str]:
        """Those by which one replica bears on where the next may go."""
        return {term.key for term in self._matching_itself}

    def count(self, pod: PodInfo, change: Change) -> None:
        for term, unwanted in self._unwanted.items():
            if term.matches(pod.key[0], pod.labels) and term.key in pod.node.labels:
                unwanted.count(pod.node.labels[term.key], pod, change)

    def causes(self, node: NodeInfo) -> Iterator[int]:
        terms = enumerate(self._unwanted.items())
        failed = (index for index, (term, pods) in terms if node.labels.get(term.key) in pods)
        return islice(failed, MAX_REASONS)

    def explain(self, index: int, refused: Refused) -> Violation:
        term = self._terms[index]
        pods = self._unwanted[term].one_in_each(node.labels[term.key] for node in refused.nearest)
        found = phrases.some_pods(pods)
        return AVOIDS.at(*self._path, index, unwanted=_selected_by(term), key=term.key, found=found)


class OthersAntiAffinity(Filter[str]):
    """A cause is a topology key. A replica's own terms need no second look from this side."""

    reads = {
        "PodSpec": "affinity",
        "Affinity": "podAntiAffinity",
        "PodAntiAffinity": "requiredDuringSchedulingIgnoredDuringExecution",
    }
    tests, counts_pods = 0, True

    def __init__(self, problem: Problem) -> None:
        meta = problem.workload.pod.metadata
        self._problem, self._namespace, self._labels = problem, meta.namespace, dict(meta.labels)
        self._opposed: dict[str, Occupants[str]] = {}
        """By a topology key and its value."""

    def concerned(self, problem: Problem) -> Sequence[PodInfo]:
        return problem.pods_in([None, *self._labels.items()], _labels_opposed_by)

    @property
    def is_opposed(self) -> bool:
        """Anywhere."""
        return any(self._opposed.values())

    def count(self, pod: PodInfo, change: Change) -> None:
        if pod.spec.affinity and not self._problem.workload.is_own(pod):
            for term in self._terms_of(pod):
                opposed = self._opposed.setdefault(term.key, Occupants())
                opposed.count(pod.node.labels[term.key], pod, change)
            self.tests = len(self._opposed)

    def causes(self, node: NodeInfo) -> Iterable[str]:
        failed = (key for key, opposed in self._opposed.items() if node.labels.get(key) in opposed)
        return sorted(failed)[:MAX_REASONS]

    def explain(self, key: str, refused: Refused) -> Violation:
        found = []
        for pod in self._opposed[key].one_in_each(node.labels[key] for node in refused.nearest):
            term = next(term for term in self._terms_of(pod) if term.key == key)
            found.append(f"{phrases.pod_on_node(pod)} (against {_selected_by(term)})")
        path = self._problem.workload.labels_path
        return AVOIDED.at(*path, key=key, found=phrases.some_of(found, most=3))

    def _terms_of(self, other: PodInfo) -> Iterator[AffinityTerm]:
        """Those that keep the Pod out of the other's domain."""
        rules = other.spec.affinity.pod_anti_affinity
        for each in self._problem.each(rules.required_during_scheduling_ignored_during_execution):
            selector = each.label_selector
            self._problem.charge(len(selector.match_labels) + len(selector.match_expressions))
            if each.topology_key in other.node.labels and not unmet(selector, self._labels):
                term = AffinityTerm(each, other.key[0], {}, self._problem)
                if term.matches(self._namespace, self._labels):
                    yield term


def _labels_opposed_by(pod: PodInfo) -> list[tuple[str, str] | None]:
    """For each of its terms, a label that the term needs, if there is one."""
    terms = pod.spec.affinity.pod_anti_affinity.required_during_scheduling_ignored_during_execution
    return [min(each.label_selector.match_labels.items(), default=None) for each in terms]


def _domain(key: str, node: NodeInfo) -> _Domain | None:
    return (key, node.labels[key]) if key in node.labels else None


def _selected_by(term: AffinityTerm) -> str:
    if term.selector.requirements:
        return f"a Pod with {quote(str(term.selector))}"
    return (
        "any Pod" if term.selector.matches({}) else "a Pod that its missing labelSelector matches"
    )
