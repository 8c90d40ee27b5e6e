"""Runs the filters over a snapshot: which nodes take the first replica, and how many find one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from kubeverdict.budget import Budget
from kubeverdict.releases import Release
from kubeverdict.scheduling import caveats
from kubeverdict.scheduling.demands import demands_in
from kubeverdict.scheduling.filters import (
    AbortError,
    Device,
    Exclusion,
    Filter,
    Halt,
    Problem,
    UndecidedError,
)
from kubeverdict.scheduling.filters.claims import Claims
from kubeverdict.scheduling.filters.node_affinity import NodeSelector, RequiredTerms
from kubeverdict.scheduling.filters.pod_affinity import Affinity, AntiAffinity, OthersAntiAffinity
from kubeverdict.scheduling.filters.ports import NodePorts
from kubeverdict.scheduling.filters.resources import NodeResources
from kubeverdict.scheduling.filters.spread import TopologySpread
from kubeverdict.scheduling.filters.taints import Taints
from kubeverdict.scheduling.filters.unschedulable import Unschedulable
from kubeverdict.scheduling.preferences import Preferences
from kubeverdict.scheduling.replicas import choose_nodes
from kubeverdict.scheduling.snapshot import NodeInfo, Snapshot
from kubeverdict.scheduling.workload import Workload


class Feasible(NamedTuple):
    name: str
    score: int
    devices: Sequence[Device]


@dataclass
class Fit:
    replicas: int
    feasible: list[Feasible] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    placement: Counter[str] = field(default_factory=Counter)
    blockers: list[Exclusion] = field(default_factory=list)
    not_considered: list[str] = field(default_factory=list)
    halt: Halt | None = None
    """Its cause is the first of the exclusions or, once a replica was placed, of the blockers."""


def fit(
    workload: Workload,
    snapshot: Snapshot,
    release: Release,
    budget: Budget,
    max_search_steps: int,
) -> Fit:
    nodes, pods = snapshot.index(workload.replaced, budget)
    problem = Problem(workload, snapshot, nodes, pods, release, budget, max_search_steps)
    return _Attempt(problem).run()


class _Attempt:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._budget = problem, problem.budget
        self._demands = demands = demands_in(problem.workload.pod.spec, problem.workload.path)
        self._spread, self._affinity = TopologySpread(problem, demands), Affinity(problem)
        self._anti_affinity = AntiAffinity(problem)
        self._fixed: list[Filter] = [
            Unschedulable(demands),
            Taints(demands, self._budget),
            NodeSelector(demands),
            RequiredTerms(demands, self._budget),
        ]
        """No replica changes what these say."""
        claims = Claims(problem)
        self._prerequisites = claims.prerequisites
        self._cheap: list[Filter] = [
            self._prerequisites,
            NodePorts(problem),
            NodeResources(problem, claims.extended.provides),
            self._spread,
            self._affinity,
            self._anti_affinity,
            OthersAntiAffinity(problem),
        ]
        self._costly: list[Filter] = [claims]
        """Asked only about the nodes that pass the rest, as kube-scheduler does."""
        self._changing = self._cheap + self._costly
        self._steps = sum(each.steps for each in self._changing)
        self._crowded: set[NodeInfo] = set()
        """The selected nodes that were last refused for their room or their Pods."""

    def run(self) -> Fit:
        problem = self._problem
        result = Fit(problem.workload.replicas)
        selected = self._passing(self._fixed, problem.nodes, result.exclusions)
        unselected = list(result.exclusions)
        if problem.workload.one_for_each_node:
            result.replicas = len(selected)
        try:
            feasible = self._feasible(problem.nodes, selected, result.exclusions)
            scores = self._scores(selected, feasible)
            result.feasible = [
                Feasible(node.name, scores[node], self._devices(node))
                for node in self._budget.over(sorted(feasible, key=lambda n: -scores[n]), 3)
            ]
            if feasible:
                self._place(scores, result)
            if 0 < result.placement.total() < result.replicas:
                nodes = problem.nodes
                if problem.workload.one_for_each_node:
                    nodes = selected = [n for n in selected if n.name not in result.placement]
                else:
                    result.blockers = unselected
                self._feasible(nodes, selected, result.blockers)
        except Halt as halt:
            result.halt, result.feasible = halt.with_traceback(None), []
            (result.blockers if result.placement else result.exclusions).insert(0, halt.exclusion)
        fits = result.placement.total() == result.replicas
        result.not_considered += caveats.of(problem, selected, self._crowded, fits=fits)
        if result.replicas > 1 and result.placement and self._choices_matter():
            result.not_considered.append(caveats.CHOICES)
        for each in self._changing:
            result.not_considered += each.not_considered()
        if not (result.feasible or result.halt):
            result.not_considered += self._aborts_ahead()
        return result

    def _aborts_ahead(self) -> Iterator[str]:
        """A broken selector is better told now than after the other causes have been mended."""
        try:
            for node in self._budget.over(self._problem.nodes, 1):
                for each in self._costly:
                    each.admits(node)
        except AbortError as abort:
            yield caveats.beyond_the_filters(abort.exclusion)
        except UndecidedError:
            pass

    def _feasible(
        self, nodes: Sequence[NodeInfo], selected: list[NodeInfo], causes: list[Exclusion]
    ) -> list[NodeInfo]:
        """Those of the `selected` that will do. Why other `nodes` will not is added to `causes`."""
        passing = set(self._passing(self._cheap, nodes, causes))
        self._crowded = {n for n in selected if n not in passing and self._prerequisites.admits(n)}
        nearest: list[Exclusion] = []
        feasible = self._passing(self._costly, [n for n in selected if n in passing], nearest)
        causes[:0] = nearest
        return feasible

    def _passing(
        self, filters: list[Filter], nodes: Sequence[NodeInfo], causes: list[Exclusion]
    ) -> list[NodeInfo]:
        out: set[NodeInfo] = set()
        for each in filters:
            refused = [n for n in self._budget.over_all(nodes, each.steps) if not each.admits(n)]
            if refused:
                causes += each.exclusions(self._budget.over(refused, 1 + each.steps))
            out.update(refused)
        return [node for node in nodes if node not in out]

    def _scores(self, nodes: list[NodeInfo], feasible: list[NodeInfo]) -> dict[NodeInfo, int]:
        preferences, scores = Preferences(self._demands, self._budget), {}
        if preferences.unparsable and len(feasible) > 1:
            raise AbortError(preferences.unparsable[0], [node.name for node in feasible])
        for node in self._budget.over_all(nodes, preferences.steps):
            scores[node] = sum(preferences.matched_by(node).values())
        return scores

    def _devices(self, node: NodeInfo) -> list[Device]:
        return [device for each in self._costly for device in each.devices(node)]

    def _place(self, scores: dict[NodeInfo, int], result: Fit) -> None:
        chosen: Iterator[NodeInfo]
        if self._problem.workload.one_for_each_node:
            chosen = (node for node in scores if not self._refuser(node))
        else:
            keys = sorted(self._spread.keys_between_replicas) if result.replicas > 1 else []
            chosen = choose_nodes(scores, keys, self._refuser, self._budget)
        for node in islice(chosen, result.replicas):
            result.placement[node.name] += 1
            for each in self._changing:
                each.place(node)

    def _refuser(self, node: NodeInfo) -> Filter | None:
        self._budget.spend(self._steps)
        return next((each for each in self._changing if not each.admits(node)), None)

    def _choices_matter(self) -> bool:
        """Whether another order of placing could end with another count."""
        nodes = self._problem.nodes
        keys = self._spread.keys_between_replicas
        for key in self._anti_affinity.keys_between_replicas:
            domains = [n.labels[key] for n in self._budget.over(nodes, 1) if key in n.labels]
            if len(set(domains)) < len(domains):  # Otherwise it is one more limit on each node.
                keys.add(key)
        return self._affinity.starts_a_group or len(keys) > 1
