"""The first Pod that a workload's controller makes from its template."""

from tests.apiserver import Json

JOB_LABELS = (
    *("job-name", "controller-uid"),
    *("batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"),
)
_HASH = "5d8f7c9b64"
"""As long as they come, and as most are."""
_SCHEDULED_MINUTE = 29_000_000
_DAEMON_TAINTS = {
    "NoExecute": ("not-ready", "unreachable"),
    "NoSchedule": ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
}


def job_from(cron_job: Json) -> Json:
    template = cron_job["spec"]["jobTemplate"]
    metadata = {key: template["metadata"].get(key) for key in ("labels", "annotations")}
    metadata["name"] = f"{cron_job['metadata']['name']}-{_SCHEDULED_MINUTE}"
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]}


def pod_from(workload: Json) -> Json | None:
    """`workload` is as kube-apiserver stores it. None for a kind that has no template."""
    kind, name = workload["kind"], workload["metadata"]["name"]
    if kind not in _ADDITIONS:
        return None
    spec = workload.get("spec", workload)
    given = spec["template"]["metadata"]
    metadata = {
        "name": "made",
        "labels": dict(given.get("labels", {})),
        "annotations": given.get("annotations", {}),
        "finalizers": given.get("finalizers"),
    }
    # The admission plugin that names the account is off here, and on in a cluster.
    pod_spec = {"serviceAccountName": "default"} | spec["template"]["spec"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec}
    if add := _ADDITIONS[kind]:
        add(pod, name, spec)
    return pod


def _add_as_deployment(pod, name, spec):
    pod["metadata"]["labels"]["pod-template-hash"] = _HASH


def _add_as_daemon_set(pod, name, spec):
    pod["metadata"]["labels"] |= {"controller-revision-hash": _HASH, "pod-template-generation": "1"}
    pod["spec"]["tolerations"] = pod["spec"].get("tolerations", []) + [
        {"key": f"node.kubernetes.io/{taint}", "operator": "Exists", "effect": effect}
        for effect, taints in _DAEMON_TAINTS.items()
        for taint in taints
    ]
    one_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [one_node]}}
    affinity = pod["spec"].get("affinity", {})
    pod["spec"]["affinity"] = affinity | {
        "nodeAffinity": affinity.get("nodeAffinity", {}) | required
    }


def _add_as_stateful_set(pod, name, spec):
    ordinal = spec.get("ordinals", {}).get("start", 0)
    pod["metadata"]["name"] = pod_name = f"{name}-{ordinal}"
    pod["metadata"]["labels"] |= {
        "controller-revision-hash": f"{name}-{_HASH}",
        "statefulset.kubernetes.io/pod-name": pod_name,
        "apps.kubernetes.io/pod-index": str(ordinal),
    }
    claims = dict.fromkeys(
        c["metadata"].get("name", "") for c in spec.get("volumeClaimTemplates", ())
    )
    volumes = [
        *({"name": c, "persistentVolumeClaim": {"claimName": f"{c}-{pod_name}"}} for c in claims),
        *(volume for volume in pod["spec"].get("volumes", ()) if volume["name"] not in claims),
    ]
    pod["spec"] |= {"hostname": pod_name, "subdomain": spec["serviceName"], "volumes": volumes}


def _add_as_job(pod, name, spec):
    """Its own labels are in the template already, where kube-apiserver put them."""
    if spec.get("completionMode") == "Indexed" and spec["completions"]:
        pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"] = "0"
        pod["spec"]["hostname"] = f"{name}-0"


_ADDITIONS = {
    **dict.fromkeys(("PodTemplate", "ReplicationController", "ReplicaSet")),
    "Deployment": _add_as_deployment,
    "DaemonSet": _add_as_daemon_set,
    "StatefulSet": _add_as_stateful_set,
    "Job": _add_as_job,
}
