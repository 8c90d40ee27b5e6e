"""Slices. The fields and reasons are those of kube-apiserver 1.34.3, wherever it gives any."""

import pytest

from tests.support import ALPHA_GATES, judge
from tests.validators.dra.objects import device, resource_slice, violations, with_metadata

ZONE = {"matchExpressions": [{"key": "zone", "operator": "Exists"}]}


def counters(count):
    return {f"c{index}": {"value": "1"} for index in range(count)}


def consuming(count, name="gpu-0", counter_set="set"):
    return device(name, consumesCounters=[{"counterSet": counter_set, "counters": counters(count)}])


def sharing(count, *devices):
    return resource_slice(*devices, sharedCounters=[{"name": "set", "counters": counters(count)}])


def choosing(**fields):
    return resource_slice(device(**fields), nodeName=None, perDeviceNodeSelection=True)


def with_attributes(attributes):
    return resource_slice(device(attributes=attributes))


def with_policy(capacity, default, **policy):
    memory = {"value": capacity, "requestPolicy": {"default": default, **policy}}
    return resource_slice(device(allowMultipleAllocations=True, capacity={"memory": memory}))


SLICES = {
    "every way of choosing nodes is off": (
        resource_slice(nodeName="", allNodes=False, perDeviceNodeSelection=False),
        [
            ("perDeviceNodeSelection", "slice.nodes.false"),
            ("spec", "slice.nodes.required"),
            ("nodeName", "slice.node_name.format"),
            ("allNodes", "slice.nodes.false"),
        ],
    ),
    "a slice has one term": (
        resource_slice(nodeName=None, nodeSelector={"nodeSelectorTerms": [ZONE, ZONE]}),
        [("nodeSelector.nodeSelectorTerms", "slice.node_selector.single_term")],
    ),
    "a device may have two": (choosing(nodeSelector={"nodeSelectorTerms": [ZONE, ZONE]}), []),
    "a device without nodes": (choosing(), [("devices[0]", "device.nodes.required")]),
    "a device with two ways": (
        choosing(nodeName="a", allNodes=True),
        [("devices[0]", "slice.nodes.single")],
    ),
    "a device that may not choose": (
        resource_slice(device(allNodes=False)),
        [("devices[0]", "device.nodes.forbidden")],
    ),
    "a bad name is reported in each device": (
        resource_slice(*(device(name, attributes={"1": {"int": 1}}) for name in "ab")),
        [
            ("devices[0].attributes[1]", "attribute.name.format"),
            ("devices[1].attributes[1]", "attribute.name.format"),
        ],
    ),
    "attributes come in order of name": (
        with_attributes({"c": {}, "b": {"int": 0, "bool": False}, "a": {"string": "é" * 33}}),
        [
            ("devices[0].attributes[a].string", "attribute.value.length"),
            ("devices[0].attributes[b]", "attribute.value.single"),
            ("devices[0].attributes[c]", "attribute.value.required"),
        ],
    ),
    "1,024 counters consumed": (sharing(32, *(consuming(32, f"d{n}") for n in range(32))), []),
    "1,025 counters consumed": (
        sharing(32, consuming(1), *(consuming(32, f"d{n}") for n in range(32))),
        [("devices", "counter.slice.limit")],
    ),
    "33 counters in a device": (
        sharing(33, consuming(33)),
        [("devices[0]", "counter.device.limit"), ("sharedCounters", "counter.shared.limit")],
    ),
    "an unknown counter": (
        sharing(1, consuming(2)),
        [("devices[0].consumesCounters[0].counters", "counter.name.known")],
    ),
    "an unknown set": (
        sharing(1, consuming(1, counter_set="other")),
        [("devices[0].consumesCounters[0].counterSet", "counter_set.name.known")],
    ),
    "of two sets with one name, the last counts": (
        resource_slice(
            consuming(2), sharedCounters=[{"name": "set", "counters": counters(n)} for n in (1, 2)]
        ),
        [("sharedCounters[1].name", "counter_set.name.unique")],
    ),
    "a condition for both success and failure": (
        resource_slice(device(bindingConditions=["Up"], bindingFailureConditions=["Up"])),
        [("devices[0].bindingFailureConditions[0]", "binding.condition.overlap")],
    ),
}


@pytest.mark.parametrize(("value", "expected"), SLICES.values(), ids=SLICES)
def test_slices(value, expected):
    assert violations(value, under="spec.") == expected


@pytest.mark.parametrize(
    ("version", "valid"),
    [
        ("0.0.0", True),
        ("1.2.3-0.0a.01a.--+001.-", True),
        ("99999999999999999999.0.0", True),
        ("1.2", False),
        ("v1.2.3", False),
        ("1.02.3", False),
        ("1.2.3-01", False),
        ("1.2.3-a..b", False),
        ("1.2.3+", False),
        ("1.2.3\n", False),
    ],
)
def test_versions(version, valid):
    refused = [("spec.devices[0].attributes[v].version", "attribute.version.format")]
    assert violations(with_attributes({"v": {"version": version}})) == ([] if valid else refused)


