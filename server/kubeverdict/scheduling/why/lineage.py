"""Whose an object is: its controller, and that one's."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from kubeverdict.cluster import Cluster
from kubeverdict.models.core_v1 import Pod
from kubeverdict.models.meta_v1 import OwnerReference
from kubeverdict.releases.annotations import MIRROR

_LONGEST = 4
"""Owners may form a ring."""


class Name(NamedTuple):
    namespace: str
    name: str
    kind: str


def controller_of(obj: Any) -> OwnerReference | None:
    return next((each for each in obj.metadata.owner_references if each.controller), None)


def stays_on_its_node(pod: Pod) -> bool:
    """It is a DaemonSet's, or a static Pod."""
    owner = controller_of(pod)
    return MIRROR in pod.metadata.annotations or bool(owner and owner.kind in ("DaemonSet", "Node"))


def lineage_of(name: Name, obj: Any, cluster: Cluster) -> list[Name]:
    """Itself first."""
    return [name, *islice(_owners(name.namespace, obj, cluster), _LONGEST)]


def workload_in(lineage: list[Name]) -> Name:
    """The one that people know it by: a ReplicaSet's Deployment, but a Job and not its CronJob."""
    return next((each for each in lineage[1:] if each.kind == "Deployment"), None) or (
        lineage[1] if lineage[0].kind == "Pod" and lineage[1:] else lineage[0]
    )


def _owners(namespace: str, obj: Any, cluster: Cluster) -> Iterator[Name]:
    while (owner := controller_of(obj)) and owner.kind != "Node":
        yield Name(namespace, owner.name, owner.kind)
        stem, _, suffix = owner.name.rpartition("-")
        is_rolled_out = suffix == obj.metadata.labels.get("pod-template-hash")
        if (obj := cluster.objects(owner.kind).get((namespace, owner.name))) is None:
            if owner.kind == "ReplicaSet" and is_rolled_out:
                yield Name(namespace, stem, "Deployment")
            return
