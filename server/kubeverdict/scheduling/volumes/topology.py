"""The nodes from which a volume can be used, told by their labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, Self, TypeVar

from kubeverdict.matching.labels import Requirement, requirements_of
from kubeverdict.matching.node_terms import BY_LABEL, node_requirements, unparsable_values
from kubeverdict.models.core_v1 import NodeSelector, TopologySelectorTerm
from kubeverdict.models.meta_v1 import LabelSelector
from kubeverdict.scheduling.filters import Problem

Labels = Mapping[str, str]
_Item = TypeVar("_Item")

ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION = "failure-domain.beta.kubernetes.io/region"


class Topology(NamedTuple):
    """One term must hold entirely."""

    terms: Sequence[Sequence[Requirement]]

    @classmethod
    def of_affinity(cls, required: NodeSelector) -> Self:
        """kube-scheduler hides the node's name from it, so `matchFields` always holds."""
        terms = [
            node_requirements(term)
            for term in required.node_selector_terms
            if not unparsable_values(term)
        ]
        by_label = [[r.requirement for r in term if r.field == BY_LABEL] for term in terms if term]
        return cls(by_label if required else [[]])

    @classmethod
    def of_class(cls, allowed: Sequence[TopologySelectorTerm]) -> Self:
        terms = [
            [Requirement(each.key, "In", each.values) for each in term.match_label_expressions]
            for term in allowed
        ]
        return cls(list(filter(None, terms)) if allowed else [[]])

    @classmethod
    def of_selector(cls, selector: LabelSelector) -> Self:
        return cls([list(requirements_of(selector))] if selector else [])

    @classmethod
    def around(cls, labels: Labels, keys: Iterable[str]) -> Self:
        """The nodes that agree with these labels in those keys."""
        return cls([[Requirement(key, "In", [labels[key]]) for key in keys if key in labels]])

    @property
    def tests(self) -> int:
        return sum(1 + len(term) for term in self.terms)

    def covers(self, labels: Labels) -> bool:
        return any(all(r.admits(labels.get(r.key)) for r in term) for term in self.terms)

    def __str__(self) -> str:
        return " or ".join(", ".join(map(str, term)) for term in self.terms) or "no labels"


class ByTopology(Generic[_Item]):
    """Items by a label that they need, since a cluster may have local ones on every node."""

    def __init__(self, items: Iterable[tuple[_Item, Topology]], problem: Problem) -> None:
        self._problem = problem
        self._anywhere: list[tuple[_Item, Topology]] = []
        self._by_label: defaultdict[str, dict[str, list[tuple[_Item, Topology]]]]
        self._by_label = defaultdict(dict)
        for item, topology in items:
            for term in problem.each(topology.terms):
                entry = item, topology if len(topology.terms) == 1 else Topology([term])
                if not (needs := [each for each in term if each.operator == "In"]):
                    self._anywhere.append(entry)
                for value in problem.each(needs[0].values if needs else ()):
                    self._by_label[needs[0].key].setdefault(value, []).append(entry)

    def groups_on(self, labels: Labels) -> list[Iterator[_Item]]:
        """Those that a node can use. Each group keeps the order in which they were given."""
        keys = self._problem.each(self._by_label.items())
        groups = [by_value.get(labels[key], ()) for key, by_value in keys if key in labels]
        return [self._usable(group, labels) for group in (self._anywhere, *groups) if group]

    def _usable(self, group: Sequence[tuple[_Item, Topology]], labels: Labels) -> Iterator[_Item]:
        for item, topology in group:
            self._problem.charge(topology.tests)
            if topology.covers(labels):
                yield item
