"""What each node has of a resource, and what its Pods take."""

from collections import defaultdict

from kubeverdict.releases import Release
from kubeverdict.scheduling.requests import Requests
from kubeverdict.scheduling.room import Room
from kubeverdict.scheduling.snapshot import Change, NodeInfo, PodInfo

PODS = "pods"


class Usage:
    """A tally of the room."""

    def __init__(self, release: Release, room: Room) -> None:
        self.requests, self._nodes = Requests(release, room.budget), room.nodes
        self._budget, self._offered = room.budget, room.offers
        self._taken: defaultdict[str, dict[NodeInfo, int]] = defaultdict(lambda: defaultdict(int))
        self._fullness: dict[NodeInfo, float] = {}
        self._free: dict[str, dict[NodeInfo, int]] = {}
        self._free_of: dict[str, dict[NodeInfo, int]] = {}
        """The offers from which each of those was worked out."""

    def count(self, pod: PodInfo, change: Change) -> None:
        units, node = self.requests.of(pod.pod), pod.node
        self._budget.spend(len(units))
        self._fullness.pop(node, None)
        for name, amount in (*units.items(), (PODS, 1)):
            self._taken[name][node] += change * amount
            if node in (free := self._free.get(name, {})):
                free[node] -= change * amount

    def offered(self, name: str) -> dict[NodeInfo, int]:
        """By the nodes that list it."""
        if name not in self._offered:
            self._offered[name] = {
                node: self.requests.in_units(name, node.allocatable[name])
                for node in self._budget.over(self._nodes, 2)
                if name in node.allocatable
            }
        return self._offered[name]

    def fullness(self, node: NodeInfo) -> float:
        """By which kube-scheduler chooses among nodes that are otherwise alike: the least wins."""
        if node not in self._fullness:
            self._fullness[node] = sum(
                self._taken[name][node] / (self.offered(name).get(node) or 1)
                for name in ("cpu", "memory")
            )
        return self._fullness[node]

    def free(self, name: str) -> dict[NodeInfo, int]:
        """On every node. The caller may change it."""
        offered, taken = self.offered(name), self._taken[name]
        if self._free_of.get(name) is offered:  # No node has changed.
            return self._free[name].copy()
        free = {node: offered.get(node, 0) - taken.get(node, 0) for node in self._nodes}
        if offered:  # Callers can make up any number of other names.
            self._free[name], self._free_of[name] = free.copy(), offered
        return free
