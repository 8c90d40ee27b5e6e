"""Places replicas one after another, as kube-scheduler does: it never goes back on a choice."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush

from kubeverdict.scheduling.filters import Filter
from kubeverdict.scheduling.snapshot import NodeInfo


def choose_nodes(
    scores: Mapping[NodeInfo, int],
    spread_keys: Sequence[str],
    refuser: Callable[[NodeInfo], Filter | None],
) -> Iterator[NodeInfo]:
    """A node for each next replica, until there is none. The caller places it before the next.

    The most preferred node comes first, and among equals the one with the fewest replicas. A node
    that is refused for now waits until no other is left, so that it is not tried for each replica.
    """
    queue = [
        (-score, 0, turn, node.name, node)
        for (node, score), turn in zip(scores.items(), _turns(scores, spread_keys), strict=True)
    ]
    has_placed = True
    while has_placed:
        waiting, has_placed = [], False
        heapify(queue)
        while queue:
            entry = rank, count, turn, name, node = heappop(queue)
            if not (refusing := refuser(node)):
                yield node
                has_placed = True
                heappush(queue, (rank, count + 1, turn, name, node))
            elif refusing.can_relent:
                waiting.append(entry)
        queue = waiting


def _turns(nodes: Mapping[NodeInfo, int], keys: Sequence[str]) -> Iterator[int]:
    """Each node's place within its largest domain. Domains that take turns are seldom refused."""
    seen: Counter[tuple[str, str | None]] = Counter()
    for node in nodes:
        domains = [(key, node.labels.get(key)) for key in keys]
        seen.update(domains)
        yield max((seen[domain] for domain in domains), default=0)
