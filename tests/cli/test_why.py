import json

import pytest

from kubeverdict.client._channel import Channel
from tests.cli.manifests import EXAMPLES
from tests.cli.test_server import assert_alike
from tests.engine.test_snapshots import listed
from tests.scheduling.clusters import container, node, pod, workload
from tests.scheduling.storage import stored
from tests.scheduling.test_drain import budget
from tests.scheduling.test_why import REFUSED, replica

STUCK = EXAMPLES / "stuck.yaml"


def why(cli, *objects, words=()):
    return cli("why", *words, "--cluster", "c.json", files={"c.json": json.dumps(listed(*objects))})


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    ("words", "code"),
    [((), 1), (("deploy/api",), 1), (("deploy/apo",), 2), (("pod/api-7c9d-k2x8p",), 0)],
)
def test_a_server_says_the_same(cli, server, words, code, form):
    assert assert_alike(cli, server, "why", *words, "--cluster", STUCK, "-o", form).code == code


def test_an_unknown_name(cli):
    assert cli("why", "deploy/apo", "--cluster", STUCK).err == (
        'kubeverdict: the snapshot has no "deploy/apo"; did you mean "deployment/api"?\n'
    )


def test_the_schedulers_message_is_shown_where_we_find_room(cli):
    assert why(cli, node("a"), pod(status={"conditions": [REFUSED]})).out.splitlines()[:2] == [
        "Pod default/new: Pending",
        "  we find room on a, and cannot explain the scheduler's refusal; "
        "the scheduler says: 0/1 nodes: a plugin said no",
    ]


def test_a_misspelt_namespace_is_not_found_healthy(cli, server):
    files = {"c.json": json.dumps(listed(node("a"), stored("Namespace", "shop")))}
    run = assert_alike(cli, server, "why", "-n", "shpo", "--cluster", "c.json", files=files)
    assert run.code == 2
    assert 'did you mean "shop"?' in run.err
    assert "stuck in the namespace shop:" in cli("why", "-n", "shop", "--cluster", "c.json").out


def test_a_snapshot_without_nodes(cli):
    run = why(cli, pod())
    assert run.code == 2
    assert "found no Node; take a snapshot with: kubectl get" in run.err


@pytest.mark.parametrize("words", [(), ("new\x1b[2J",)])
def test_a_snapshots_text_stays_text(cli, words):
    odd = "\x1b[2J"
    stuck = pod(
        f"new{odd}", needs={"cpu": "9"}, status={"conditions": [REFUSED | {"message": odd}]}
    )
    run = why(cli, node(f"a{odd}"), node("b", unschedulable=True), stuck, words=words)
    assert run.code == 1
    assert "\x1b" not in run.out


def test_no_variable_command_or_image_is_sent(cli, server, monkeypatch):
    sent, call = [], Channel.call
    monkeypatch.setattr(Channel, "call", lambda *given: sent.append(given[2]) or call(*given))
    probe = {"exec": {"command": ["hush"]}}
    hushed = container(env=[{"name": "A", "value": "hush"}], args=["hush"], livenessProbe=probe)
    spec = {"containers": [hushed | {"image": "hush", "command": ["hush"]}]}
    objects = [
        node("a"),
        pod(**spec, meta={"annotations": {"a": "hush"}}, nodeSelector={"asked": "x"}),
        pod("running", "a", nodeSelector={"hush": "x"}),
        workload(**spec),
    ]
    assert why(cli, *objects, words=("--server", server.address)).code == 1
    [wire] = [request.SerializeToString() for request in sent]
    assert b"asked" in wire
    assert b"hush" not in wire


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    ("words", "code"),
    [
        (("web-1",), 1),
        (("web-2", "--drain", "gpu-1"), 0),
        (("web-1", "more.json"), 1),
        (("web1",), 2),
    ],
)
def test_a_server_drains_alike(cli, server, words, code, form):
    more = listed(node("web-3", labels={"pool": "web"}), workload(needs={"cpu": "2"}))
    words = ["fit", "--drain", *words, "--cluster", STUCK, "-o", form]
    assert assert_alike(cli, server, *words, files={"more.json": json.dumps(more)}).code == code


def test_fit_needs_a_path_or_a_drain(cli):
    run = cli("fit", "--cluster", STUCK)
    assert run.code == 2
    assert "name a PATH to fit, or a node to --drain" in run.err


@pytest.mark.parametrize(
    ("kind", "words", "code"),
    [("Deployment", ["why"], 2), ("PodDisruptionBudget", ["fit", "--drain", "a"], 1)],
)
def test_what_cannot_be_read_is_not_passed_over_in_silence(cli, server, kind, words, code):
    sound = workload(replicas=0) if kind == "Deployment" else budget(allowed=1)
    faulty = sound | {"metadata": {"name": "faulty"}, "spec": "lost"}
    files = {"c.json": json.dumps(listed(node("a"), node("b"), replica("x", "a"), sound, faulty))}
    run = assert_alike(cli, server, *words, "--cluster", "c.json", files=files)
    assert run.code == code
    assert f"Some {kind}s, which could not be read" in run.out


def test_a_workload_that_cannot_be_read_is_not_said_to_be_missing(cli):
    faulty = workload() | {"metadata": {"name": "faulty"}, "spec": "lost"}
    run = why(cli, node("a"), faulty, words=["deploy/faulty"])
    assert run.code == 2 and 'has no "deploy/faulty" that could be read' in run.err


def test_whole_numbers_with_a_point_are_read_from_a_json_snapshot(cli):
    objects = [node("a"), workload(replicas=2), pod(terminationGracePeriodSeconds=30)]
    clean = why(cli, *objects)
    assert why(cli, *json.loads(json.dumps(objects), parse_int=float)) == clean
    assert "2 of 2 Pods not created" in clean.out


def test_workloads_that_may_not_be_listed_leave_it_open_but_for_one_that_was_read(cli, server):
    mark = {"apiVersion": "kubeverdict/forbidden", "kind": "Job"}
    sound = workload(replicas=0)
    files = {"c.json": json.dumps(listed(node("a"), sound, mark))}
    run = assert_alike(cli, server, "why", "--cluster", "c.json", files=files)
    assert run.code == 2 and "Nothing is stuck" not in run.out
    assert assert_alike(cli, server, "why", sound["metadata"]["name"], "--cluster=c.json").code == 0
