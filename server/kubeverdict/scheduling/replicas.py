"""Places replicas one after another, as kube-scheduler does: it never goes back on a choice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import repeat
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kubeverdict.scheduling.filters import Filter, Problem
from kubeverdict.scheduling.snapshot import NodeInfo


class _Candidate(Struct, order=True, gc=False):
    """The least is tried first. No two have the same position."""

    negated_score: int
    replicas: int
    turn: int
    position: int
    node: NodeInfo
    waited_for: Hashable = None
    """The full domain that refused it last."""


def choose_nodes(
    scores: Mapping[NodeInfo, int],
    replicas: Counter[NodeInfo],
    spread_keys: Sequence[str],
    refuser: Callable[[NodeInfo], Filter[Any] | None],
    problem: Problem,
) -> Iterator[NodeInfo]:
    """A node for each next replica, until there is none. The caller places it before the next.

    The most preferred node comes first, and among equals the one with the fewest `replicas`. A node
    of a full domain waits until no other is left. Only the best of each such domain is then tried,
    so that the domain costs one try, and not one for each of its nodes.
    """
    nodes = problem.each(scores, len(spread_keys))
    turns = _turns(nodes, spread_keys) if spread_keys else zip(nodes, repeat(0))
    queue = [
        _Candidate(-scores[node], replicas.get(node, 0), turn, position, node)
        for position, (node, turn) in enumerate(turns)
    ]
    waiting: defaultdict[Hashable, list[_Candidate]] = defaultdict(list)
    has_placed = True
    while has_placed:
        has_placed = False
        heapify(queue)
        while queue:
            best, domain = heappop(queue), None
            if not (refusing := refuser(best.node)):
                yield best.node
                has_placed = True
                line = waiting[best.waited_for] if best.waited_for else queue
                heappush(line, replace(best, replicas=best.replicas + 1))
            elif domain := refusing.full_domain(best.node):
                heappush(waiting[domain], replace(best, waited_for=domain))
            if best.waited_for not in (None, domain) and waiting[best.waited_for]:
                heappush(queue, heappop(waiting[best.waited_for]))
        waiting = defaultdict(list, {domain: line for domain, line in waiting.items() if line})
        queue = [heappop(line) for line in waiting.values()]


def _turns(nodes: Iterable[NodeInfo], keys: Sequence[str]) -> Iterator[tuple[NodeInfo, int]]:
    """Each node's place within its largest domain. Domains that take turns are seldom refused."""
    seen: list[tuple[str, dict[str | None, int]]] = [(key, {}) for key in keys]
    for node in nodes:
        turn = 0
        for key, counts in seen:
            domain = node.labels.get(key)
            counts[domain] = count = counts.get(domain, 0) + 1
            turn = max(turn, count)
        yield node, turn
