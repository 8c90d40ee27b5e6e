"""What the objects of one release take of their quotas."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from msgspec import Struct, field

from kubeverdict.cluster import Cluster

Entry = tuple[str, str]
"""The name of a quota, and of a resource in it."""
Usage = Counter[Entry]
"""In thousandths."""
NOTHING = Usage()
"""Shared, so never changed."""


class Page(Struct):
    """Of one namespace."""

    total: Usage = field(default_factory=Counter)
    shares: dict[Hashable, Usage] = field(default_factory=dict)


class Ledger:
    def __init__(self, before: Cluster) -> None:
        self.before = before
        """The cluster without the release."""
        self.pages: defaultdict[str, Page] = defaultdict(Page)

    def taken(self, namespace: str, but: Hashable) -> Usage:
        page = self.pages[namespace]
        others = page.total.copy()
        others.subtract(page.shares.get(but, {}))
        return others

    def has_refunds(self) -> bool:
        """Whether some holder takes less than it did before the release."""
        shares = (share for page in self.pages.values() for share in page.shares.values())
        return any(amount < 0 for share in shares for amount in share.values())

    def take(self, namespace: str, holder: Hashable, share: Usage) -> None:
        """In place of what it took before, so that to be judged twice is not to pay twice."""
        page = self.pages[namespace]
        page.total = self.taken(namespace, but=holder)
        page.total.update(share)
        page.shares[holder] = share
