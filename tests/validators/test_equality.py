"""What counts as a change to an immutable spec."""

import pytest

from tests.support import ALPHA_GATES, judge


def template(metadata=None, **devices):
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": "a"},
        "spec": {"metadata": metadata, "spec": {"devices": devices or None}},
    }


def asking_for(memory):
    exactly = {"deviceClassName": "a", "capacity": {"requests": {"memory": memory}}}
    return template(requests=[{"name": "a", "exactly": exactly}])


def configured(parameters):
    return template(config=[{"opaque": {"driver": "a", "parameters": parameters}}])


CHANGES = {
    "an empty struct": (template({}, requests=[]), template(), []),
    "a quantity respelt": (asking_for("1Ki"), asking_for(1024), []),
    "opaque keys reordered": (configured({"a": 1, "b": 2}), configured({"b": 2, "a": 1}), []),
    "a quantity": (
        asking_for("1Ki"),
        asking_for("1k"),
        ["/spec/spec/devices/requests/0/exactly/capacity/requests/memory"],
    ),
    "an opaque value": (
        configured({"a": 1}),
        configured({"a": 2}),
        ["/spec/spec/devices/config/0/opaque/parameters"],
    ),
    "the start of 1970, for no time": (
        template({"creationTimestamp": "1970-01-01T00:00:00Z"}),
        template(),
        ["/spec/metadata/creationTimestamp"],
    ),
}


@pytest.mark.parametrize(("new", "old", "pointers"), CHANGES.values(), ids=CHANGES)
def test_changes(new, old, pointers):
    violations = judge(new, old, feature_gates=ALPHA_GATES).violations
    assert [v.pointer for v in violations if v.rule == "update.immutable"] == pointers
