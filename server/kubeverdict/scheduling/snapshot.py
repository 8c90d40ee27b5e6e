"""The objects of a cluster that scheduling reads."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, Literal, TypeVar

from msgspec import Struct

from kubeverdict.cluster import Cluster
from kubeverdict.cluster import Key as Key
from kubeverdict.models.core_v1 import (
    Namespace,
    Node,
    PersistentVolume,
    PersistentVolumeClaim,
    Pod,
    PodSpec,
)
from kubeverdict.models.policy_v1 import PodDisruptionBudget
from kubeverdict.models.resource_v1 import (
    DeviceClass,
    DeviceTaintRule,
    ResourceClaim,
    ResourceClaimTemplate,
    ResourceSlice,
)
from kubeverdict.models.storage_v1 import (
    CSIDriver,
    CSINode,
    CSIStorageCapacity,
    StorageClass,
    VolumeAttachment,
)

Change = Literal[1, -1]
"""A Pod comes, or leaves."""
_Place = TypeVar("_Place", bound=Hashable)


def is_terminating(pod: Pod) -> bool:
    return pod.metadata.deletion_timestamp is not None


def priority_of(pod: Pod) -> int:
    return pod.spec.priority or 0


class NodeInfo:
    __slots__ = ("labels", "name", "node")

    def __init__(self, node: Node) -> None:
        self.node, self.name = node, node.metadata.name
        self.labels: Mapping[str, str] = node.metadata.labels

    @property
    def allocatable(self) -> Mapping[str, Any]:
        return self.node.status.allocatable or self.node.status.capacity


class PodInfo(Struct, gc=False):
    """A Pod on a node, with what the filters read most."""

    key: Key
    pod: Pod
    node: NodeInfo
    spec: PodSpec
    labels: Mapping[str, str]


class Occupants(dict[_Place, dict[Key, PodInfo]]):
    """The Pods in each place, such as a domain. A place without any is absent."""

    def count(self, place: _Place, pod: PodInfo, change: Change) -> None:
        pods = self.setdefault(place, {})
        if change > 0:
            pods[pod.key] = pod
        else:
            pods.pop(pod.key, None)
        if not pods:
            del self[place]

    def all_in(self, place: _Place) -> list[PodInfo]:
        """By name, since the order in which they came depends on what a server was asked before."""
        return [self[place][key] for key in sorted(self[place])]

    def one_in_each(self, places: Iterable[_Place]) -> list[PodInfo]:
        return [self[place][min(self[place])] for place in dict.fromkeys(places)]


class Snapshot:
    """A cluster, as the filters read it. Its DRA objects are v1, with defaults and gated fields."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.nodes: Mapping[Key, Node] = cluster.objects("Node")
        self.pods: Mapping[Key, Pod] = cluster.objects("Pod")
        self.namespaces: Mapping[Key, Namespace] = cluster.objects("Namespace")
        self.device_classes: Mapping[Key, DeviceClass] = cluster.objects("DeviceClass")
        self.slices: Mapping[Key, ResourceSlice] = cluster.objects("ResourceSlice")
        self.claims: Mapping[Key, ResourceClaim] = cluster.objects("ResourceClaim")
        self.claim_templates: Mapping[Key, ResourceClaimTemplate]
        self.claim_templates = cluster.objects("ResourceClaimTemplate")
        self.taint_rules: Mapping[Key, DeviceTaintRule] = cluster.objects("DeviceTaintRule")
        self.disruption_budgets: Mapping[Key, PodDisruptionBudget]
        self.disruption_budgets = cluster.objects("PodDisruptionBudget")
        self.volume_claims: Mapping[Key, PersistentVolumeClaim]
        self.volume_claims = cluster.objects("PersistentVolumeClaim")
        self.volumes: Mapping[Key, PersistentVolume] = cluster.objects("PersistentVolume")
        self.storage_classes: Mapping[Key, StorageClass] = cluster.objects("StorageClass")
        self.csi_nodes: Mapping[Key, CSINode] = cluster.objects("CSINode")
        self.csi_drivers: Mapping[Key, CSIDriver] = cluster.objects("CSIDriver")
        self.capacities: Mapping[Key, CSIStorageCapacity] = cluster.objects("CSIStorageCapacity")
        self.attachments: Mapping[Key, VolumeAttachment] = cluster.objects("VolumeAttachment")
        self.runtime_classes: Collection[Key] = cluster.objects("RuntimeClass")
        self.unread = cluster.unread
