"""An answer names the kinds that a server may not list, where they could change it."""

import pytest

from kubeverdict.engine import Engine
from kubeverdict.live.kinds import VERSIONS_OF
from kubeverdict.live.models import model_of
from kubeverdict.live.view import View
from kubeverdict.v1 import service_pb2 as api
from tests.scheduling.clusters import node, pod, workload
from tests.support import kube_object

OPENING = "Kinds that whoever read the cluster may not list: "
FORBIDDEN = [
    *("CSINode", "CustomResourceDefinition", "LimitRange", "PodDisruptionBudget"),
    *("ResourceQuota", "Service", "ValidatingWebhookConfiguration"),
]
OF_A_POD = "LimitRange, ResourceQuota, ValidatingWebhookConfiguration."
URGENT = {
    "apiVersion": "scheduling.k8s.io/v1",
    "kind": "PriorityClass",
    "metadata": {"name": "urgent"},
    "value": 9,
}


@pytest.fixture
def view():
    view = View(VERSIONS_OF, 2**30)
    busy = pod("busy", on="n", needs={"cpu": "4"}, meta={"namespace": "default"})
    for each in (node("n"), busy, URGENT):
        view.put(each["kind"], *model_of(each))
    for kind in FORBIDDEN:
        view.forbid(kind)
    return view


def named(answer):
    return [each.removeprefix(OPENING) for each in answer.not_considered if OPENING in each]


def verdict_on(view, obj, *cluster):
    request = api.ValidateRequest(object=kube_object(obj), cluster=map(kube_object, cluster))
    return Engine(cluster=view.state().cluster).validate(request).verdict


VERDICTS = {
    "a workload": (workload(), [OF_A_POD]),
    "one that is invalid anyway": (workload(replicas=-1), []),
    "in a namespace": (
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}},
        ["ResourceQuota, ValidatingWebhookConfiguration."],
    ),
    "in none": (URGENT, ["ValidatingWebhookConfiguration."]),
    "custom": ({"apiVersion": "example.com/v1", "kind": "Widget"}, ["CustomResourceDefinition."]),
}


@pytest.mark.parametrize(("obj", "kinds"), VERDICTS.values(), ids=VERDICTS)
def test_a_verdict(view, obj, kinds):
    assert named(verdict_on(view, obj)) == kinds


def test_not_once_the_server_or_the_caller_has_listed_it(view):
    view.put_all("LimitRange", [])
    quotas = {"apiVersion": "v1", "kind": "ResourceQuotaList", "items": []}
    assert named(verdict_on(view, pod(), quotas)) == ["ValidatingWebhookConfiguration."]


FITS = {
    "plain": (pod(), []),
    "evicting": (pod(needs={"cpu": "1"}, priorityClassName="urgent"), ["PodDisruptionBudget."]),
    "with a claim": (
        pod(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "a"}}]),
        ["CSINode."],
    ),
}


@pytest.mark.parametrize(("obj", "kinds"), FITS.values(), ids=FITS)
def test_a_fit(view, obj, kinds):
    reply = Engine(cluster=view.state().cluster).fit(api.FitRequest(object=kube_object(obj)))
    assert named(reply) == [OF_A_POD, *kinds]


def test_why(view):
    reply = Engine(cluster=view.state().cluster).review(api.ReviewRequest(why={}))
    assert named(reply.why) == [
        "CSINode, LimitRange, PodDisruptionBudget, ResourceQuota, ValidatingWebhookConfiguration."
    ]
