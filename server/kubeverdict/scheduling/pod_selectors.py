"""Which Pods an affinity term or a spread constraint selects."""

from collections.abc import Mapping

from kubeverdict.k8s.core.v1.scheduling_pb2 import PodAffinityTerm
from kubeverdict.matching.labels import Requirement, Selector
from kubeverdict.scheduling.snapshot import Snapshot
from kubeverdict.validators.pods.label_keys import Term, merged_expressions


def selector_of(term: Term, labels: Mapping[str, str]) -> Selector:
    """Narrowed by what its matchLabelKeys and mismatchLabelKeys find in `labels`."""
    added = merged_expressions(term, labels) if labels else ()
    also = dict.fromkeys(Requirement(each.key, each.operator, (each.value,)) for each in added)
    return Selector(term.label_selector if term.HasField("label_selector") else None, also)


class AffinityTerm:
    def __init__(
        self, term: PodAffinityTerm, namespace: str, labels: Mapping[str, str], snapshot: Snapshot
    ) -> None:
        """Of a Pod in `namespace`. Pass no `labels` for a stored Pod: they are merged already."""
        self.key, self.selector = term.topology_key, selector_of(term, labels)
        selects = term.HasField("namespace_selector")
        self.namespace_selector = Selector(term.namespace_selector if selects else None)
        self.steps = 1 + len(self.selector.requirements) + len(self.namespace_selector.requirements)
        named = term.namespaces or ([] if selects else [namespace])
        self._covered, self._snapshot = dict.fromkeys(named, True), snapshot

    def matches(self, namespace: str, labels: Mapping[str, str]) -> bool:
        if (covered := self._covered.get(namespace)) is None:
            covered = self.namespace_selector.matches(self._snapshot.labels_of(namespace))
            self._covered[namespace] = covered
        return covered and self.selector.matches(labels)
