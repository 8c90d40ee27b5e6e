"""The nodes on which kube-scheduler could place a pod, and how much the pod prefers each."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, tee
from typing import NamedTuple, cast

from google.protobuf.message import Message

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, key
from kubeverdict.findings.reasons import FORBIDDEN, INVALID
from kubeverdict.findings.wording import quote
from kubeverdict.k8s.apps.v1.apps_pb2 import DaemonSet
from kubeverdict.k8s.core.v1.node_pb2 import Node, NodeSpec
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec
from kubeverdict.k8s.core.v1.scheduling_pb2 import Affinity, NodeAffinity, NodeSelectorTerm
from kubeverdict.validators.pods.affinity import HARD, SOFT
from kubeverdict.validators.pods.node_terms import Requirement, requirements_of, unparsable_values
from kubeverdict.validators.pods.taints import CORDON, DAEMON_TOLERATIONS, Tolerated
from kubeverdict.validators.pods.workloads import Templated, template_of

MAX_REASONS = 3
"""For one node, of each sort: nodeSelector entries, required terms and taints."""

NODE_NAME = Rule(
    "rank.node_name",
    FORBIDDEN,
    "ties the pod to the node {wanted!r}; remove it to allow others",
    "A pod with a nodeName runs on that node only.",
)
NODE_SELECTOR = Rule(
    "rank.node_selector",
    FORBIDDEN,
    "needs the label {key!r} to be {wanted!r}, but on this node it is {actual}",
    "A node has every label in the pod's nodeSelector.",
)
EXPRESSION = Rule(
    "rank.node_affinity.label",
    FORBIDDEN,
    "needs {requirement!r}, but on this node the label is {actual}",
    "A node's labels meet all the expressions of some required term.",
)
FIELD = Rule(
    "rank.node_affinity.name",
    FORBIDDEN,
    "needs {requirement!r}, but this node's name is {actual}",
    "A node's name meets all the matchFields of some required term.",
)
TERM_EMPTY = Rule(
    "rank.node_affinity.empty",
    INVALID,
    "is empty, and so matches no node; add an expression, or remove the required node affinity",
    "An empty required term matches no node.",
)
TERM_UNPARSABLE = Rule(
    "rank.node_affinity.unparsable",
    INVALID,
    "the scheduler cannot parse {value!r}, so the term matches no node; use a whole number",
    "A required term that the scheduler cannot parse matches no node.",
)
PREFERENCE_UNPARSABLE = Rule(
    "rank.preference.unparsable",
    INVALID,
    "the scheduler cannot parse {value!r}, and so fails whenever it has several nodes to score; "
    "use a label value, which for Gt and Lt is a whole number",
    "A preferred term that the scheduler cannot parse stops it from choosing among nodes.",
)
TAINT = Rule(
    "rank.taint",
    FORBIDDEN,
    "none tolerates this node's taint {taint!r}; add one with the key {key!r} and operator Exists",
    "A pod tolerates each NoSchedule and NoExecute taint of its node.",
)
CORDONED = Rule(
    "rank.cordoned",
    FORBIDDEN,
    f"this node is cordoned; uncordon it, or tolerate {CORDON} with operator Exists",
    "A pod goes to a cordoned node only if it tolerates that.",
)


class Fit(NamedTuple):
    name: str
    score: int
    """The sum of the weights of the preferred terms that the node matches."""
    matched_terms: list[int]
    reasons: list[Violation]
    """Why the node will not do; empty if it will."""


def fits(obj: Message, nodes: Iterable[Node]) -> Iterator[Fit]:
    """One for each node, in order. `obj` is a valid pod, workload, or fragment of one."""
    affinity, spec = _demands(obj)

    def fit(node: Node) -> Fit:
        meta = node.metadata
        name, labels = meta.name, meta.labels
        reasons = spec.objections(name, labels, node.spec) if spec else []
        reasons += affinity.objections(name, labels)
        return Fit(name, 0, [], reasons) if reasons else affinity.score(name, labels)

    found = map(fit, nodes)
    return _unscored(found, affinity.unscorable[0]) if affinity.unscorable else found


def _unscored(found: Iterator[Fit], bad_term: Violation) -> Iterator[Fit]:
    """The scheduler meets a bad preferred term only if it has a choice of nodes, and then fails."""
    found, ahead = tee(found)
    feasible = (fit for fit in ahead if not fit.reasons)
    has_choice = len(list(islice(feasible, 2))) > 1
    for fit in found:
        yield Fit(fit.name, 0, [], [bad_term]) if has_choice and not fit.reasons else fit


class _Check(NamedTuple):
    """A requirement, with what its reasons share: they are made for thousands of nodes."""

    requirement: Requirement
    path: Path
    text: str

    def objection(self, value: str | None) -> Violation:
        rule = FIELD if self.requirement.field == "matchFields" else EXPRESSION
        return rule.at(*self.path, requirement=self.text, actual=_shown(value))


class _AffinityDemands:
    def __init__(self, affinity: NodeAffinity, path: Path) -> None:
        self._required: list[list[_Check]] = []
        self._dead_terms: list[Violation] = []
        self._preferred: list[tuple[int, int, list[Requirement]]] = []
        self.unscorable: list[Violation] = []
        required = affinity.required_during_scheduling_ignored_during_execution
        for index, term in enumerate(required.node_selector_terms):
            self._require(term, (*path, HARD, "nodeSelectorTerms", index))
        for index, soft in enumerate(affinity.preferred_during_scheduling_ignored_during_execution):
            if bad := unparsable_values(soft.preference):
                place = (*path, SOFT, index, "preference", *bad[0].path)
                self.unscorable.append(PREFERENCE_UNPARSABLE.at(*place, value=bad[0].value))
            elif requirements := requirements_of(soft.preference):
                self._preferred.append((index, soft.weight, requirements))

    def _require(self, term: NodeSelectorTerm, path: Path) -> None:
        if bad := unparsable_values(term):
            self._dead_terms.append(TERM_UNPARSABLE.at(*path, *bad[0].path, value=bad[0].value))
        elif requirements := requirements_of(term):
            self._required.append(
                [_Check(r, (*path, r.field, r.position), str(r)) for r in requirements]
            )
        else:
            self._dead_terms.append(TERM_EMPTY.at(*path))

    def objections(self, name: str, labels: Mapping[str, str]) -> list[Violation]:
        """Empty if some term matches; otherwise where each of the first terms fails."""
        failures = []
        for checks in self._required:
            for check in checks:
                value = check.requirement.value_on(name, labels)
                if not check.requirement.admits(value):
                    failures.append((check, value))
                    break
            else:
                return []
        reasons = [check.objection(value) for check, value in failures[:MAX_REASONS]]
        return reasons + self._dead_terms[: MAX_REASONS - len(reasons)]

    def score(self, name: str, labels: Mapping[str, str]) -> Fit:
        score, matched = 0, []
        for index, weight, requirements in self._preferred:
            if all(each.admits(each.value_on(name, labels)) for each in requirements):
                score += weight
                matched.append(index)
        return Fit(name, score, matched, [])


class _SpecDemands:
    def __init__(self, spec: PodSpec, path: Path, *, daemon: bool) -> None:
        self._path = path
        self._node_name = spec.node_name
        self._selector = sorted(spec.node_selector.items())
        self._tolerated = Tolerated([*spec.tolerations, *(DAEMON_TOLERATIONS if daemon else ())])

    def objections(self, name: str, labels: Mapping[str, str], node: NodeSpec) -> list[Violation]:
        reasons = []
        if self._node_name and self._node_name != name:
            reasons.append(NODE_NAME.at(*self._path, "nodeName", wanted=self._node_name))
        if self._selector:
            reasons += islice(self._missing_labels(labels), MAX_REASONS)
        if node.unschedulable or node.taints:
            reasons += islice(self._repellents(node), MAX_REASONS)
        return reasons

    def _missing_labels(self, labels: Mapping[str, str]) -> Iterator[Violation]:
        for label, wanted in self._selector:
            if (value := labels.get(label)) != wanted:
                facts = {"key": label, "wanted": wanted, "actual": _shown(value)}
                yield NODE_SELECTOR.at(*self._path, "nodeSelector", key(label), **facts)

    def _repellents(self, node: NodeSpec) -> Iterator[Violation]:
        covers, path = self._tolerated.covers, (*self._path, "tolerations")
        cordoned = node.unschedulable and not covers(CORDON, "", "NoSchedule")
        if cordoned:
            yield CORDONED.at(*path)
        for taint in node.taints[:]:
            name, value, effect = taint.key, taint.value, taint.effect
            repels = effect in ("NoSchedule", "NoExecute") and not covers(name, value, effect)
            if repels and not (cordoned and name == CORDON):
                text = f"{name}={value}:{effect}" if value else f"{name}:{effect}"
                yield TAINT.at(*path, taint=text, key=name)


def _demands(obj: Message) -> tuple[_AffinityDemands, _SpecDemands | None]:
    """An affinity alone cannot state tolerations, so taints and cordons do not count against it."""
    path: Path
    match obj:
        case NodeAffinity():
            return _AffinityDemands(obj, ()), None
        case Affinity():
            return _AffinityDemands(obj.node_affinity, ("nodeAffinity",)), None
        case PodSpec():
            spec, path = obj, ()
        case Pod():
            spec, path = obj.spec, ("spec",)
        case _:
            template, template_path = template_of(cast(Templated, obj))
            spec, path = template.spec, (*template_path, "spec")
    return (
        _AffinityDemands(spec.affinity.node_affinity, (*path, "affinity", "nodeAffinity")),
        _SpecDemands(spec, path, daemon=isinstance(obj, DaemonSet)),
    )


def _shown(value: str | None) -> str:
    return "not set" if value is None else quote(value)
