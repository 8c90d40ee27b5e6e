"""Status updates of a claim. The fields and reasons are those of kube-apiserver 1.34.3."""

import pytest

from tests.support import judge
from tests.validators.dra.objects import (
    NOON,
    SHARE,
    allocation,
    claim,
    device_status,
    opaque,
    request,
    result,
    violations,
    with_metadata,
    with_status,
)

ALLOCATION = allocation(result())
POD = {"resource": "pods", "name": "web", "uid": "1"}
READY = {"type": "Ready", "status": "True", "reason": "Up", "lastTransitionTime": NOON}


def in_status(new, old, **options):
    return violations(new, old, subresource="status", under="status.", **options)


def reporting(**fields):
    return {"allocation": ALLOCATION, "devices": [device_status(**fields)]}


def with_condition(**fields):
    return reporting(conditions=[READY | fields])


FIRST_STATUS = {
    "allocated, reserved and ready": (with_condition() | {"reservedFor": [POD]}, []),
    "33 devices": (
        {"allocation": allocation(*[result()] * 33)},
        [("allocation.devices.results", "allocation.results.limit")],
    ),
    "65 configurations": (
        {"allocation": allocation(config=[opaque({}, source="FromClass")] * 65)},
        [("allocation.devices.config", "allocation.config.limit")],
    ),
    "a result's tolerations are not checked": (
        {"allocation": allocation(result(tolerations=[{"key": "-"}]))},
        [],
    ),
    "a share in capitals": (
        {"allocation": allocation(result(shareID=SHARE.upper()))},
        [("allocation.devices.results[0].shareID", "device.share_id.format")],
    ),
    "a pool with two bad parts": (
        {"allocation": allocation(result(pool="a/B/C"))},
        [("allocation.devices.results[0].pool", "pool.name.format")],
    ),
    "half of the binding conditions": (
        {"allocation": allocation(result(bindingConditions=["Ready"]))},
        [("allocation.devices.results[0].bindingFailureConditions", "binding.conditions.paired")],
    ),
    "the status of another share": (
        reporting(shareID=SHARE),
        [("devices[0]", "device_status.allocated")],
    ),
    "an empty share is no share, and malformed": (
        reporting(shareID=""),
        [("devices[0].shareID", "device.share_id.format")],
    ),
    "a repeated condition": (
        reporting(conditions=[READY, READY]),
        [("devices[0].conditions[1].type", "condition.type.unique")],
    ),
    "the start of 1970 is a time": (with_condition(lastTransitionTime="1970-01-01T00:00:00Z"), []),
    "Go's zero time is none": (
        with_condition(lastTransitionTime="0001-01-01T00:00:00Z"),
        [("devices[0].conditions[0].lastTransitionTime", "condition.time.required")],
    ),
    "a condition past every limit": (
        with_condition(observedGeneration=-1, reason="a" * 1024 + ",", message="a" * 32769),
        [
            ("devices[0].conditions[0].observedGeneration", "condition.generation.negative"),
            ("devices[0].conditions[0].reason", "condition.reason.format"),
            ("devices[0].conditions[0].reason", "condition.reason.length"),
            ("devices[0].conditions[0].message", "condition.message.length"),
        ],
    ),
}


@pytest.mark.parametrize(("status", "expected"), FIRST_STATUS.values(), ids=FIRST_STATUS)
def test_first_status(status, expected):
    assert in_status(with_status(**status), claim(request())) == expected


@pytest.mark.parametrize(
    ("address", "rule"),
    [
        ("192.0.2.5/24", None),
        ("::/0", None),
        ("1:0:2:3:4:5:6:7/64", None),
        ("1::2:3:4:5:6:7/64", "network.ip.canonical"),
        ("2001:DB8::5/64", "network.ip.canonical"),
        ("::ffff:192.0.2.5/120", "network.ip.canonical"),
        ("::ffff:c000:205/120", "network.ip.canonical"),
        ("192.0.2.5/255.255.255.0", "network.ip.canonical"),
        ("::ffff:192.0.2.5/8", "network.ip.format"),
        ("192.0.2.5", "network.ip.format"),
        ("192.0.2.05/24", "network.ip.format"),
        ("fe80::1%eth0/64", "network.ip.format"),
    ],
)
def test_addresses(address, rule):
    new = with_status(**reporting(networkData={"ips": [address]}))
    expected = [("devices[0].networkData.ips[0]", rule)] if rule else []
    assert in_status(new, claim(request())) == expected


def test_a_changed_allocation_is_refused_and_not_looked_into():
    new = with_status(allocation=allocation(result("-")))
    assert in_status(new, with_status(allocation=ALLOCATION)) == [
        ("allocation", "update.immutable")
    ]


def test_a_status_update_ignores_the_spec_and_most_metadata():
    new = with_metadata(claim(request("-")), labels={"-": "-"}, finalizers=["-"])
    assert in_status(new, claim(request())) == []


def test_a_create_and_an_update_ignore_the_status():
    broken = with_status(reservedFor=[{}])
    assert violations(broken) == violations(broken, claim(request())) == []


def test_a_claim_being_deleted_may_lose_a_consumer_but_not_gain_one():
    old = with_status(allocation=ALLOCATION, reservedFor=[POD])
    old = with_metadata(old, deletionTimestamp=NOON, finalizers=["example.com/hold"])
    assert in_status(with_status(allocation=ALLOCATION), old) == []
    renamed = with_status(allocation=ALLOCATION, reservedFor=[POD | {"name": "db"}])
    assert in_status(renamed, old) == [("reservedFor", "reservation.while_deleted")]


def test_the_status_of_a_released_device_is_removed_and_the_rest_renumbered():
    new = with_status(devices=[device_status(data=[]), device_status("other")])
    verdict = judge(new, with_status(allocation=ALLOCATION), subresource="status")
    assert [(v.field, v.pointer, v.rule) for v in verdict.violations] == [
        ("status.devices[0]", "/status/devices/1", "device_status.allocated")
    ]


def test_released_devices_are_found_before_a_gated_share_is_dropped():
    new = with_status(devices=[device_status(shareID=SHARE)])
    assert in_status(new, with_status(allocation=ALLOCATION), gates={}) == [
        ("devices[0]", "device_status.allocated")
    ]
