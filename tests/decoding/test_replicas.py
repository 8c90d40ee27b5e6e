"""A Pod that is copied from a replica equals the one that is decoded alone."""

import copy
import json
import random

import pytest

from kubeverdict.budget import Budget
from kubeverdict.engine import ClusterReader, Limits, RequestError, Subjects
from kubeverdict.engine.clusters import STORED_AS
from kubeverdict.engine.opening import Opener
from kubeverdict.v1 import service_pb2 as api
from tests.conformance.forms import as_typed
from tests.engine.test_work import in_envelope
from tests.scheduling.clusters import pod

TERM = {"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": "web"}}}
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [TERM]}}
TIMES = ["2026-01-31T12:00:00Z", "2026-01-31T12:00:01Z", "1970-01-01T00:00:00Z"]
OWN = {
    "metadata.uid": ["a", "b"],
    "metadata.creationTimestamp": [*TIMES, None],
    "metadata.resourceVersion": ["1", "2"],
    "spec.nodeName": ["n", "m", ""],
    "spec.volumes": [
        *([{"name": name, "projected": {}}] for name in ("token-a", "token-b")),
        *([{"name": "a"}, {"name": name, "ephemeral": {}}] for name in ("b", "c")),
    ],
    "status.startTime": [*TIMES, None],
    "status.podIP": ["10.0.0.1", "10.0.0.2"],
}
OTHER = {
    "metadata.namespace": ["a", "b"],
    "metadata.labels": [{"app": "web"}, {"app": "db"}, {"ap": "pweb"}],
    "metadata.deletionTimestamp": TIMES,
    "metadata.ownerReferences": [[{"name": "a", "uid": uid}] for uid in "ab"],
    "spec.priority": [0, 1],
    "spec.hostNetwork": [True, False],
    "spec.affinity": [{}, APART],
    "spec.overhead": [{"cpu": "1"}, {"cpu": "2"}],
    "spec.containers": [[{"name": "a", "ports": [{"hostPort": port}]}] for port in (80, 81)],
    "spec.volumes": [
        [{"name": "a", "persistentVolumeClaim": {"claimName": each}}] for each in "ab"
    ],
    "status.phase": ["Running", "Succeeded"],
    "status.conditions": [[{"type": "Ready", "status": each}] for each in ("True", "False")],
}
FORMS = {
    "JSON": lambda value: api.KubeObject(manifest=json.dumps(value)),
    "typed": as_typed,
    "protobuf": lambda value: in_envelope("Pod", as_typed(value).pod),
}


def changed(value, changes):
    value = copy.deepcopy(value)
    for path, item in changes.items():
        part, name = path.split(".")
        value[part][name] = item
    return value


def some_pods(draw):
    def some(choices, count):
        return {path: draw.choice(choices[path]) for path in draw.sample(sorted(choices), count)}

    return [
        changed(pod(f"p{n}"), some(OWN, draw.randint(0, 7)) | some(OTHER, draw.randint(0, 1)))
        for n in range(300)
    ]


def opened(values, form):
    return list(Opener(Limits(), Budget()).documents(map(FORMS[form], values), "cluster"))


def read(values, form="JSON", subjects=None):
    reader = ClusterReader("default", Limits(), subjects=subjects)
    return reader.read(opened(values, form)).objects("Pod")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("subjects", [None, Subjects(stuck=True), Subjects(everything=True)])
def test_each_pod_is_as_it_would_be_alone(form, subjects):
    values, alone = (
        some_pods(random.Random(1)),
        ClusterReader("default", Limits(), subjects=subjects),
    )
    expected = dict(alone.model_of(each, STORED_AS["Pod"]) for each in opened(values, form))
    assert read(values, form, subjects) == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("subjects", [None, Subjects(everything=True)])
def test_replicas_share_what_they_have_alike(form, subjects):
    values = [changed(pod(f"p{n}"), {path: OWN[path][n] for path in OWN}) for n in range(2)]
    first, second = read(values, form, subjects).values()
    assert first.spec.containers is second.spec.containers
    assert (first.spec.volumes[0].name, second.spec.volumes[0].name) == ("token-a", "token-b")


@pytest.mark.parametrize("owners", ["aa", "ab"])
def test_pods_that_differ_share_the_rest(owners):
    values = [
        pod(name, labels={"name": name}, meta={"ownerReferences": [{"uid": owner}]})
        for name, owner in zip("xy", owners, strict=True)
    ]
    first, second = read(values).values()
    assert first.spec.containers is second.spec.containers
    assert (first.metadata.labels, second.metadata.labels) == ({"name": "x"}, {"name": "y"})


@pytest.mark.parametrize("path", ["metadata.uid", "spec.nodeName", "status.startTime"])
def test_a_fault_in_what_a_replica_has_of_its_own(path):
    with pytest.raises(RequestError, match=f"Pod b: {path} must be"):
        read([pod("a"), changed(pod("b"), {path: 7})])
