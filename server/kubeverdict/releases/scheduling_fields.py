"""What is read of a Pod or workload without the option `whole`."""

from typing import NamedTuple


class Subset(NamedTuple):
    """Of one mirror, by JSON names. Every field that is not `judged` is listed as unchecked."""

    judged: str
    read: str = ""
    """A rule or a warning needs these, so they must decode."""
    glanced_at: str = ""
    """A warning uses these if they decode."""


_WORKLOAD = Subset("metadata spec")
_APPS_SPEC = Subset("selector template")

SUBSETS = {
    "Pod": Subset("metadata spec", read="status"),
    "PodStatus": Subset("phase"),
    "PodSpec": Subset(
        "affinity containers ephemeralContainers initContainers nodeName nodeSelector "
        "priorityClassName resourceClaims schedulingGates tolerations topologySpreadConstraints"
    ),
    "Container": Subset("resources", read="name"),
    "EphemeralContainer": Subset(""),
    "ResourceRequirements": Subset("claims"),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), _WORKLOAD),
    **dict.fromkeys(("StatefulSetSpec", "DaemonSetSpec", "ReplicaSetSpec"), _APPS_SPEC),
    "DeploymentSpec": Subset("selector template", read="replicas strategy"),
    "ReplicationController": _WORKLOAD,
    "ReplicationControllerSpec": _APPS_SPEC,
    "Job": Subset("metadata spec", glanced_at="status"),
    "JobSpec": Subset(
        "template",
        read="completionMode completions manualSelector",
        glanced_at="parallelism suspend",
    ),
    "CronJob": _WORKLOAD,
    "CronJobSpec": Subset("jobTemplate"),
    "Node": _WORKLOAD,
}
"""By the name of the mirror. A mirror that is not here is read in full."""
