"""A file for each of kube-scheduler's filters.

A filter works out its state once for the pod, and then says why it refuses a node.
"""

from collections.abc import Iterable
from typing import Protocol

from kubeverdict.findings import Violation
from kubeverdict.k8s.core.v1.node_pb2 import Node

MAX_REASONS = 3
"""For one node, of each sort: nodeSelector entries, required terms and taints."""


class Filter(Protocol):
    def refusals(self, node: Node) -> Iterable[Violation]: ...
