"""`snapshot`, `--live` and `kubectl verdict`, on a real kube-apiserver."""

import json
import os
import re
import socket
import sys
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from kubeverdict.live import ConfigError, Connection, Forbidden, kubeconfig
from tests.apiserver import program
from tests.e2e import live_cluster
from tests.e2e.live_cluster import READER, node, pod
from tests.support import ROOT

PRIVATE = "hunter2"
VIEW = "system:aggregate-to-view"
SMALL_PODS = 510
"""More than a page."""


def deployment(app="web", cpu="100m", **metadata):
    private = {"env": [{"name": "KEY", "value": PRIVATE}], "command": [PRIVATE], "args": [PRIVATE]}
    probe = {"exec": {"command": [PRIVATE]}}
    spec = pod("", cpu, livenessProbe=probe, **private)["spec"]
    spec["volumes"] = [{"name": "v", "csi": {"driver": "d", "volumeAttributes": {"k": PRIVATE}}}]
    labels, annotations = {"app": app}, {"note": PRIVATE}
    template = {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "annotations": annotations, **metadata},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }


def secret(name, value, **fields):
    metadata = {"name": name, "namespace": "ml"}
    head = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
    return head | {"stringData": {"key": value}, **fields}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with live_cluster.start(tmp_path_factory.mktemp("live")) as cluster:
        accounts = [
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
            for metadata in ({"name": "default"}, {"name": "default", "namespace": "ml"})
        ]
        private = pod("big", "3", on="a", env=[{"name": "KEY", "value": PRIVATE}])
        small = [pod(f"small-{index}", "1m", on="b") for index in range(SMALL_PODS)]
        for each in (node("a"), node("b"), private, *small, *accounts):
            cluster.server.store(each)
        cluster.server.store(deployment(namespace="ml"))
        labels = {"app": "web", "pod-template-hash": "1"}
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1", "uid": "1"}
        metadata = {"labels": labels, "ownerReferences": [owner | {"controller": True}]}
        running = pod("web-1-a", "100m", on="a", namespace="ml")
        cluster.server.store(running | {"metadata": running["metadata"] | metadata})
        cluster.server.store(secret("key", PRIVATE, immutable=True))
        yield cluster
        assert {each["verb"] for each in cluster.requests()} <= {"get", "list"}


@pytest.fixture(scope="module")
def token(cluster):
    return cluster.token("reader", "kubeverdict-reader")


@pytest.fixture(scope="module")
def reader(cluster, token):
    return cluster.kubeconfig("reader", {"token": token})


@pytest.fixture(scope="module")
def developer(cluster):
    """May read the namespace ml, but for its Secrets, and nothing else."""
    token = cluster.token("developer", VIEW, namespace="ml")
    return cluster.kubeconfig("developer", {"token": token}, namespace="ml")


@pytest.fixture(scope="module")
def snapshot(cluster, reader):
    run = cluster.run("snapshot", "--kubeconfig", reader)
    assert (run.returncode, run.stderr) == (0, "")
    (path := cluster.folder / "snapshot.json").write_text(run.stdout, encoding="utf-8")
    return path


