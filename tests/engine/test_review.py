"""The call Review, and the other calls as views of the same pipeline."""

import json
from itertools import permutations

import pytest
import yaml

from kubeverdict.applying.stored import LAST_APPLIED
from kubeverdict.engine import Engine, Limits, Observers, RequestError
from kubeverdict.engine.kinds import KINDS
from kubeverdict.engine.lifecycle import Lifecycle
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.pods.controllers import spec_of
from tests.conformance.forms import FORMS, as_typed
from tests.engine.test_snapshots import listed
from tests.scheduling.allocation import objects as devices
from tests.scheduling.clusters import node, pod, workload
from tests.support import judge, kube_object

VALID, INVALID, UNSUPPORTED = api.OUTCOME_VALID, api.OUTCOME_INVALID, api.OUTCOME_UNSUPPORTED
WIDGET = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "web"}}
USER = pod("user", resourceClaims=devices.named("used"))
CLAIM = devices.claim(devices.request(), name="used")
CLUSTER = [node("a"), devices.slice_("a", devices.gpus(1))]


def review(*objects, cluster=(), old=(), engine=None, **asked):
    lists = {"objects": objects, "cluster": cluster, "old_objects": old}
    request = api.ReviewRequest(**{k: map(kube_object, v) for k, v in lists.items()}, **asked)
    return (engine or Engine()).review(request).results


def outcomes(results):
    return [result.verdict.outcome for result in results]


def rollout(**spec):
    template = {"spec": pod(**spec)["spec"]}
    header = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    header["metadata"] = {"name": "a", "generation": 7}
    return header | {"spec": {"replicas": 3, "template": template}}


def test_streams_and_lists_are_opened_and_each_object_is_named():
    stream = "a: [\n---\n" + yaml.dump(listed(pod("A"), WIDGET))
    results = review(stream, as_typed(pod("b", meta={"namespace": "shop"})), "")
    assert [(r.origin, r.kind, r.namespace, r.name, r.verdict.outcome) for r in results] == [
        ("objects[0]", "", "", "", INVALID),
        ("objects[0].items[0]", "Pod", "", "A", INVALID),
        ("objects[0].items[1]", "Widget", "", "web", UNSUPPORTED),
        ("objects[1]", "Pod", "shop", "b", VALID),
        ("objects[2]", "", "", "", INVALID),
    ]
    lines = stream.splitlines()
    assert lines[results[1].verdict.violations[0].line - 1] == "    name: A"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (json.dumps(listed(listed(pod()))), "kubectl.list.nested"),
        (f"--- {json.dumps(pod())}", "kubectl.separator.alone"),
        (yaml.dump(pod("A")) + yaml.dump(WIDGET), "kubectl.documents.appended"),
    ],
)
def test_what_kubectl_refuses(text, rule):
    assert [each.rule for r in review(text) for each in r.verdict.violations] == [rule]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_object_gets_the_verdict_that_it_gets_alone(form):
    new, old = form(pod(hostname="b")), form(pod(hostname="a"))
    [update], [create] = review(new, old=[form(pod("other")), old]), review(new)
    assert (update.operation, update.verdict) == ("update", judge(new, old))
    assert (create.operation, create.verdict) == ("create", judge(new))
    assert outcomes([update, create]) == [INVALID, VALID]


def test_an_old_object_in_another_namespace_gets_a_note():
    [result] = review(pod(), old=[pod(meta={"namespace": "shop"})])
    assert result.operation == "create" and 'has its name in "shop"' in result.note


def test_apply_keeps_what_the_file_never_set():
    stored = pod(on="a", meta={"uid": "1"})
    assert outcomes([*review(pod(), old=[stored]), *review(pod(), old=[stored], apply=True)]) == [
        INVALID,
        VALID,
    ]


@pytest.mark.parametrize("order", list(permutations([USER, CLAIM, devices.device_class()])))
def test_accepted_objects_join_the_cluster_in_any_order(order):
    by_kind = {r.kind: r for r in review(*order, cluster=CLUSTER, fit=True)}
    [fit] = by_kind.pop("Pod").fits
    assert [each.device for each in fit.response.feasible[0].devices] == ["gpu-0"]
    assert [(r.verdict.outcome, len(r.fits)) for r in by_kind.values()] == [(VALID, 0)] * 2


def test_a_refused_object_does_not_join():
    refused = devices.device_class() | {"unknown": 1}
    user, _, _ = review(USER, CLAIM, refused, cluster=CLUSTER, fit=True)
    assert user.fits[0].response.outcome == api.FIT_OUTCOME_DOES_NOT_FIT


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_only_a_claim_that_nothing_uses_is_fitted(form):
    spare = devices.claim(devices.request(), name="spare")
    objects = map(form, [CLAIM, spare, workload(resourceClaims=devices.named("used"))])
    results = review(*objects, cluster=[*CLUSTER, devices.device_class()], fit=True)
    assert [len(result.fits) for result in results] == [0, 1, 1]


def test_a_fit_is_that_of_the_call_fit():
    asked = {"cluster": [kube_object(node("a"))], "replicas": 9}
    sent = kube_object(workload(needs={"cpu": "1"}))
    [result] = review(sent, fit=True, **asked)
    assert result.fits[0].response == Engine().fit(api.FitRequest(object=sent, **asked))
    assert (result.verdict.outcome, result.fits[0].response.placed) == (VALID, 4)


