"""How many Pods an object wants, which it replaces, and what the answer says that it left out."""

import pytest

from kubeverdict.v1 import service_pb2 as api
from tests.scheduling.allocation import objects as devices
from tests.scheduling.clusters import (
    HOST,
    ZONE,
    apart,
    fit,
    near,
    node,
    pod,
    spread,
    term,
    workload,
)

ONE_CPU, WEB = {"cpu": "1"}, {"app": "web"}
TAINTED = {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}


def owned_by(kind, name, **fields):
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "1", "controller": True}
    fields = {"labels": WEB, "meta": {"ownerReferences": [owner]}} | fields
    return pod("old", "a", needs={"cpu": "3"}, **fields)


COUNTS = {
    "a Deployment without replicas": (workload(), [node("a")], (1, {"a": 1})),
    "one that is scaled to 0": (workload(replicas=0), [node("a")], (0, {})),
    "each replica holds its resources": (
        workload(replicas=9, needs=ONE_CPU),
        [node("a"), node("b")],
        (9, {"a": 4, "b": 4}),
    ),
    "a Job wants its parallelism": (
        workload("Job", own={"parallelism": 3}),
        [node("a")],
        (3, {"a": 3}),
    ),
    "but no more than its completions": (
        workload("Job", own={"parallelism": 3, "completions": 2}),
        [node("a")],
        (2, {"a": 2}),
    ),
    "a DaemonSet wants the nodes that it selects and tolerates": (
        workload("DaemonSet", needs={"cpu": "2"}, nodeSelector={ZONE: "x"}),
        [
            node("a", "x", unschedulable=True),
            node("b", "x", has=ONE_CPU),
            node("c", "x", **TAINTED),
            node("d", "y"),
        ],
        (2, {"a": 1}),
    ),
    "a Deployment replaces its own Pods": (
        workload(replicas=4, needs=ONE_CPU),
        [node("a"), owned_by("ReplicaSet", "web-5d4f")],
        (4, {"a": 4}),
    ),
    "but not another's with the same labels": (
        workload(replicas=4, needs=ONE_CPU),
        [node("a"), owned_by("ReplicaSet", "web-canary-5d4f")],
        (4, {"a": 1}),
    ),
    "nor those of its namesake in another namespace": (
        workload(replicas=4, needs=ONE_CPU),
        [node("a"), pod("old", "a", needs={"cpu": "3"}, labels=WEB, meta={"namespace": "other"})],
        (4, {"a": 1}),
    ),
    "a Pod replaces itself": (
        pod("old", needs={"cpu": "3"}),
        [node("a"), pod("old", "a", needs={"cpu": "3"})],
        (1, {"a": 1}),
    ),
    "a full zone holds the others back": (
        workload(replicas=9, needs=ONE_CPU, topologySpreadConstraints=[spread()]),
        [node("a", "x"), node("b", "y", has={"cpu": "2"})],
        (9, {"a": 3, "b": 2}),
    ),
}


@pytest.mark.parametrize(("value", "cluster", "expected"), COUNTS.values(), ids=COUNTS)
def test_replicas_and_placement(value, cluster, expected):
    reply = fit(value, *cluster)
    assert (reply.replicas, reply.placement) == expected
    assert (reply.outcome == api.FIT_OUTCOME_FITS) == (reply.placed == reply.replicas)
    assert bool(reply.blockers) == (0 < reply.placed < reply.replicas)


@pytest.mark.parametrize(("version", "feasible"), [("1.37", ["a", "b"]), ("1.38", ["b"])])
def test_an_empty_spread_selector_counts_every_pod_from_1_38(version, feasible):
    asked = pod(topologySpreadConstraints=[spread(labelSelector={})])
    cluster = node("a", "x"), node("b", "y"), pod("other", "a")
    reply = fit(asked, *cluster, kubernetes_version=version)
    assert [each.name for each in reply.feasible] == feasible


