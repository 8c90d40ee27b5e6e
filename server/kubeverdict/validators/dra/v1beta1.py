"""From v1beta1 to v1, and back for pointers.

In v1beta1 a request holds the fields of `exactly` itself, and a device holds its own under `basic`.
"""

from typing import Any

from google.protobuf.message import Message

from kubeverdict.findings.paths import Place
from kubeverdict.k8s.resource.v1.claim_pb2 import (
    DeviceClaim,
    ResourceClaim,
    ResourceClaimTemplate,
    ResourceClaimTemplateSpec,
)
from kubeverdict.k8s.resource.v1.slice_pb2 import ResourceSlice, ResourceSliceSpec
from kubeverdict.k8s.resource.v1beta1 import resource_pb2 as beta
from kubeverdict.validators.dra.defaults import NO_COUNT, NO_MODE


def convert_claim(claim: beta.ResourceClaim) -> ResourceClaim:
    converted = ResourceClaim(**_fields(claim, but="spec"))
    _convert_devices(claim.spec.devices, converted.spec.devices)
    return converted


def convert_claim_template(template: beta.ResourceClaimTemplate) -> ResourceClaimTemplate:
    spec = template.spec
    converted = ResourceClaimTemplate(
        metadata=template.metadata, spec=ResourceClaimTemplateSpec(**_fields(spec, but="spec"))
    )
    _convert_devices(spec.spec.devices, converted.spec.spec.devices)
    return converted


def convert_slice(resource_slice: beta.ResourceSlice) -> ResourceSlice:
    """An empty `nodeName` and a false `allNodes` are unset, where v1 would refuse them."""
    spec = resource_slice.spec
    converted = ResourceSlice(
        metadata=resource_slice.metadata, spec=ResourceSliceSpec(**_fields(spec, but="devices"))
    )
    add_device = converted.spec.devices.add
    for device in spec.devices:
        add_device(name=device.name, **_fields(device.basic))
    return converted


def place_as_sent(place: Place) -> Place:
    match place:
        case ("spec", "devices", "requests", int(), "exactly", *_):
            return place[:4] + place[5:]
        case ("spec", "spec", "devices", "requests", int(), "exactly", *_):
            return place[:5] + place[6:]
        case ("spec", "devices", int(), field, *_) if field != "name":
            return (*place[:3], "basic", *place[3:])
    return place


def _convert_devices(devices: beta.DeviceClaim, converted: DeviceClaim) -> None:
    for request in devices.requests:
        exactly = _fields(request, but="name")
        alternatives = [_fields(alternative) for alternative in exactly.pop("first_available", ())]
        # v1beta1 gives no defaults to a request without a class.
        if exactly and "device_class_name" not in exactly:
            mode = exactly.setdefault("allocation_mode", NO_MODE)
            if mode == "ExactCount":
                exactly.setdefault("count", NO_COUNT)
        converted.requests.add(
            name=request.name, exactly=exactly or None, first_available=alternatives
        )
    converted.constraints.extend(devices.constraints)
    converted.config.extend(devices.config)


def _fields(message: Message, but: str = "") -> dict[str, Any]:
    """Those that are set, as arguments for the message of another version."""
    return {field.name: value for field, value in message.ListFields() if field.name != but}
