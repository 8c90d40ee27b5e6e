"""What an object costs, under the names that a quota uses."""

from collections import Counter
from typing import Any

from kubeverdict.admission.demand import demand_of
from kubeverdict.findings.paths import Path, key
from kubeverdict.models.core_v1 import PersistentVolumeClaim, Pod, Service
from kubeverdict.models.resource_v1 import ResourceClaim
from kubeverdict.releases import Release
from kubeverdict.releases.apis import DRA_GROUP, Api
from kubeverdict.validators.pods.claims import each_container
from kubeverdict.validators.storage.classes import class_of
from kubeverdict.values.names import HUGE_PAGES, is_extended_resource
from kubeverdict.values.quantities import in_thousandths

ONE = 1000
_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_COUNTED_BARE = (
    *("configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers"),
    *("resourcequotas", "secrets", "services"),
)
_BY_CLASS = ".storageclass.storage.k8s.io/"
_DEVICES = ".deviceclass.resource.k8s.io/devices"
_ALL_DEVICES = 32


def charge_of(obj: Any, api: Api, release: Release) -> dict[str, int]:
    """In thousandths."""
    charge = dict.fromkeys(_counts(api), ONE)
    match obj:
        case Pod():
            charge.update(_of_pod(obj, release))
        case PersistentVolumeClaim():
            charge.update(_of_claim(obj))
        case Service():
            charge.update(_of_service(obj))
        case ResourceClaim():
            charge.update(_of_devices(obj))
    return charge


def concerns(name: str, api: Api) -> bool:
    """Whether an object of this kind could be charged under that name."""
    if name in _counts(api):
        return True
    match "" if api.group else api.kind:
        case "Pod":
            side, resource = side_and_resource(name)
            is_requested = resource.startswith(HUGE_PAGES) or (name != resource and "/" in resource)
            return resource in _COMPUTE or (side == "requests" and is_requested)
        case "PersistentVolumeClaim":
            return name == "requests.storage" or _BY_CLASS in name
        case "Service":
            return name in ("services.loadbalancers", "services.nodeports")
    return (api.group, api.kind) == (DRA_GROUP, "ResourceClaim") and name.endswith(_DEVICES)


def side_and_resource(name: str) -> tuple[str, str]:
    """A bare name, such as cpu, is a request."""
    side, _, resource = name.partition(".")
    return (side, resource) if side in ("requests", "limits") else ("requests", name)


def field_charged(obj: Any, name: str) -> Path:
    """Where most of that charge comes from. Empty where the object is only counted."""
    match obj:
        case Pod():
            side, resource = side_and_resource(name)
            holders: list[tuple[Path, Any]] = [((), obj.spec), *each_container(obj.spec)]
            stated = [
                (in_thousandths(amount), ("spec", *path, "resources", side, key(resource)))
                for path, holder in holders
                if (amount := getattr(holder.resources, side).get(resource))
            ]
            return max(stated, key=lambda each: each[0])[1] if stated else ()
        case PersistentVolumeClaim() if name.endswith("requests.storage"):
            return ("spec", "resources", "requests", key("storage"))
        case Service() if name.startswith("services."):
            return ("spec", "type")
        case ResourceClaim() if name.endswith(_DEVICES):
            return ("spec", "devices", "requests")
    return ()


def _counts(api: Api) -> list[str]:
    if group := api.group:
        return [f"count/{api.plural}.{group}"]
    count = f"count/{api.plural}"
    return [count, api.plural] if api.plural in _COUNTED_BARE else [count]


def _of_pod(pod: Pod, release: Release) -> dict[str, int]:
    spec, charge = pod.spec, {}
    requests, overhead = demand_of(spec, "requests", release), spec.overhead
    for name in {*requests, *overhead}:
        amount = in_thousandths(requests.get(name, "0")) + in_thousandths(overhead.get(name, "0"))
        if name in _COMPUTE or name.startswith(HUGE_PAGES):
            charge[name] = charge[f"requests.{name}"] = amount
        elif is_extended_resource(name):
            charge[f"requests.{name}"] = amount
    for name, limit in demand_of(spec, "limits", release).items():
        if name in _COMPUTE and (amount := in_thousandths(limit)):
            charge[f"limits.{name}"] = amount + in_thousandths(overhead.get(name, "0"))
    return charge


def _of_claim(claim: PersistentVolumeClaim) -> dict[str, int]:
    sizes = (claim.spec.resources.requests, claim.status.allocated_resources)
    size = max(in_thousandths(each.get("storage", "0")) for each in sizes)
    charge = {"requests.storage": size + -size % ONE}  # In whole bytes.
    if name := class_of(claim):
        own = charge | {"persistentvolumeclaims": ONE}
        charge |= {name + _BY_CLASS + each: amount for each, amount in own.items()}
    return charge


def _of_service(service: Service) -> dict[str, int]:
    spec, is_balancer = service.spec, service.spec.type == "LoadBalancer"
    ports = spec.ports if is_balancer or spec.type == "NodePort" else ()
    if is_balancer and spec.allocate_load_balancer_node_ports is False:
        ports = [port for port in ports if port.node_port]
    return {"services.loadbalancers": ONE * is_balancer, "services.nodeports": ONE * len(ports)}


def _of_devices(claim: ResourceClaim) -> Counter[str]:
    total = Counter[str]()
    for request in claim.spec.devices.requests:
        most = Counter[str]()
        for each in request.first_available or (request.exactly,):
            count = _ALL_DEVICES if each.allocation_mode == "All" else each.count
            most |= Counter({each.device_class_name + _DEVICES: ONE * count})
        total.update(most)
    return total
