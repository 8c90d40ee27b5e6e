"""Where each kind keeps its pod template, and what its controller adds to each Pod."""

from kubeverdict.findings.paths import Path, Place
from kubeverdict.k8s.apps.v1.apps_pb2 import (
    DaemonSet,
    Deployment,
    ReplicaSet,
    StatefulSet,
    StatefulSetSpec,
)
from kubeverdict.k8s.batch.v1.batch_pb2 import CronJob, Job
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec, PodTemplateSpec
from kubeverdict.k8s.core.v1.pod_template_pb2 import PodTemplate
from kubeverdict.k8s.core.v1.replication_controller_pb2 import ReplicationController
from kubeverdict.k8s.core.v1.scheduling_pb2 import Toleration
from kubeverdict.k8s.core.v1.volume_pb2 import Volume

Workload = Deployment | ReplicaSet | StatefulSet | DaemonSet | Job | CronJob | ReplicationController
Templated = Workload | PodTemplate | PodTemplateSpec

NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")
TEMPLATE_HASH = "pod-template-hash"

DAEMON_TOLERATIONS = [
    Toleration(key=f"node.kubernetes.io/{name}", operator="Exists", effect=effect)
    for effect, names in (
        ("NoExecute", ("not-ready", "unreachable")),
        ("NoSchedule", ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")),
    )
    for name in names
]
"""What the DaemonSet controller gives each of its Pods."""

_ADDED_LABELS: dict[type, tuple[str, ...]] = {
    Deployment: (TEMPLATE_HASH,),
    StatefulSet: (
        "controller-revision-hash",
        "statefulset.kubernetes.io/pod-name",
        "apps.kubernetes.io/pod-index",
    ),
    DaemonSet: ("controller-revision-hash", "pod-template-generation"),
    Job: NAME_LABELS + UID_LABELS,
    CronJob: NAME_LABELS + UID_LABELS,
}
_INJECTED_KEYS = frozenset(key for keys in _ADDED_LABELS.values() for key in keys)
_INJECTED_PREFIXES = ("batch.kubernetes.io/", "statefulset.kubernetes.io/", "apps.kubernetes.io/")


def template_of(owner: Templated) -> tuple[PodTemplateSpec, Path]:
    if isinstance(owner, PodTemplateSpec):
        return owner, ()
    if isinstance(owner, PodTemplate):
        return owner.template, ("template",)
    if isinstance(owner, CronJob):
        return owner.spec.job_template.spec.template, ("spec", "jobTemplate", "spec", "template")
    return owner.spec.template, ("spec", "template")


def spec_of(holder: Pod | PodSpec | Templated) -> tuple[PodSpec, Path]:
    if isinstance(holder, PodSpec):
        return holder, ()
    if isinstance(holder, Pod):
        return holder.spec, ("spec",)
    template, path = template_of(holder)
    return template.spec, (*path, "spec")


def pod_from(owner: Templated) -> Pod:
    """A Pod as the owner's controller would create it, before the Pod's own defaults."""
    template = template_of(owner)[0]
    pod = Pod(spec=template.spec)
    meta = pod.metadata
    meta.name = meta.namespace = "any"
    meta.labels.MergeFrom(template.metadata.labels)
    meta.labels.update({key: "any" for key in added_labels(owner) if key not in meta.labels})
    meta.annotations.MergeFrom(template.metadata.annotations)
    meta.finalizers.extend(template.metadata.finalizers)
    if isinstance(owner, DaemonSet):
        pod.spec.tolerations.extend(DAEMON_TOLERATIONS)
        if pod.spec.affinity.HasField("node_affinity"):  # The controller puts in a term of its own.
            nodes = pod.spec.affinity.node_affinity
            nodes.ClearField("required_during_scheduling_ignored_during_execution")
    return pod


def add_claim_volumes(spec: PodSpec, owner: StatefulSetSpec) -> list[Place]:
    """Puts a volume for each claim template first, in place of any of that name.

    Returns where each volume comes from, starting at the StatefulSet's spec.
    """
    claims = {
        claim.metadata.name: index for index, claim in enumerate(owner.volume_claim_templates)
    }
    sources: list[tuple[Volume, Place]] = [
        (
            _claim_volume(name),
            ("volumeClaimTemplates", index, "metadata"),
        )
        for name, index in claims.items()
    ]
    for index, volume in enumerate(owner.template.spec.volumes):
        if volume.name not in claims:
            sources.append((volume, ("template", "spec", "volumes", index)))
    del spec.volumes[:]
    spec.volumes.extend(volume for volume, _ in sources)
    return [place for _, place in sources]


def _claim_volume(name: str) -> Volume:
    volume = Volume(name=name)
    volume.volume_source.persistent_volume_claim.claim_name = name
    return volume


def added_labels(owner: Templated) -> tuple[str, ...]:
    """The keys that every Pod of `owner` is sure to get."""
    if isinstance(owner, Job) and owner.spec.manual_selector:
        return ()
    return _ADDED_LABELS.get(type(owner), ())


def is_injected(key: str) -> bool:
    """Whether some controller may add this label to a Pod."""
    return key in _INJECTED_KEYS or key.startswith(_INJECTED_PREFIXES)
