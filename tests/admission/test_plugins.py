"""What the recorded cases cannot show: our words, and clusters that are only partly in sight."""

import pytest
import yaml

from kubeverdict.engine import RequestError
from kubeverdict.v1 import service_pb2 as api
from tests.admission.objects import (
    limit_range,
    listed,
    namespace,
    quota,
    review,
    said,
    thing,
    volume_claim,
    weights,
)
from tests.scheduling.clusters import container, pod, workload
from tests.support import found, judge

ROOT = {"securityContext": {"runAsUser": 0}}
PRIVILEGED = {"containers": [container(securityContext={"privileged": True})]}
ADMIN = {"name": "all", "exactly": {"deviceClassName": "gpu", "adminAccess": True}}
ADMIN_CLAIM = {
    "apiVersion": "resource.k8s.io/v1",
    "kind": "ResourceClaim",
    "metadata": {"name": "watch", "namespace": "default"},
    "spec": {"devices": {"requests": [ADMIN]}},
}


@pytest.mark.parametrize(
    ("value", "other", "rule"),
    [
        (pod(meta={"namespace": "shops"}), thing("Namespace", "shop"), "namespace"),
        (pod(serviceAccountName="shops"), thing("ServiceAccount", "shop"), "service_account"),
        (pod(priorityClassName="shops"), thing("PriorityClass", "shop", value=1), "priority"),
        (
            pod(runtimeClassName="shops"),
            thing("RuntimeClass", "shop", handler="a"),
            "runtime_class",
        ),
    ],
)
def test_only_what_is_listed_can_be_missing(value, other, rule):
    assert judge(value, cluster=[other]).outcome == api.OUTCOME_VALID
    verdict = judge(value, cluster=[listed(other["kind"], other)])
    assert weights(verdict) == [(f"{rule}.missing", "error")]
    assert verdict.violations[0].message.endswith('did you mean "shop"?')


def test_a_default_reaches_each_container_that_shares_a_yaml_anchor():
    resources = {"limits": {"cpu": "1"}, "requests": {"memory": "1Gi"}}
    containers = [container(name=name) | {"resources": resources} for name in "ab"]
    text = yaml.safe_dump(pod(containers=containers))
    assert "*id001" in text
    verdict = judge(text, cluster=[limit_range(default={"memory": "384Mi"})])
    assert ['LimitRange "house"' in each.message for each in verdict.violations] == [True, True]


def test_every_plugin_that_refuses_is_named():
    cluster = [namespace(enforce="baseline"), listed("PriorityClass"), quota({"pods": "0"})]
    value = pod(priorityClassName="high", **PRIVILEGED)
    assert found(
        judge(
            value,
            cluster=[
                *cluster,
                limit_range(min={"cpu": "1"}, max={"memory": "1Gi"}),
            ],
        ).violations
    ) == [
        ("spec.priorityClassName", "admission.priority.missing"),
        ("spec.containers[0].securityContext.privileged", "admission.pod_security.privileged"),
        ("metadata.name", "admission.quota.exceeded"),
    ]


def test_a_default_limit_is_traced_to_its_range():
    cluster = [limit_range(default={"memory": "384Mi"})]
    verdict = judge(workload(needs={"memory": "2Gi"}), cluster=cluster)
    assert said(verdict) == [
        (
            "spec.template.spec.containers[0].resources.requests",
            'no Pod would be created: the limit 384Mi comes from the LimitRange "house", and is '
            "below this request for 2Gi of memory; state a limit, or lower the request",
        )
    ]
    assert verdict.warnings[0].pointer.endswith("/requests/memory")
    assert not judge(workload(needs={"memory": "2Gi"}), cluster=cluster, whole=False).warnings


def test_a_default_that_passes_a_quota_is_traced_too():
    verdict = judge(pod(), cluster=[limit_range(default={"cpu": "2"}), quota({"limits.cpu": "1"})])
    assert said(verdict)[0][1].endswith('this needs 2; this comes from the LimitRange "house"')


