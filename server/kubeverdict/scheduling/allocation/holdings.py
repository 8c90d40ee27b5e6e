"""What allocated claims hold: whole devices, shares of capacity, and through them counters."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from kubeverdict.budget import cached_property
from kubeverdict.findings.wording import quote
from kubeverdict.k8s.resource.v1 import slice_pb2
from kubeverdict.k8s.resource.v1.claim_pb2 import ResourceClaim
from kubeverdict.releases.gates import ADMIN_ACCESS, CONSUMABLE_CAPACITY
from kubeverdict.scheduling.allocation.amounts import Draw, Stock, billionths
from kubeverdict.scheduling.allocation.setting import Setting

if TYPE_CHECKING:
    from kubeverdict.scheduling.allocation.devices import Device

DeviceId = tuple[str, str, str]
"""Driver, pool and name."""


class Holder(NamedTuple):
    namespace: str
    claim: ResourceClaim | None
    """None for a replica that was placed before this one."""


class Holdings:
    def __init__(self, claims: Iterable[tuple[str, ResourceClaim]], setting: Setting) -> None:
        """`claims` come with their namespaces."""
        self.whole: dict[DeviceId, Holder] = {}
        self.sharers: dict[DeviceId, list[Holder]] = {}
        self.consumed: defaultdict[DeviceId, Counter[str]] = defaultdict(Counter)
        self._shares_hold = setting.release.shares_hold_exclusive_device
        gates = setting.release.gates
        for namespace, claim in claims:
            holder = Holder(namespace, claim)
            for result in claim.status.allocation.devices.results:
                id_ = (result.driver, result.pool, result.device)
                if result.admin_access and ADMIN_ACCESS in gates:
                    continue
                if not (result.share_id and CONSUMABLE_CAPACITY in gates):
                    self.whole[id_] = holder
                    continue
                self.sharers.setdefault(id_, []).append(holder)
                for name, amount in result.consumed_capacity.items():
                    self.consumed[id_][name] += billionths(amount.value)

    def holder_of(self, device: "Device") -> Holder | None:
        """What keeps the device from all ordinary requests, if anything does."""
        if self._shares_hold and not device.is_shared and device.id in self.sharers:
            return self.sharers[device.id][0]
        return self.whole.get(device.id)


class Counters:
    """The counter sets that some slices have in common, less what their held devices draw."""

    def __init__(self, holdings: Holdings, *, counts_shares: bool) -> None:
        self.specs: list[slice_pb2.ResourceSliceSpec] = []
        self._holdings, self._counts_shares = holdings, counts_shares

    @cached_property
    def stocks(self) -> dict[tuple[str, str], Stock]:
        stocks = {
            (each.name, name): Stock(f"{each.name}/{name}", billionths(counter.value.value))
            for spec in self.specs
            for each in spec.shared_counters
            for name, counter in sorted(each.counters.items())
        }
        whole, sharers = self._holdings.whole, self._holdings.sharers
        for spec in self.specs:
            for device in spec.devices:
                id_ = (spec.driver, spec.pool.name, device.name)
                if id_ in whole or (self._counts_shares and id_ in sharers):
                    for stock, amount in _draws(device, stocks):
                        stock.left -= amount
        return stocks

    @cached_property
    def fault(self) -> str:
        """What makes a pool with these counters invalid, if anything does."""
        sets = Counter(each.name for spec in self.specs for each in spec.shared_counters)
        if repeated := [name for name in sets if sets[name] > 1]:
            return f"has the counter set {quote(repeated[0])} twice"
        uses = (each for spec in self.specs for d in spec.devices for each in d.consumes_counters)
        for use in uses:
            for name in sorted(use.counters):
                if (use.counter_set, name) not in self.stocks:
                    return (
                        f"lacks the counter {quote(f'{use.counter_set}/{name}')} that it draws on"
                    )
        return ""

    @cached_property
    def _overdrawn(self) -> list[Draw]:
        return [Draw(stock, 0) for stock in self.stocks.values() if stock.left < 0][:1]

    def draws(self, device: slice_pb2.Device) -> tuple[Draw, ...]:
        """One overdrawn counter stops every device that draws on any."""
        return (*_draws(device, self.stocks), *self._overdrawn)


def _draws(device: slice_pb2.Device, stocks: dict[tuple[str, str], Stock]) -> list[Draw]:
    amounts: Counter[Stock] = Counter()
    for each in device.consumes_counters:
        for name, counter in sorted(each.counters.items()):
            if stock := stocks.get((each.counter_set, name)):
                amounts[stock] += billionths(counter.value.value)
    return [Draw(*pair) for pair in amounts.items()]
