"""The devices that a request could get on a node, before any is taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kubeverdict.releases.gates import CONSUMABLE_CAPACITY
from kubeverdict.scheduling.allocation.amounts import Draw, consumption
from kubeverdict.scheduling.allocation.devices import Device, Slice, Taint, TaintRules
from kubeverdict.scheduling.allocation.holdings import Holdings
from kubeverdict.scheduling.allocation.pools import Pool
from kubeverdict.scheduling.allocation.reach import Node
from kubeverdict.scheduling.allocation.requests import Constraint, Option
from kubeverdict.scheduling.allocation.setting import Setting


class Candidate(NamedTuple):
    """A device that the selectors accept, and what the request would take of it."""

    device: Device
    shares: tuple[Draw, ...] | None = ()
    """Of its capacities. None if it could not give the amounts even if it were unused."""
    counters: tuple[Draw, ...] = ()
    taint: Taint | None = None
    """The first that the request does not tolerate."""


@dataclass(eq=False)
class Trap(Exception):
    """Something that makes kube-scheduler give up the whole attempt, if its search gets there."""

    option: Option
    device: Device | None = None
    """On which a selector fails or, with `constraint`, by which `All` breaks that."""
    pool: Pool | None = None
    constraint: Constraint | None = None
    """Without a device, it is of a kind that the scheduler does not know."""
    size: int = 0
    """Of a claim that is too large."""


class Choice(NamedTuple):
    """An option on one node."""

    option: Option
    needed: int
    candidates: Sequence[Candidate | Trap]
    may_abort: bool


class Candidates:
    def __init__(self, holdings: Holdings, taint_rules: TaintRules, setting: Setting) -> None:
        self._holdings, self._taint_rules, self._setting = holdings, taint_rules, setting
        self._has_capacity = CONSUMABLE_CAPACITY in setting.release.gates
        self._is_fractional = setting.is_open("DRAFractionalCapacityRange")
        self._of_slice: dict[tuple[Option, Slice], list[Candidate | Trap]] = {}

    def choice(self, option: Option, pools: list[Pool], node: Node) -> Choice:
        """Raises Trap for `All`, which looks at every device before the search begins."""
        found = list(self.selected(option, pools, node))
        self._setting.budget.spend(3 + len(found) // 2)
        if option.takes_all:
            members = self._members(option, pools, found)
            return Choice(option, len(members), members, bool(option.constraints))
        usable = [
            each
            for each in found
            if isinstance(each, Trap) or not (each.taint or each.shares is None)
        ]
        return Choice(option, option.count, usable, Trap in map(type, usable))

    def selected(self, option: Option, pools: list[Pool], node: Node) -> Iterator[Candidate | Trap]:
        for pool in pools:
            if pool.problem and self._setting.behaviours.whole_pools:
                continue
            if pool.fault:
                yield Trap(option, pool=pool)
            for slice_ in pool.slices:
                found = self._in_slice(option, slice_)
                if slice_.reach:
                    yield from found
                else:
                    yield from (
                        c for c in found if isinstance(c, Trap) or c.device.reach.covers(node)
                    )

    def _members(
        self, option: Option, pools: list[Pool], found: list[Candidate | Trap]
    ) -> list[Candidate]:
        for pool in pools:
            if pool.problem:
                raise Trap(option, pool=pool)
        members, counts_held = [], not self._setting.behaviours.all_ignores_held_capacity
        for each in found:
            if isinstance(each, Trap):
                raise each
            if each.shares is not None and not (
                counts_held and any(amount > stock.left for stock, amount in each.shares)
            ):
                members.append(each)
        return members

    def _in_slice(self, option: Option, slice_: Slice) -> list[Candidate | Trap]:
        if (option, slice_) not in self._of_slice:
            selection, found = option.selection, list[Candidate | Trap]()
            for device, passed in zip(slice_.devices, selection.passed(slice_), strict=True):
                if passed == len(selection.expressions):
                    found.append(self._candidate(option, device))
                elif device in selection.failures:
                    found.append(Trap(option, device))
            self._setting.budget.spend(1 + 3 * len(found))
            self._of_slice[option, slice_] = found
        return self._of_slice[option, slice_]

    def _candidate(self, option: Option, device: Device) -> Candidate:
        taints, counters = self._taint_rules.taints_of(device), device.counter_draws()
        self._setting.budget.spend(2 * len(counters) + len(taints) * len(option.mirror.tolerations))
        taint = next((t for t in taints if not option.tolerates(t)), None) if taints else None
        if option.is_admin and self._setting.behaviours.admin_access_draws_nothing:
            asked = self.asked_of(option, device)
            stocks = device.capacities(self._holdings)
            fits = all(name in stocks and asked[name] <= stocks[name].total for name in asked)
            fits = fits and all(amount <= stock.total for stock, amount in counters)
            return Candidate(device, () if fits else None, (), taint)
        is_measured = option.capacity or device.is_shared or device.id in self._holdings.sharers
        shares = self._shares(option, device) if is_measured and self._has_capacity else ()
        return Candidate(device, shares, counters, taint)

    def asked_of(self, option: Option, device: Device) -> dict[str, int]:
        """The amounts that the request names, under the device's names for them."""
        if not self._setting.behaviours.capacity_names_resolved:
            return option.capacity
        own = device.mirror.capacity
        return {
            next((key for key in device.spellings(name) if key in own), name): amount
            for name, amount in option.capacity.items()
        }

    def taken_of(self, option: Option, device: Device) -> dict[str, int | None]:
        """For every capacity of the device. None where its policy allows no such amount."""
        asked = self.asked_of(option, device)
        return {
            name: consumption(capacity, asked.get(name), fractional=self._is_fractional)
            for name, capacity in sorted(device.mirror.capacity.items())
        }

    def _shares(self, option: Option, device: Device) -> tuple[Draw, ...] | None:
        stocks, shares = device.capacities(self._holdings), []
        self._setting.budget.spend(5 * len(stocks) + len(option.capacity))
        for name, amount in self.taken_of(option, device).items():
            if amount is None or amount > stocks[name].total:
                return None
            shares.append(Draw(stocks[name], amount))
        return tuple(shares) if self.asked_of(option, device).keys() <= stocks.keys() else None
