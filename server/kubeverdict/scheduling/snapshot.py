"""The objects of a cluster that scheduling reads."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, ClassVar

from kubeverdict.budget import Budget
from kubeverdict.k8s.core.v1.namespace_pb2 import Namespace
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec
from kubeverdict.k8s.resource.v1.claim_pb2 import DeviceClass, ResourceClaim, ResourceClaimTemplate
from kubeverdict.k8s.resource.v1.slice_pb2 import ResourceSlice
from kubeverdict.k8s.resource.v1.taint_rule_pb2 import DeviceTaintRule

Key = tuple[str, str]
"""A namespace, which is empty for a cluster-scoped kind, and a name."""

FINISHED = ("Succeeded", "Failed")
_NAMESPACED = ("Pod", "ResourceClaim", "ResourceClaimTemplate")
_STEPS_FOR_AN_OBJECT = 3


def is_terminating(pod: Pod) -> bool:
    return pod.metadata.HasField("deletion_timestamp")


class NodeInfo:
    __slots__ = ("labels", "name", "node")

    def __init__(self, node: Node) -> None:
        self.node, self.name = node, node.metadata.name
        self.labels: Mapping[str, str] = node.metadata.labels

    @property
    def allocatable(self) -> Mapping[str, Any]:
        return self.node.status.allocatable or self.node.status.capacity


@dataclass(slots=True)
class PodInfo:
    """A Pod on a node, with what the filters read most."""

    key: Key
    pod: Pod
    node: NodeInfo
    spec: PodSpec
    labels: Mapping[str, str]


@dataclass
class Snapshot:
    """Fitting does not change it. Its DRA objects are v1 and defaulted, with their gated fields."""

    KINDS: ClassVar[Mapping[str, str]] = {
        "Node": "nodes",
        "Pod": "pods",
        "Namespace": "namespaces",
        "DeviceClass": "device_classes",
        "ResourceSlice": "slices",
        "ResourceClaim": "claims",
        "ResourceClaimTemplate": "claim_templates",
        "DeviceTaintRule": "taint_rules",
    }

    default_namespace: str
    nodes: dict[Key, Node] = field(default_factory=dict)
    pods: dict[Key, Pod] = field(default_factory=dict)
    namespaces: dict[Key, Namespace] = field(default_factory=dict)
    device_classes: dict[Key, DeviceClass] = field(default_factory=dict)
    slices: dict[Key, ResourceSlice] = field(default_factory=dict)
    claims: dict[Key, ResourceClaim] = field(default_factory=dict)
    claim_templates: dict[Key, ResourceClaimTemplate] = field(default_factory=dict)
    taint_rules: dict[Key, DeviceTaintRule] = field(default_factory=dict)
    unread: set[tuple[str, str]] = field(default_factory=set)
    """The apiVersion and kind of objects that would count, were that version read."""

    def add(self, kind: str, obj: Any) -> None:
        """It takes the place of an earlier object of its name."""
        meta, known = obj.metadata, getattr(self, self.KINDS[kind])
        namespace = meta.namespace or self.default_namespace if kind in _NAMESPACED else ""
        known[namespace, meta.name or f"(nameless {len(known)})"] = obj

    def objects(self) -> Iterator[Any]:
        for name in self.KINDS.values():
            yield from getattr(self, name).values()

    def labels_of(self, namespace: str) -> Mapping[str, str]:
        known = self.namespaces.get(("", namespace))
        return {
            **(known.metadata.labels if known else {}),
            "kubernetes.io/metadata.name": namespace,
        }

    def index(
        self, left_out: Collection[Key], budget: Budget
    ) -> tuple[list[NodeInfo], list[PodInfo]]:
        """The nodes by name, and the Pods that take room on them."""
        nodes, pods = {}, []
        for key in sorted(self.nodes, key=itemgetter(1)):
            budget.spend(_STEPS_FOR_AN_OBJECT)
            nodes[key[1]] = NodeInfo(self.nodes[key])
        for key, pod in self.pods.items():
            budget.spend(_STEPS_FOR_AN_OBJECT)
            node = nodes.get((spec := pod.spec).node_name)
            if node and pod.status.phase not in FINISHED and key not in left_out:
                pods.append(PodInfo(key, pod, node, spec, pod.metadata.labels))
        return list(nodes.values()), pods
