"""DefaultPreemption: whom a Pod with no node would evict on each, and which node is chosen.

On a node, lower Pods are spared for as long as the Pod still fits: first those that a budget
protects, then by priority, then the oldest. `_Candidate` has the order among the nodes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from kubeverdict.findings import Rule
from kubeverdict.findings.reasons import INTERNAL
from kubeverdict.findings.wording import quote
from kubeverdict.models.core_v1 import Pod
from kubeverdict.scheduling.disruption_budgets import DisruptionBudgets
from kubeverdict.scheduling.filters import AbortError, Problem
from kubeverdict.scheduling.filters.table import Stage
from kubeverdict.scheduling.occupancy import Filters, Occupancy
from kubeverdict.scheduling.phrases import some_names
from kubeverdict.scheduling.search_limit import SearchLimit
from kubeverdict.scheduling.snapshot import Key, NodeInfo, PodInfo, is_terminating, priority_of

UNDECIDED = Rule(
    "fit.preemption.undecided",
    INTERNAL,
    "the search for Pods to evict reached its limit of work; ask for fewer replicas, or raise "
    "--max-search-steps from {limit}",
    "The search for victims ends within its limit. The limit is ours, not kube-scheduler's.",
)

ALL_COMPARED = 100
"""Among more nodes than this, kube-scheduler chooses from a sample."""


class Preemption(NamedTuple):
    """A node that takes the Pod once these have left."""

    node: NodeInfo
    victims: Sequence[PodInfo]
    """The most important first."""
    broken_budgets: Sequence[Key]


class _Candidate(NamedTuple):
    """The least is chosen. Where kube-scheduler leaves it to chance, the name decides."""

    is_new_choice: bool
    protected_victims: int
    highest_priority: int
    sum_of_priorities: int
    victims: int
    negated_start: float
    name: str
    preemption: Preemption


class _InVain(Enum):
    NEEDS = "the cause is none that an eviction cures"
    NO_VICTIM = "no Pod has a priority below {priority:,}"
    COMPANY = "its affinity needs one of the lower Pods, and the scheduler tries without them all"
    ROOM = "it is refused even without the Pods of a priority below {priority:,}"
    DEVICES = "it lacks devices, which no priority takes from their holders"


def has_unknown_priority(pod: Pod) -> bool:
    return pod.spec.priority is None and bool(pod.spec.priority_class_name)


def may_preempt(pod: Pod) -> bool:
    """One with a nodeName never meets the scheduler."""
    spec = pod.spec
    return not (spec.preemption_policy == "Never" or spec.node_name or has_unknown_priority(pod))


class Preemptor:
    """Each method is for the next replica, which no node admits. It may raise UndecidedError."""

    def __init__(self, problem: Problem, occupancy: Occupancy) -> None:
        self._problem, self._occupancy, self._pod = problem, occupancy, problem.workload.pod
        self._priority = priority_of(self._pod)
        self._needs, self._room = Filters(problem, Stage.NEEDS), Filters(problem, Stage.ROOM)
        self._devices = Filters(problem, Stage.DEVICES)
        self._budgets, self._limit = DisruptionBudgets(problem), SearchLimit(problem, UNDECIDED)
        self._with_lower = {
            node
            for node, pods in occupancy.others.items()
            if any(priority_of(each.pod) < self._priority for each in problem.each(pods.values()))
        }
        self._in_vain: dict[NodeInfo, _InVain] = {}
        self._candidates: list[_Candidate] = []
        """A heap. Pods may have come and left since each was worked out."""

    def search(self, nodes: Collection[NodeInfo]) -> list[Preemption]:
        """Each of them on which eviction helps, the chosen one first."""
        tried = [node for node in self._problem.each(nodes, 0) if node in self._with_lower]
        self._candidates = sorted(filter(None, map(self._candidate, tried)))
        return [each.preemption for each in self._candidates]

    def choose(self, nodes: Collection[NodeInfo]) -> Preemption | None:
        """Among many nodes, the best of the last search will do, if it is still as good."""
        while len(nodes) > ALL_COMPARED and self._candidates:
            node = heappop(self._candidates).preemption.node
            if node in nodes and (now := self._candidate(node)):
                heappush(self._candidates, now)
                if self._candidates[0] is now:
                    return now.preemption
        return next(iter(self.search(nodes)), None)

    def note_eviction(self, preemption: Preemption) -> None:
        self._budgets.spend(preemption.victims)

    def why_in_vain(self, nodes: Iterable[NodeInfo], selected: Collection[NodeInfo]) -> str:
        """After a search of the `selected`. Nothing, where priorities play no part at all."""
        spec, priority = self._pod.spec, self._priority
        if spec.node_name or has_unknown_priority(self._pod) or not (priority or self._with_lower):
            return ""
        if not may_preempt(self._pod):
            return f"Its preemptionPolicy is {quote(spec.preemption_policy or '')}."
        names = defaultdict(list)
        for node in nodes:
            if node not in selected:
                self._in_vain[node] = _InVain.NEEDS
            elif node not in self._with_lower:
                self._candidate(node)
            names[self._in_vain[node]].append(node.name)
        return " ".join(
            f"On {some_names(names[why])}, {why.value.format(priority=priority)}."
            for why in reversed(_InVain)
            if why in names
        )

    def _candidate(self, node: NodeInfo) -> _Candidate | None:
        self._limit.check([node])
        on_node = self._problem.each(self._occupancy.others.get(node, {}).values())
        lower = [each for each in on_node if priority_of(each.pod) < self._priority]
        lower.sort(key=_importance)
        broken = self._budgets.broken_by(lower)
        if broken:
            lower.sort(key=lambda pod: pod.key not in broken)
        # It has preempted there already, and waits for its victims to go.
        is_nominated = node.name == self._pod.status.nominated_node_name
        if waits := is_nominated and any(is_terminating(each.pod) for each in lower):
            lower.sort(key=lambda each: is_terminating(each.pod))
        victims = self._victims(node, lower)
        if isinstance(victims, _InVain):
            self._in_vain[node] = victims
            return None
        victims.sort(key=_importance)
        budgets = {key for each in self._budgets.broken_by(victims).values() for key in each}
        return _Candidate(
            is_new_choice=not waits,
            protected_victims=sum(each.key in broken for each in victims),
            highest_priority=priority_of(victims[0].pod),
            sum_of_priorities=sum(priority_of(each.pod) + 2**31 for each in victims),
            victims=len(victims),
            negated_start=-_start_of(victims[0]),
            name=node.name,
            preemption=Preemption(node, victims, sorted(budgets)),
        )

    def _victims(self, node: NodeInfo, lower: list[PodInfo]) -> list[PodInfo] | _InVain:
        """`lower` is in the order in which they are spared."""
        if self._needs.refuser(node):
            return _InVain.NEEDS
        if not self._room.refuser(node):
            return _InVain.DEVICES
        if not lower:
            return _InVain.NO_VICTIM
        if self._needs.counting and not self._has_company_without(node, lower):
            return _InVain.COMPANY
        if not (victims := self._in_the_way(node, lower)):
            return _InVain.ROOM
        try:
            return _InVain.DEVICES if self._devices.refuser(node) else victims
        except AbortError:  # It fails this node alone.
            return _InVain.DEVICES

    def _has_company_without(self, node: NodeInfo, lower: list[PodInfo]) -> bool:
        self._needs.count(lower, -1)
        is_admitted = not self._needs.refuser(node)
        self._needs.count(lower, 1)
        return is_admitted

    def _in_the_way(self, node: NodeInfo, lower: list[PodInfo]) -> list[PodInfo]:
        """kube-scheduler takes them all away, and puts back each that leaves room.

        The first would all come back, so only the last are taken away here, until there is room.
        """
        room, taken = self._room, []
        for pod in reversed(lower):
            room.count([pod], -1)
            taken.append(pod)
            if not room.refuser(node):
                break
        else:
            room.count(taken, 1)
            return []
        victims = [taken.pop()]
        for pod in reversed(taken):
            room.count([pod], 1)
            if room.refuser(node):
                room.count([pod], -1)
                victims.append(pod)
        room.count(victims, 1)
        return victims


def _start_of(pod: PodInfo) -> float:
    """One that has not started counts as starting now."""
    return pod.pod.status.start_time or inf


def _importance(pod: PodInfo) -> tuple[int, float, Key]:
    return -priority_of(pod.pod), _start_of(pod), pod.key
