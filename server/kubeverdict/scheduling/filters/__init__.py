"""A file for each of kube-scheduler's filters.

A filter works out its state once for the Pod, judges each node from that state, and is told when a
replica has been placed.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from kubeverdict.budget import Budget
from kubeverdict.findings import Violation
from kubeverdict.k8s.core.v1.pod_pb2 import Pod
from kubeverdict.releases import Release
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo, Snapshot
from kubeverdict.scheduling.workload import Workload

MAX_REASONS = 3
"""For one node, of each sort, such as nodeSelector entries, required terms and taints."""

Cause = TypeVar("Cause", bound=Hashable)


class Problem(NamedTuple):
    """All that a filter may look at."""

    workload: Workload
    snapshot: Snapshot
    nodes: Sequence[NodeInfo]
    """By name."""
    pods: Sequence[PodInfo]
    """Those on the nodes, less the ones that the workload replaces."""
    release: Release
    budget: Budget
    max_search_steps: int

    @property
    def replaced(self) -> Iterable[Pod]:
        return self.workload.replaced.values()


class Exclusion(NamedTuple):
    reason: Violation
    nodes: Sequence[str]


class Device(NamedTuple):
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


class Filter(ABC):
    steps = 1
    """What the caller charges to the budget for each node."""

    @abstractmethod
    def admits(self, node: NodeInfo) -> bool:
        """For the next replica. Raises Halt."""

    @abstractmethod
    def exclusions(self, nodes: Iterable[NodeInfo], /) -> Iterable[Exclusion]:
        """For nodes that it does not admit."""

    def hold_on(self, node: NodeInfo) -> Hashable:
        """What holds a refused node back until others have replicas. None if it is for good."""
        return None

    def place(self, node: NodeInfo) -> None:  # noqa: B027 (some filters have no state)
        """A replica has gone to a node that it admitted."""

    def devices(self, node: NodeInfo) -> Iterable[Device]:
        """What the next replica would get on a node that it admits."""
        return ()

    def not_considered(self) -> Iterable[str]:
        return ()


class CheapFilter(Filter, Generic[Cause]):
    """It is asked about every node, and words each cause once, for all the nodes that have it."""

    @abstractmethod
    def causes(self, node: NodeInfo) -> Iterable[Cause]:
        """A few at most, so that a reply grows with the nodes alone."""

    @abstractmethod
    def explain(self, cause: Cause, nodes: Sequence[NodeInfo], /) -> Violation: ...

    def admits(self, node: NodeInfo) -> bool:
        for _ in self.causes(node):
            return False
        return True

    def exclusions(self, nodes: Iterable[NodeInfo], /) -> Iterable[Exclusion]:
        groups: dict[Cause, dict[NodeInfo, None]] = {}
        for node in nodes:
            for cause in self.causes(node):
                groups.setdefault(cause, {})[node] = None
        for cause, group in groups.items():
            yield Exclusion(self.explain(cause, list(group)), [node.name for node in group])
