"""The limits on work and memory, which count what a request expands to."""

import gc
import json
from contextlib import suppress
from itertools import count
from types import FrameType

import pytest
from grpc import StatusCode

from bench import clusters
from kubeverdict.budget import never_cancel
from kubeverdict.cluster import Cluster
from kubeverdict.engine import (
    Abandoned,
    Engine,
    Limits,
    Observers,
    OverLimit,
    RequestError,
    parse_request,
)
from kubeverdict.findings import Violation
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.k8s.core.v1.pod_pb2 import Pod
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, ObjectList
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.labels import LABEL_VALUE_FORMAT
from tests.conformance.forms import FORMS
from tests.support import kube_object
from tests.validators.pods.test_whole import pod

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}
LONG = pod(tolerations=[{"key": f"key-{n}", "operator": "Exists"} for n in range(3000)])
ALIASED = (
    "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n"
    "  containers: [{name: a, image: a}]\n  affinity:\n    nodeAffinity:\n"
    "      requiredDuringSchedulingIgnoredDuringExecution:\n        nodeSelectorTerms:\n"
    f"          [&t {{matchExpressions: [&e {{key: a, operator: Exists}}{', *e' * 99}]}}"
    f"{', *t' * 99}]"
)


def rules_of(verdict):
    return [violation.rule for violation in verdict.violations]


def batch(*objects):
    return api.ValidateBatchRequest(items=[{"object": kube_object(each)} for each in objects])


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_object_that_takes_too_much_work_gets_no_verdict(form):
    request = api.ValidateRequest(object=form(LONG))
    assert rules_of(Engine().validate(request).verdict) == []
    with pytest.raises(OverLimit, match="over the limit of 5,000; raise --max-object-steps"):
        Engine(Limits(object_steps=5000)).validate(request)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_object_with_too_many_items_gets_no_verdict(form):
    request = api.ValidateRequest(object=form(LONG))
    assert rules_of(Engine(Limits(object_items=3001)).validate(request).verdict) == []
    with pytest.raises(OverLimit, match=r"has 3,001 .* limit of 3,000; raise --max-object-items"):
        Engine(Limits(object_items=3000)).validate(request)


@pytest.mark.parametrize("level", ['{"a":', '{"a":[', "- ", "["])
def test_endless_nesting_is_refused_for_its_depth_and_not_its_work(level):
    with pytest.raises(OverLimit, match="--max-depth"):
        Engine().validate(api.ValidateRequest(object=kube_object(level * 500_000)))


@pytest.mark.parametrize(
    ("call", "request_"),
    [
        (Engine.rank_nodes, api.RankNodesRequest(object=kube_object(LONG))),
        (Engine.fit, api.FitRequest(object=kube_object(LONG))),
        (
            Engine.validate_update,
            api.ValidateUpdateRequest(object=kube_object(pod()), old_object=kube_object(LONG)),
        ),
    ],
    ids=["rank", "fit", "old object"],
)
def test_every_call_names_the_limit_that_its_object_is_past(call, request_):
    with pytest.raises(OverLimit, match="--max-object-steps"):
        call(Engine(Limits(object_steps=5000)), request_)
    with pytest.raises(OverLimit, match="--max-object-items"):
        call(Engine(Limits(object_items=100)), request_)


def test_findings_do_not_keep_long_texts():
    violation = LABEL_VALUE_FORMAT.check("a" * 100_000)[0]
    assert len(violation.facts["value"]) < 2000 and "is 100000 characters" in violation.message


def test_aliases_are_charged_as_what_they_stand_for():
    request = batch(ALIASED, pod())
    assert [rules_of(each.verdict) for each in Engine().validate_batch(request).results] == [[], []]
    results = Engine(Limits(object_steps=20_000)).validate_batch(request).results
    assert [(each.failure.code, each.verdict.outcome) for each in results] == [
        (StatusCode.RESOURCE_EXHAUSTED.value[0], api.OUTCOME_UNSPECIFIED),
        (StatusCode.OK.value[0], api.OUTCOME_VALID),
    ]


def test_a_batch_keeps_the_verdicts_from_before_its_limit():
    counted = []
    engine = Engine(
        Limits(request_steps=2000),
        observers=Observers(on_verdict=lambda *told: counted.append(told)),
    )
    results = engine.validate_batch(batch(*[pod()] * 100)).results
    judged = [each.HasField("verdict") for each in results]
    assert judged == sorted(judged, reverse=True) and 0 < sum(judged) == len(counted) < 100
    assert "over the limit of 2,000; send less" in results[-1].failure.message


