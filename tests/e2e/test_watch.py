"""`serve --watch`, on a real kube-apiserver and under the shipped role."""

import json
import os
import random
import signal
import socket
import threading
from contextlib import contextmanager, suppress

import grpc
import pytest
import yaml
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from bench.processes import mebibytes
from kubeverdict.v1 import service_pb2 as api
from tests.apiserver import address
from tests.e2e import live_cluster
from tests.e2e.live_cluster import READER, node, pod
from tests.server.running import PATIENCE, ROOT, eventually
from tests.support import kube_object

QUICK = "--max-cluster-age=6s"
NODES, PODS, CHANGES = 20, 150, 1000


class Relay:
    """To the API server. While it is silent it drops all that it gets, and closes nothing."""

    def __init__(self, listener, port):
        self.port, self.is_silent = listener.getsockname()[1], False
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()

    def _accept(self, listener, port):
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        is_lost = False
        with source, suppress(OSError):
            while data := source.recv(65536):
                if not (is_lost := is_lost or self.is_silent):
                    sink.sendall(data)
            if not is_lost:
                sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def relay_to(port):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Relay(listener, port)
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with live_cluster.start(tmp_path_factory.mktemp("watch")) as cluster:
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        cluster.server.store(account)
        for index in range(NODES):
            cluster.server.store(node(f"node-{index}", cpu="8", host=str(index)))
        yield cluster
        assert {each["verb"] for each in cluster.requests()} <= {"get", "list", "watch"}


@pytest.fixture(scope="module")
def user(cluster):
    return {"token": cluster.token("watcher", "kubeverdict-reader")}


@pytest.fixture(scope="module")
def config(cluster, user):
    return cluster.kubeconfig("watcher", user)


def is_serving(server):
    reply = HealthStub(server.channel()).Check(HealthCheckRequest(), timeout=PATIENCE)
    return reply.status == HealthCheckResponse.SERVING


def becomes(server, status):
    statuses = HealthStub(server.channel()).Watch(HealthCheckRequest(), timeout=PATIENCE)
    return any(HealthCheckResponse.ServingStatus.Name(each.status) == status for each in statuses)


def fit(stub, obj, replicas=0):
    """The status, where there is no answer."""
    try:
        return stub.Fit(api.FitRequest(object=kube_object(obj), replicas=replicas), PATIENCE)
    except grpc.RpcError as error:
        return error.code()


def change(server, chance):
    """A Pod comes, goes or is relabelled; or a node comes, goes, is cordoned or uncordoned."""
    name, on = f"pod-{chance.randrange(PODS)}", f"node-{chance.randrange(NODES)}"
    new, draw = pod(name, f"{chance.randrange(100, 1500)}m", on=on), chance.random()
    code, patched = server.call("GET", address(node(on)))
    if code == 404:
        server.store(node(on, cpu=str(chance.randrange(6, 12)), host=on))
    elif draw < 0.02 and on != "node-0":
        server.remove(node(on))
    elif draw < 0.1:
        patched["spec"]["unschedulable"] = chance.random() < 0.2
        assert server.call("PUT", address(patched), patched)[0] == 200
    elif (found := server.call("GET", address(new)))[0] == 404:
        server.store(new)
    elif draw < 0.5:
        assert server.call("DELETE", f"{address(new)}?gracePeriodSeconds=0")[0] == 200
    else:
        found[1]["metadata"]["labels"] = {"app": chance.choice("abcdefghijklmnop")}
        assert server.call("PUT", address(new), found[1])[0] == 200


def test_after_many_changes_and_a_restart_it_answers_as_a_fresh_snapshot(cluster, config):
    asked, chance = pod("new", "250m"), random.Random(1)
    term = {"labelSelector": {"matchLabels": {"app": "a"}}, "topologyKey": "host"}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    asked["spec"]["affinity"] = {"podAntiAffinity": required}

    def changes_and_agrees():
        for _ in range(CHANGES):
            change(cluster.server, chance)
            if chance.random() < 0.05:  # So that the kept room follows in many steps.
                fit(stub, asked)
        (saved := cluster.folder / "now.json").write_text(
            cluster.run("snapshot", KUBECONFIG=config).stdout, encoding="utf-8"
        )
        run = cluster.run("fit", "-", "--cluster", saved, "--replicas=999", "-o=json", stdin=asked)
        [entry] = json.loads(run.stdout)["objects"]
        expected = {each["name"]: each["count"] for each in entry["placement"]}
        assert 0 < len(expected) < NODES
        eventually(lambda: getattr(fit(stub, asked, 999), "placement", None) == expected)
        return mebibytes(server.process.pid)

    with cluster.watching_server(config, QUICK) as server:
        assert becomes(server, "SERVING")
        stub = server.stub()
        assert 0 < fit(stub, asked).cluster_age_seconds < 7
        why = stub.Review(api.ReviewRequest(why=api.WhyQuestion()), PATIENCE)
        assert why.HasField("why") and why.cluster_age_seconds
        before = changes_and_agrees()
        with cluster.server.stopped():
            assert becomes(server, "NOT_SERVING")
            assert fit(stub, asked) == grpc.StatusCode.UNAVAILABLE
            assert (server.get("/healthz")[0], server.metric("kubeverdict_cluster_stale")) == (
                503,
                1,
            )
            # No watch will tell of these.
            for index in range(0, PODS, 3):
                cluster.server.erase(pod(f"pod-{index}", "1"))
        assert changes_and_agrees() < before + 10
        assert "cannot reach" in server.log and "internal error" not in server.log