def test_stray_overhead_is_refused_only_where_classes_are_listed():
    value, rule = pod(overhead={"cpu": "1"}), "runtime_class.overhead"
    assert weights(judge(value)) == [(rule, "warns")]
    assert weights(judge(workload(overhead={"cpu": "1"}))) == [(rule, "warns")]
    assert weights(judge(value, cluster=[listed("RuntimeClass")])) == [(rule, "error")]
    assert weights(judge(pod(overhead={"cpu": "1"}, runtimeClassName="unseen"))) == []
    assert weights(judge(pod(overhead={}), cluster=[listed("RuntimeClass")])) == [(rule, "error")]
    assert weights(judge(workload(overhead={}), cluster=[listed("RuntimeClass")])) == []


def test_a_fault_in_a_merged_toleration_points_at_the_one_that_was_sent():
    wide = {"key": "a", "operator": "Exists"}
    runtime = thing("RuntimeClass", "kata", handler="a", scheduling={"tolerations": [wide]})
    tolerations = [{"key": "a", "value": "b"}, {"key": "c", "effect": "Never"}]
    [fault] = judge(
        pod(runtimeClassName="kata", tolerations=tolerations), cluster=[runtime]
    ).violations
    assert (fault.field, fault.pointer) == (
        "spec.tolerations[0].effect",
        "/spec/tolerations/1/effect",
    )


def test_a_mirror_pod_has_no_account():
    meta, cluster = (
        {"annotations": {"kubernetes.io/config.mirror": "a"}},
        [listed("ServiceAccount")],
    )
    assert weights(judge(pod(on="a", meta=meta), cluster=cluster)) == []
    verdict = judge(pod(on="a", meta=meta, serviceAccountName="web"), cluster=cluster)
    assert weights(verdict) == [("service_account.mirror", "error")]


@pytest.mark.parametrize(
    ("allows", "expected"), [(True, []), (False, [("storage_class.expansion", "error")])]
)
def test_a_claim_grows_only_if_its_class_allows_it(allows, expected):
    fast = thing("StorageClass", "fast", provisioner="a.io/b", allowVolumeExpansion=allows)
    old, new = (
        volume_claim(size=size, storageClassName="fast") | {"status": {"phase": "Bound"}}
        for size in ("1Gi", "2Gi")
    )
    assert weights(judge(new, old, cluster=[fast])) == expected
    assert weights(judge(new, old)) == []
    assert weights(judge(new, old, cluster=[listed("StorageClass")])) != []


def test_admin_access_needs_its_label_where_the_namespace_is_in_sight():
    labelled = thing(
        "Namespace", "default", {"labels": {"resource.kubernetes.io/admin-access": "true"}}
    )
    assert [each.rule for each in judge(ADMIN_CLAIM).warnings] == ["request.admin_access.namespace"]
    assert not judge(ADMIN_CLAIM, cluster=[labelled]).warnings
    assert found(judge(ADMIN_CLAIM, cluster=[namespace()]).violations) == [
        ("spec.devices.requests[0].adminAccess", "admission.admin_access.unlabelled")
    ]


def test_pod_security_names_the_fields_to_add():
    policy = 'Pod Security restricted, which the namespace "default" enforces, needs'
    to_pod = "add it to the Pod's securityContext, or to that of each container"
    assert said(judge(pod(), cluster=[namespace(enforce="restricted")])) == [
        (
            "spec.containers[0].securityContext.allowPrivilegeEscalation",
            f"{policy} allowPrivilegeEscalation: false in each container's securityContext",
        ),
        (
            "spec.containers[0].securityContext.capabilities.drop",
            f"{policy} capabilities: {{drop: [ALL]}} in each container's securityContext",
        ),
        ("spec.securityContext.runAsNonRoot", f"{policy} runAsNonRoot: true; {to_pod}"),
        (
            "spec.securityContext.seccompProfile",
            f"{policy} seccompProfile: {{type: RuntimeDefault}}, or a Localhost one; {to_pod}",
        ),
    ]


