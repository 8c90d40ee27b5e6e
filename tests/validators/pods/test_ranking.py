"""Why a node is excluded. The recorded cases cover which nodes are, and the scores."""

import pytest

from kubeverdict.engine import Engine
from kubeverdict.v1 import service_pb2 as api
from tests.support import found, kube_object
from tests.validators.pods.objects import (
    HARD,
    SOFT,
    SPEC_PATHS,
    make,
    names,
    preferred,
    required,
    term,
)

TERMS = f"affinity.nodeAffinity.{HARD}.nodeSelectorTerms"
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
GPU = {"key": "gpu", "value": "a100", "effect": "NoSchedule"}


def node(name="n1", labels=None, **spec):
    meta = {"name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": meta, "spec": spec}


def rank(obj, *nodes, fragment=None):
    request = api.RankNodesRequest(object=kube_object(obj, fragment), nodes=map(kube_object, nodes))
    reply = Engine().rank_nodes(request)
    assert not reply.verdict.violations
    return reply


def reasons(kind, spec, candidate):
    fragment = kind if kind in ("PodSpec", "PodTemplateSpec") else None
    reply = rank(make(kind, spec), candidate, fragment=fragment)
    return [reason for excluded in reply.excluded for reason in excluded.reasons]


REASONS = {
    "rank.node_name": ({"nodeName": "n2"}, node(), "nodeName", 'the node "n2"'),
    "rank.node_selector": (
        {"nodeSelector": {"disk": "ssd"}},
        node(labels={"disk": "hdd"}),
        "nodeSelector[disk]",
        'the label "disk" to be "ssd", but on this node it is "hdd"',
    ),
    "rank.node_affinity.label": (
        required(term(("a", "DoesNotExist"), ("zone", "In", "west", "east"))),
        node(),
        f"{TERMS}[0].matchExpressions[1]",
        '"zone In (east, west)", but on this node the label is not set',
    ),
    "rank.node_affinity.name": (
        required(names(("NotIn", "n1"))),
        node(),
        f"{TERMS}[0].matchFields[0]",
        'name is "n1"',
    ),
    "rank.node_affinity.empty": (required({}), node(), f"{TERMS}[0]", "matches no node"),
    "rank.node_affinity.unparsable": (
        required(term(("memory", "Gt", "8Gi"))),
        node(labels={"memory": "9"}),
        f"{TERMS}[0].matchExpressions[0].values[0]",
        '"8Gi"',
    ),
    "rank.taint": ({}, node(taints=[GPU]), "tolerations", '"gpu=a100:NoSchedule"'),
}


@pytest.mark.parametrize("kind", SPEC_PATHS)
@pytest.mark.parametrize("rule", REASONS)
def test_reasons(kind, rule):
    spec, candidate, field, words = REASONS[rule]
    given = reasons(kind, spec, candidate)
    assert found(given) == [(SPEC_PATHS[kind] + field, rule)]
    assert words in given[0].message


@pytest.mark.parametrize(
    ("toleration", "tolerates"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "gpu", "operator": "Exists"}, True),
        (GPU, True),
        ({"key": "gpu"}, False),
        (GPU | {"effect": "NoExecute"}, False),
        ({"operator": "Exists", "effect": "PreferNoSchedule"}, False),
    ],
)
def test_tolerations(toleration, tolerates):
    assert (not reasons("Pod", {"tolerations": [toleration]}, node(taints=[GPU]))) == tolerates


def test_a_cordon_is_one_reason_and_does_not_stop_a_daemon_set():
    cordoned = node(unschedulable=True, taints=[CORDON])
    assert found(reasons("Pod", {}, cordoned)) == [("spec.tolerations", "rank.cordoned")]
    assert reasons("Pod", {"tolerations": [CORDON]}, cordoned) == []
    assert reasons("DaemonSet", {}, cordoned) == []


@pytest.mark.parametrize("fragment", ["Affinity", "NodeAffinity"])
def test_taints_do_not_count_against_an_affinity_alone(fragment):
    assert rank({}, node(unschedulable=True, taints=[GPU]), fragment=fragment).feasible


def test_reasons_are_few():
    keys = [f"k{index}" for index in range(10)]
    spec = required(*[term((key, "Exists")) for key in keys])
    spec["nodeSelector"] = dict.fromkeys(keys, "a")
    assert len(reasons("Pod", spec, node(taints=[GPU | {"key": key} for key in keys]))) == 9


def test_scores_add_up_the_matched_terms():
    spec = preferred(term(("cores", "Gt", "8")), {}, names(("In", "n2")))
    nodes = [node("n1", {"cores": "many"}), node("n2", {"cores": "016"})]
    feasible = rank(make("Pod", spec), *nodes).feasible
    assert [(each.name, each.score, each.matched_terms) for each in feasible] == [
        ("n2", 40, [0, 2]),
        ("n1", 0, []),
    ]


def test_a_bad_preference_fails_only_when_there_is_a_choice():
    """As kube-scheduler 1.34.3 does."""
    pod = make("Pod", preferred(term(("cores", "Gt", "1.5"))))
    assert len(rank(pod, node("n1"), node("n2", taints=[GPU])).feasible) == 1
    field = f"spec.affinity.nodeAffinity.{SOFT}[0].preference.matchExpressions[0].values[0]"
    excluded = rank(pod, node("n1"), node("n2")).excluded
    assert [found(each.reasons) for each in excluded] == [
        [(field, "rank.preference.unparsable")]
    ] * 2
