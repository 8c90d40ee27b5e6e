"""The clusters and Pods that Fit is measured on. Each comes in any size."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from hashlib import sha256

from bench.objects import Json

_HOST, _ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_DRIVER, _ROOT = "gpu.example.com", "resource.kubernetes.io/pcieRoot"
_DISKS = "disk.example.com"
_DISK_TERMS: Json = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disks"}
_PODS_ON_A_NODE, _DEVICES_ON_A_NODE, _PODS_OF_AN_APP = 10, 8, 50
_TEAMS = 50


def with_pods(nodes: int) -> list[Json]:
    """Three zones, and ten Pods on each node. One app in ten has anti-affinity."""
    pods = []
    for number in range(nodes * _PODS_ON_A_NODE):
        app = number // _PODS_OF_AN_APP
        pod = _pod(f"app-{app}-{number}", f"app-{app}", f"{100 + app % 7 * 50}m")
        pod["metadata"]["namespace"] = "ml" if app % 3 else "default"
        pod["spec"]["nodeName"] = f"node-{number % nodes}"
        if app % 10 == 0:
            pod["spec"]["affinity"] = _apart(f"app-{app}")
        pods.append(pod)
    return [*map(_node, range(nodes)), *pods]


def realistic(nodes: int) -> Iterator[Json]:
    """As they are stored: 30 running Pods of about 7 KB on each node, and ten to an app."""
    yield from map(realistic_node, range(nodes))
    yield from (realistic_pod(number, nodes) for number in range(30 * nodes))


def realistic_node(number: int) -> Json:
    node = _node(number)
    node["metadata"]["uid"] = _unique(f"node {number}")
    return node


def realistic_pod(number: int, nodes: int) -> Json:
    app = number // 10
    pod = _pod(f"app-{app}-{number}", f"app-{app}", f"{100 + app % 7 * 50}m")
    pod["metadata"]["namespace"] = f"team-{app % _TEAMS}" if app % _TEAMS else "default"
    pod["spec"]["nodeName"] = f"node-{number % nodes}"
    if app % 10 == 0:
        pod["spec"]["affinity"] = _apart(f"app-{app}")
    return _running(pod, f"app-{app}", datetime(2026, 11, 3) + timedelta(seconds=number))


def _running(pod: Json, app: str, since: datetime) -> Json:
    name, [container] = pod["metadata"]["name"], pod["spec"]["containers"]
    time, volume = f"{since.isoformat()}Z", f"kube-api-access-{_unique(name)[:5]}"
    value, probe = _unique(app), {"httpGet": {"path": "/healthz", "port": 8080}}
    container |= {
        "env": [{"name": f"SETTING_{n}", "value": value} for n in range(32)],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "volumeMounts": [{"name": volume, "mountPath": "/var/run/secrets/token"}],
    }
    containers = [
        container | {"name": role, "ports": [{"name": role, "containerPort": 8080 + index}]}
        for index, role in enumerate(("app", "proxy"))
    ]
    token = {"sources": [{"serviceAccountToken": {"path": "token"}}]}
    pod["spec"] |= {
        "containers": containers,
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
            for key in ("not-ready", "unreachable")
        ],
        "volumes": [{"name": volume, "projected": token}],
    }
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": _unique(app)}
    pod["metadata"] |= {
        "uid": _unique(name),
        "creationTimestamp": time,
        "ownerReferences": [owner | {"controller": True}],
    }
    pod["metadata"]["labels"] |= {"pod-template-hash": _unique(app)[:10], "version": "1.42.0"}
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady")
    status = {
        "allocatedResources": container["resources"]["requests"],
        "resources": container["resources"],
        "containerID": _unique(f"{name} container"),
        "state": {"running": {"startedAt": time}},
    }
    pod["status"] = {
        "phase": "Running",
        "startTime": time,
        "conditions": [
            {"type": each, "status": "True", "lastTransitionTime": time} for each in conditions
        ],
        "containerStatuses": [status | {"name": each["name"]} for each in containers],
    }
    return pod


def _unique(seed: str) -> str:
    return sha256(seed.encode()).hexdigest()[:36]


def spread_pod(name: str) -> Json:
    """It belongs to an app that runs there, with requests, a zone spread and anti-affinity."""
    pod = _pod(name, "app-0", "500m")
    pod["spec"]["affinity"] = _apart("app-0")
    pod["spec"]["topologySpreadConstraints"] = [
        _term("app-0", _ZONE) | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    ]
    return pod


def release(workloads: int, replicas: int) -> list[Json]:
    """Deployments of new apps. One in four has anti-affinity, and another a zone spread."""
    made = []
    for number in range(workloads):
        pod = _pod("", app := f"new-{number}", "250m")
        if number % 4 == 0:
            pod["spec"]["affinity"] = _apart(app)
        elif number % 4 == 1:
            spread = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
            pod["spec"]["topologySpreadConstraints"] = [_term(app, _ZONE) | spread]
        template = {"metadata": {"labels": {"app": app}}, "spec": pod["spec"]}
        spec = {"replicas": replicas, "selector": {"matchLabels": {"app": app}}}
        header = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": app}}
        made.append(header | {"spec": spec | {"template": template}})
    return made


def pods_of(deployment: Json) -> list[Json]:
    name, template = deployment["metadata"]["name"], deployment["spec"]["template"]
    header = {"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]}
    numbers = range(deployment["spec"]["replicas"])
    return [header | {"metadata": template["metadata"] | {"name": f"{name}-{n}"}} for n in numbers]


def urgent_pod(name: str) -> Json:
    """No node of `with_pods` has room for it, and each would without some of its Pods."""
    pod = _pod(name, "urgent", "30")
    pod["spec"]["priority"] = 1000
    return pod


def with_volumes(nodes: int) -> list[Json]:
    """As `with_pods`, and one Pod on each node has a bound claim. Two more claims have no Pod."""
    cluster = with_pods(nodes)
    for number, pod in enumerate(cluster[nodes : 2 * nodes]):
        pod["spec"]["volumes"] = [_mount(f"data-{number}")]
        cluster += _bound(f"data-{number}", pod["metadata"]["namespace"], number % 3)
        driver = {"name": _DISKS, "nodeID": "id", "allocatable": {"count": 25}}
        cluster.append(_storage("CSINode", f"node-{number}", spec={"drivers": [driver]}))
    waiting = {"provisioner": _DISKS, "volumeBindingMode": "WaitForFirstConsumer"}
    spare = [*_bound("kept", "default", 0), _volume_claim("fresh", "default")]
    return [*cluster, *spare, _storage("StorageClass", "disks", **waiting)]


def mounting_pod(name: str) -> Json:
    """One of its claims is bound, and the other waits for it."""
    pod = _pod(name, "store", "500m")
    pod["spec"]["volumes"] = [_mount("kept"), _mount("fresh")]
    return pod


def with_devices(nodes: int) -> list[Json]:
    """Eight GPUs on each node, their class, and a claim for two of them."""
    large = f"device.capacity['{_DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0"
    gpus = {"deviceClassName": _DRIVER, "count": 2, "selectors": [{"cel": {"expression": large}}]}
    wanted = {
        "requests": [{"name": "gpus", "exactly": gpus}],
        "constraints": [{"matchAttribute": _ROOT}],
    }
    selectors = [{"cel": {"expression": f"device.driver == '{_DRIVER}'"}}]
    return [
        *map(_node, range(nodes)),
        *map(_slice, range(nodes)),
        _resource("DeviceClass", _DRIVER, {"selectors": selectors}),
        _resource("ResourceClaim", "gpus", {"devices": wanted}),
    ]


def claiming_pod(name: str) -> Json:
    pod = _pod(name, "trainer", "500m")
    pod["spec"]["resourceClaims"] = [{"name": "gpus", "resourceClaimName": "gpus"}]
    return pod


def _node(number: int) -> Json:
    name, has = f"node-{number}", {"cpu": "32", "memory": "128Gi", "pods": "110"}
    labels = {_HOST: name, _ZONE: f"zone-{number % 3}", "kubernetes.io/os": "linux"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"allocatable": has, "capacity": has},
    }


def _pod(name: str, app: str, cpu: str) -> Json:
    resources = {"requests": {"cpu": cpu, "memory": "256Mi"}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": app}},
        "spec": {"containers": [{"name": "app", "image": "app:1", "resources": resources}]},
    }


def _term(app: str, key: str) -> Json:
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def _apart(app: str) -> Json:
    return {"podAntiAffinity": {_REQUIRED: [_term(app, _HOST)]}}


def _mount(claim: str) -> Json:
    return {"name": claim, "persistentVolumeClaim": {"claimName": claim}}


def _volume_claim(name: str, namespace: str) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name, "namespace": namespace},
        "spec": _DISK_TERMS | {"resources": {"requests": {"storage": "10Gi"}}},
    }


def _bound(name: str, namespace: str, zone: int) -> list[Json]:
    claim = _volume_claim(name, namespace)
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    claim["spec"]["volumeName"] = name
    term = {"matchExpressions": [{"key": _ZONE, "operator": "In", "values": [f"zone-{zone}"]}]}
    spec = {
        "capacity": {"storage": "10Gi"},
        "claimRef": {"namespace": namespace, "name": name},
        "csi": {"driver": _DISKS, "volumeHandle": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}}
    return [claim, volume | {"spec": _DISK_TERMS | spec}]


def _storage(kind: str, name: str, **fields: object) -> Json:
    return {"apiVersion": "storage.k8s.io/v1", "kind": kind, "metadata": {"name": name}, **fields}


def _slice(number: int) -> Json:
    name = f"node-{number}"
    devices = [
        {
            "name": f"gpu-{index}",
            "attributes": {
                "index": {"int": index},
                "model": {"string": "a100"},
                "uuid": {"string": f"GPU-{number:08x}-{index}"},
                _ROOT: {"string": f"pci0000:{index // 4:02x}"},
            },
            "capacity": {"memory": {"value": "80Gi"}},
        }
        for index in range(_DEVICES_ON_A_NODE)
    ]
    pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": _DRIVER, "nodeName": name, "pool": pool, "devices": devices}
    return _resource("ResourceSlice", name, spec)


def _resource(kind: str, name: str, spec: Json) -> Json:
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec,
    }
