"""Annotations that kube-apiserver 1.34.3 decodes into fields. The verdicts are its own."""

import pytest

from tests.support import judge
from tests.validators.pods.objects import faults, make

ROLLBACK = "deprecated.deployment.rollback.to"
GENERATION = "deprecated.daemonset.template.generation"
NEGATIVE = [("spec.rollback.version", "Invalid", "workload.rollback.negative")]


def unreadable(name):
    return [(f"metadata.annotations[{name}]", "Invalid", "decode.annotation")]


@pytest.mark.parametrize(
    ("kind", "annotations", "expected"),
    [
        ("Deployment", {ROLLBACK: "+07"}, []),
        ("Deployment", {ROLLBACK: ""}, []),
        ("Deployment", {ROLLBACK: "-1"}, NEGATIVE),
        ("Deployment", {ROLLBACK: "1.0"}, unreadable(ROLLBACK)),
        ("Deployment", {GENERATION: "a"}, []),
        ("DaemonSet", {GENERATION: "-1"}, []),
        ("DaemonSet", {GENERATION: ""}, unreadable(GENERATION)),
        ("DaemonSet", {GENERATION: str(2**63)}, unreadable(GENERATION)),
        ("ReplicaSet", {ROLLBACK: "a", GENERATION: "a"}, []),
    ],
)
def test_they_hold_numbers(kind, annotations, expected):
    new = make(kind, meta={"annotations": annotations})
    assert faults(judge(new)) == faults(judge(new, make(kind))) == expected


def test_they_do_not_count_towards_the_size_of_annotations():
    annotations = {GENERATION: "1", "a": "x" * (256 * 1024 - 1)}
    assert faults(judge(make("DaemonSet", meta={"annotations": annotations}))) == []