def test_a_long_key_is_cut_by_bytes_in_the_field_and_whole_in_the_pointer():
    violation = judge(with_attributes({"é" * 60: {"int": 1}})).violations[0]
    assert violation.field == f"spec.devices[0].attributes[{'é' * 23}\ufffd...{'é' * 23}]"
    assert violation.pointer == f"/spec/devices/0/attributes/{'é' * 60}"


def ranging(capacity, default, **bounds):
    return with_policy(capacity, default, validRange=bounds)


POLICIES = {
    "a default alone is not checked": (with_policy("1", "5"), []),
    "values count by amount": (with_policy("2Ki", "1024", validValues=["1Ki", "2048"]), []),
    "values are told apart as whole numbers": (
        with_policy("1", "100m", validValues=["100m", "200m"]),
        [("validValues[1]", "capacity.values.unique")],
    ),
    "values out of order, too large and without the default": (
        with_policy("4", "2", validValues=["8", "1"]),
        [
            ("validValues[1]", "capacity.values.order"),
            ("validValues[0]", "capacity.policy.over_capacity"),
            ("validValues", "capacity.values.default"),
        ],
    ),
    "a range upside down": (
        ranging("8", "2", min="4", max="1"),
        [
            ("validRange.min", "capacity.range.default"),
            ("validRange.max", "capacity.range.order"),
            ("validRange.max", "capacity.range.default"),
        ],
    ),
    "one step just fits": (ranging("1Gi", "1", min="1", step="1073741823"), []),
    "one step is a billionth too long": (
        ranging("1Gi", "1n", min="1n", step="1Gi"),
        [("validRange.step", "capacity.step.over_capacity")],
    ),
    "default and max off the steps": (
        ranging("8", "2", min="1", max="4", step="2"),
        [("validRange.step", "capacity.step.aligned")] * 2,
    ),
    "steps are counted in whole numbers": (ranging("8", "1.3", min="1", step="0.2"), []),
    "a negative step": (ranging("8", "3", min="1", step="-2"), []),
    "past 64 bits, many digits wrap around": (
        ranging("1e30", "18446744073709551619", min="0", step="3"),
        [],
    ),
    "past 64 bits, a large exponent gives 0": (ranging("1e30", "1e20", min="0", step="3"), []),
}
NO_VERDICT = {
    "a step of 0": (
        ranging("8", "1", min="1", step="0"),
        [("validRange.step", "capacity.step.zero")],
    ),
    "a negative step whose billionths overflow to 0": (
        ranging("8", "1", min="1", step=str(-(2**63))),
        [("validRange.step", "capacity.step.zero")],
    ),
    "a negative step whose billionths overflow to another number": (
        ranging("8Gi", "2882303760", min="0", step="-1Pi"),
        [],
    ),
    "a negative step finer than a billionth is rounded up": (
        ranging("8", "1", min="0", step="-2.0000000001"),
        [],
    ),
    "a step that overflows to 0": (
        ranging("1e30", "1", min="1", step="1e20"),
        [("validRange.step", "capacity.step.zero")],
    ),
    "two billion digits": (
        ranging("1e2000000000", "1e2000000000", min="1e2000000000", step="1n"),
        [("validRange.step", "capacity.step.over_capacity")],
    ),
    "more digits than int() takes": (ranging("9" * 9000, "8" * 9000, min="0", step="2"), []),
}


@pytest.mark.parametrize(
    ("value", "expected"), (POLICIES | NO_VERDICT).values(), ids=POLICIES | NO_VERDICT
)
def test_request_policies(value, expected):
    assert violations(value, under="spec.devices[0].capacity[memory].requestPolicy.") == expected


def test_an_unknown_effect_names_the_version():
    tainted = resource_slice(device(taints=[{"key": "a", "effect": "None"}]))
    [violation] = judge(tainted, feature_gates=ALPHA_GATES).violations
    assert violation.message == (
        'must be NoSchedule or NoExecute, not "None"; '
        "that exists from 1.35; this was judged as 1.34; set kubernetes_version"
    )


def test_an_update_may_change_devices_but_not_driver_pool_or_node():
    old = resource_slice(device())
    assert violations(resource_slice(device("gpu-1")), old) == []
    pool = {"name": "other", "resourceSliceCount": 1}
    assert violations(resource_slice(driver="other", pool=pool, nodeName="other"), old) == [
        ("spec.driver", "update.immutable"),
        ("spec.pool.name", "update.immutable"),
        ("spec.nodeName", "update.immutable"),
    ]


def test_an_update_of_a_slice_does_not_check_its_generate_name():
    assert violations(with_metadata(resource_slice(), generateName="A_"), resource_slice()) == []
