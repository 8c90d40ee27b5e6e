"""The fields that only some versions have, or that a feature gate guards."""

from typing import NamedTuple

from kubeverdict.releases import gates
from kubeverdict.releases.gates import Gate
from kubeverdict.releases.versions import ALWAYS, Span, since


class Availability(NamedTuple):
    versions: Span = ALWAYS
    gate: Gate | None = None
    dropped: bool = True
    """While its gate is closed. If not, the field only shows that the feature is in use."""


def _gated(gate: Gate) -> Availability:
    return Availability(gate=gate)


def _from(version: str) -> Availability:
    return Availability(since(version))


# By mirror, without `kubeverdict.k8s.`, and then by JSON names.
_FIELDS = {
    "batch.v1.JobSpec": {"scheduling": _from("1.37")},
    "core.v1.PodSpec": {
        "workloadRef": Availability(Span("1.35", "1.35")),
        "schedulingGroup": _from("1.36"),
        "evictionResponders": _from("1.37"),
    },
    "resource.v1.AllocatedDeviceStatus": {"shareID": _gated(gates.CONSUMABLE_CAPACITY)},
    "resource.v1.AllocationResult": {"allocationTimestamp": _gated(gates.BINDING_CONDITIONS)},
    "resource.v1.Device": {
        "allNodes consumesCounters nodeName nodeSelector": _gated(gates.PARTITIONABLE_DEVICES),
        "allowMultipleAllocations": _gated(gates.CONSUMABLE_CAPACITY),
        "bindingConditions bindingFailureConditions bindsToNode": _gated(gates.BINDING_CONDITIONS),
        "taints": _gated(gates.DEVICE_TAINTS),
        "nodeAllocatableResources": _from("1.37"),
    },
    "resource.v1.DeviceAttribute": {"bools ints strings versions": _from("1.36")},
    "resource.v1.DeviceCapacity": {"requestPolicy": _gated(gates.CONSUMABLE_CAPACITY)},
    "resource.v1.DeviceClassSpec": {"extendedResourceName": _gated(gates.EXTENDED_RESOURCE)},
    "resource.v1.DeviceConstraint": {
        "distinctAttribute": Availability(gate=gates.CONSUMABLE_CAPACITY, dropped=False)
    },
    "resource.v1.DeviceRequest": {"firstAvailable": _gated(gates.PRIORITIZED_LIST)},
    "resource.v1.DeviceRequestAllocationResult": {
        "adminAccess": _gated(gates.ADMIN_ACCESS),
        "bindingConditions bindingFailureConditions": _gated(gates.BINDING_CONDITIONS),
        "consumedCapacity shareID": _gated(gates.CONSUMABLE_CAPACITY),
        "skipNodeOperations": _from("1.37"),
    },
    "resource.v1.DeviceSubRequest": {"capacity": _gated(gates.CONSUMABLE_CAPACITY)},
    "resource.v1.ExactDeviceRequest": {
        "adminAccess": _gated(gates.ADMIN_ACCESS),
        "capacity": _gated(gates.CONSUMABLE_CAPACITY),
    },
    "resource.v1.ResourceClaimStatus": {"devices": _gated(gates.DEVICE_STATUS)},
    "resource.v1.ResourceSliceSpec": {
        "perDeviceNodeSelection sharedCounters": _gated(gates.PARTITIONABLE_DEVICES),
        "partitionTypeAttribute skipNodeOperations": _from("1.37"),
    },
}

_BY_FULL_NAME = {
    (f"kubeverdict.k8s.{mirror}", name): availability
    for mirror, fields in _FIELDS.items()
    for names, availability in fields.items()
    for name in names.split()
}


def availability_of(mirror: str, json_name: str) -> Availability:
    return _BY_FULL_NAME.get((mirror, json_name), Availability())
