"""Webhooks and policies are not run. Those that match are named."""

import pytest

from kubeverdict.budget import Budget
from kubeverdict.engine.clusters import ClusterReader
from kubeverdict.engine.forwarding import cluster_to_send
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.opening import Opener
from tests.admission.objects import namespace
from tests.differential.admission.clusters import manifest
from tests.scheduling.clusters import fit, node, pod, workload
from tests.support import judge, kube_object

GROUP = "admissionregistration.k8s.io/v1"
ON_PODS = {
    "operations": ["CREATE"],
    "apiGroups": [""],
    "apiVersions": ["v1"],
    "resources": ["pods"],
}
MESH = {"namespaceSelector": {"matchLabels": {"mesh": "on"}}}
ELSEWHERE = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "other"}}}
POLICY = manifest(
    GROUP,
    "ValidatingAdmissionPolicy",
    "tags",
    spec={"matchConstraints": {"resourceRules": [ON_PODS]}},
)


def injector(rule=(), **fields):
    webhook = {"name": "inject.example.com", "rules": [ON_PODS | dict(rule)], **fields}
    return manifest(GROUP, "MutatingWebhookConfiguration", "mesh", webhooks=[webhook])


def binding(action="Deny", **match):
    spec = {"policyName": "tags", "validationActions": [action], "matchResources": match}
    return manifest(GROUP, "ValidatingAdmissionPolicyBinding", "tags", spec=spec)


@pytest.mark.parametrize(
    ("cluster", "is_named"),
    [
        ([injector()], True),
        ([injector({"apiGroups": ["*"], "resources": ["*"]})], True),
        ([injector({"resources": ["pods/status"]})], False),
        ([injector({"operations": ["UPDATE"]})], False),
        ([injector({"scope": "Cluster"})], False),
        ([injector({"apiVersions": ["v2"]})], True),
        ([injector({"apiVersions": ["v2"]}, matchPolicy="Exact")], False),
        ([injector(objectSelector={"matchLabels": {"inject": "yes"}})], False),
        ([injector(**MESH)], True),
        ([injector(**MESH), namespace()], False),
        ([injector(**ELSEWHERE)], False),
        ([POLICY], False),
        ([POLICY, binding()], True),
        ([POLICY, binding("Audit")], False),
        ([POLICY, binding(**ELSEWHERE)], False),
        ([POLICY, binding(excludeResourceRules=[ON_PODS | {"resourceNames": ["new"]}])], False),
    ],
)
def test_which_match(cluster, is_named):
    assert len(judge(pod(), cluster=cluster).not_considered) == is_named


def test_those_of_its_pods_are_named_for_a_workload_and_its_fit():
    note = 'The webhook "inject.example.com" of "mesh", which may change or refuse its Pods.'
    reply = fit(workload(), node("a"), injector())
    assert list(reply.verdict.not_considered) == [note] == reply.not_considered[:1]


def test_a_policy_reaches_a_server():
    sent = [
        kube_object(POLICY),
        kube_object({"apiVersion": "v1", "kind": "List", "items": [binding()]}),
    ]
    documents = Opener(Limits(), Budget()).documents(sent, "cluster")
    forwarded = cluster_to_send(ClusterReader("default", Limits()).read(documents))
    assert list(judge(pod(), cluster=forwarded).not_considered) == [
        'The ValidatingAdmissionPolicy "tags", which may refuse the object.'
    ]


def test_they_are_named_in_their_order_however_they_spell_the_resource():
    spellings = ["*/*", "pods", "services", "*", "pods/*"]
    webhooks = [
        {"name": f"{n}.example.com", "rules": [ON_PODS | {"resources": [name, "secrets"]}]}
        for n, name in enumerate(spellings)
    ]
    cluster = [manifest(GROUP, "MutatingWebhookConfiguration", "mesh", webhooks=webhooks)]
    named = judge(pod(), cluster=cluster).not_considered
    assert [text.split('"')[1][0] for text in named] == ["0", "1", "3", "4"]