@pytest.fixture
def closed_port():
    """It is ours, and nothing listens there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_snapshot_has_every_page_and_nothing_private(snapshot):
    text = snapshot.read_text(encoding="utf-8")
    lists = json.loads(text)["items"]
    assert sum(len(each["items"]) for each in lists if each["kind"] == "PodList") == SMALL_PODS + 2
    complete = {each["kind"] for each in lists if not each["items"]}
    assert len(complete) == sum(len(rule["resources"]) for rule in READER["rules"])
    assert "DeviceTaintRuleList" in complete  # It is not served.
    assert not complete & {"SecretList", "ConfigMapList"}
    assert PRIVATE not in text and "managedFields" not in text


@pytest.mark.parametrize(("cpu", "nodes"), [("3490m", ["b"]), ("3491m", [])])
def test_fit_answers_alike_from_the_cluster_and_its_snapshot(cluster, reader, snapshot, cpu, nodes):
    words, asked = ("fit", "-", "-o", "json"), pod("new", cpu)
    live = cluster.run(*words, "--live", stdin=asked, KUBECONFIG=reader)
    assert (live.returncode, live.stderr) == (0 if nodes else 1, "")
    assert [each["name"] for each in json.loads(live.stdout)["objects"][0]["feasible"]] == nodes
    assert cluster.run(*words, "--cluster", snapshot, stdin=asked).stdout == live.stdout


def test_a_snapshot_tells_whether_a_template_changes_where_it_was_trimmed(cluster, snapshot):
    def answer(asked):
        run = cluster.run("fit", "-", "--cluster", snapshot, "-n", "ml", "-o", "json", stdin=asked)
        return json.loads(run.stdout)["objects"][0]

    changed = deployment()
    changed["spec"]["template"]["spec"]["containers"][0]["args"] = ["other"]
    assert [answer(each)["rolloutSteps"] for each in (deployment(), changed)] == [0, 1]


def test_a_trimmed_object_is_refused_as_an_old_one(cluster, snapshot):
    run = cluster.run(
        "check", "-", "--apply", "--cluster", snapshot, "-n", "ml", stdin=deployment()
    )
    assert run.returncode == 2
    assert "has an old object that a snapshot trimmed" in run.stderr


def test_check_judges_what_apply_would_leave_with_rights_in_one_namespace(cluster, developer):
    words = ("check", "-", "--live", "--kubeconfig", developer, "-o", "json")
    run = cluster.run(*words, stdin=deployment(app="other"))
    [entry] = json.loads(run.stdout)["objects"]
    assert (run.returncode, entry["operation"]) == (1, "update")
    assert [each["field"] for each in entry["violations"]] == ["spec.selector"]
    assert "you may not list these kinds" in run.stderr and "PriorityClass" in run.stderr
    scaled = deployment() | {"spec": {"replicas": 3}}  # Whole only once it is merged.
    assert cluster.run(*words, stdin=scaled).returncode == 0


def test_a_node_port_is_looked_for_in_every_namespace(cluster, reader, developer):
    def service(namespace):
        spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}
        metadata = {"name": "door", "namespace": namespace}
        return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}

    cluster.server.store(service("default"))
    run = cluster.run("check", "-", "--live", "--kubeconfig", reader, stdin=service("ml"))
    assert "[reference.node_port.shared]" in run.stdout
    run = cluster.run("check", "-", "--live", "--kubeconfig", developer, stdin=service("ml"))
    assert run.returncode == 0 and "Service in other namespaces" in run.stderr


def test_a_secret_is_read_only_by_the_name_that_the_release_has(cluster, developer):
    token = cluster.token("owner", "cluster-admin")
    owner, changed = cluster.kubeconfig("owner", {"token": token}), secret("key", "other")
    run = cluster.run("check", "-", "--live", stdin=changed, KUBECONFIG=owner)
    assert run.returncode == 1 and "immutable" in run.stdout
    assert PRIVATE not in run.stdout + run.stderr
    run = cluster.run("check", "-", "--live", stdin=changed, KUBECONFIG=developer)
    assert run.returncode == 2 and "can be judged only as a create" in run.stderr
    asked = {each["requestURI"] for each in cluster.requests() if "secrets" in each["requestURI"]}
    assert asked == {"/api/v1/namespaces/ml/secrets/key"}


def test_a_custom_kind_must_be_served_or_come_with_its_crd(cluster, reader):
    crd, backup = (ROOT / f"examples/custom/{name}.yaml" for name in ("crd", "backup"))
    run = cluster.run("check", backup, "--live", KUBECONFIG=reader)
    assert run.returncode == 1 and "[check.not_served]" in run.stdout
    run = cluster.run("check", backup, crd, "--live", KUBECONFIG=reader)
    assert "spec.keep" in run.stdout and "[check.not_served]" not in run.stdout


def test_room_is_not_guessed_without_the_right_to_list_pods(cluster, developer):
    run = cluster.run("fit", "-", "--live", stdin=pod("new", "1"), KUBECONFIG=developer)
    assert (run.returncode, run.stdout) == (2, "")
    assert 'cannot list resource "pods"' in run.stderr


def test_devices_that_may_not_be_listed_leave_the_answer_undecided(cluster):
    rules = [rule for rule in READER["rules"] if rule["apiGroups"] != ["resource.k8s.io"]]
    cluster.server.store(READER | {"metadata": {"name": "no-devices"}, "rules": rules})
    config = cluster.kubeconfig("partial", {"token": cluster.token("partial", "no-devices")})
    run = cluster.run("snapshot", KUBECONFIG=config)
    assert run.returncode == 0 and "ResourceClaim, " in run.stderr
    assert "ResourceClaimList" not in run.stdout
    claim = ROOT / "examples/claim.yaml"
    run = cluster.run("fit", claim, "--cluster", "-", "-o", "json", stdin=json.loads(run.stdout))
    assert json.loads(run.stdout)["objects"][0]["fit"] == "undecided"


def test_kubectl_finds_the_plugin_which_is_live_and_in_the_contexts_namespace(cluster, developer):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    words, kubectl = ("verdict", "check", "-"), [program("kubectl")]
    run = cluster.run(
        *words, program=kubectl, stdin=deployment(app="other"), KUBECONFIG=developer, PATH=path
    )
    assert run.returncode == 1 and "spec.selector" in run.stdout


def test_why_answers_alike_from_the_plugin_and_from_a_snapshot(cluster, token, snapshot):
    config = cluster.kubeconfig("in-ml", {"token": token}, namespace="ml")
    words, plugin = ("why", "deploy/web"), [Path(sys.executable).with_name("kubectl-verdict")]
    live = cluster.run(*words, program=plugin, KUBECONFIG=config)
    assert live.stderr == "" and "Deployment ml/web" in live.stdout
    assert cluster.run(*words, "--cluster", snapshot, program=plugin).stdout == live.stdout


def test_an_exec_plugin_is_asked_again_when_its_token_is_refused(cluster, token):
    version = "client.authentication.k8s.io/v1"
    for name, text in (("first", "revoked"), ("second", token)):
        answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": text}}
        (cluster.folder / name).write_text(json.dumps(answer))
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", "cat first; cp second first"]}
    config = cluster.kubeconfig("plugin", {"exec": plugin})
    run = cluster.run("check", "-", "--live", stdin=pod("new", "1"), KUBECONFIG=config)
    assert "cannot get resource" in run.stderr and "serviceaccount:default:reader" in run.stderr


def test_of_several_kubeconfigs_the_first_chooses_the_context(cluster, token, closed_port):
    (cluster.folder / "token").write_text(f"{token}\n")
    first = cluster.kubeconfig("file", {"tokenFile": "token"})
    gone = cluster.kubeconfig("gone", {"token": token}, port=closed_port)
    both = os.pathsep.join(map(str, (first, gone)))
    assert cluster.run("snapshot", KUBECONFIG=both).returncode == 0
    run = cluster.run("snapshot", "--context", "gone", KUBECONFIG=both)
    assert (run.returncode, run.stdout) == (3, "")
    assert f"cannot reach https://127.0.0.1:{closed_port}" in run.stderr


def test_wrong_credentials_are_no_empty_cluster(cluster):
    for user, said in (({"token": "wrong"}, "answered 401"), ({}, "does not know who is asking")):
        run = cluster.run("snapshot", KUBECONFIG=cluster.kubeconfig("wrong", user))
        assert (run.returncode, run.stdout) == (3, "")
        assert said in run.stderr


def test_impersonation_is_followed(cluster):
    cluster.token("modest", VIEW, namespace="ml")
    user = {"token": cluster.server.token, "as": "system:serviceaccount:default:modest"}
    user["as-groups"] = ["first", "system:authenticated"]
    run = cluster.run("snapshot", KUBECONFIG=cluster.kubeconfig("impersonating", user))
    assert run.returncode == 2 and 'serviceaccount:default:modest" cannot list' in run.stderr


@pytest.fixture
def alone(cluster, monkeypatch):
    """For a connection of this process."""
    for name in [name for name in os.environ if name.startswith(("KUBECONFIG", "KUBERNETES_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(cluster.folder))


def who_asks(connection):
    with pytest.raises(Forbidden) as refusal:
        connection.get("/api/v1/namespaces/default/configmaps/any")
    return re.search(r"serviceaccount:default:([\w-]+)", str(refusal.value))[1]


def test_a_pods_own_token_is_followed_as_it_rotates(cluster, alone, monkeypatch, tmp_path):
    monkeypatch.setattr(kubeconfig, "_POD_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.server.port))
    (tmp_path / "ca.crt").write_bytes(cluster.server.certificate.read_bytes())
    (tmp_path / "namespace").write_text("ml")
    (token := tmp_path / "token").write_text("revoked")
    connection = Connection()
    token.write_text(cluster.token("pod-1"))
    assert (who_asks(connection), connection.namespace) == ("pod-1", "ml")
    token.write_text(cluster.token("pod-2"))
    assert who_asks(connection) == "pod-1"
    with monkeypatch.context() as later:  # The library looks at the file again after a minute.
        clock = SimpleNamespace(now=lambda: datetime.now() + timedelta(seconds=61))
        dates = SimpleNamespace(datetime=clock, timedelta=timedelta)
        later.setattr("kubernetes.config.incluster_config.datetime", dates)
        assert who_asks(connection) == "pod-2"


def test_a_new_login_keeps_to_its_cluster(cluster, token, alone, closed_port):
    config = cluster.kubeconfig("switched", {"token": "revoked"})
    connection = Connection(str(config))
    cluster.kubeconfig("switched", {"token": token}, port=closed_port)
    with pytest.raises(ConfigError, match="no longer names"):
        connection.version()
    first = json.loads(cluster.kubeconfig("switched", {"token": token}).read_text())
    other = json.loads(cluster.kubeconfig("other", {"token": token}, port=closed_port).read_text())
    both = {name: first[name] + other[name] for name in ("clusters", "users", "contexts")}
    config.write_text(json.dumps(other | both))
    assert who_asks(connection) == "reader"
