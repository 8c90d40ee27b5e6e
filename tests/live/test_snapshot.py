"""A trimmed object holds nothing private, and gives the answers of the whole one."""

import json

import pytest

from bench import clusters
from kubeverdict.engine import Engine
from kubeverdict.live.snapshot import trimmed
from kubeverdict.v1 import service_pb2 as api
from tests.support import kube_object

PRIVATE = "hunter2"


def cut(obj):
    return trimmed(obj, obj["apiVersion"], obj["kind"])


def why(*cluster):
    request = api.ReviewRequest(cluster=map(kube_object, cluster), why=api.WhyQuestion())
    return Engine().review(request).why


def test_free_text_goes_and_its_template_stays_valid():
    [workload], node = clusters.release(1, replicas=1), clusters.realistic_node(0)
    spec = workload["spec"]["template"]["spec"]
    spec["securityContext"] = {"windowsOptions": {"gmsaCredentialSpec": PRIVATE}}
    spec["volumes"] = [
        {"name": "a", "gitRepo": {"repository": f"https://me:{PRIVATE}@example.com"}},
        {"name": "b", "flexVolume": {"driver": "d", "options": {"key": PRIVATE}}},
        {"name": "c", "csi": {"driver": "d", "volumeAttributes": {"key": PRIVATE}}},
    ]
    assert PRIVATE not in json.dumps(cut(workload))
    answer = why(node, cut(workload))
    assert answer == why(node, workload)
    assert [each.reason.rule for each in answer.stuck[0].causes] == ["why.controller.silent"]


@pytest.mark.parametrize(("phase", "is_kept"), [("Pending", True), ("Running", False)])
def test_only_a_pending_pod_keeps_its_messages(phase, is_kept):
    pod, node = clusters.realistic_pod(0, nodes=1), clusters.realistic_node(0)
    waiting = {"reason": "RunContainerError", "message": f"exec: {PRIVATE}: not found"}
    pod["status"]["phase"] = phase
    pod["status"]["containerStatuses"][0]["state"] = {"waiting": waiting}
    assert (PRIVATE in json.dumps(cut(pod))) == is_kept
    assert why(node, cut(pod)) == why(node, pod)
