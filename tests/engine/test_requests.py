"""Faulty requests, batches, and the nodes of a ranking."""

import json
from unittest.mock import Mock

import pytest

from kubeverdict import cel
from kubeverdict.engine import (
    Abandoned,
    Engine,
    Limits,
    Observers,
    RequestError,
    lifecycle,
    pipeline,
)
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, ObjectList
from kubeverdict.v1 import service_pb2 as api
from tests.conformance.forms import FORMS
from tests.support import judge, kube_object


def named(api_version, kind, name="a", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | fields


CLAIM = named("resource.k8s.io/v1", "ResourceClaim")
CLASS = named("resource.k8s.io/v1", "DeviceClass")
FAULTS = {
    "no object": ({"value": api.KubeObject()}, "object: is missing"),
    "an empty fragment": (
        {"value": api.KubeObject(fragment={"kind": "Placement"})},
        "object.fragment: is empty",
    ),
    "no old object": ({"old": api.KubeObject()}, "old_object: is missing"),
    "an unreadable old object": ({"old": "a: [\n"}, r"old_object: cannot be read \(line 2"),
    "another kind": (
        {"old": CLASS},
        "old_object: must have the kind resource.k8s.io/v1 ResourceClaim too, not .* DeviceClass",
    ),
    "a kind that is not judged": (
        {"old": named("example.com/v1", "Widget")},
        "old_object: must have the kind .* too, not one that is not judged",
    ),
    "an alpha claim": ({"old": CLAIM | {"apiVersion": "resource.k8s.io/v1alpha1"}}, "old_object"),
    "a subresource": ({"old": CLAIM, "subresource": "scale"}, 'subresource: .* not "scale"'),
    "no status": (
        {"value": CLASS, "old": CLASS, "subresource": "status"},
        "subresource: the status of the kind resource.k8s.io/v1 DeviceClass is not judged",
    ),
    "a gate": ({"feature_gates": {"DRADeviceTaint": True}}, "did you mean DRADeviceTaints"),
    "a version": (
        {"kubernetes_version": "1.31"},
        "kubernetes_version: .* use 1.26, .* latest",
    ),
    "a mode": ({"field_validation": 9}, "options.field_validation: "),
    "a long prefix": ({"field_prefix": "a" * 2000}, "field_prefix: is 2,000 long, .* 1,024"),
}


@pytest.mark.parametrize(("asked", "words"), FAULTS.values(), ids=FAULTS)
def test_faulty_requests(asked, words):
    with pytest.raises(RequestError, match=words):
        judge(**{"value": CLAIM} | asked)


def test_the_old_object_may_have_another_version_and_unknown_fields():
    old = CLAIM | {"apiVersion": "resource.k8s.io/v1beta1", "fromTheFuture": 1}
    assert judge(CLAIM, old).outcome == api.OUTCOME_VALID


def batch(*items):
    return api.ValidateBatchRequest(items=items)


def test_one_items_fault_fails_no_other():
    claim, seen = kube_object(CLAIM), []
    request = batch(
        {"object": claim},
        {},
        {"object": kube_object("[")},
        {"object": claim, "subresource": "status"},
        {"object": claim, "old_object": claim, "subresource": "status"},
        {"object": kube_object(named("example.com/v1", "Widget"))},
    )
    engine = Engine(
        observers=Observers(on_verdict=lambda kind, operation, _: seen.append((kind, operation)))
    )
    results = engine.validate_batch(request).results
    assert [(result.verdict.outcome, result.failure.code) for result in results] == [
        (api.OUTCOME_VALID, 0),
        (0, 3),
        (api.OUTCOME_INVALID, 0),
        (0, 3),
        (api.OUTCOME_VALID, 0),
        (api.OUTCOME_UNSUPPORTED, 0),
    ]
    unknown = ("unknown", "create")
    assert seen == [("ResourceClaim", "create"), unknown, ("ResourceClaim", "status"), unknown]


def test_a_bug_in_one_item_is_no_verdict(monkeypatch):
    monkeypatch.setattr(lifecycle.Lifecycle, "update", lambda *_, **__: 1 / 0)
    claim, bugs = kube_object(CLAIM), []
    request = batch({"object": claim, "old_object": claim}, {"object": claim})
    failed, judged = Engine(observers=Observers(on_bug=bugs.append)).validate_batch(request).results
    assert (failed.failure.code, judged.verdict.outcome) == (13, api.OUTCOME_VALID)
    assert [type(bug) for bug in bugs] == [ZeroDivisionError]


def test_too_many_items():
    with pytest.raises(RequestError, match="items: has 3, over the limit of 2"):
        Engine(Limits(batch_items=2)).validate_batch(batch({}, {}, {}))


def test_a_batch_of_long_verdicts_is_kept_short(monkeypatch):
    value = CLAIM | {"metadata": {"name": "a", "finalizers": ["a"] * 50}}
    monkeypatch.setattr(pipeline, "_LONG_VERDICT_BYTES", 3 * judge(value).ByteSize())
    results = Engine().validate_batch(batch(*[{"object": kube_object(value)}] * 5)).results
    sizes = [(len(r.verdict.violations), r.verdict.truncated) for r in results]
    assert sizes == [(50, False)] * 3 + [(10, True)] * 2


def test_a_checkpoint_ends_a_batch():
    seen = []

    def checkpoint(steps):
        if seen:
            raise Abandoned

    engine = Engine(observers=Observers(on_verdict=lambda *verdict: seen.append(verdict)))
    with pytest.raises(Abandoned):
        engine.validate_batch(batch(*[{"object": kube_object(CLAIM)}] * 1000), checkpoint)
    assert 0 < len(seen) < 250


def test_a_checkpoint_ends_the_work_on_one_objects_selectors():
    selectors = [{"cel": {"expression": f"{n} > 0 // {'long ' * 50}"}} for n in range(10)]
    item, visits = {"object": kube_object(CLASS | {"spec": {"selectors": selectors}})}, []

    def checkpoint(steps):
        visits.append(1)
        if len(visits) == 5:
            raise Abandoned

    with pytest.raises(Abandoned):
        Engine(observers=Observers(on_bug=pytest.fail)).validate_batch(batch(item), checkpoint)


def rank(*nodes, value=None, limits=None):
    value = value or kube_object({}, "NodeAffinity")
    request = api.RankNodesRequest(object=value, nodes=map(kube_object, nodes))
    return Engine(limits).rank_nodes(request)


def test_nodes_come_in_any_form_and_in_lists():
    items = [Node(metadata={"name": "from-protobuf-list"}).SerializeToString()]
    raw = ObjectList(items=items).SerializeToString()
    envelope = Envelope(type_meta={"api_version": "v1", "kind": "NodeList"}, raw=raw)
    reply = rank(
        *(make(named("v1", "Node", form)) for form, make in FORMS.items()),
        {"apiVersion": "v1", "kind": "List", "items": [named("v1", "Node", "list", status={})]},
        {"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "node-list"}}]},
        api.KubeObject(kubernetes_protobuf=b"k8s\0" + envelope.SerializeToString()),
    )
    names = sorted([*FORMS, "list", "node-list", "from-protobuf-list"])
    assert [node.name for node in reply.feasible] == names


def test_a_list_of_nodes_may_pass_the_limit_on_one_object():
    items = [{"metadata": {"name": f"n{number}"}} for number in range(50)]
    nodes = json.dumps({"kind": "NodeList", "items": items})
    assert len(rank(nodes, limits=Limits(object_bytes=100)).feasible) == 50
    with pytest.raises(RequestError, match="nodes: has at least 50 objects, over the limit of 49"):
        rank(nodes, limits=Limits(nodes=49))


def test_all_nodes_share_one_allowance_for_aliases():
    node = f"kind: Node\nmetadata: {{name: &a {'a' * 60}, labels: {{a: *a}}}}"
    assert rank(node, limits=Limits(object_bytes=100)).feasible
    with pytest.raises(RequestError, match=r"nodes\[1\]: grows to"):
        rank(node, node, limits=Limits(object_bytes=100))


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("a: [", r"nodes\[0\]: is not valid YAML"),
        (CLAIM, 'must be a v1 Node, or a list of them, not "ResourceClaim"'),
        (named("v1", "Node", ""), "has no metadata.name"),
        (named("v1", "Node", spec={"unschedulable": 1}), "spec.unschedulable must be true or"),
        (api.KubeObject(), "is missing"),
    ],
)
def test_a_node_that_cannot_be_read(node, words):
    with pytest.raises(RequestError, match=words):
        rank(node)


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        (kube_object(CLAIM), api.OUTCOME_UNSUPPORTED),
        (kube_object({"typo": 1}, "NodeAffinity"), api.OUTCOME_INVALID),
    ],
)
def test_only_a_valid_object_ranks_nodes(value, outcome):
    reply = rank(named("v1", "Node"), value=value)
    assert (reply.verdict.outcome, len(reply.feasible), len(reply.excluded)) == (outcome, 0, 0)


def test_a_selector_is_compiled_once_however_often_it_is_judged(monkeypatch):
    value = CLASS | {"spec": {"selectors": [{"cel": {"expression": "true // only here"}}]}}
    monkeypatch.setattr(cel, "compile", compile_ := Mock(wraps=cel.compile))
    for _ in range(3):
        judge(value)
    assert compile_.call_count == 1


def test_an_abandoned_call_leaves_nothing_behind_on_its_thread():
    def abandon(steps):
        raise Abandoned

    def with_selector(number):
        expression = f"{number} > 0 // {'long ' * 500}"
        return kube_object(CLASS | {"spec": {"selectors": [{"cel": {"expression": expression}}]}})

    with pytest.raises(Abandoned):
        Engine().validate(api.ValidateRequest(object=with_selector(1)), abandon)
    assert judge(with_selector(2)).outcome == api.OUTCOME_VALID


def test_an_error_names_its_field():
    with pytest.raises(RequestError) as raised:
        judge(CLAIM, kubernetes_version="0.1")
    assert raised.value.field == "options.kubernetes_version"
    assert raised.value.problem.startswith('"0.1" is not judged')
