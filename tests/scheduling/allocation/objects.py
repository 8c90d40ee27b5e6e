"""Short ways to write devices and claims."""

from tests.scheduling.clusters import fit, node, pod
from tests.support import ALPHA_GATES

GPU = "gpu.example.com"
OWN = f"device.attributes['{GPU}']"
_TYPES = {bool: "bool", int: "int", str: "string"}


def resource(kind, name, spec, *, meta=(), **rest):
    metadata = {"name": name, **dict(meta)}
    head = {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": metadata}
    return head | {"spec": spec, **rest}


def selectors(*expressions):
    return [{"cel": {"expression": each}} for each in expressions]


def device_class(name="gpu", driver=GPU, **spec):
    spec = {"selectors": selectors(f"device.driver == '{driver}'"), **spec}
    return resource("DeviceClass", name, spec)


def device(name, attributes=(), **fields):
    typed = {key: {_TYPES[type(value)]: value} for key, value in dict(attributes).items()}
    return {"name": name, "attributes": typed, **fields}


def gpus(count, attributes=(), **fields):
    return [device(f"gpu-{index}", attributes, **fields) for index in range(count)]


def slice_(on, devices, driver=GPU, *, name=None, slices=1, **spec):
    """Its pool is named after its node."""
    pool = {"name": on, "generation": 1, "resourceSliceCount": slices}
    spec = {"driver": driver, "pool": pool, "devices": devices, **spec}
    where = {} if "allNodes" in spec else {"nodeName": on}
    return resource("ResourceSlice", name or f"{on}-{driver}", spec | where)


def request(*expressions, name="gpu", of="gpu", **fields):
    exactly = {"deviceClassName": of, "selectors": selectors(*expressions), **fields}
    return {"name": name, "exactly": exactly}


def claim(*requests, name="wanted", constraints=(), **rest):
    spec = {"devices": {"requests": list(requests), "constraints": list(constraints)}}
    return resource("ResourceClaim", name, spec, **rest)


def template(*requests, name="wanted"):
    return resource("ResourceClaimTemplate", name, {"spec": claim(*requests)["spec"]})


def holding(name, on, device_name, *users, **result):
    """An allocated claim."""
    result = {"request": "gpu", "driver": GPU, "pool": on, "device": device_name, **result}
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [on]}]}
    allocation = {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}}
    consumers = [{"resource": "pods", "name": user, "uid": user} for user in users]
    return claim(request(), name=name, status={"allocation": allocation, "reservedFor": consumers})


def named(name="wanted"):
    return [{"name": "main", "resourceClaimName": name}]


def templated(name="wanted"):
    return [{"name": "main", "resourceClaimTemplateName": name}]


def asking_for(amount, name="example.com/gpu", **spec):
    container = {"name": "app", "image": "app", "resources": {"limits": {name: amount}}}
    return pod(containers=[container], **spec)


def fit_on_a(value, *cluster, **options):
    """The cluster also has the node `a` and the class `gpu`. The alpha gates are open."""
    options = {"feature_gates": ALPHA_GATES} | options
    return fit(value, node("a"), device_class(), *cluster, **options)
