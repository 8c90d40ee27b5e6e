"""The quotas of one namespace: what an object takes of them, and the room that they have."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from kubeverdict.admission.ledger import NOTHING, Entry, Usage
from kubeverdict.admission.plugins.quota.charges import charge_of
from kubeverdict.admission.plugins.quota.scopes import is_in_scope
from kubeverdict.admission.request import Request
from kubeverdict.budget import prices
from kubeverdict.models.core_v1 import ResourceQuota
from kubeverdict.validators.common.metadata import was_stored
from kubeverdict.values.amounts import spelt_thousandths
from kubeverdict.values.quantities import in_thousandths


def is_new(quota: ResourceQuota) -> bool:
    """Then its status is yet to be worked out."""
    return not (quota.status.hard or was_stored(quota.metadata))


class Accounts:
    """As they stand for one `holder` of a share."""

    def __init__(self, request: Request, holder: Hashable) -> None:
        self._request, self._holder = request, holder
        self.quotas: dict[str, ResourceQuota] = {}
        self.bounds: dict[str, Mapping[str, str]] = {}
        """The `hard` of each."""
        self.budget, ledger = request.context.budget, request.ledger
        for name, quota in request.every("ResourceQuota", request.namespace):
            self.quotas[name] = quota
            self.bounds[name] = quota.spec.hard if is_new(quota) else quota.status.hard
        self._taken = ledger.taken(request.namespace, but=holder) if ledger else NOTHING
        self.budget.spend(len(self._taken))

    def about(self, obj: Any) -> list[str]:
        """The names of the quotas in whose scopes it is."""
        names = []
        for name, quota in self.quotas.items():
            self.budget.spend(prices.ITEM + len(self.bounds[name]))
            is_scoped = quota.spec.scopes or quota.spec.scope_selector
            if not is_scoped or is_in_scope(obj, quota, self._request.context):
                names.append(name)
        return names

    def usage_of(self, of: Request) -> Usage:
        return Usage(dict(self.charges(of, self.about(of.obj))))

    def charges(self, of: Request, names: list[str]) -> list[tuple[Entry, int]]:
        """What it takes of those quotas."""
        assert of.api
        charge = charge_of(of.obj, of.api, of.context.release) if names else {}
        return [
            ((name, resource), charge[resource])
            for name in names
            for resource in self.bounds[name]
            if charge.get(resource, 0) > 0
        ]

    def room(self, entry: Entry, held: Usage) -> int:
        """For the holder in all, which `held` that much before."""
        name, resource = entry
        free = in_thousandths(self.bounds[name][resource]) - self._taken.get(entry, 0)
        used = self.quotas[name].status.used.get(resource)
        return free if used is None else free - in_thousandths(used) + held.get(entry, 0)

    def times_counted(self, usage: Usage) -> Iterator[int]:
        """How often each amount goes into its `used`."""
        for (name, resource), amount in usage.items():
            if (used := self.quotas[name].status.used.get(resource)) is not None:
                yield max(in_thousandths(used), 0) // amount

    def take(self, usage: Usage, held: Usage) -> None:
        """A name that has no `used` does not count what was held before."""
        share = usage.copy()
        share.subtract({each: held[each] for each in held if self._is_counted(each)})
        if ledger := self._request.ledger:
            ledger.take(self._request.namespace, self._holder, share)

    def facts(self, entry: Entry, left: int, need: int) -> dict[str, str]:
        name, resource = entry
        hard = self.bounds[name][resource]
        whole = f"of {hard}"
        if (taken := self._taken[entry]) > 0:
            whole += f"; the release's other objects take {spelt_thousandths(resource, taken)}"
        return {
            "quota": name,
            "resource": resource,
            "left": spelt_thousandths(resource, max(left, 0)),
            "whole": whole,
            "need": spelt_thousandths(resource, need),
        }

    def _is_counted(self, entry: Entry) -> bool:
        return entry[1] in self.quotas[entry[0]].status.used
