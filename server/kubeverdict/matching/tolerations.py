"""Which taints a pod tolerates."""

from collections.abc import Iterable

from kubeverdict.k8s.core.v1.scheduling_pb2 import Toleration


class Tolerations:
    """Answers in constant time, however many tolerations there are."""

    def __init__(self, tolerations: Iterable[Toleration]) -> None:
        # An empty key or effect covers any, and so does a value of None.
        self._covered = {
            (each.key, None if each.operator == "Exists" else each.value, each.effect)
            for each in tolerations
        }

    def tolerate(self, key: str, value: str, effect: str) -> bool:
        return any(
            (*taint, covered_effect) in self._covered
            for taint in ((key, value), (key, None), ("", None))
            for covered_effect in (effect, "")
        )
