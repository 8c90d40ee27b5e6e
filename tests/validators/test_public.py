"""The public functions of kubeverdict.validators."""

import copy

import pytest

from kubeverdict import validators
from kubeverdict.k8s.core.v1.scheduling_pb2 import NodeAffinity
from kubeverdict.k8s.resource.v1alpha1.resource_pb2 import (
    PodScheduling,
    ResourceClaim,
    ResourceClaimTemplate,
    ResourceClass,
)
from kubeverdict.v1.placement_pb2 import Placement

META = {"name": "a", "namespace": "a"}
SPEC = {"resource_class_name": "a", "allocation_mode": "Immediate"}
CLAIM = ResourceClaim(metadata=META, spec=SPEC)
TEMPLATE = ResourceClaimTemplate(metadata=META, spec={"spec": SPEC})
CLASS = ResourceClass(metadata={"name": "a"}, driver_name="a")
SCHEDULING = PodScheduling(metadata=META)

# Each function's valid arguments, a change to the first, and the violation that it brings.
CASES = {
    "validate_claim": (
        [CLAIM],
        {"spec": {"allocation_mode": "Soon"}},
        ("spec.allocationMode", "FieldValueNotSupported", "classic.claim.mode.known"),
    ),
    "validate_claim_update": (
        [CLAIM, CLAIM],
        {"spec": {"resource_class_name": "b"}},
        ("spec", "FieldValueInvalid", "update.immutable"),
    ),
    "validate_claim_status_update": (
        [CLAIM, CLAIM],
        {"status": {"allocation": {}}},
        ("status.driverName", "FieldValueRequired", "driver.name.required"),
    ),
    "validate_claim_template": (
        [TEMPLATE],
        {"spec": {"metadata": {"uid": "a"}}},
        ("spec.metadata.uID", "FieldValueForbidden", "claim_template.metadata.forbidden"),
    ),
    "validate_claim_template_update": (
        [TEMPLATE, TEMPLATE],
        {"metadata": {"name": "b"}},
        ("metadata.name", "FieldValueInvalid", "metadata.immutable"),
    ),
    "validate_class": (
        [CLASS],
        {"parameters_ref": {"kind": "a"}},
        ("parametersRef.name", "FieldValueRequired", "classic.parameters.incomplete"),
    ),
    "validate_class_update": (
        [CLASS, CLASS],
        {"driver_name": "a" * 64},
        ("driverName", "FieldValueTooLong", "driver.name.length"),
    ),
    "validate_pod_scheduling": (
        [SCHEDULING],
        {"spec": {"potential_nodes": ["a", "a"]}},
        ("spec.potentialNodes[1]", "FieldValueDuplicate", "classic.scheduling.node.unique"),
    ),
    "validate_pod_scheduling_update": (
        [SCHEDULING, SCHEDULING],
        {"spec": {"potential_nodes": ["A"]}},
        ("spec.potentialNodes[0]", "FieldValueInvalid", "classic.scheduling.node.format"),
    ),
    "validate_pod_scheduling_status_update": (
        [SCHEDULING, SCHEDULING],
        {"status": {"resource_claims": [{}, {}]}},
        ("status.claims[1]", "FieldValueDuplicate", "classic.scheduling.claim.unique"),
    ),
    "validate_placement": (
        [Placement()],
        {"spread": [{"topology_key": "a", "max_skew": 0}]},
        ("spread[0].maxSkew", "FieldValueInvalid", "placement.max_skew.positive"),
    ),
    "validate_node_affinity": (
        [NodeAffinity()],
        {"required_during_scheduling_ignored_during_execution": {}},
        (
            "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
            "FieldValueRequired",
            "node_selector.terms.required",
        ),
    ),
}


@pytest.mark.parametrize("name", validators.__all__)
def test_each_function(name):
    validate, (arguments, change, expected) = getattr(validators, name), CASES[name]
    assert validate(*arguments) == []
    changed = [copy.deepcopy(argument) for argument in arguments]
    changed[0].MergeFrom(type(changed[0])(**change))
    before = copy.deepcopy(changed)
    assert [(v.field, v.rule.reason, v.rule.id) for v in validate(*changed)] == [expected]
    assert changed == before


def test_a_namespace_is_the_callers_to_set():
    (violation,) = validators.validate_claim(ResourceClaim(metadata={"name": "a"}, spec=SPEC))
    assert violation.rule.id == "metadata.namespace.required"
    assert violation.message == "is missing; name the object's namespace"
