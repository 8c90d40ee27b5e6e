"""Which Pods and workloads of a snapshot are asked about, and so are read in detail."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct


class Subjects(Struct, frozen=True, kw_only=True):
    stuck: bool = False
    """For `why`: the Pending Pods, and the workloads."""
    drained: Collection[str] = frozenset()
    """The Pods of these nodes."""
    everything: bool = False
    """For a cluster that is held, of which any call may ask."""

    def include(self, model: Any) -> bool:
        """`model` has only what is read of every object."""
        if (node := getattr(model.spec, "node_name", None)) is None:
            return self.stuck and getattr(model.spec, "replicas", None) != 0
        is_pending = not node or model.status.phase == "Pending"
        return (self.stuck and is_pending) or node in self.drained
