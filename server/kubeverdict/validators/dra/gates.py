"""Fields behind a closed feature gate, which are dropped unless the old object uses the feature.

kube-apiserver 1.34 never drops a request's `tolerations` or a constraint's `distinctAttribute`.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from google.protobuf.message import Message

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path, Step, key
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.resource.v1.claim_pb2 import (
    DeviceClaim,
    DeviceClass,
    ResourceClaim,
    ResourceClaimStatus,
    ResourceClaimTemplate,
)
from kubeverdict.k8s.resource.v1.slice_pb2 import ResourceSlice
from kubeverdict.validators.common.release import (
    ADMIN_ACCESS,
    BINDING_CONDITIONS,
    CONSUMABLE_CAPACITY,
    DEVICE_STATUS,
    DEVICE_TAINTS,
    EXTENDED_RESOURCE,
    GATES,
    PARTITIONABLE_DEVICES,
    PRIORITIZED_LIST,
    Release,
)
from kubeverdict.validators.common.strategy import M

FIELD_DROPPED = WarningRule(
    "gate.field.dropped",
    INVALID,
    "will be dropped without an error, because the feature gate {gate} is off; "
    "turn it on in the cluster, or remove the field",
    "A field is set, and its feature gate is off.",
)

_RESULT_GATES = {
    "admin_access": ADMIN_ACCESS,
    "binding_conditions": BINDING_CONDITIONS,
    "binding_failure_conditions": BINDING_CONDITIONS,
    "consumed_capacity": CONSUMABLE_CAPACITY,
    "share_id": CONSUMABLE_CAPACITY,
}
_SLICE_GATES = {
    "per_device_node_selection": PARTITIONABLE_DEVICES,
    "shared_counters": PARTITIONABLE_DEVICES,
}
_DEVICE_GATES = {
    "all_nodes": PARTITIONABLE_DEVICES,
    "allow_multiple_allocations": CONSUMABLE_CAPACITY,
    "binding_conditions": BINDING_CONDITIONS,
    "binding_failure_conditions": BINDING_CONDITIONS,
    "binds_to_node": BINDING_CONDITIONS,
    "consumes_counters": PARTITIONABLE_DEVICES,
    "node_name": PARTITIONABLE_DEVICES,
    "node_selector": PARTITIONABLE_DEVICES,
    "taints": DEVICE_TAINTS,
}


class Use(NamedTuple):
    """A field that is set, behind a closed gate."""

    gate: str
    holder: Message
    field: str
    path: Path
    """To the holder."""


Closed = frozenset[str]


def drop_gated_fields(
    uses: Callable[[M, Closed], Iterator[Use]], new: M, old: M | None, release: Release
) -> list[Violation]:
    """A list, so that every field is dropped however few warnings are read."""
    closed = _closed(release.gates)
    found = list(uses(new, closed))
    if not found:
        return []
    in_use = set() if old is None else {use.gate for use in uses(old, closed)}
    warnings = []
    for gate, holder, field, path in found:
        if gate in in_use or field == "distinct_attribute":
            continue
        if getattr(holder, field):  # Nothing is lost with a `false`.
            name = holder.DESCRIPTOR.fields_by_name[field].json_name
            at_fault = DEVICE_STATUS if gate in release.gates else gate
            warnings.append(FIELD_DROPPED.at(*path, name, gate=at_fault))
        holder.ClearField(field)
    return warnings


def if_closed(gate: str, release: Release) -> str:
    """What to add to a message that has just named a gated field."""
    return "" if gate in release.gates else f", which is dropped unless the gate {gate} is on"


def claim_uses(claim: ResourceClaim, closed: Closed) -> Iterator[Use]:
    uses = _request_uses(claim.spec.devices, closed, ("spec", "devices"))
    return chain(uses, _status_uses(claim.status, closed)) if claim.HasField("status") else uses


def claim_template_uses(template: ResourceClaimTemplate, closed: Closed) -> Iterator[Use]:
    return _request_uses(template.spec.spec.devices, closed, ("spec", "spec", "devices"))


def class_uses(device_class: DeviceClass, closed: Closed) -> Iterator[Use]:
    if EXTENDED_RESOURCE in closed and device_class.spec.HasField("extended_resource_name"):
        yield Use(EXTENDED_RESOURCE, device_class.spec, "extended_resource_name", ("spec",))


def slice_uses(resource_slice: ResourceSlice, closed: Closed) -> Iterator[Use]:
    if closed.isdisjoint(_DEVICE_GATES.values()):
        return
    spec = resource_slice.spec
    yield from _uses(spec, _SLICE_GATES, closed, "spec")
    for index, device in enumerate(spec.devices[:]):
        yield from _uses(device, _DEVICE_GATES, closed, "spec", "devices", index)
        if CONSUMABLE_CAPACITY in closed and (capacities := device.capacity):
            for name in sorted(capacities):
                if (capacity := capacities[name]).HasField("request_policy"):
                    path = ("spec", "devices", index, "capacity", key(name))
                    yield Use(CONSUMABLE_CAPACITY, capacity, "request_policy", path)


@cache
def _closed(gates: frozenset[str]) -> Closed:
    closed = frozenset(GATES) - gates
    # Binding conditions are reported in a device's status, so they need that gate too.
    return closed | {BINDING_CONDITIONS} if DEVICE_STATUS in closed else closed


def _request_uses(devices: DeviceClaim, closed: Closed, root: Path) -> Iterator[Use]:
    no_capacity = CONSUMABLE_CAPACITY in closed
    for index, request in enumerate(devices.requests[:]):
        exactly = request.exactly
        if ADMIN_ACCESS in closed and exactly.HasField("admin_access"):
            yield Use(ADMIN_ACCESS, exactly, "admin_access", (*root, "requests", index, "exactly"))
        if no_capacity and exactly.HasField("capacity"):
            path = (*root, "requests", index, "exactly")
            yield Use(CONSUMABLE_CAPACITY, exactly, "capacity", path)
        if not (alternatives := request.first_available):
            continue
        if PRIORITIZED_LIST in closed:
            yield Use(PRIORITIZED_LIST, request, "first_available", (*root, "requests", index))
        for rank, alternative in enumerate(alternatives[:]):
            if no_capacity and alternative.HasField("capacity"):
                path = (*root, "requests", index, "firstAvailable", rank)
                yield Use(CONSUMABLE_CAPACITY, alternative, "capacity", path)
    if no_capacity and (constraints := devices.constraints):
        for index, constraint in enumerate(constraints[:]):
            if constraint.HasField("distinct_attribute"):  # Never dropped, yet counts as use.
                path = (*root, "constraints", index)
                yield Use(CONSUMABLE_CAPACITY, constraint, "distinct_attribute", path)


def _status_uses(status: ResourceClaimStatus, closed: Closed) -> Iterator[Use]:
    allocation, root = status.allocation, ("status", "allocation")
    if BINDING_CONDITIONS in closed and allocation.HasField("allocation_timestamp"):
        yield Use(BINDING_CONDITIONS, allocation, "allocation_timestamp", root)
    for index, result in enumerate(allocation.devices.results[:]):
        yield from _uses(result, _RESULT_GATES, closed, *root, "devices", "results", index)
    if DEVICE_STATUS in closed and status.devices:
        yield Use(DEVICE_STATUS, status, "devices", ("status",))
    for index, device in enumerate(status.devices[:]):
        if CONSUMABLE_CAPACITY in closed and device.HasField("share_id"):
            yield Use(CONSUMABLE_CAPACITY, device, "share_id", ("status", "devices", index))


def _uses(holder: Message, gates: Mapping[str, str], closed: Closed, *path: Step) -> list[Use]:
    uses = []
    for field, _ in holder.ListFields():  # One call, where asking for each field takes many.
        if (name := field.name) in gates and gates[name] in closed:
            uses.append(Use(gates[name], holder, name, path))
    return uses
