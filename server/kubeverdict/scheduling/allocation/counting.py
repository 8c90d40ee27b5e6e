"""Upper bounds on what a search could find. They rule most nodes out at once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kubeverdict.budget import Budget
from kubeverdict.scheduling.allocation.amounts import Stock
from kubeverdict.scheduling.allocation.candidates import Candidate
from kubeverdict.scheduling.allocation.devices import Device
from kubeverdict.scheduling.allocation.requests import Constraint
from kubeverdict.validators.dra.allocation import RESULTS_LIMIT

MAX_DEVICES = RESULTS_LIMIT.limit
"""In one claim."""


class Demand(NamedTuple):
    """What is left to find for one request, whichever of its options it takes."""

    needed: int
    candidates: Sequence[Candidate]
    constraints: set[Constraint]
    is_admin: bool


def most_by_stocks(
    candidates: Iterable[Candidate], drawn: Mapping[Stock, int], *, repeats: bool
) -> int:
    """How many uses the stocks allow. With `repeats`, a candidate may be shared many times.

    Each candidate is held only to the stock that it would empty first.
    """
    uses: Counter[Stock | None] = Counter()
    allowed: dict[Stock | None, int] = {}
    for device, shares, counters, _ in candidates:
        tightest, times = None, 0
        for stock, amount in (shares or ()) if device.is_shared else counters:
            if amount > 0:
                fit = (stock.left - drawn.get(stock, 0)) // amount
                if tightest is None or fit < times:
                    tightest, times = stock, fit
        uses[tightest] += MAX_DEVICES if repeats and device.is_shared else 1
        if tightest:
            allowed[tightest] = max(times, allowed.get(tightest, 0))
    return sum(min(count, allowed.get(stock, count)) for stock, count in uses.items())


def most_by_constraint(
    constraint: Constraint,
    candidates: Iterable[Candidate],
    drawn: Mapping[Stock, int],
    *,
    repeats: bool,
) -> int:
    by_value = defaultdict(list)
    for each in candidates:
        for value in constraint.values_of(each.device):
            by_value[value].append(each)
    if not constraint.is_match:
        return len(by_value)
    groups = by_value.values()
    return max((most_by_stocks(group, drawn, repeats=repeats) for group in groups), default=0)


def could_be_met(demands: list[Demand], drawn: Mapping[Stock, int], budget: Budget) -> bool:
    """Whether requests that could each be met alone leave enough for each other."""
    ordinary = [demand for demand in demands if not demand.is_admin]
    groups: list[tuple[Constraint | None, list[Demand]]] = [(None, ordinary)]
    for constraint in {each: None for demand in ordinary for each in demand.constraints}:
        budget.spend(1 + len(ordinary) // 5)
        groups.append((constraint, [each for each in ordinary if constraint in each.constraints]))
    for bound_by, group in groups:
        if len(group) > 1:
            pooled = _pooled(group)
            budget.spend(sum(5 + len(each.candidates) for each in group) + 2 * len(pooled))
            if bound_by:
                most = most_by_constraint(bound_by, pooled, drawn, repeats=True)
            else:
                most = most_by_stocks(pooled, drawn, repeats=True)
            if most < sum(demand.needed for demand in group):
                return False
    exclusive = [each for each in ordinary if not any(c.device.is_shared for c in each.candidates)]
    return len(exclusive) < 2 or _has_matching(exclusive, budget)


def _pooled(demands: list[Demand]) -> list[Candidate]:
    """A shared device stands once for each request, and any other just once."""
    everything = [each for demand in demands for each in demand.candidates]
    exclusive = {each.device: each for each in everything if not each.device.is_shared}
    return [*exclusive.values(), *(each for each in everything if each.device.is_shared)]


def _has_matching(demands: list[Demand], budget: Budget) -> bool:
    """Whether each can have devices of its own, by augmenting paths."""
    owners: dict[Device, int] = {}

    def find_one(index: int, visited: set[int]) -> bool:
        visited.add(index)
        devices = [each.device for each in demands[index].candidates]
        budget.spend(1 + len(devices) // 4)
        for device in sorted(devices, key=owners.__contains__):
            owner = owners.get(device)
            if owner is None or (owner not in visited and find_one(owner, visited)):
                owners[device] = index
                return True
        return False

    return all(find_one(at, set()) for at, each in enumerate(demands) for _ in range(each.needed))