@pytest.mark.parametrize("limits", [Limits(request_steps=5000), Limits(object_steps=2500)])
def test_ranking_and_fitting_have_the_same_limits(limits):
    long, node = kube_object(LONG), kube_object(NODE)
    with pytest.raises(RequestError, match="steps or more, over the limit"):
        Engine(limits).rank_nodes(api.RankNodesRequest(object=long, nodes=[node]))
    with pytest.raises(RequestError, match="steps or more, over the limit"):
        Engine(limits).fit(api.FitRequest(object=long, cluster=[node]))


def containers(count, **fields):
    return [{"name": f"c{n}", "image": "a", **fields} for n in range(count)]


def test_a_finding_is_moved_once_however_many_lists_lost_an_item(monkeypatch):
    moves, moved = [], Violation.moved
    monkeypatch.setattr(Violation, "moved", lambda *told: moves.append(told) or moved(*told))
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in ("dropped", "unknown")]
    volumes = [{"name": "dropped", "image": {"reference": "a"}}]
    sent = kube_object(
        pod() | {"spec": {"containers": containers(50, volumeMounts=mounts), "volumes": volumes}}
    )
    verdict = Engine().validate(api.ValidateRequest(object=sent)).verdict
    assert [each.pointer for each in verdict.violations] == [
        f"/spec/containers/{n}/volumeMounts/1/name" for n in range(50)
    ]
    assert len(moves) == 50


def test_excusing_is_charged_for_each_volume_that_it_looks_at():
    spec = {
        "containers": containers(500, volumeDevices=[{"name": "v499", "devicePath": "/a"}]),
        "volumes": [{"name": f"v{n}"} for n in range(500)],
    }
    request = api.ValidateRequest(
        object=kube_object(pod() | {"spec": spec}), options={"whole": False}
    )
    assert rules_of(Engine().validate(request).verdict) == []
    with pytest.raises(OverLimit, match="--max-object-steps"):
        Engine(Limits(object_steps=200_000)).validate(request)


def in_envelope(kind, message):
    header = {"api_version": "v1", "kind": kind}
    envelope = Envelope(type_meta=header, raw=message.SerializeToString())
    return api.KubeObject(kubernetes_protobuf=b"k8s\0" + envelope.SerializeToString())


def listed(kind, message, count):
    return in_envelope(f"{kind}List", ObjectList(items=[message.SerializeToString()] * count))


def fit_onto(*cluster):
    request = api.FitRequest(object=kube_object(pod()), cluster=cluster)
    return Engine(Limits(request_steps=200_000)).fit(request)


DENSE_POD = Pod(spec={"containers": [{}] * 5000})
COSTLY_CLUSTERS = {
    "a list of dense Pods": [listed("Pod", DENSE_POD, 20)],
    "dense Pods": [in_envelope("Pod", DENSE_POD)] * 20,
    "empty Pods": [listed("Pod", Pod(), 5000)],
    "a long kind that each item inherits": [
        kube_object({"apiVersion": "v1", "kind": "a" * 100_000 + "List", "items": [{}] * 200})
    ],
}


@pytest.mark.parametrize("cluster", COSTLY_CLUSTERS.values(), ids=COSTLY_CLUSTERS)
def test_a_cluster_is_charged_for_what_it_expands_to(cluster):
    with pytest.raises(RequestError, match="steps or more, over the limit of 200,000"):
        fit_onto(*cluster)


def test_as_many_bytes_of_a_sparse_cluster_pass():
    sparse = Pod(spec={"containers": [{"image": "a" * 10_000}]})
    assert fit_onto(listed("Pod", sparse, 20)).outcome == api.FIT_OUTCOME_DOES_NOT_FIT


def test_a_reply_is_charged_for_the_names_that_it_repeats():
    def resource(kind, **spec):
        return NODE | {"apiVersion": "resource.k8s.io/v1", "kind": kind, "spec": spec}

    def fit(pool):
        room = {"status": {"allocatable": {"pods": "1"}}}
        nodes = [NODE | room | {"metadata": {"name": f"n{n}"}} for n in range(100)]
        pool = {"name": pool, "resourceSliceCount": 1}
        shared = resource(
            "ResourceSlice", driver="a.io", allNodes=True, pool=pool, devices=[{"name": "a"}]
        )
        asked = {"requests": [{"name": "a", "exactly": {"deviceClassName": "a"}}]}
        request = api.FitRequest(
            object=kube_object(resource("ResourceClaim", devices=asked)),
            cluster=map(kube_object, [*nodes, resource("DeviceClass"), shared]),
        )
        return Engine(Limits(request_steps=200_000)).fit(request)

    assert len(fit("a").feasible) == 100
    with pytest.raises(RequestError, match="steps or more, over the limit of 200,000"):
        fit("a" * 50_000)


