"""A room that is kept from call to call gives the answers of a new one."""

import gc
import random
import tracemalloc
from contextlib import suppress

import pytest

from bench import clusters
from kubeverdict.budget import Budget
from kubeverdict.cluster import Cluster
from kubeverdict.engine import ClusterReader, Engine, Limits, RequestError
from kubeverdict.engine.kinds import CLUSTER_KINDS
from kubeverdict.live.listing import as_parsed
from kubeverdict.live.view import View
from kubeverdict.scheduling.kept_room import KeptRoom
from kubeverdict.v1 import service_pb2 as api
from tests.scheduling import clusters as small
from tests.support import kube_object

NODES = 6


def put(view, obj):
    kind = CLUSTER_KINDS[obj["apiVersion"], obj["kind"]]
    view.put(kind.name, *ClusterReader("default", Limits()).model_of(as_parsed(obj), kind))


def random_pod(chance, name):
    pod = clusters.spread_pod(name)
    pod["metadata"]["labels"] = {"app": f"app-{chance.randrange(12)}"}
    pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": chance.randrange(1, 12)}}
    pod["spec"]["priority"] = chance.randrange(3)
    for field in ("affinity", "topologySpreadConstraints"):
        if chance.random() < 0.8:
            del pod["spec"][field]
    return pod


def random_node(chance):
    node = clusters.realistic_node(chance.randrange(NODES))
    node["metadata"]["labels"]["topology.kubernetes.io/zone"] = f"zone-{chance.randrange(3)}"
    node["status"]["allocatable"]["cpu"] = chance.randrange(16, 48)
    return node | {"spec": {"unschedulable": chance.random() < 0.3}}


def test_through_random_changes():
    chance, view, outcomes = random.Random(1), View(["Node", "Pod"], 2**30), set()
    for node in map(clusters.realistic_node, range(NODES)):
        put(view, node)
    for _ in range(500):
        name, draw = f"pod-{chance.randrange(40)}", chance.random()
        if draw < 0.02:
            view.put("Node", ("", f"node-{chance.randrange(NODES)}"), None)
        elif draw < 0.1:
            put(view, random_node(chance))
        elif draw < 0.25:
            view.put("Pod", ("default", name), None)
        else:
            pod = random_pod(chance, name)
            pod["spec"]["nodeName"] = f"node-{chance.randrange(NODES)}" if draw < 0.9 else ""
            put(view, pod | {"status": {"phase": "Failed" if draw < 0.3 else "Running"}})
        if chance.random() < 0.3:
            continue
        asked = random_pod(chance, chance.choice([name, "new"]))
        request = api.FitRequest(object=kube_object(asked), replicas=chance.choice([1, 1, 9]))
        if chance.random() < 0.2:
            request.cluster.append(kube_object(random_node(chance)))
        bare = Cluster(state := view.state().cluster)
        bare.kept_room = None
        kept, anew = (Engine(cluster=each).fit(request) for each in (state, bare))
        assert kept == anew
        outcomes.add((kept.outcome, bool(kept.evictions)))
    assert len(outcomes) >= 3


PORT = {"containers": [small.container(ports=[{"containerPort": 80, "hostPort": 80}])]}
CLAIM = {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "only"}}]}
NAMING_OTHERS = {
    "fit.port.taken": ({"on": "n", **PORT}, PORT),
    "fit.volume.claim.taken": ({"on": "n", **CLAIM}, CLAIM),
    "fit.pod_affinity.unmet": (
        {"on": "n", "labels": {"app": "web"}},
        {"affinity": small.near(small.term(), small.term(app="db"))},
    ),
    "fit.nominated": (
        {"needs": {"cpu": "2"}, "status": {"nominatedNodeName": "n"}},
        {"needs": {"cpu": "1"}},
    ),
}


@pytest.mark.parametrize("rule", NAMING_OTHERS)
def test_the_pods_that_a_reason_names_do_not_depend_on_earlier_calls(rule):
    others, asked = NAMING_OTHERS[rule]
    view = View(["Node", "Pod", "PersistentVolumeClaim"], 2**30)
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "only"}}
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    claim["spec"] = {"accessModes": ["ReadWriteOncePod"], "volumeName": "v"}
    for each in (small.node("n"), claim, small.pod("a", **others), small.pod("b", **others)):
        put(view, each)
    for name in "cdef":  # With fewer Pods, one change would wear the room out.
        put(view, small.pod(name, on="n"))
    fit, new = Engine(cluster=view.state().cluster).fit, kube_object(small.pod(**asked))
    before = fit(api.FitRequest(object=new))
    fit(api.FitRequest(object=new, cluster=[kube_object(small.pod("a"))]))
    assert rule in [each.reason.rule for each in before.exclusions]
    assert fit(api.FitRequest(object=new)) == before


def test_it_is_lent_to_one_call_at_a_time():
    kept, cluster = KeptRoom(), Cluster()
    with kept.lend(cluster, Budget()) as first, kept.lend(cluster, Budget()) as second:
        assert second is not first
    with kept.lend(cluster, Budget()) as again:
        assert again is first


def test_calls_that_give_up_leave_their_work_to_the_next(monkeypatch):
    monkeypatch.setattr(Budget, "go_on_for", lambda budget, steps: None)
    view = View(["Node", "Pod"], 2**30)
    for each in clusters.with_pods(200):
        put(view, each)
    bare = Cluster(state := view.state().cluster)
    bare.kept_room = None
    request = api.FitRequest(object=kube_object(clusters.spread_pod("new")))

    def fit_within(steps):
        with suppress(RequestError):
            return Engine(cluster=state).fit(request, Budget(limit=steps).spend)

    def steps_on(cluster):
        budget = Budget()
        Engine(cluster=cluster).fit(request, budget.spend)
        return budget.spent

    steps = steps_on(bare) // 2
    answers = [fit_within(steps) for _ in range(4)]
    assert (answers[0], answers[-1]) == (None, Engine(cluster=bare).fit(request))


def test_a_borrower_keeps_its_turn():
    view = View(["Node", "Pod"], 2**30)
    for each in clusters.with_pods(200):
        put(view, each)
    cluster, checkpoints = view.state().cluster, []
    with cluster.kept_room.lend(cluster, budget := Budget(checkpoints.append)):
        budget.spend(10_000)
    assert (len(checkpoints), budget.spent) == (1, 12_000)


def test_it_keeps_no_table_of_nodes_for_a_resource_that_none_has():
    view, nodes, names = View(["Node", "Pod"], 2**30), 200, 20
    for node in map(clusters.realistic_node, range(nodes)):
        put(view, node)
    engine = Engine(cluster=view.state().cluster)

    def bytes_held_after(domain):
        pod, limits = clusters.spread_pod("new"), {f"{domain}/r{n}": 1 for n in range(names)}
        pod["spec"]["containers"][0]["resources"] = {"limits": limits}
        reply = engine.fit(api.FitRequest(object=kube_object(pod)))
        assert reply.outcome == api.FIT_OUTCOME_DOES_NOT_FIT
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    bytes_held_after("a.example")
    tracemalloc.start()
    try:
        assert bytes_held_after("b.example") < 16 * nodes * names
    finally:
        tracemalloc.stop()
