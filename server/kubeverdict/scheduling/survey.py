"""Asks every filter about some nodes, and words each cause once, the one that decides first."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from kubeverdict.scheduling.filters import Exclusion, Filter, Problem, Refused
from kubeverdict.scheduling.filters.table import FILTERS, Stage
from kubeverdict.scheduling.nominations import Nominations
from kubeverdict.scheduling.snapshot import NodeInfo


class Survey:
    """For the next replica. It holds only until a Pod comes or leaves."""

    def __init__(self, problem: Problem, nodes: Sequence[NodeInfo]) -> None:
        """Asks all but the filters that search."""
        self._problem, self._nodes = problem, nodes
        self.refusals: defaultdict[tuple[Filter[Any], Hashable], dict[NodeInfo, None]]
        self.refusals = defaultdict(dict)
        self._fails_at: dict[NodeInfo, Stage] = {}
        self._causes: Counter[NodeInfo] = Counter()
        for kind, stage in FILTERS.items():
            if stage < Stage.DEVICES:
                self._ask(problem.prepared(kind), stage, nodes)
        if (nominations := problem.prepared(Nominations)).nominees:
            self._ask(nominations, Stage.ROOM, nodes)

    def search(self) -> list[NodeInfo]:
        """Asks the rest, and gives the nodes that pass them all. Raises Halt."""
        for kind, stage in FILTERS.items():
            if stage is Stage.DEVICES and (searching := self._problem.prepared(kind)).tests:
                # One error ends it all, so no time goes into causes before each node was searched.
                nodes = self._problem.each(self.past(Stage.ROOM), searching.tests)
                self._ask(searching, stage, [node for node in nodes if not searching.admits(node)])
        return self.past(Stage.DEVICES)

    def past(self, stage: Stage) -> list[NodeInfo]:
        """The nodes that pass the filters up to and with that stage."""
        fails_at = self._fails_at
        return [node for node in self._nodes if node not in fails_at or fails_at[node] > stage]

    def failing_at(self, stage: Stage) -> set[NodeInfo]:
        """The nodes that pass the earlier stages, and not this one."""
        return {node for node, first in self._fails_at.items() if first is stage}

    def exclusions(self) -> list[Exclusion]:
        """Those of the nearest miss first: the node that fails latest, for the fewest causes."""
        found = []
        for (refusing, cause), nodes in self.refusals.items():
            each = self._problem.each(nodes, refusing.tests)
            nearness = {node: (self._fails_at[node], -self._causes[node]) for node in each}
            best = max(nearness.values())
            refused = Refused(list(nodes), [node for node in nodes if nearness[node] == best])
            exclusion = Exclusion(refusing.explain(cause, refused), [node.name for node in nodes])
            found.append(((best, refusing.nearness(cause)), exclusion))
        return [exclusion for _, exclusion in sorted(found, key=lambda each: each[0], reverse=True)]

    def _ask(self, asked: Filter[Any], stage: Stage, nodes: Sequence[NodeInfo]) -> None:
        for node in asked.suspects(self._problem.each(nodes, asked.tests)) if asked.tests else ():
            for cause in asked.causes(node):
                self.refusals[asked, cause][node] = None
                self._fails_at[node] = min(stage, self._fails_at.get(node, stage))
                self._causes[node] += stage < Stage.DEVICES
