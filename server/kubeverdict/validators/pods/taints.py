"""Which taints a pod tolerates."""

from collections.abc import Iterable

from kubeverdict.k8s.core.v1.scheduling_pb2 import Toleration

CORDON = "node.kubernetes.io/unschedulable"

DAEMON_TOLERATIONS = [
    Toleration(key=f"node.kubernetes.io/{name}", operator="Exists", effect=effect)
    for effect, names in (
        ("NoExecute", ("not-ready", "unreachable")),
        ("NoSchedule", ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")),
    )
    for name in names
]
"""What the DaemonSet controller gives each of its Pods."""


class Tolerated:
    """Answers in constant time, however many tolerations there are."""

    def __init__(self, tolerations: Iterable[Toleration]) -> None:
        # An empty key or effect covers any, and so does a value of None.
        self._covered = {
            (each.key, None if each.operator == "Exists" else each.value, each.effect)
            for each in tolerations
        }

    def covers(self, key: str, value: str, effect: str) -> bool:
        return not self._covered.isdisjoint(
            [
                (*taint, covered_effect)
                for taint in ((key, value), (key, None), ("", None))
                for covered_effect in (effect, "")
            ]
        )
