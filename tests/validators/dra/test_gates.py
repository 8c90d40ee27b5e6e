"""What is dropped behind a closed gate, as kube-apiserver 1.34.3 drops it."""

import pytest

from tests.support import ALPHA_GATES, judge
from tests.validators.dra.objects import (
    NOON,
    SHARE,
    allocation,
    alternative,
    claim,
    device,
    device_class,
    device_status,
    first_of,
    request,
    resource_slice,
    result,
    template,
    violations,
    warnings,
    with_status,
)

DROPPED = "gate.field.dropped"
MEMORY = {"requests": {"memory": "1Gi"}}
TAINTS = [{"key": "broken", "effect": "NoSchedule"}]
BINDING = {"bindingConditions": ["Up"], "bindingFailureConditions": ["Down"]}
COUNTERS = {"cores": {"value": "1"}}

CREATES = {
    "admin access": (
        "DRAAdminAccess",
        claim(request(adminAccess=True)),
        ["spec.devices.requests[0].exactly.adminAccess"],
    ),
    "capacity": (
        "DRAConsumableCapacity",
        template(request(capacity=MEMORY), first_of(alternative(capacity=MEMORY))),
        [
            "spec.spec.devices.requests[0].exactly.capacity",
            "spec.spec.devices.requests[1].firstAvailable[0].capacity",
        ],
    ),
    "extended resource": (
        "DRAExtendedResource",
        device_class(extendedResourceName="example.com/gpu"),
        ["spec.extendedResourceName"],
    ),
    "taints": (
        "DRADeviceTaints",
        resource_slice(device(taints=TAINTS)),
        ["spec.devices[0].taints"],
    ),
    "counters": (
        "DRAPartitionableDevices",
        resource_slice(
            device(consumesCounters=[{"counterSet": "set", "counters": COUNTERS}]),
            sharedCounters=[{"name": "set", "counters": COUNTERS}],
        ),
        ["spec.sharedCounters", "spec.devices[0].consumesCounters"],
    ),
    "sharing": (
        "DRAConsumableCapacity",
        resource_slice(
            device(allowMultipleAllocations=True, capacity={"memory": {"requestPolicy": {}}})
        ),
        [
            "spec.devices[0].allowMultipleAllocations",
            "spec.devices[0].capacity[memory].requestPolicy",
        ],
    ),
    "binding": (
        "DRADeviceBindingConditions",
        resource_slice(device(**BINDING)),
        ["spec.devices[0].bindingConditions", "spec.devices[0].bindingFailureConditions"],
    ),
    "binding needs device status too": (
        "DRAResourceClaimDeviceStatus",
        resource_slice(device(bindsToNode=True)),
        ["spec.devices[0].bindsToNode"],
    ),
}


@pytest.mark.parametrize(("gate", "value", "fields"), CREATES.values(), ids=CREATES)
def test_a_field_is_dropped_only_if_its_gate_is_closed_and_it_is_new(gate, value, fields):
    closed = ALPHA_GATES | {gate: False}
    assert warnings(value, gates=closed) == [(field, DROPPED) for field in fields]
    assert all(gate in warning.message for warning in judge(value, feature_gates=closed).warnings)
    assert warnings(value) == []
    assert warnings(value, value, gates=closed) == []


@pytest.mark.parametrize(
    ("gate", "fields"),
    [
        ("DRAAdminAccess", ["allocation.devices.results[0].adminAccess"]),
        ("DRAConsumableCapacity", ["allocation.devices.results[0].shareID", "devices[0].shareID"]),
        ("DRADeviceBindingConditions", ["allocation.allocationTimestamp"]),
        ("DRAResourceClaimDeviceStatus", ["allocation.allocationTimestamp", "devices"]),
    ],
)
def test_gated_fields_of_a_status(gate, fields):
    allocated = allocation(result(adminAccess=True, shareID=SHARE)) | {"allocationTimestamp": NOON}
    new = with_status(allocation=allocated, devices=[device_status(shareID=SHARE)])
    options = {"gates": ALPHA_GATES | {gate: False}, "subresource": "status"}
    expected = [(f"status.{field}", DROPPED) for field in fields]
    assert sorted(warnings(new, claim(request()), **options)) == sorted(expected)
    assert warnings(new, new, **options) == []


def test_a_dropped_field_is_not_judged():
    devices = [device(f"d{n}", taints=[{}]) for n in range(128)]
    assert violations(resource_slice(*devices), gates={}) == []


def test_a_dropped_false_is_no_loss():
    harmless = resource_slice(device(allowMultipleAllocations=False, bindsToNode=False))
    assert warnings(harmless, gates={}) == []


def test_tolerations_and_distinct_attribute_are_never_dropped():
    value = claim(request(tolerations=[{"key": "-"}]), constraints=[{"distinctAttribute": "a"}])
    assert violations(value, gates={}, under="spec.devices.") == [
        ("requests[0].exactly.tolerations[0].key", "request.toleration.key.format"),
        ("constraints[0].distinctAttribute", "constraint.attribute.domain"),
    ]


def test_any_use_of_a_feature_in_the_old_object_keeps_all_its_fields():
    assert violations(claim(request(capacity=MEMORY)), claim(request()), gates={}) == []
    distinct = [{"distinctAttribute": "a/b"}]
    new = claim(request(capacity=MEMORY), constraints=distinct)
    old = claim(request(), constraints=distinct)
    assert violations(new, old, gates={}) == [("spec", "update.immutable")]


@pytest.mark.parametrize(
    ("gate", "value", "rule"),
    [
        ("DRAPrioritizedList", claim(first_of(alternative())), "request.form.required"),
        (
            "DRAPartitionableDevices",
            resource_slice(nodeName=None, perDeviceNodeSelection=True),
            "slice.nodes.required",
        ),
    ],
)
def test_a_violation_that_a_drop_causes_names_the_gate(gate, value, rule):
    [violation] = judge(value, feature_gates={gate: False}).violations
    assert violation.rule == rule
    assert f"dropped unless the gate {gate} is on" in violation.message
