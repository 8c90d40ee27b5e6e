"""Runs the filters over a snapshot: which nodes take the first replica, and how many find one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from kubeverdict.admission.rollouts import pace_of
from kubeverdict.findings import Violation
from kubeverdict.scheduling import caveats, doubts
from kubeverdict.scheduling.filters import (
    AbortError,
    Exclusion,
    GivenDevice,
    Halt,
    Problem,
    UndecidedError,
)
from kubeverdict.scheduling.filters.claims import Claims
from kubeverdict.scheduling.filters.table import FILTERS, Stage
from kubeverdict.scheduling.placing import Changes, Placer
from kubeverdict.scheduling.preemption import ALL_COMPARED, Preemption
from kubeverdict.scheduling.preferences import Preferences
from kubeverdict.scheduling.rollouts import Rollout
from kubeverdict.scheduling.rollouts.table import Stall, rollout_of, stall_of
from kubeverdict.scheduling.snapshot import NodeInfo
from kubeverdict.scheduling.survey import Survey


class Feasible(Struct, gc=False):
    name: str
    score: int
    devices: Sequence[GivenDevice]


@dataclass
class Fit:
    replicas: int
    feasible: list[Feasible] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    preemptions: list[Preemption] = field(default_factory=list)
    """Where eviction would help the first replica that needs it."""
    why_no_preemption: str = ""
    rollout_steps: int = 0
    """Each stops some old Pods."""
    blockers: list[Exclusion] = field(default_factory=list)
    doubts: list[Violation] = field(default_factory=list)
    not_considered: list[str] = field(default_factory=list)
    halt: Halt | None = None
    """Its cause is the first of the exclusions or, if there are any, of the blockers."""

    @property
    def placement(self) -> Counter[str]:
        return Counter(each.node.name for each in (*self.changes.kept, *self.changes.placed))


def fit(problem: Problem) -> Fit:
    workload, rollout = problem.workload, rollout_of(problem)
    survey = Survey(problem, problem.nodes)
    selected, claims = survey.past(Stage.TAINTS), problem.prepared(Claims)
    result = Fit(len(selected) if workload.one_for_each_node else workload.replicas)
    created = min(result.replicas, workload.created)
    choices_matter = created > 1 and caveats.choices_matter(problem)
    try:
        feasible = survey.search()
        scores = _scores(problem, selected, feasible)
        result.feasible = [
            Feasible(node.name, scores[node], list(claims.devices(node)) if claims.tests else ())
            for node in problem.each(sorted(feasible, key=scores.__getitem__, reverse=True))
        ]
        result.exclusions = survey.exclusions()
        placer = Placer(problem, scores)
        result.changes = placer.changes
        if refusing := _place(placer, rollout, problem, created):
            result.why_no_preemption = placer.why_no_eviction_helps(refusing)
        result.preemptions = placer.first_preemptions
        stall = stall_of(rollout, scores, created) if rollout and refusing else None
        if refusing and (result.placement or (stall and (feasible or stall.decides))):
            survey = Survey(problem, refusing)
            survey.search()
            result.blockers = survey.exclusions()
            if stall:
                _add_stall(stall, refusing, result)
    except Halt as halt:
        result.halt, result.feasible = halt.with_traceback(None), []
        if result.placement:
            result.blockers = [halt.exclusion]
        else:
            result.exclusions = [halt.exclusion, *(result.exclusions or survey.exclusions())]
    fits = result.placement.total() == created
    result.doubts += doubts.of(problem)
    result.not_considered += caveats.of(problem, survey, fits=fits)
    result.not_considered += caveats.of_hidden_kinds(problem, evicts=bool(result.preemptions))
    if rollout:
        result.rollout_steps = rollout.stops
        result.doubts += rollout.doubts()
        result.not_considered += caveats.of_rollout(rollout)
    if choices_matter and result.changes.placed:
        result.not_considered.append(caveats.CHOICES)
    if len(result.preemptions) > ALL_COMPARED and not workload.one_for_each_node:
        result.not_considered.append(caveats.SAMPLED)
    for each in map(problem.prepared, FILTERS):
        result.doubts += each.doubts()
        result.not_considered += each.not_considered()
    if 0 < len(result.changes.kept) == result.replicas:
        result.doubts = []  # They are about new Pods.
    if not (result.feasible or result.placement or result.halt):
        result.not_considered += _aborts_ahead(problem)
    result.not_considered = list(dict.fromkeys(result.not_considered))
    return result


def _scores(
    problem: Problem, nodes: list[NodeInfo], feasible: list[NodeInfo]
) -> dict[NodeInfo, int]:
    preferences = Preferences(problem.workload)
    if preferences.unparsable and len(feasible) > 1:
        raise AbortError(preferences.unparsable[0], [node.name for node in feasible])
    if not preferences.tests:
        return dict.fromkeys(nodes, 0)
    each = problem.each(nodes, preferences.tests)
    return {node: sum(preferences.matched_by(node).values()) for node in each}


def _place(
    placer: Placer, rollout: Rollout | None, problem: Problem, count: int
) -> Sequence[NodeInfo]:
    """Gives the nodes that refuse the next replica, if one is left."""
    if rollout:
        return rollout.run(placer, count, pace_of(problem.workload.source, count))
    if problem.workload.one_for_each_node:
        return placer.place_on_each(list(placer.nodes)[:count])
    return problem.nodes if placer.place(count) < count else ()


def _add_stall(stall: Stall, refusing: Sequence[NodeInfo], result: Fit) -> None:
    nodes = [node.name for node in refusing]
    place = 0 if stall.decides else len(result.blockers)
    result.blockers.insert(place, Exclusion(stall.reason, nodes))
    if stall.doubt:
        result.halt = UndecidedError(stall.doubt, nodes)
        result.blockers.insert(0, result.halt.exclusion)


def _aborts_ahead(problem: Problem) -> Iterator[str]:
    """A broken selector is better told now than after the other causes have been mended."""
    claims = problem.prepared(Claims)
    try:
        for node in problem.each(problem.nodes, claims.tests):
            claims.admits(node)
    except AbortError as abort:
        yield caveats.beyond_the_filters(abort.exclusion)
    except UndecidedError:
        pass
