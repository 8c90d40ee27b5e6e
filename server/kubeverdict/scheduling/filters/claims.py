"""DynamicResources: the Pod's claims exist, and the node has devices for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from kubeverdict.budget import cached_property
from kubeverdict.findings import Violation
from kubeverdict.findings.wording import quote
from kubeverdict.scheduling.allocation import caveats, phrases, rules
from kubeverdict.scheduling.allocation.aborts import explain_trap
from kubeverdict.scheduling.allocation.allocator import Allocator, Attempt
from kubeverdict.scheduling.allocation.candidates import Trap
from kubeverdict.scheduling.allocation.diagnosis import Cause, Diagnosis, Miss
from kubeverdict.scheduling.allocation.explanations import Explanations
from kubeverdict.scheduling.allocation.extended import ExtendedResources, lists_none
from kubeverdict.scheduling.allocation.holdings import Holdings
from kubeverdict.scheduling.allocation.limits import LimitError
from kubeverdict.scheduling.allocation.pod_claims import Allocated, PodClaims, is_released
from kubeverdict.scheduling.allocation.reach import Reach
from kubeverdict.scheduling.allocation.requests import Classes
from kubeverdict.scheduling.allocation.search import Pick
from kubeverdict.scheduling.allocation.setting import Setting
from kubeverdict.scheduling.allocation.taints import Taints
from kubeverdict.scheduling.filters import (
    MAX_REASONS,
    AbortError,
    CheapFilter,
    Device,
    Exclusion,
    Filter,
    Problem,
    UndecidedError,
)
from kubeverdict.scheduling.snapshot import NodeInfo
from kubeverdict.validators.dra.reservations import CONSUMERS_LIMIT

_STEPS_TO_LIST_A_DEVICE = 10
_STEPS_FOR_AN_EXPLANATION = 5000


class Claims(Filter):
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._setting = Setting(problem.release, problem.budget, problem.max_search_steps)
        mirrors = {key[1]: each for key, each in problem.snapshot.device_classes.items()}
        self._classes = classes = Classes(mirrors, self._setting)
        self._claims = PodClaims(problem.workload, problem.snapshot, classes)
        self.extended = ExtendedResources(problem.workload, classes)
        self.prerequisites = Prerequisites(self._claims, self.extended)
        self.steps = 2 + 2 * len(self.extended.paths)
        self._read = list(self._claims.pending)
        self._attempts: dict[NodeInfo, Attempt] = {}
        self._tried: dict[NodeInfo, Attempt] = {}
        """The last on each node, though a replica may have outdated it."""
        self._order_matters = False

    @cached_property
    def _allocator(self) -> Allocator:
        snapshot, workload = self._problem.snapshot, self._problem.workload
        self._problem.budget.spend(5 * len(snapshot.claims))
        claims = (
            (key[0], claim)
            for key, claim in snapshot.claims.items()
            if not is_released(key, claim, workload)
        )
        holdings = Holdings(claims, self._setting)
        taints = Taints(snapshot.taint_rules.values(), self._classes)
        return Allocator(snapshot.slices.values(), taints, holdings, self._setting)

    def admits(self, node: NodeInfo) -> bool:
        return self._picks(node) is not None and not self._out_of_reach(node)

    def devices(self, node: NodeInfo) -> Iterator[Device]:
        for allocated in self._claims.allocated:
            self._problem.budget.spend(_STEPS_TO_LIST_A_DEVICE * len(allocated.devices))
            yield from allocated.devices
        yield from map(_device, self._picks(node) or ())

    def place(self, node: NodeInfo) -> None:
        picks, claims = self._picks(node), self._claims
        for allocated in self._problem.budget.over(claims.allocated, 1):
            allocated.consumers += allocated.claim.is_common
        if not picks:
            return
        self._allocator.hold(picks)
        common = [claim for claim in claims.pending if claim.is_common]
        for claim in common:
            own = [each for each in picks if each.option.claim is claim]
            reaches = [
                Reach(node.name) if each.device.mirror.binds_to_node else each.device.reach
                for each in own
            ]
            claims.pending.remove(claim)
            claims.allocated.append(Allocated(claim, list(map(_device, own)), reaches, 1, True))
        pools = (self._allocator.pools.by_pool[each.device.slice.pool] for each in picks)
        if common or not all(s.reach and s.reach.name == node.name for pool in pools for s in pool):
            self._attempts, self._order_matters = {}, True
        self._attempts.pop(node, None)

    def exclusions(self, refused: Iterable[NodeInfo], /) -> Iterator[Exclusion]:
        nodes = list(refused)
        failed = [node for node in nodes if self._picks(node) is None]
        if failed:
            yield from self._shortages([self._attempts[node] for node in failed])
        away = defaultdict(list)
        for node in nodes:
            for index in self._out_of_reach(node)[:MAX_REASONS]:
                away[index].append(node.name)
        for index, names in away.items():
            yield Exclusion(_elsewhere(self._claims.allocated[index]), names)

    def not_considered(self) -> Iterator[str]:
        if not (self._read or self._tried or self._setting.ignored):
            return
        yield from caveats.about_gates(self._setting)
        extended = self.extended
        mixes = any(not extended.provides(n, name) for n in self._tried for name in extended.paths)
        attempts = list(self._tried.values())
        yield from caveats.about_defects(self._read, attempts, self._setting, mixes_plugins=mixes)
        if self._order_matters and self._problem.workload.replicas > 1:
            yield caveats.ORDER

    def _picks(self, node: NodeInfo) -> list[Pick] | None:
        if node not in self._attempts:
            if not (claims := self._claims.pending + self.extended.claims_on(node)):
                return []
            allocator = self._allocator  # Reading the slices is no part of the search.
            try:
                self._tried[node] = self._attempts[node] = allocator.attempt(claims, node)
            except Trap as trap:
                raise AbortError(explain_trap(trap, allocator.pools), [node.name]) from None
            except LimitError:
                facts = {"node": node.name, "limit": self._problem.max_search_steps}
                raise UndecidedError(
                    rules.UNDECIDED.at(*claims[0].path, **facts), [node.name]
                ) from None
        return self._attempts[node].picks

    def _out_of_reach(self, node: NodeInfo) -> list[int]:
        """The allocated claims that the node cannot use, by index."""
        allocated = self._claims.allocated
        self._problem.budget.spend(sum(r.steps for each in allocated for r in each.reaches))
        return [
            index
            for index, each in enumerate(allocated)
            if not all(reach.covers(node) for reach in each.reaches)
        ]

    def _shortages(self, attempts: list[Attempt]) -> list[Exclusion]:
        diagnosis = Diagnosis(self._allocator)
        groups: defaultdict[Cause, list[Miss]] = defaultdict(list)
        # The answer is known, and explaining must not lose it.
        with self._setting.budget.renewed():
            for attempt in attempts:
                for miss in diagnosis.misses(attempt):
                    groups[miss.cause].append(miss)
        explanations = Explanations(self._allocator, self._problem.snapshot.pods)
        furthest_first = sorted(groups.values(), key=lambda misses: -misses[0].cause.stage)
        return [
            Exclusion(
                explanations.explain(misses), list({m.attempt.node.name: None for m in misses})
            )
            for misses in self._problem.budget.over(furthest_first, _STEPS_FOR_AN_EXPLANATION)
        ]


class Prerequisites(CheapFilter[int | str]):
    """What can be told without a search. A cause is an obstacle's index, or a resource."""

    def __init__(self, claims: PodClaims, extended: ExtendedResources) -> None:
        self._claims, self._extended = claims, extended
        self.steps = 2 + 2 * len(extended.paths) + len(claims.allocated) // 10

    def causes(self, node: NodeInfo) -> Iterable[int | str]:
        extended = self._extended
        hidden = [
            n for n in extended.paths if lists_none(node, n) and not extended.provides(node, n)
        ]
        return [*range(len(self._obstacles())), *hidden[:MAX_REASONS]]

    def explain(self, cause: int | str, _: Sequence[NodeInfo]) -> Violation:
        if isinstance(cause, int):
            return self._obstacles()[cause]
        path, name = self._extended.paths[cause], self._extended.classes[cause]
        return rules.ALLOCATABLE_ZERO.at(*path, resource=cause, name=name)

    def _obstacles(self) -> list[Violation]:
        limit = CONSUMERS_LIMIT.limit
        full = [
            rules.RESERVED.at(*each.claim.path, claim=each.claim.title, limit=limit)
            for each in self._claims.allocated
            if each.consumers >= limit
        ]
        return self._claims.obstacles + full[:MAX_REASONS]


def _device(pick: Pick) -> Device:
    return Device(pick.option.claim.entry, pick.option.name, *pick.device.id)


def _elsewhere(allocated: Allocated) -> Violation:
    names = [quote(f"{each.pool}/{each.device}") for each in allocated.devices]
    return rules.ALLOCATED.at(
        *allocated.claim.path,
        claim=allocated.claim.title,
        state="is allocated for the first replica, with" if allocated.by_replica else "already has",
        devices=phrases.listed(names) or "an allocation",
    )