def test_a_custom_resource_is_judged_and_fitted_by_its_templates():
    sound, faulty = rollout(needs={"cpu": "2"}), rollout(restartPolicy="Often")
    fitted, refused = review(sound, faulty, cluster=[node("a")], fit=True)
    [fit] = fitted.fits
    assert (fit.pod_template, fit.response.replicas, fit.response.placed) == ("spec.template", 3, 2)
    assert (fitted.verdict, refused.verdict) == (judge(sound), judge(faulty))
    assert (fitted.verdict.partial, fitted.verdict.condition.status) == (True, "True")
    assert refused.verdict.condition.observed_generation == 7
    alone = Engine().fit(api.FitRequest(object=kube_object(sound))).verdict
    assert alone.outcome == UNSUPPORTED and "Review" in alone.condition.message
    assert refused.verdict.violations[0].pointer == "/spec/template/spec/restartPolicy"


def test_the_caller_may_say_where_templates_are():
    trial = rollout(restartPolicy="Often") | {"kind": "Trial"}
    verdicts = judge(trial), judge(trial, pod_templates=["Trial=spec.template"])
    assert [verdict.outcome for verdict in verdicts] == [UNSUPPORTED, INVALID]


def test_the_nodes_of_the_cluster_give_every_call_its_version():
    newer = node("a")
    newer["status"]["nodeInfo"] = {"kubeletVersion": "v1.36.1"}
    sent, cluster, engine = kube_object(pod()), [kube_object(newer)], Engine()
    change = api.ValidateUpdateRequest(object=sent, old_object=sent, cluster=cluster)
    batch = api.ValidateBatchRequest(items=[{"object": sent}], cluster=cluster)
    answers = [
        engine.validate(api.ValidateRequest(object=sent, cluster=cluster)),
        engine.validate_update(change),
        *engine.validate_batch(batch).results,
        *review(sent, cluster=cluster),
    ]
    assert [each.verdict.kubernetes_version for each in answers] == ["1.36"] * 4
    assert engine.validate(api.ValidateRequest(object=sent)).verdict.kubernetes_version == "1.34"


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"old": [pod(), pod()]}, "twice, at old_objects[0]:1 and old_objects[1]:1"),
        ({"old": [pod(hostname=1)]}, "the old object in old_objects[0] cannot be read"),
        ({"old": [as_typed(pod())], "apply": True}, "only as JSON or YAML"),
        (
            {"old": [pod(meta={"annotations": {LAST_APPLIED: '{"a":' * 500 + "1" + "}" * 500}})]}
            | {"apply": True},
            "is no JSON object",
        ),
    ],
)
def test_one_objects_fault_fails_no_other(asked, words):
    failed, other = review(pod(), pod("other"), **asked)
    assert (failed.failure.code, other.verdict.outcome) == (3, VALID)
    assert words in failed.failure.message


def test_a_bug_in_one_object_is_no_verdict(monkeypatch):
    monkeypatch.setattr(Lifecycle, "update", lambda *_, **__: 1 / 0)
    bugs = []
    engine = Engine(observers=Observers(on_bug=bugs.append))
    failed, other = review(pod(), pod("other"), old=[pod()], engine=engine)
    assert (failed.failure.code, other.verdict.outcome, len(bugs)) == (13, VALID, 1)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"subresource": "scale"}, "^subresource: "),
        ({"subresource": "status", "apply": True}, "^subresource: does not go"),
        ({"replicas": 2}, "^replicas: "),
        ({"old": [listed({"metadata": {}})]}, r"^old_objects\[0\].items\[0\]: "),
        ({"cluster": [""]}, r"^cluster\[0\]: holds no object"),
        ({"options": {"pod_templates": ["Trial"]}}, "^options.pod_templates: write KIND=PATH"),
    ],
)
def test_faulty_requests(asked, words):
    with pytest.raises(RequestError, match=words):
        review(pod(), **asked)


@pytest.mark.parametrize(
    "sent", ["---\n" * 50_000, "{}" * 50_000, listed(*[{}] * 5000)], ids=["parts", "JSON", "items"]
)
def test_opening_is_charged_to_the_request(sent):
    with pytest.raises(RequestError, match="over the limit of 100,000"):
        review(sent, engine=Engine(Limits(request_steps=100_000)))


def test_once_a_request_is_over_its_limit_the_objects_that_are_left_are_not_read():
    items = [{"object": kube_object(pod())}] * 100 + [{"object": {}}]
    response = Engine(Limits(request_steps=2000)).validate_batch(
        api.ValidateBatchRequest(items=items)
    )
    assert "over the limit of 2,000" in response.results[-1].failure.message


def test_a_merge_is_charged_for_each_item_that_patches_the_same_one():
    def with_env(names):
        return {"name": "a", "env": [{"name": f"v{name}"} for name in names]}

    old = pod(meta={"uid": "1"}, containers=[with_env(range(2000)), *[with_env([0])] * 199])
    new = pod(containers=[with_env([f"x{number}"]) for number in range(200)])
    [result] = review(new, old=[old], apply=True, engine=Engine(Limits(request_steps=500_000)))
    assert "over the limit of 500,000" in result.failure.message


@pytest.mark.parametrize("kind", [k for k in KINDS if k.pod_spec is not None], ids=str)
def test_a_row_finds_the_pod_spec_that_the_controllers_use(kind):
    assert spec_of(kind.model())[1] == kind.pod_spec
