"""Places replicas one after another, as kube-scheduler does: it never goes back on a choice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush

from kubeverdict.budget import Budget
from kubeverdict.scheduling.filters import Filter
from kubeverdict.scheduling.snapshot import NodeInfo

_Entry = tuple[int, int, int, str, NodeInfo, Hashable]
"""A node's score negated, its replicas, its turn, its name, itself, and its last hold."""


def choose_nodes(
    scores: Mapping[NodeInfo, int],
    spread_keys: Sequence[str],
    refuser: Callable[[NodeInfo], Filter | None],
    budget: Budget,
) -> Iterator[NodeInfo]:
    """A node for each next replica, until there is none. The caller places it before the next.

    The most preferred node comes first, and among equals the one with the fewest replicas. A node
    that is refused for now waits until no other is left. Of those under one hold, only the best is
    then tried, so that a full domain costs one try, and not one for each of its nodes.
    """
    turns = _turns(scores, spread_keys, budget)
    queue: list[_Entry] = [
        (-score, 0, turn, node.name, node, None)
        for (node, score), turn in zip(scores.items(), turns, strict=True)
    ]
    waiting: defaultdict[Hashable, list[_Entry]] = defaultdict(list)
    has_placed = True
    while has_placed:
        has_placed = False
        heapify(queue)
        while queue:
            rank, count, turn, name, node, last_hold = heappop(queue)
            hold = None
            if not (refusing := refuser(node)):
                yield node
                has_placed = True
                entry = rank, count + 1, turn, name, node, last_hold
                heappush(waiting[last_hold] if last_hold else queue, entry)
            elif hold := refusing.hold_on(node):
                heappush(waiting[hold], (rank, count, turn, name, node, hold))
            if last_hold not in (None, hold) and waiting[last_hold]:
                heappush(queue, heappop(waiting[last_hold]))
        waiting = defaultdict(list, {hold: held for hold, held in waiting.items() if held})
        queue = [heappop(held) for held in waiting.values()]


def _turns(nodes: Mapping[NodeInfo, int], keys: Sequence[str], budget: Budget) -> Iterator[int]:
    """Each node's place within its largest domain. Domains that take turns are seldom refused."""
    seen: Counter[tuple[str, str | None]] = Counter()
    for node in nodes:
        budget.spend(2 + len(keys))
        domains = [(key, node.labels.get(key)) for key in keys]
        seen.update(domains)
        yield max((seen[domain] for domain in domains), default=0)
