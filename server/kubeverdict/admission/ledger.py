"""What the objects of one release take of their quotas."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from kubeverdict.cluster import Cluster

Entry = tuple[str, str]
"""The name of a quota, and of a resource in it."""
Usage = Counter[Entry]
"""In thousandths."""
NOTHING = Usage()
"""Shared, so never changed."""


class Ledger:
    def __init__(self, before: Cluster) -> None:
        self.before = before
        """The cluster without the release."""
        self._totals: defaultdict[str, Usage] = defaultdict(Counter)
        self._shares: dict[tuple[str, Hashable], Usage] = {}

    def taken(self, namespace: str, but: Hashable) -> Usage:
        others = self._totals[namespace].copy()
        others.subtract(self._shares.get((namespace, but), {}))
        return others

    def has_refunds(self) -> bool:
        """Whether some holder takes less than it did before the release."""
        return any(amount < 0 for share in self._shares.values() for amount in share.values())

    def take(self, namespace: str, holder: Hashable, share: Usage) -> None:
        """In place of what it took before, so that to be judged twice is not to pay twice."""
        self._totals[namespace] = self.taken(namespace, but=holder)
        self._totals[namespace].update(share)
        self._shares[namespace, holder] = share
