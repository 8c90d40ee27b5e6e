"""NodeAffinity: the pod's nodeName, its nodeSelector and its required node terms."""

from collections.abc import Iterator
from itertools import islice

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, key
from kubeverdict.findings.reasons import FORBIDDEN, INVALID
from kubeverdict.findings.wording import quote
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.matching.node_terms import (
    BY_NAME,
    NodeRequirement,
    node_requirements,
    unparsable_values,
)
from kubeverdict.scheduling.demands import Demands
from kubeverdict.scheduling.filters import MAX_REASONS
from kubeverdict.validators.pods.affinity import HARD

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


class NodeSelector:
    def __init__(self, demands: Demands) -> None:
        self._path, self._node_name = demands.path, demands.spec.node_name
        self._wanted = sorted(demands.spec.node_selector.items())

    def refusals(self, node: Node) -> Iterator[Violation]:
        if self._node_name and self._node_name != node.metadata.name:
            yield NODE_NAME.at(*self._path, "nodeName", wanted=self._node_name)
        labels = node.metadata.labels
        missing = ((label, value) for label, value in self._wanted if labels.get(label) != value)
        for label, wanted in islice(missing, MAX_REASONS):
            facts = {"key": label, "wanted": wanted, "actual": _shown(labels.get(label))}
            yield NODE_SELECTOR.at(*self._path, "nodeSelector", key(label), **facts)


class RequiredTerms:
    def __init__(self, demands: Demands) -> None:
        self._terms: list[tuple[Path, list[NodeRequirement]]] = []
        self._never_met: list[Violation] = []
        required = demands.affinity.required_during_scheduling_ignored_during_execution
        for index, term in enumerate(required.node_selector_terms):
            path = (*demands.affinity_path, HARD, "nodeSelectorTerms", index)
            if bad := unparsable_values(term):
                self._never_met.append(TERM_UNPARSABLE.at(*path, *bad[0].path, value=bad[0].value))
            elif requirements := node_requirements(term):
                self._terms.append((path, requirements))
            else:
                self._never_met.append(TERM_EMPTY.at(*path))

    def refusals(self, node: Node) -> list[Violation]:
        """Empty if some term matches; otherwise where each of the first terms fails."""
        name, labels, failures = node.metadata.name, node.metadata.labels, []
        for path, requirements in self._terms:
            failed = next((each for each in requirements if not each.holds_on(name, labels)), None)
            if not failed:
                return []
            failures.append((path, failed))
        reasons = [
            (FIELD if failed.field == BY_NAME else EXPRESSION).at(
                *path,
                failed.field,
                failed.position,
                requirement=failed.requirement,
                actual=_shown(failed.value_on(name, labels)),
            )
            for path, failed in failures[:MAX_REASONS]
        ]
        return reasons + self._never_met[: MAX_REASONS - len(reasons)]


def _shown(value: str | None) -> str:
    return "not set" if value is None else quote(value)
