"""What kube-apiserver fills in, as far as a rule can tell."""

from collections.abc import Sequence

from kubeverdict.k8s.resource.v1.claim_pb2 import (
    DeviceClaim,
    DeviceSubRequest,
    DeviceToleration,
    ExactDeviceRequest,
    ResourceClaim,
    ResourceClaimTemplate,
)

NO_MODE = "(unset)"
NO_COUNT = -(2**63)
"""These two hold the place of a value that v1beta1 leaves unset, so that it gets no default."""


def default_claim(claim: ResourceClaim, _: object) -> None:
    _default_requests(claim.spec.devices)
    if claim.HasField("status"):
        for result in claim.status.allocation.devices.results:
            _default_tolerations(result.tolerations)


def default_claim_template(template: ResourceClaimTemplate, _: object) -> None:
    _default_requests(template.spec.spec.devices)


def _default_requests(devices: DeviceClaim) -> None:
    for request in devices.requests:
        if request.HasField("exactly"):
            _default_demand(request.exactly)
        if alternatives := request.first_available:
            for alternative in alternatives:
                _default_demand(alternative)


def _default_demand(demand: ExactDeviceRequest | DeviceSubRequest) -> None:
    if not (mode := demand.allocation_mode):
        demand.allocation_mode = mode = "ExactCount"
    if mode == "ExactCount" and not demand.count:
        demand.count = 1
    if tolerations := demand.tolerations:
        _default_tolerations(tolerations)


def _default_tolerations(tolerations: Sequence[DeviceToleration]) -> None:
    for toleration in tolerations:
        if not toleration.operator:
            toleration.operator = "Equal"
