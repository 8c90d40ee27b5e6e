"""What every row of the table of filters promises, on generated clusters."""

from collections import Counter, defaultdict
from random import Random

import pytest

from kubeverdict.budget import Budget
from kubeverdict.cluster import Cluster
from kubeverdict.engine import ClusterReader, Limits
from kubeverdict.engine.clusters import STORED_AS
from kubeverdict.engine.opening import Opener
from kubeverdict.engine.reading import read
from kubeverdict.engine.settings import Settings
from kubeverdict.models.base import clone
from kubeverdict.models.schema import set_values
from kubeverdict.models.search import elements
from kubeverdict.releases.snapshot_fields import FOR_FILTERS
from kubeverdict.scheduling.filters import Halt, Problem, Refused
from kubeverdict.scheduling.filters.table import ALWAYS_READ, FILTERS
from kubeverdict.scheduling.room import Room
from kubeverdict.scheduling.snapshot import Snapshot
from kubeverdict.scheduling.workload import workload_of
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.defaults import default_as_pod
from tests.differential.scheduling import devices
from tests.differential.scheduling.clusters import Generator
from tests.differential.scheduling.volumes import StorageGenerator
from tests.scheduling.clusters import container, node, pod
from tests.scheduling.storage import NO_OTHERS
from tests.support import ALPHA_GATES, kube_object

SETTINGS, LIMITS = Settings.of(api.Options(feature_gates=ALPHA_GATES)), Limits()
each_filter = pytest.mark.parametrize("kind", FILTERS, ids=lambda kind: kind.__name__)


def with_holders(asked, cluster):
    """Each allocated claim gets a Pod."""
    for claim in [each for each in cluster if "allocation" in each.get("status", ())]:
        name = claim["metadata"]["name"]
        claim["status"]["reservedFor"] = [{"resource": "pods", "name": name, "uid": name}]
        cluster.append(pod(name, "node-0"))
    return asked, cluster


def with_ports(rng):
    def listening(name, on=None):
        port = {"containerPort": 80, "hostPort": rng.choice((80, 81))}
        port["hostIP"] = rng.choice(("", "10.0.0.1", "10.0.0.2"))
        return pod(name, on, containers=[container(ports=[port])])

    running = [listening(f"old-{number}", rng.choice("ab")) for number in range(4)]
    return listening("new"), [node("a"), node("b"), *running]


def with_storage(rng):
    """An attachment outlasts a Pod that leaves, but not one that is replaced."""
    generator = StorageGenerator(rng)
    cluster = [each for each in generator.cluster() if each["kind"] != "VolumeAttachment"]
    return generator.asked_pod(), cluster + NO_OTHERS


@pytest.fixture(scope="module")
def cases():
    """Each is a Pod and a cluster, as messages."""
    rng, made = Random(1), []
    for _ in range(40):
        generator = Generator(rng)
        cluster = generator.cluster()
        made += [(generator.asked_pod(is_replica=True), cluster) for _ in range(3)]
        made += [with_holders(*devices.case(rng, True)) for _ in range(2)]
        made.append(with_ports(rng))
        made.append(with_storage(rng))
    return [(read_pod(asked), read_cluster(cluster)) for asked, cluster in made]


def read_pod(value):
    message = read(kube_object(value), "object", SETTINGS, LIMITS, Budget()).model
    default_as_pod(message.spec, Context(SETTINGS.release, Budget()))
    return message


def read_cluster(objects):
    sources = Opener(LIMITS, Budget()).documents(list(map(kube_object, objects)), "cluster")
    return ClusterReader("default", LIMITS).read(sources)


def problem_of(asked, cluster, gone=()):
    workload = workload_of(asked, None, "default", Snapshot(cluster), Budget())
    workload.replaced = {key: cluster.objects("Pod")[key] for key in gone}
    return Problem(workload, Room(cluster, Budget()), SETTINGS.release, Budget(), 10**6)


def answers(kind, problem):
    """The rule and the field of each node's causes. The words may tell of any Pod."""
    judge = problem.prepared(kind)
    try:
        return {
            node.name: [
                (reason.rule.id, reason.field)
                for cause in list(judge.causes(node))
                for reason in [judge.explain(cause, Refused([node], [node]))]
            ]
            for node in problem.nodes
        }
    except Halt as halt:
        return halt.exclusion.reason.rule.id


@pytest.mark.parametrize(
    "kind", [kind for kind in FILTERS if "suspects" in vars(kind)], ids=lambda kind: kind.__name__
)
def test_a_filter_suspects_each_node_that_it_refuses(kind, cases):
    refusals = 0
    for asked, cluster in cases:
        problem = problem_of(asked, cluster)
        judge = problem.prepared(kind)
        refused = {node for node in problem.nodes if not judge.admits(node)}
        assert refused <= set(judge.suspects(problem.nodes))
        refusals += len(refused)
    assert refusals


@each_filter
def test_pods_that_come_and_leave_give_the_state_of_a_fresh_filter(kind, cases):
    rng, changes = Random(2), Counter()
    for asked, cluster in cases:
        problem = problem_of(asked, cluster)
        judge, fresh = problem.prepared(kind), answers(kind, problem)
        if isinstance(fresh, str):
            continue
        leaving = rng.sample(problem.pods, rng.randint(0, len(problem.pods)))
        without = answers(kind, problem_of(asked, cluster, [p.key for p in leaving]))
        changes["by Pods"] += without != fresh
        if not judge.counts_pods:
            assert without == fresh
            continue
        replicas = []
        for number, chosen in enumerate(rng.choices(problem.nodes, k=4)):
            if isinstance(now := answers(kind, problem), dict) and not now[chosen.name]:
                judge.count(replica := problem.workload.replica(number, chosen), 1)
                replicas.append(replica)
        changes["by Pods"] += answers(kind, problem) != fresh
        for each in rng.sample(replicas + leaving, len(replicas + leaving)):
            judge.count(each, -1)
        assert answers(kind, problem) == without
        for each in leaving:
            judge.count(each, 1)
        assert answers(kind, problem) == fresh
        changes["counting"] += 1
    assert bool(changes["by Pods"]) == bool(changes["counting"])


def fields_in(*declarations):
    fields = defaultdict(set)
    for declared in declarations:
        for name, listed in declared.items():
            fields[name].update(listed.split())
    return fields


def test_a_snapshot_is_read_as_far_as_the_filters_declare():
    assert fields_in(FOR_FILTERS) == fields_in(ALWAYS_READ, *(each.reads for each in FILTERS))


def cut_down(model, fields):
    for field, value in set_values(model):
        name = field.mirror.rpartition(".")[2]
        if name in FOR_FILTERS and field.json_name not in {"annotations", *fields[name]}:
            field.clear(model)
        elif field.model:
            for _, inner in elements(field, value):
                cut_down(inner, fields)
    return model


@each_filter
def test_a_filter_reads_only_what_it_declares(kind, cases):
    fields = fields_in(ALWAYS_READ, kind.reads)
    for asked, cluster in cases:
        problem = problem_of(asked, cluster)
        bare = Cluster(cluster)
        for name in STORED_AS:
            for key, model in cluster.objects(name).items():
                bare.add(name, key, cut_down(clone(model), fields))
        assert answers(kind, problem_of(asked, bare)) == answers(kind, problem)
