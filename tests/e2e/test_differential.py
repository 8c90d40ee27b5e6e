"""A short differential run against a real kube-apiserver. `make differential` is the long one."""

from dataclasses import replace
from itertools import permutations

import pytest

from tests.apiserver import GATES
from tests.differential import comparison
from tests.differential.cases import Case
from tests.differential.cluster import GATE_SETS, cluster_with, writer
from tests.differential.known import known_difference
from tests.differential.run import TURNS, run
from tests.differential.shrinking import shrink
from tests.differential.subjects import SUBJECTS
from tests.support import judge

CLASS = {
    "apiVersion": "resource.k8s.io/v1",
    "kind": "DeviceClass",
    "metadata": {"name": "gpu", "labels": {"team": "ml"}},
    "spec": {"selectors": [{"cel": {"expression": "true"}}], "extendedResourceName": "gpu"},
}
POD_SPEC = {
    "containers": [{"name": "main", "image": "image"}],
    "nodeName": "node-1",
    "schedulingGates": [{"name": "example.com/hold"}],
}
REPLICA_SET = {
    "apiVersion": "apps/v1",
    "kind": "ReplicaSet",
    "metadata": {"name": "web"},
    "spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": POD_SPEC},
    },
}


@pytest.fixture(scope="module")
def cluster():
    with writer() as server, cluster_with(GATES, server) as cluster:
        yield cluster


def compare(manifest, cluster):
    return comparison.compare(Case(SUBJECTS[0], "yaml", manifest), cluster)


def test_fresh_cases_agree():
    rounds = [n for n in range(300) if TURNS[n % len(TURNS)] in ("open", "closed")]
    figures = run(seed=1, rounds=rounds)
    assert figures.failures() == []
    assert set(figures.operations) == {"create", "update", "status"}


def test_each_gate_is_tried_open_while_each_other_is_closed():
    for opened, closed in permutations(GATES, 2):
        assert any(opened in gates and closed not in gates for gates in GATE_SETS.values())


def test_a_missed_rule_is_found_and_shrunk(cluster, monkeypatch):
    assert not compare(CLASS, cluster).differences
    monkeypatch.setattr(cluster, "gates", ())  # Now kubeverdict alone drops the faulty field.
    found = compare(CLASS, cluster)
    assert found.differences == {
        ("kube-apiserver", "spec.extendedResourceName", "FieldValueInvalid")
    }
    assert known_difference(found, cluster) is None
    small = shrink(found, cluster).case.new
    assert (small["metadata"], small["spec"]) == ({"name": "gpu"}, {"extendedResourceName": "gpu"})


def test_another_reason_is_a_difference(cluster):
    found = compare(CLASS, cluster)
    found.ours.violations[0].reason = "FieldValueRequired"
    assert len(found.differences) == 2


def test_refused_pods_need_a_warning(cluster):
    found = compare(REPLICA_SET, cluster)
    assert found.theirs["valid"] and not found.pod["valid"] and not found.differences
    silent = judge(REPLICA_SET)
    silent.ClearField("warnings")
    assert replace(found, ours=silent).differences
