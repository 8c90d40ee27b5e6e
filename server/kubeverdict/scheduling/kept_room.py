"""The room of a server's own cluster, kept between calls so that a Fit need not count every Pod."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock

from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster
from kubeverdict.scheduling.room import Room

_MOST_LOANS = 1000
"""Each may leave something behind, such as the requests of the Pod that it asked about."""
_STEPS_OF_A_LONG_CALL = 5000


def borrow_room(cluster: Cluster, budget: Budget) -> AbstractContextManager[Room]:
    """For work that changes nothing in it."""
    kept: KeptRoom | None = cluster.kept_room
    return kept.lend(cluster, budget) if kept else nullcontext(Room(cluster, budget))


class KeptRoom:
    def __init__(self) -> None:
        self._lock, self._payer, self._loans = Lock(), Budget(), 0
        self._room: Room | None = None

    @contextmanager
    def lend(self, cluster: Cluster, budget: Budget) -> Iterator[Room]:
        """While it is lent, others get a new one. So a borrower waits its turn, and keeps that."""
        nodes, pods = len(cluster.objects("Node")), len(cluster.objects("Pod"))
        budget.spend(min(pods, _STEPS_OF_A_LONG_CALL))
        if not self._lock.acquire(blocking=False):
            yield Room(cluster, budget)
            return
        try:
            room, self._payer = self._brought_to(cluster), budget
            budget.go_on_for(prices.OBJECT * nodes + prices.ITEM * pods)
            yield room
        finally:
            self._payer = Budget()
            self._lock.release()

    def _brought_to(self, cluster: Cluster) -> Room:
        """No call pays for this, so that one which gives up leaves its work to the next."""
        room, self._room = self._room, None
        if room and not room.is_worn and self._loans < _MOST_LOANS:
            room.catch_up(cluster)
        else:
            room, self._loans = Room(cluster, Budget(self._charge)), 0
        self._room, self._loans = room, self._loans + 1
        return room

    def _charge(self, steps: int) -> None:
        self._payer.spend(steps)