def test_nodes_to_rank_are_charged_for_what_they_expand_to():
    dense = Node(metadata={"name": "a"}, spec={"taints": [{}] * 5000})
    request = api.RankNodesRequest(object=kube_object(pod()), nodes=[listed("Node", dense, 20)])
    with pytest.raises(RequestError, match="steps or more, over the limit of 200,000"):
        Engine(Limits(request_steps=200_000)).rank_nodes(request)


def test_the_namespace_is_charged_for_each_item_of_a_batch():
    request = batch(*[pod()] * 10)
    request.options.namespace = "a" * 500_000
    results = Engine(Limits(request_steps=200_000)).validate_batch(request).results
    assert results[0].HasField("verdict") and "over the limit" in results[-1].failure.message


def test_a_message_is_measured_before_it_is_parsed():
    def parse(**device):
        devices = {"spec": {"devices": [device] * (100_000 // (1 + len(str(device))))}}
        data = api.ValidateRequest(object={"resource_slice": devices}).SerializeToString()
        return parse_request(api.ValidateRequest, data, 2_000_000, never_cancel)

    assert parse(name="a" * 60).object.resource_slice.spec.devices
    with pytest.raises(RequestError, match="or more once parsed, over the limit of 2,000,000"):
        parse()


@pytest.mark.parametrize(
    "field", [b"\x0a\x00", b"\x78\x81\x01", b"\x7d1234", b"\x7912345678", b"\x7a\x81\x00a"]
)
def test_the_fields_of_a_long_message_are_counted_before_protobuf_lists_them(field):
    def parse(count):
        padding = api.ValidateBatchRequest(options={"namespace": "a" * 4_000_000})
        data = padding.SerializeToString() + field * count
        return parse_request(api.ValidateBatchRequest, data, 25_600_000, never_cancel)

    assert len(parse(99_999).options.namespace) == 4_000_000
    with pytest.raises(RequestError, match="or more once parsed"):
        parse(100_000)


def leave(steps):
    raise Abandoned


def leave_late():
    """Once the objects have been opened, and some are judged."""
    checkpoints = count()
    return lambda steps: next(checkpoints) > 25 and leave(steps)


FAULTY = ["a: [", "a: *b", '{"a": ', "{{ a }}", "- " * 200, "[" * 200, "a: 1\n---\nb: 2", ""]
FAILING_CALLS = {
    "unreadable items": lambda: Engine().validate_batch(batch(*FAULTY)),
    "unreadable bytes": lambda: Engine().validate(
        api.ValidateRequest(object={"kubernetes_protobuf": b"k8s\0\xff"})
    ),
    "a failing item": lambda: Engine().validate_batch(
        api.ValidateBatchRequest(items=[{"object": kube_object(pod()), "subresource": "a"}])
    ),
    "an abandoned batch": lambda: Engine().validate_batch(batch(LONG), leave),
    "an abandoned review": lambda: Engine().review(
        api.ReviewRequest(objects=[kube_object(pod())] * 200), leave_late()
    ),
    "too much work": lambda: Engine(Limits(request_steps=99)).validate_batch(batch(LONG)),
    "an unreadable node": lambda: Engine().rank_nodes(
        api.RankNodesRequest(nodes=[kube_object("a: [")])
    ),
    "an unreadable snapshot": lambda: Engine().fit(
        api.FitRequest(cluster=[kube_object(json.dumps(NODE)[:-1])])
    ),
}


def garbage_of(call):
    gc.freeze()  # Only what the call makes is looked at.
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        with suppress(Abandoned, RequestError):
            call()
        gc.collect()
        return list(gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.unfreeze()


@pytest.mark.parametrize("call", FAILING_CALLS.values(), ids=FAILING_CALLS)
def test_a_failure_leaves_no_cycle_that_holds_its_request(call):
    frames = [each.f_code for each in garbage_of(call) if isinstance(each, FrameType)]
    assert [code for code in frames if "kubeverdict" in code.co_filename] == []


@pytest.mark.parametrize(
    ("cluster", "asked"),
    [
        (clusters.with_pods, clusters.urgent_pod),
        (clusters.with_volumes, clusters.mounting_pod),
        (clusters.with_devices, clusters.claiming_pod),
    ],
)
def test_a_fit_leaves_no_cycle_that_holds_its_cluster(cluster, asked):
    request = api.FitRequest(object=kube_object(asked("a")), cluster=map(kube_object, cluster(3)))
    assert not any(type(each) is Cluster for each in garbage_of(lambda: Engine().fit(request)))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_lists_inside_a_map_are_read_and_charged(form):
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": "a", "extra": {"scopes": ["a"] * 3000}},
    }
    request = api.ValidateRequest(object=form(review))
    assert not any(
        rule.startswith("decode.") for rule in rules_of(Engine().validate(request).verdict)
    )
    with pytest.raises(OverLimit):
        Engine(Limits(object_steps=1000)).validate(request)
