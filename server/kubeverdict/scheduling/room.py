"""The nodes and the Pods on them, kept from one fit to the next."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import attrgetter, itemgetter
from typing import Any, Protocol, TypeVar

from kubeverdict.admission.ownership import FINISHED
from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster, Key
from kubeverdict.models.core_v1 import Node, Pod
from kubeverdict.scheduling.snapshot import Change, NodeInfo, Occupants, PodInfo

_MOST_TALLIES = 16


class Tally(Protocol):
    """What is worked out of the Pods whichever workload asks, such as the room that they take."""

    def count(self, pod: PodInfo, change: Change) -> None:
        """It spends before it changes anything, since a call may end there and the room go on."""


_Tally = TypeVar("_Tally", bound=Tally)


class Room:
    def __init__(self, cluster: Cluster, budget: Budget) -> None:
        self.budget = budget
        """For the work that its fits share."""
        self.cluster = Cluster(cluster)
        """With the claims and volumes that placed Pods hold. Its Pods stay those of the start."""
        nodes, pods = cluster.objects("Node"), cluster.objects("Pod")
        keys = budget.over(sorted(nodes, key=itemgetter(1)), prices.ITEM)
        self._by_name = {key[1]: NodeInfo(nodes[key]) for key in keys}
        self.nodes = list(self._by_name.values())
        """By name."""
        self.pods: dict[Key, PodInfo] = {}
        """Those that take room."""
        self.waiting: dict[Key, Pod] = {}
        """Those that have no node yet."""
        self._stranded: dict[Key, Pod] = {}
        """Those whose node is not there."""
        self.gone: dict[Key, Pod] = {}
        self.added = 0
        self.is_shared = False
        """Other fits follow, so it matters which of the nodes that would do is taken."""
        self._pods_so_far: list[PodInfo] = []
        self._changes: list[Change] = []
        self._take_in(pods)
        self._tallies: dict[Hashable, Any] = {}
        self._told: dict[Hashable, int] = {}
        self.offers: dict[str, dict[NodeInfo, int]] = {}
        """What the nodes have of each resource that was asked for, until one of them changes."""

    @property
    def is_worn(self) -> bool:
        """It holds so much that is past that a new one serves better."""
        return len(self._changes) > 2 * len(self.pods) or len(self._tallies) > _MOST_TALLIES

    def catch_up(self, other: Cluster) -> None:
        """Makes a room that no fit has changed that of another state of its cluster."""
        pods = dict(other.changes_from(self.cluster, "Pod"))
        for key in pods:
            self.remove(key)
            self._stranded.pop(key, None)
        if nodes := dict(other.changes_from(self.cluster, "Node")):
            self._change_nodes(nodes)
        self._take_in({key: pod for key, pod in pods.items() if pod is not None})
        self.cluster = Cluster(other)
        self.gone.clear()

    def add(self, pod: PodInfo) -> None:
        self.pods[pod.key] = pod
        self.added += 1
        self._note(pod, 1)

    def remove(self, key: Key) -> None:
        if placed := self.pods.pop(key, None):
            self.gone[key] = placed.pod
            self._note(placed, -1)
        elif waiting := self.waiting.pop(key, None):
            self.gone[key] = waiting

    def tally(self, name: Hashable, make: Callable[[], _Tally]) -> _Tally:
        """The one of that name. It hears only of the Pods that have come or left since."""
        if name not in self._tallies:
            self._tallies[name], self._told[name] = make(), 0
        tally: _Tally = self._tallies[name]
        for index in self.budget.over(range(self._told[name], len(self._changes)), 1):
            tally.count(self._pods_so_far[index], self._changes[index])
            self._told[name] = index + 1
        return tally

    def _change_nodes(self, changes: Mapping[Key, Node | None]) -> None:
        lost = set()
        for (_, name), node in changes.items():
            if node is None:
                lost.add(self._by_name.pop(name))
            elif known := self._by_name.get(name):  # Its Pods and the tallies go on naming it.
                known.node, known.labels = node, node.metadata.labels
            else:
                self._by_name[name] = NodeInfo(node)
        self.nodes[:] = sorted(self._by_name.values(), key=attrgetter("name"))
        self.offers.clear()
        unplaced, self._stranded = self._stranded, {}
        for each in [each for each in self.pods.values() if each.node in lost] if lost else ():
            self.remove(each.key)
            unplaced[each.key] = each.pod
        self._take_in(unplaced)

    def _take_in(self, pods: Mapping[Key, Pod]) -> None:
        placed = {}
        for key, pod in self.budget.over(pods.items(), prices.ITEM):
            if pod.status.phase in FINISHED:
                continue
            if node := self._by_name.get((spec := pod.spec).node_name):
                placed[key] = PodInfo(key, pod, node, spec, pod.metadata.labels)
            elif not spec.node_name:
                self.waiting[key] = pod
            else:
                self._stranded[key] = pod
        self.pods |= placed
        self._pods_so_far += placed.values()
        self._changes += [1] * len(placed)

    def _note(self, pod: PodInfo, change: Change) -> None:
        self._pods_so_far.append(pod)
        self._changes.append(change)


class Grouping:
    """A tally of the Pods in each group."""

    def __init__(self, groups_of: Callable[[PodInfo], Iterable[Hashable]]) -> None:
        self._groups_of = groups_of
        self.pods: Occupants[Hashable] = Occupants()

    def count(self, pod: PodInfo, change: Change) -> None:
        for group in self._groups_of(pod):
            self.pods.count(group, pod, change)