@pytest.mark.parametrize(
    ("value", "cluster", "options", "expected"),
    [
        (pod(**PRIVILEGED), [], {}, None),
        (pod(**PRIVILEGED), [], {"pod_security": "baseline"}, "error"),
        (pod(**PRIVILEGED), [namespace()], {"pod_security": "baseline"}, None),
        (pod(**PRIVILEGED), [namespace(warn="baseline")], {}, "warns"),
        (pod(**PRIVILEGED), [namespace(audit="baseline")], {}, None),
        (pod(**PRIVILEGED), [namespace(warn="Baseline")], {}, None),
        (workload(**PRIVILEGED), [], {"pod_security": "baseline"}, "stops"),
        (workload(replicas=0, **PRIVILEGED), [], {"pod_security": "baseline"}, "warns"),
        (
            workload("Job", own={"suspend": True}, **PRIVILEGED),
            [],
            {"pod_security": "baseline"},
            "warns",
        ),
        (workload(**PRIVILEGED), [], {"pod_security": "restricted", "whole": False}, "stops"),
    ],
)
def test_how_much_a_failed_check_weighs(value, cluster, options, expected):
    wanted = [("pod_security.privileged", expected)] if expected else []
    assert weights(judge(value, cluster=cluster, **options)) == wanted


@pytest.mark.parametrize(("fragment", "start"), [("PodSpec", ""), ("PodTemplateSpec", "spec.")])
def test_a_fragment_meets_the_level_too(fragment, start):
    value = {"spec": PRIVILEGED} if start else PRIVILEGED
    [(field, _)] = said(judge(value, fragment=fragment, pod_security="baseline"))
    assert field == f"{start}containers[0].securityContext.privileged"


@pytest.mark.parametrize(("version", "is_refused"), [("1.34", True), ("1.35", False)])
def test_root_in_a_user_namespace(version, is_refused):
    verdict = judge(
        pod(hostUsers=False, **ROOT), pod_security="restricted", kubernetes_version=version
    )
    assert (("pod_security.run_as_user", "error") in weights(verdict)) == is_refused


def test_an_unknown_level_is_a_faulty_request():
    with pytest.raises(RequestError, match='privileged, baseline or restricted, not "strict"'):
        judge(pod(), pod_security="strict")


def test_a_bad_label_is_refused_with_no_cluster_unless_it_was_there():
    bad = namespace(enforce="strict")
    assert (
        weights(judge(bad)) == weights(judge(bad, namespace())) == [("pod_security.label", "error")]
    )
    assert weights(judge(bad, bad)) == []


def test_a_namespace_of_the_release_has_its_default_account():
    cluster = [listed("Namespace"), listed("ServiceAccount")]
    value = pod(meta={"namespace": "shop"})
    assert list(map(weights, review(value, namespace("shop"), cluster=cluster))) == [[], []]


def test_to_apply_a_namespace_again_does_not_end_its_deletion():
    leaving = namespace() | {"status": {"phase": "Terminating"}}
    verdict, _ = review(pod(), namespace(), cluster=[leaving])
    assert weights(verdict) == [("namespace.terminating", "error")]


@pytest.mark.parametrize(
    "unreadable",
    [
        quota({"cpu": "lots"}),
        limit_range(max={"cpu": "lots"}),
        thing("PriorityClass", "high", value="high"),
        thing("RuntimeClass", "kata", overhead={"podFixed": {"cpu": "lots"}}),
    ],
    ids=lambda each: each["kind"],
)
def test_what_cannot_be_read_in_the_cluster_is_named(unreadable):
    with pytest.raises(
        RequestError, match=f"{unreadable['kind']}.*{unreadable['metadata']['name']}"
    ):
        judge(pod(), cluster=[unreadable])


def test_huge_amounts_are_compared_without_being_written_out():
    cluster = [quota({"requests.cpu": "1e2000000000"}), limit_range(max={"memory": "1Gi"})]
    value = pod(
        containers=[container(resources={"limits": {"cpu": "1", "memory": "1e2000000000"}})]
    )
    assert weights(judge(value, cluster=cluster)) == [("limit_range.max", "error")]


def test_an_update_inherits_only_a_preemption_policy_that_it_leaves_out():
    old = pod(meta={"uid": "1"}, preemptionPolicy="PreemptLowerPriority")
    assert not judge(pod(), old).violations
    emptied = judge(pod(preemptionPolicy=""), old)
    assert "spec.preemptionPolicy" in [each.field for each in emptied.violations]
