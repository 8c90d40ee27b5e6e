"""The objects that the benchmarks send."""

from typing import Any

Json = dict[str, Any]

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


def bare_pod(name: str) -> Json:
    """Ten lines of YAML."""
    spec = {"containers": [{"name": "main", "image": "example.com/trainer:1"}]}
    return manifest("v1", "Pod", spec, name=name, labels={"app": "trainer"})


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
