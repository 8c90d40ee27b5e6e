"""Which Pods a quota's scope takes for BestEffort. kube-apiserver 1.34.3 decided the first."""

import pytest

from bench.objects import manifest
from tests.support import judge

CONTAINER = {"name": "a", "image": "a", "resources": {"requests": {"cpu": "1"}}}
FULL = manifest(
    "v1", "ResourceQuota", {"hard": {"pods": "0"}, "scopes": ["NotBestEffort"]}, name="q"
)


@pytest.mark.parametrize(
    ("own", "rules"),
    [({"resources": {"requests": {}, "limits": {}}}, []), ({}, ["admission.quota.exceeded"])],
)
def test_a_pods_own_resources_decide_even_if_they_are_empty(own, rules):
    pod = manifest("v1", "Pod", {"containers": [CONTAINER], **own}, name="a")
    assert [each.rule for each in judge(pod, cluster=[FULL]).violations] == rules
