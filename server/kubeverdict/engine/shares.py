"""Which objects of a release can be judged apart, and still get the verdicts of the whole."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from kubeverdict.cluster import Cluster
from kubeverdict.engine.clusters import joins_cluster
from kubeverdict.engine.sources import Parsed

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

_LEAST_WEIGHT = 500


class Spread(Protocol):
    """Cuts `items` into shares, and gives what `work` makes of each.

    A share may be worked on in a copy of this process. So an answer must pickle, and whatever else
    `work` changes may be lost. An item's weight is the bytes of YAML that take as long to parse.
    """

    def __call__(
        self,
        work: Callable[[Sequence[_Item]], _Answer],
        items: Sequence[_Item],
        weights: Sequence[int],
    ) -> list[_Answer]: ...


def in_one_share(
    work: Callable[[Sequence[_Item]], _Answer], items: Sequence[_Item], weights: Sequence[int]
) -> list[_Answer]:
    return [work(items)]


def inseparable(
    objects: Sequence[Parsed], cluster: Cluster, namespace: str
) -> dict[str | int, list[int]]:
    """The positions of the objects: together by the namespace of a quota, and else each alone."""
    limited = {namespace for namespace, _ in cluster.objects("ResourceQuota")}
    groups: dict[str | int, list[int]] = {}
    for position, each in enumerate(objects):
        own = each.names().namespace or namespace if limited else ""
        groups.setdefault(own if own in limited else position, []).append(position)
    return groups


def weight_of(parsed: Parsed) -> int:
    """What may join a cluster has few rules, however large it is."""
    return _LEAST_WEIGHT + (0 if joins_cluster(parsed) else parsed.size)