def test_it_waits_for_its_first_lists_and_outlives_a_silent_connection(cluster, user):
    large = pod("new", "100")
    with relay_to(cluster.server.port) as relay:
        relay.is_silent = True
        config = cluster.kubeconfig("relayed", user, port=relay.port)
        with cluster.watching_server(config, QUICK) as server:
            stub = server.stub()
            assert fit(stub, large) == grpc.StatusCode.UNAVAILABLE and not is_serving(server)
            relay.is_silent = False
            assert becomes(server, "SERVING")
            assert fit(stub, large).outcome == api.FIT_OUTCOME_DOES_NOT_FIT
            relay.is_silent = True
            cluster.server.store(node("large", cpu="100"))
            assert becomes(server, "NOT_SERVING")
            assert fit(stub, large) == grpc.StatusCode.UNAVAILABLE
            relay.is_silent = False
            assert becomes(server, "SERVING")
            assert [each.name for each in fit(stub, large).feasible] == ["large"]
    cluster.server.remove(node("large"))


def test_an_api_server_that_has_lost_its_etcd_gives_no_current_view(cluster, config):
    with cluster.watching_server(config, QUICK) as server:
        assert becomes(server, "SERVING")
        os.kill(etcd := cluster.server.pids[1], signal.SIGSTOP)
        try:
            assert becomes(server, "NOT_SERVING")
        finally:
            os.kill(etcd, signal.SIGCONT)
        assert becomes(server, "SERVING")


def test_the_command_asks_it_without_a_cluster(cluster, config):
    with cluster.watching_server(config) as server:
        assert becomes(server, "SERVING")
        for words in (["fit", "-"], ["fit", "--drain=node-0"], ["why"]):
            there, here = (
                cluster.run(*words, "-o=json", *source, stdin=pod("new", "1"))
                for source in (["--server", server.address], ["--live", "--kubeconfig", config])
            )
            assert (there.stdout, there.stderr) == (here.stdout, "")


def test_it_follows_crds_and_a_rotated_token_without_a_kind_that_it_may_not_list(cluster):
    crd, backup = (
        yaml.safe_load((ROOT / f"examples/custom/{name}.yaml").read_text())
        for name in ("crd", "backup")
    )
    rules = [rule for rule in READER["rules"] if rule["apiGroups"] != ["policy"]]
    cluster.server.store(READER | {"metadata": {"name": "no-budgets"}, "rules": rules})
    (token := cluster.folder / "token").write_text(cluster.token("first", "no-budgets"))
    config = cluster.kubeconfig("rotated", {"tokenFile": str(token)})

    def is_judged():
        request = api.ValidateRequest(object=kube_object(backup))
        reply = stub.Validate(request, timeout=PATIENCE)
        return reply.verdict.outcome != api.OUTCOME_UNSUPPORTED

    with cluster.watching_server(config, QUICK) as server:
        assert becomes(server, "SERVING")
        stub = server.stub()
        assert not is_judged()
        cluster.server.store(crd)
        eventually(is_judged)
        cluster.server.remove(crd)
        eventually(lambda: not is_judged())
        assert server.log.count("cannot read the cluster part=PodDisruptionBudget") == 1
        why = stub.Review(api.ReviewRequest(why={}), timeout=PATIENCE).why
        assert "may not list: PodDisruptionBudget." in why.not_considered[0]
        token.write_text(cluster.token("second", "no-budgets"))
        cluster.server.call("DELETE", "/api/v1/namespaces/default/serviceaccounts/first")
        eventually(lambda: "default:second" in server.log)
        assert is_serving(server)


def test_a_cluster_over_its_limit_is_not_served(cluster, config):
    with cluster.watching_server(config, "--max-cluster-bytes=10KiB") as server:
        eventually(lambda: "raise --max-cluster-bytes" in server.log)
        assert not is_serving(server)
        assert server.metric("kubeverdict_cluster_bytes") <= 10 * 1024


def test_it_listens_beyond_loopback_only_for_known_callers(cluster, config):
    run = cluster.run("serve", "--watch", "--listen=:0", KUBECONFIG=config)
    assert run.returncode == 2 and "add --tls-client-ca, or --allow-any-caller" in run.stderr
