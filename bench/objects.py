"""The objects that the benchmarks send."""

from random import Random
from typing import Any

Json = dict[str, Any]

_MODELS = ("A100", "H100", "L4", "T4")
_WORDS = ("api", "cache", "gateway", "indexer", "queue", "trainer", "web", "worker")
SELECTOR = (
    'device.attributes["gpu.example.com"].model == "A100" && '
    'device.capacity["gpu.example.com"].memory.compareTo(quantity("40Gi")) >= 0'
)


def manifest(api_version: str, kind: str, spec: Json, **metadata: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def claim(name: str = "training-gpu", count: int = 2, expression: str = SELECTOR) -> Json:
    """About 500 bytes of JSON, with one CEL selector."""
    exactly = {
        "deviceClassName": "gpu.example.com",
        "allocationMode": "ExactCount",
        "count": count,
        "selectors": [{"cel": {"expression": expression}}],
    }
    spec = {"devices": {"requests": [{"name": "gpu", "exactly": exactly}]}}
    labels = {"app.kubernetes.io/name": "trainer"}
    return manifest(
        "resource.k8s.io/v1", "ResourceClaim", spec, name=name, namespace="ml", labels=labels
    )


def deployment(terms: int = 1, tolerations: int = 1) -> Json:
    own = {"app": "trainer"}
    zone = "topology.kubernetes.io/zone"
    required = [
        {"matchExpressions": [{"key": zone, "operator": "In", "values": [f"zone-{n}", "east"]}]}
        for n in range(terms)
    ]
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": dict(own)}}
    spread = {"maxSkew": 1, "topologyKey": zone, "whenUnsatisfiable": "DoNotSchedule"}
    pod = {
        "containers": [{"name": "main", "image": "example.com/trainer:1"}],
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": required}
            },
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [
                    {"weight": 100, "podAffinityTerm": apart}
                ]
            },
        },
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": dict(own)}}],
        "tolerations": [
            {"key": f"example.com/gpu-{n}", "operator": "Exists", "effect": "NoSchedule"}
            for n in range(tolerations)
        ],
    }
    template = {"metadata": {"labels": dict(own)}, "spec": pod}
    spec = {"replicas": 3, "selector": {"matchLabels": own}, "template": template}
    return manifest("apps/v1", "Deployment", spec, name="trainer", namespace="ml")


def resource_slice(devices: int = 128) -> Json:
    spec = {
        "driver": "gpu.example.com",
        "nodeName": "node-1",
        "pool": {"name": "node-1", "generation": 1, "resourceSliceCount": 1},
        "devices": [
            {
                "name": f"gpu-{n}",
                "attributes": {
                    "model": {"string": "A100"},
                    "index": {"int": n},
                    "driverVersion": {"version": "1.2.3"},
                },
                "capacity": {"memory": {"value": "80Gi"}},
            }
            for n in range(devices)
        ],
    }
    return manifest("resource.k8s.io/v1", "ResourceSlice", spec, name="node-1-gpus")


def nodes(count: int) -> Json:
    """Half are in the wrong zone for `deployment`, and a tenth are tainted."""
    taint = {"key": "example.com/draining", "effect": "NoSchedule"}
    items = [
        manifest(
            "v1",
            "Node",
            {"taints": [] if n % 10 else [taint]},
            name=f"node-{n}",
            labels={
                "kubernetes.io/hostname": f"node-{n}",
                "kubernetes.io/arch": "amd64",
                "kubernetes.io/os": "linux",
                "topology.kubernetes.io/zone": "west" if n % 2 else "east",
            },
        )
        for n in range(count)
    ]
    return {"apiVersion": "v1", "kind": "List", "items": items}


def varied_claim(seed: int) -> Json:
    """As `claim`. A controller has few selectors, so there are 20."""
    random = Random(seed)
    model, memory = random.choice(_MODELS), random.choice((16, 24, 40, 48, 80))
    expression = SELECTOR.replace("A100", model).replace("40Gi", f"{memory}Gi")
    value = claim(f"{_name(random)}-{seed}", random.randint(1, 8), expression)
    value["metadata"]["labels"] = {"app.kubernetes.io/name": _name(random)}
    return value


def varied_deployment(seed: int) -> Json:
    """An ordinary one, of about 1,200 bytes: probes, env, resources and a volume."""
    random = Random(seed)
    name, port = _name(random), random.randint(1024, 9999)
    env: list[Json] = [
        {"name": f"{random.choice(_WORDS).upper()}_{n}", "value": _name(random)}
        for n in range(random.randint(2, 5))
    ]
    env.append({"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": name, "key": "token"}}})
    memory = random.randint(64, 2048)
    container = {
        "name": random.choice(_WORDS),
        "image": f"example.com/{name}:{random.randint(1, 9)}.{random.randint(0, 99)}",
        "ports": [{"name": "http", "containerPort": port}],
        "env": env,
        "resources": {
            "requests": {"cpu": f"{random.randint(1, 40) * 50}m", "memory": f"{memory}Mi"},
            "limits": {"memory": f"{2 * memory}Mi"},
        },
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}, "periodSeconds": 5},
        "livenessProbe": {"httpGet": {"path": "/live", "port": port}, "initialDelaySeconds": 15},
        "volumeMounts": [{"name": "config", "mountPath": f"/etc/{name}", "readOnly": True}],
    }
    pod = {"containers": [container], "volumes": [{"name": "config", "configMap": {"name": name}}]}
    spec = {
        "replicas": random.randint(1, 9),
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
    }
    return manifest("apps/v1", "Deployment", spec, name=f"{name}-{seed}", namespace="ml")


def varied_manifest(seed: int) -> Json:
    """A claim, a Pod, or some kind of workload."""
    value = varied_deployment(seed)
    template, metadata = value["spec"]["template"], value["metadata"]
    finite = {"template": template | {"spec": template["spec"] | {"restartPolicy": "Never"}}}
    return [
        value,
        value | {"kind": "StatefulSet"},
        manifest("v1", "Pod", template["spec"], **metadata),
        manifest("batch/v1", "Job", finite, **metadata),
        varied_claim(seed),
        deployment(terms=1 + seed % 3, tolerations=seed % 4) | {"metadata": metadata},
    ][seed % 6]


def varied_slice(seed: int) -> Json:
    random, value = Random(seed), resource_slice()
    node = f"{_name(random)}-{seed}"
    value["metadata"]["name"] = value["spec"]["nodeName"] = value["spec"]["pool"]["name"] = node
    version = f"{random.randint(500, 599)}.{random.randint(0, 99)}.{random.randint(0, 9)}"
    for device in value["spec"]["devices"]:
        device["attributes"]["model"]["string"] = random.choice(_MODELS)
        device["attributes"]["driverVersion"]["version"] = version
        device["capacity"]["memory"]["value"] = f"{random.randint(10, 80)}Gi"
    return value


def _name(random: Random) -> str:
    return f"{random.choice(_WORDS)}-{random.randrange(16**4):04x}"
