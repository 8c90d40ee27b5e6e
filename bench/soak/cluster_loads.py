"""The costliest questions that we know about a cluster: admission, apply, volumes and room."""

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.message import Message

from bench import clusters
from bench.objects import Json, manifest
from bench.workloads import compact
from kubeverdict.v1 import service_pb2 as api

_NODES = 2000
_SMALL = {"requests": {"cpu": "1m", "memory": "1Mi"}}


def _sent(objects: Iterable[Json]) -> list[api.KubeObject]:
    return [api.KubeObject(manifest=compact(each)) for each in objects]


def _containers(count: int, **fields: object) -> list[Json]:
    return [{"name": f"c{number}", "image": "a", **fields} for number in range(count)]


def _pod(containers: list[Json]) -> Json:
    return manifest("v1", "Pod", {"containers": containers}, name="a")


def _admitted(pod: Json, cluster: Iterable[Json], pod_security: str = "") -> Message:
    options = api.Options(pod_security=pod_security)
    return api.ValidateRequest(object=_sent([pod])[0], cluster=_sent(cluster), options=options)


def _review(objects: Iterable[Json], cluster: Iterable[Json], **question: Any) -> Message:
    return api.ReviewRequest(objects=_sent(objects), cluster=_sent(cluster), **question)


def _fit(asked: Json, cluster: Iterable[Json], replicas: int = 0) -> Message:
    return api.FitRequest(object=_sent([asked])[0], cluster=_sent(cluster), replicas=replicas)


def _quotas(count: int) -> list[Json]:
    spec = {"hard": {"requests.cpu": "1M", "requests.memory": "1Pi", "pods": "1M"}}
    return [manifest("v1", "ResourceQuota", spec, name=f"q{number}") for number in range(count)]


def _ranges(count: int) -> Iterable[Json]:
    for number in range(count):
        item = {"type": "Container", "default": {f"example.com/r{number}": "1"}}
        yield manifest("v1", "LimitRange", {"limits": [item]}, name=f"r{number}")


def _webhooks(count: int) -> Json:
    """Each matches every object but for its selector."""
    rule = dict.fromkeys(("apiGroups", "apiVersions", "operations", "resources"), ("*",))
    hooks = [
        {
            "name": f"h{n}.example.com",
            "rules": [rule],
            "objectSelector": {"matchLabels": {"a": "b"}},
        }
        for n in range(count)
    ]
    kind = "ValidatingWebhookConfiguration"
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind}
    return header | {"metadata": {"name": "a"}, "webhooks": hooks}


def _role(count: int) -> Message:
    rules = [{"apiGroups": [""], "resources": [f"pod{n}"], "verbs": ["get"]} for n in range(count)]
    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    return _admitted(header | {"metadata": {"name": "a"}, "rules": rules}, [])


def _reordered(side: "api.ApplySide.ValueType") -> Message:
    variables = [{"name": f"V{number}", "value": "a"} for number in range(20_000)]
    new, old = (_pod(_containers(1, env=each)) for each in (variables, variables[::-1]))
    how = api.ApplyOptions(side=side)
    return _review([new], [], old_objects=_sent([old]), apply=True, apply_options=how)


def _budgets(count: int) -> Iterable[Json]:
    selector = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
    for number in range(count):
        spec = {"selector": selector, "minAvailable": 1}
        yield manifest("policy/v1", "PodDisruptionBudget", spec, name=f"b{number}", namespace="ml")


def _choosing_among_volumes() -> Message:
    """Every claim could have any volume that its node reaches."""
    terms = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disks"}
    pod, cluster = clusters.spread_pod("a"), clusters.with_volumes(_NODES // 2)
    claims = [
        {"persistentVolumeClaim": {"claimName": f"c{n}"}, "name": f"c{n}"} for n in range(200)
    ]
    pod["spec"]["volumes"] = claims
    wanted = terms | {"resources": {"requests": {"storage": "1Gi"}}}
    cluster += [manifest("v1", "PersistentVolumeClaim", wanted, name=c["name"]) for c in claims]
    for number in range(10_000):
        others = {"key": "kubernetes.io/hostname", "operator": "NotIn", "values": [f"n{number}"]}
        reach = {"required": {"nodeSelectorTerms": [{"matchExpressions": [others]}]}}
        spec = terms | {"capacity": {"storage": f"{number + 1}Gi"}, "nodeAffinity": reach}
        volume = manifest("v1", "PersistentVolume", spec, name=f"v{number}")
        cluster.append(volume | {"status": {"phase": "Available"}})
    return _fit(pod, cluster)


def _owned_pods() -> list[Json]:
    cluster = clusters.with_pods(_NODES)
    for pod in cluster[_NODES:]:
        name = pod["metadata"]["labels"]["app"]
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name}
        pod["metadata"]["ownerReferences"] = [owner | {"controller": True}]
    return cluster


def _rollout() -> Message:
    """One Pod at a time, in place of all that run in its namespace."""
    [_, deployment], cluster = clusters.release(2, 6000), clusters.with_pods(_NODES)
    deployment["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    for pod in cluster[_NODES:]:
        pod["metadata"]["labels"] = deployment["spec"]["selector"]["matchLabels"]
        pod["spec"].pop("affinity", None)
    return _fit(deployment, cluster)


def _pending(count: int) -> Iterable[Json]:
    for number in range(count):
        pod = clusters.spread_pod(f"pending-{number}")
        pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": f"{40 + number}"}}
        yield pod | {"status": {"phase": "Pending"}}


OF_ONE_OBJECT: dict[str, Callable[[], Message]] = {
    "5,000 containers under 2,000 quotas": lambda: _admitted(
        _pod(_containers(5000, resources=_SMALL)), _quotas(2000)
    ),
    "5,000 containers under 2,000 LimitRanges": lambda: _admitted(
        _pod(_containers(5000)), _ranges(2000)
    ),
    "25,000 containers under Pod Security": lambda: _admitted(
        _pod(_containers(25_000)), [], pod_security="restricted"
    ),
    "A role of 15,000 rules": lambda: _role(15_000),
    "20,000 variables reordered by kubectl apply": lambda: _reordered(api.APPLY_SIDE_CLIENT),
    "20,000 variables reordered by a server-side apply": lambda: _reordered(api.APPLY_SIDE_SERVER),
}
OF_MANY_OBJECTS: dict[str, Callable[[], Message]] = {
    "3,000 workloads that share 1,000 quotas": lambda: _review(
        clusters.release(3000, 5), _quotas(1000)
    ),
    "3,000 workloads before 10,000 webhooks": lambda: _review(
        clusters.release(3000, 5), [_webhooks(10_000)]
    ),
    "3,000 workloads placed on 2,000 nodes": lambda: _review(
        clusters.release(3000, 5), clusters.with_pods(_NODES), fit=True
    ),
    "2,000 replicas that preempt, past 1,000 disruption budgets": lambda: _fit(
        clusters.urgent_pod("a"), [*clusters.with_pods(_NODES), *_budgets(1000)], _NODES
    ),
    "200 claims that choose among 10,000 volumes": _choosing_among_volumes,
    "A rollout of 6,000 steps": _rollout,
    "Why 5,000 Pods are Pending on 2,000 nodes": lambda: _review(
        [], [*clusters.with_pods(_NODES), *_pending(5000)], why=api.WhyQuestion()
    ),
    "A drain of 1,900 nodes in 2,000": lambda: _review(
        [], _owned_pods(), fit=True, drain=[f"node-{number}" for number in range(1900)]
    ),
}
