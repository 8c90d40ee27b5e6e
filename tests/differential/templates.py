"""The Pod that a workload's controller makes from its template."""

from tests.apiserver import Json

JOB_LABELS = (
    *("job-name", "controller-uid"),
    *("batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"),
)
_ADDED_LABELS = {
    "Deployment": ("pod-template-hash",),
    "ReplicaSet": (),
    "DaemonSet": ("controller-revision-hash", "pod-template-generation"),
    "StatefulSet": (
        "controller-revision-hash",
        "statefulset.kubernetes.io/pod-name",
        "apps.kubernetes.io/pod-index",
    ),
    "Job": JOB_LABELS,
    "CronJob": JOB_LABELS,
    "PodTemplate": (),
}


def pod_from(workload: Json) -> Json | None:
    """None for a kind that has no template."""
    kind = workload["kind"]
    if kind not in _ADDED_LABELS:
        return None
    holder = workload["spec"]["jobTemplate"] if kind == "CronJob" else workload
    spec = holder.get("spec", holder)
    template, added = spec["template"], () if spec.get("manualSelector") else _ADDED_LABELS[kind]
    given = template.get("metadata") or {}
    metadata = {
        "name": "made",
        "labels": (given.get("labels") or {}) | dict.fromkeys(added, "added"),
        "annotations": given.get("annotations"),
        "finalizers": given.get("finalizers"),
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
