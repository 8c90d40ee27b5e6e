"""A file for each of kube-scheduler's filters. `table.py` lists them.

A filter prepares its state once for the Pod, judges each node from that state, and is told when a
Pod comes to a node or leaves it.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from kubeverdict.budget import Budget, cached_property
from kubeverdict.cluster import Cluster
from kubeverdict.findings import Violation
from kubeverdict.matching.labels import Selector
from kubeverdict.models.core_v1 import Pod
from kubeverdict.releases import Release
from kubeverdict.releases.gates import Gate
from kubeverdict.scheduling.room import Grouping, Room
from kubeverdict.scheduling.snapshot import Change as Change
from kubeverdict.scheduling.snapshot import Key, NodeInfo, PodInfo, Snapshot
from kubeverdict.scheduling.snapshot import Occupants as Occupants
from kubeverdict.scheduling.workload import Workload

MAX_REASONS = 3
"""For one node, of each sort, such as nodeSelector entries, required terms and taints."""

Cause = TypeVar("Cause", bound=Hashable)
_Item = TypeVar("_Item")
_Filter = TypeVar("_Filter", bound="Filter[Any]")


@dataclass
class Problem:
    """All that a filter may look at."""

    workload: Workload
    room: Room
    release: Release
    budget: Budget
    max_search_steps: int = 0
    named_gates: Collection[Gate] = ()
    """Those that the request opens or closes."""
    guessed_namespaces: set[str] = field(default_factory=set)
    """A term has tested their labels, which the snapshot lacks."""
    _filters: dict[type, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.snapshot, self.nodes = Snapshot(self.room.cluster), self.room.nodes

    @cached_property
    def pods(self) -> Sequence[PodInfo]:
        """Those on the nodes at the start, less the ones that the workload replaces."""
        return self._staying(self.room.pods)

    @cached_property
    def gone(self) -> Mapping[Key, Pod]:
        """The Pods of the snapshot that no longer count."""
        self.charge(len(self.room.gone) // 10)
        return {**self.room.gone, **self.workload.replaced}

    def pods_in(
        self,
        groups: Iterable[Hashable],
        groups_of: Callable[[PodInfo], Iterable[Hashable]],
        name: Hashable = None,
    ) -> Sequence[PodInfo]:
        """Those of `pods` that are in one of the groups. The room keeps the grouping by `name`."""
        grouped = self.room.tally(name or groups_of, lambda: Grouping(groups_of)).pods
        return self._staying({k: pod for g in groups for k, pod in grouped.get(g, {}).items()})

    def pods_for(self, selectors: Iterable[Selector]) -> Sequence[PodInfo]:
        """Each of `pods` that one of them selects, and maybe more."""
        found: dict[Key, PodInfo] = {}
        for selector in selectors:
            if not (need := next((r for r in selector.requirements if r.operator == "In"), None)):
                return self.pods
            labelled = self.pods_in(self.each(need.values), _by_label(need.key), need.key or "/")
            found |= {pod.key: pod for pod in labelled}
        return list(found.values())

    def prepared(self, kind: type[_Filter]) -> _Filter:
        """The one filter of that kind, which has been told of `pods`."""
        if kind not in self._filters:
            # In a cycle, what each fit has built would stay until the collector comes.
            made = self._filters[kind] = kind(weakref.proxy(self))
            for pod in self.each(made.concerned(self) if made.counts_pods else (), made.tests):
                made.count(pod, 1)
        found: _Filter = self._filters[kind]
        return found

    def afresh(self) -> "Problem":
        """The same, with filters that know of no Pod that has come or left."""
        return replace(self, _filters={})

    def each(self, items: Collection[_Item], tests: int = 1) -> Iterable[_Item]:
        """For a loop over the cluster, which makes so many tests of each item. It is charged."""
        return self.budget.over_all(items, 1 + tests)

    def charge(self, tests: int) -> None:
        """For those that are not made in such a loop."""
        self.budget.spend(tests)

    def _staying(self, pods: Mapping[Key, PodInfo]) -> list[PodInfo]:
        self.charge(len(pods) // 4)
        return [pod for key, pod in pods.items() if key not in self.workload.replaced]


def _by_label(key: str) -> Callable[[PodInfo], Iterable[str]]:
    return lambda pod: (pod.labels[key],) if key in pod.labels else ()


class Refused(NamedTuple):
    """The nodes that have one cause."""

    nodes: Sequence[NodeInfo]
    nearest: Sequence[NodeInfo]
    """Those of them with the least else against them."""

    @property
    def these(self) -> str:
        return "this node" if len(self.nodes) == 1 else "these nodes"

    @property
    def whose(self) -> str:
        return "this node's" if len(self.nodes) == 1 else "these nodes'"


class Exclusion(NamedTuple):
    reason: Violation
    nodes: Sequence[str]


class GivenDevice(NamedTuple):
    claim: str
    request: str
    driver: str
    pool: str
    device: str


class Halt(Exception):
    """Ends the whole attempt, for what was met on some nodes."""

    def __init__(self, violation: Violation, nodes: Sequence[str]) -> None:
        super().__init__(violation.rule.id)
        self.exclusion = Exclusion(violation, nodes)


class AbortError(Halt):
    """kube-scheduler would give up with an error."""


class UndecidedError(Halt):
    """A search has reached its limit."""


class Filter(ABC, Generic[Cause]):
    reads: ClassVar[Mapping[str, str]] = {}
    """What it reads of a snapshot, beyond `table.ALWAYS_READ`: JSON names, by their type."""
    tests = 1
    """How many it makes of one node or Pod. Its caller charges them to the budget.

    One that makes none refuses no node, and need not be asked.
    """
    counts_pods = False
    """Whether the Pods on the nodes bear on its answer."""

    @abstractmethod
    def __init__(self, problem: Problem) -> None:
        """Prepares for nodes that are empty."""

    @abstractmethod
    def causes(self, node: NodeInfo) -> Iterable[Cause]:
        """Why the next replica cannot go there. A few at most, to bound the reply. Raises Halt."""

    @abstractmethod
    def explain(self, cause: Cause, refused: Refused, /) -> Violation: ...

    def suspects(self, nodes: Iterable[NodeInfo]) -> Iterable[NodeInfo]:
        """Those that it may refuse, where one pass can rule most of them out."""
        return nodes

    def admits(self, node: NodeInfo) -> bool:
        for _ in self.causes(node):
            return False
        return True

    def concerned(self, problem: Problem) -> Collection[PodInfo]:
        """Of the Pods that are there at the start, those that it must be told of."""
        return problem.pods

    def settle(self, replica: PodInfo, pod: Pod, cluster: Cluster) -> None:
        """Records what a replica holds, for later fits: in the cluster, and in its stored `pod`."""

    def count(self, pod: PodInfo, change: Change) -> None:
        """The Pod, which may be a replica, comes to its node or leaves it."""

    def nearness(self, cause: Cause) -> int:
        """Among its causes, higher for one that a node meets later."""
        return 0

    def full_domain(self, node: NodeInfo) -> Hashable:
        """What refuses the node until replicas have gone elsewhere. None if it is for good."""
        return None

    def doubts(self) -> Iterable[Violation]:
        """What could turn the nodes that it has admitted away after all."""
        return ()

    def not_considered(self) -> Iterable[str]:
        return ()