def test_a_placement_is_the_spread_rules_of_its_replicas():
    rule = {"topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "minDomains": 3}
    cluster = node("a", "x"), node("b", "y", **TAINTED)
    reply = fit({"spread": [rule]}, *cluster, fragment="Placement", replicas=3)
    assert reply.placement == {"a": 1, "b": 1}
    assert [each.reason.field for each in reply.blockers] == ["spread[0].minDomains"]


BUSY = [node("a", "x"), node("b", "x"), pod("other", "a")]
LEAVING = [node("a"), pod("old", "a", meta={"deletionTimestamp": "2026-01-01T00:00:00Z"})]
LEFT_OUT = {
    "nothing": (workload(replicas=3, topologySpreadConstraints=[spread()]), BUSY, []),
    "no Pods": (pod(), [node("a")], ["Other Pods"]),
    "Pending Pods": (pod(), [*BUSY, pod("waiting")], ["Pending Pods"]),
    "Pods that are leaving": (pod(needs={"cpu": "9"}), LEAVING, ["Terminating Pods"]),
    "their leaving is of no use": (pod(nodeSelector={HOST: "b"}), LEAVING, []),
    "volumes": (
        pod(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]),
        BUSY,
        ["Volume claims"],
    ),
    "another scheduler": (pod(schedulerName="volcano"), BUSY, ['The schedulerName "volcano"']),
    "a priority that is not needed": (pod(priorityClassName="high"), BUSY, []),
    "one that might help": (
        pod(needs={"cpu": "9"}, priorityClassName="high"),
        BUSY,
        ["Preemption"],
    ),
    "one with nobody to evict": (
        pod(needs={"cpu": "9"}, nodeSelector={HOST: "b"}, priorityClassName="high"),
        BUSY,
        [],
    ),
    "one that cannot make a claim": (
        pod(resourceClaims=devices.named(), priorityClassName="high"),
        BUSY,
        [],
    ),
    "one replica for each node": (workload(replicas=3, affinity=apart(term())), BUSY, []),
    "replicas that follow the first": (
        workload(replicas=3, affinity=near(term())),
        BUSY,
        ["The scheduler's choices"],
    ),
    "two topology keys": (
        workload(replicas=3, topologySpreadConstraints=[spread(), spread(HOST)]),
        BUSY,
        ["The scheduler's choices"],
    ),
    "a rollout": (workload(), [node("a"), owned_by("ReplicaSet", "web-1")], ["The rollout"]),
}


@pytest.mark.parametrize(("value", "cluster", "expected"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_not_considered_names_only_what_applies(value, cluster, expected):
    assert [note.partition(":")[0] for note in fit(value, *cluster).not_considered] == expected


def defects_of(value, *cluster, **options):
    return [note for note in fit(value, *cluster, **options).not_considered if "A defect" in note]


def test_the_defect_about_namespaces_is_named():
    def avoiding(operator):
        selector = {"matchExpressions": [{"key": "team", "operator": operator}]}
        return pod(affinity=apart(term(namespaceSelector=selector)))

    [note] = defects_of(avoiding("DoesNotExist"), *BUSY)
    assert "for every namespace" in note
    assert not defects_of(avoiding("Exists"), *BUSY)


def test_the_defect_about_huge_pages_is_named():
    asked, gates = pod(needs={"hugepages-2Mi": "2Mi"}), {"DRAExtendedResource": True}
    [note] = defects_of(asked, node("a"), feature_gates=gates)
    assert "hugepages" in note
    assert not defects_of(asked, node("a"))
    assert not defects_of(asked, node("a", has={"hugepages-2Mi": "0"}), feature_gates=gates)


def test_a_broken_selector_is_told_though_a_taint_comes_first():
    reply = fit(
        pod(resourceClaims=devices.named()),
        node("a", **TAINTED),
        devices.device_class(),
        devices.slice_("a", devices.gpus(1, {"productName": "A100"})),
        devices.claim(devices.request(f"{devices.OWN}.productname == 'A100'")),
    )
    assert reply.outcome == api.FIT_OUTCOME_DOES_NOT_FIT
    assert [each.reason.rule for each in reply.exclusions] == ["rank.taint"]
    assert reply.not_considered[-1].endswith('did you mean "gpu.example.com/productName"?')
