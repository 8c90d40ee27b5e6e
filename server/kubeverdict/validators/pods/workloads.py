"""Where each kind keeps its pod template, and what its controller adds to each Pod."""

from kubeverdict.findings.paths import Path
from kubeverdict.k8s.apps.v1.apps_pb2 import DaemonSet, Deployment, ReplicaSet, StatefulSet
from kubeverdict.k8s.batch.v1.batch_pb2 import CronJob, Job
from kubeverdict.k8s.core.v1.pod_pb2 import PodTemplateSpec
from kubeverdict.k8s.core.v1.scheduling_pb2 import Toleration
from kubeverdict.validators.pods.batch import NAME_LABELS, UID_LABELS

Templated = Deployment | ReplicaSet | StatefulSet | DaemonSet | Job | CronJob | PodTemplateSpec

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
    if isinstance(owner, CronJob):
        return owner.spec.job_template.spec.template, ("spec", "jobTemplate", "spec", "template")
    return owner.spec.template, ("spec", "template")


def added_labels(owner: Templated) -> tuple[str, ...]:
    """The keys that every Pod of `owner` is sure to get."""
    if isinstance(owner, Job) and owner.spec.manual_selector:
        return ()
    return _ADDED_LABELS.get(type(owner), ())


def is_injected(key: str) -> bool:
    """Whether some controller may add this label to a Pod."""
    return key in _INJECTED_KEYS or key.startswith(_INJECTED_PREFIXES)
