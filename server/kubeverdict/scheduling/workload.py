"""From any object that can be fitted to the Pods that it wants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kubeverdict.budget import Budget
from kubeverdict.findings.paths import Path
from kubeverdict.k8s.apps.v1.apps_pb2 import DaemonSet, StatefulSet
from kubeverdict.k8s.batch.v1.batch_pb2 import CronJob, Job
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec, PodTemplateSpec
from kubeverdict.k8s.core.v1.pod_template_pb2 import PodTemplate
from kubeverdict.k8s.resource.v1.claim_pb2 import ResourceClaim, ResourceClaimTemplate
from kubeverdict.scheduling.ownership import own_pods
from kubeverdict.scheduling.snapshot import Key, Snapshot
from kubeverdict.v1.placement_pb2 import Placement
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.metadata import was_stored
from kubeverdict.validators.dra.defaults import default_claim, default_claim_template
from kubeverdict.validators.pods import controllers
from kubeverdict.validators.pods.defaults import default_as_pod, default_spec

NEW = "(new)"
"""As a name or a label's value, no stored Pod can have it."""
_NODE_CONDITION = "node.kubernetes.io/"


@dataclass
class Workload:
    source: Any
    """The object that was asked about."""
    pod: Pod
    """Each replica, as kube-apiserver would store it."""
    written: PodSpec = field(default_factory=PodSpec)
    """Its spec as it was sent, without defaults."""
    path: Path = ()
    """To that spec, or to that of `claim`."""
    replicas: int = 1
    claim: ResourceClaim | ResourceClaimTemplate | None = None
    """One that is fitted alone."""
    replaced: Mapping[Key, Pod] = field(default_factory=dict)
    """The Pods of the snapshot whose place the replicas take."""

    @property
    def one_for_each_node(self) -> bool:
        """Then `replicas` is not known before the nodes are."""
        return isinstance(self.source, DaemonSet)

    @property
    def is_stand_in(self) -> bool:
        """The object has no pod spec, so the Pod is made up."""
        return self.claim is not None or isinstance(self.source, Placement)

    @property
    def spread_path(self) -> Path:
        if isinstance(self.source, Placement):
            return ("spread",)
        return (*self.path, "topologySpreadConstraints")

    @property
    def labels_path(self) -> Path:
        return (*self.path[:-1], "metadata", "labels") if self.written.ByteSize() else ()


def is_stored(obj: object) -> bool:
    """Whether it is a Pod that was read from a cluster."""
    return isinstance(obj, Pod) and was_stored(obj.metadata)


def workload_of(
    obj: Any, namespace: str, replicas: int, snapshot: Snapshot, context: Context
) -> Workload:
    """`obj` is valid, and has no defaults yet. With `replicas` 0, it says how many itself."""
    if isinstance(obj, Placement):
        workload = Workload(obj, _spread_by(obj, _stand_in(snapshot, context.budget)))
    elif isinstance(obj, ResourceClaim):
        default_claim(obj, context)
        workload = Workload(obj, _stand_in(snapshot, context.budget), path=("spec",), claim=obj)
    elif isinstance(obj, ResourceClaimTemplate):
        default_claim_template(obj, context)
        workload = Workload(
            obj, _stand_in(snapshot, context.budget), path=("spec", "spec"), claim=obj
        )
    else:
        workload = Workload(obj, _pod_of(obj), *controllers.spec_of(obj), replicas_of(obj))
        default_spec(workload.pod.spec, context)
        default_as_pod(workload.pod.spec, context)
    if not isinstance(obj, Placement | PodSpec):
        namespace = obj.metadata.namespace or namespace
    meta = workload.pod.metadata
    meta.namespace, meta.name = namespace, meta.name or NEW
    workload.replaced = own_pods(obj, namespace, snapshot, context.budget)
    workload.replicas = replicas or workload.replicas
    return workload


def replicas_of(obj: Any) -> int:
    if isinstance(obj, Job | CronJob):
        spec = obj.spec if isinstance(obj, Job) else obj.spec.job_template.spec
        parallelism = spec.parallelism if spec.HasField("parallelism") else 1
        return min(parallelism, spec.completions) if spec.HasField("completions") else parallelism
    if isinstance(obj, Pod | PodSpec | PodTemplate | PodTemplateSpec | DaemonSet):
        return 1
    return int(obj.spec.replicas) if obj.spec.HasField("replicas") else 1


def _pod_of(obj: Any) -> Pod:
    if isinstance(obj, PodSpec):
        return Pod(spec=obj)
    if isinstance(obj, Pod):
        return Pod(metadata=obj.metadata, spec=obj.spec, status=obj.status)
    pod, name = controllers.pod_from(obj), obj.metadata.name
    pod.metadata.name = NEW
    labels = pod.metadata.labels
    labels.update(dict.fromkeys(controllers.added_labels(obj), NEW))
    if isinstance(obj, Job) and name and not obj.spec.manual_selector:
        labels.update(dict.fromkeys(controllers.NAME_LABELS, name))
    elif isinstance(obj, StatefulSet):
        controllers.add_claim_volumes(pod.spec, obj.spec)
    elif isinstance(obj, DaemonSet) and pod.spec.host_network:
        key = f"{_NODE_CONDITION}network-unavailable"
        pod.spec.tolerations.add(key=key, operator="Exists", effect="NoSchedule")
    return pod


def _stand_in(snapshot: Snapshot, budget: Budget) -> Pod:
    """The object cannot state tolerations, so only a node's own troubles keep this Pod away."""
    pod, keys = Pod(), set[str]()
    for node in snapshot.nodes.values():
        budget.spend(1 + len(node.spec.taints))
        keys.update(taint.key for taint in node.spec.taints)
    for key in sorted(keys):
        budget.spend(2)
        if key and not key.startswith(_NODE_CONDITION):
            pod.spec.tolerations.add(key=key, operator="Exists")
    return pod


def _spread_by(placement: Placement, pod: Pod) -> Pod:
    pod.metadata.labels["placement"] = NEW
    for rule in placement.spread:
        stated = {field.name: value for field, value in rule.ListFields() if field.name != "scope"}
        constraint = pod.spec.topology_spread_constraints.add(**{"max_skew": 1} | stated)
        constraint.label_selector.match_labels["placement"] = NEW
    return pod
