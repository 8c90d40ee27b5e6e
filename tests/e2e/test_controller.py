"""The Go example against a real kube-apiserver, and a first call from an empty Go module."""

import json
import os
import re
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import ExitStack
from itertools import count

import pytest

from kubeverdict.client import Client
from kubeverdict.v1.service_pb2_grpc import ValidationServiceStub
from tests import apiserver
from tests.client.replicas import calls_to, documented_channel, name_server
from tests.e2e import transcript
from tests.server.calls import ask, claim
from tests.server.running import PATIENCE, ROOT, eventually

EXAMPLE = ROOT / "client/examples/go"
BUILD_SECONDS = 1200
KEEPALIVE_SECONDS = 10 + 5


def test_the_first_calls_word_for_word(start_watching, tmp_path):
    page, server = ROOT / "docs/controllers.md", start_watching()
    program, ending = re.findall(r"```go\n(.*?)```", page.read_text(), re.DOTALL)
    program = program.replace("127.0.0.1:50051", server.address)
    for command in transcript.commands(page):
        if command.text == "go mod tidy":
            (tmp_path / "main.go").write_text(program)
        if command.heading == "4. Ask whether it fits":
            (tmp_path / "main.go").write_text(program.removesuffix("}\n") + ending + "}\n")
        command.check(server, tmp_path, BUILD_SECONDS)


def test_the_file_to_copy_imports_nothing_of_its_own_module():
    assert '"example.com/' not in (EXAMPLE / "kubeverdict.go").read_text()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = shutil.ignore_patterns("gen", "proto", "controller")
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("go") / "example", ignore=built)
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    for verb in ("generate", "build"):
        subprocess.run(["go", verb], cwd=folder, env=env, check=True, timeout=BUILD_SECONDS)
    return folder / "controller"


def node(name, gpus):
    room = {"pods": "10", "example.com/gpu": gpus}
    status = {"capacity": room, "allocatable": room}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """It has three GPUs, of which a Pod holds one. KUBECONFIG leads to it."""
    with apiserver.start(frugal=True) as cluster, pytest.MonkeyPatch.context() as patch:
        where = {"server": f"https://127.0.0.1:{cluster.port}", "insecure-skip-tls-verify": True}
        config = {
            "clusters": [{"name": "test", "cluster": where}],
            "users": [{"name": "test", "user": {"token": cluster.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        folder = tmp_path_factory.mktemp("kube")
        (folder / "config").write_text(json.dumps(config))
        patch.setenv("KUBECONFIG", str(folder / "config"))
        patch.setenv("KUBECACHEDIR", str(folder / "cache"))
        kubectl("apply", "--filename", EXAMPLE / "crd.yaml")
        eventually(lambda: cluster.call("GET", "/apis/example.com/v1/modelservers")[0] == 200)

        cluster.store(node("gpu-a", "3"))
        cluster.store(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        )
        holder = {"name": "a", "image": "a", "resources": {"limits": {"example.com/gpu": "1"}}}
        spec = {"nodeName": "gpu-a", "containers": [holder]}
        cluster.store({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})
        yield cluster


@pytest.fixture
def start_watching(cluster, start_server, tmp_path):
    """`start_watching(*flags)` gives a server that has read the cluster."""

    def start(*flags):
        env = {"KUBECONFIG": os.environ["KUBECONFIG"], "HOME": str(tmp_path)}
        server = start_server("--watch", *flags, env=env, inherits=False)
        eventually(lambda: server.get("/healthz")[0] == 200)
        return server

    return start


def kubectl(*words):
    subprocess.run(["kubectl", *words], check=True, timeout=PATIENCE)


@pytest.fixture
def start_controller(program, cluster, tmp_path):
    """`start_controller(target)` gives the path of its log."""

    def start(target):
        log = stack.enter_context((tmp_path / "controller.log").open("w"))
        process = stack.enter_context(
            subprocess.Popen([program, "-kubeverdict", target], stderr=log)
        )
        stack.callback(process.kill)
        return tmp_path / "controller.log"

    with ExitStack() as stack:
        yield start
    cluster.call("DELETE", "/apis/example.com/v1/namespaces/default/modelservers")


def reconciled(cluster, name, **spec):
    """Gives a ModelServer that spec, and returns the conditions that answer it."""
    resource = {"apiVersion": "example.com/v1", "kind": "ModelServer", "metadata": {"name": name}}
    address = apiserver.address(resource)

    def store():  # It may lose a race with the controller's write of the status.
        code, stored = cluster.call("GET", address)
        if code == 404:
            return cluster.store(resource | {"spec": {"image": "a"} | spec})
        code, stored = cluster.call("PUT", address, stored | {"spec": stored["spec"] | spec})
        return code == 200 and stored

    def answers():
        conditions = cluster.call("GET", address)[1].get("status", {}).get("conditions", [])
        return [each for each in conditions if each["observedGeneration"] == generation]

    generation = eventually(store)["metadata"]["generation"]
    return {each["type"]: each for each in eventually(answers)}


def test_it_writes_its_conditions_and_applies_only_what_is_valid(
    cluster, start_controller, start_watching
):
    server = start_watching()

    def summary(conditions):
        code, deployment = cluster.call("GET", "/apis/apps/v1/namespaces/default/deployments/chat")
        assert code == 200
        reasons = (conditions[name]["reason"] for name in ("Valid", "Schedulable"))
        return *reasons, deployment["spec"]["replicas"]

    start_controller(server.address)
    transcript.replay(EXAMPLE / "README.md", server, EXAMPLE)
    assert summary(reconciled(cluster, "chat")) == ("Valid", "Unschedulable", 3)
    assert summary(reconciled(cluster, "chat", replicas=2)) == ("Valid", "Schedulable", 2)

    greedy = {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}
    conditions = reconciled(cluster, "chat", replicas=1, resources=greedy)
    assert summary(conditions) == ("Invalid", "Invalid", 2)
    assert conditions["Valid"]["status"] == "False"
    assert "spec.template.spec.containers[0].resources.requests" in conditions["Valid"]["message"]


def test_it_holds_a_stored_resource_to_its_own_crd(cluster, start_controller, server):
    metadata = {"name": "early", "namespace": "default", "uid": "1", "generation": 1}
    resource = {"apiVersion": "example.com/v1", "kind": "ModelServer", "metadata": metadata}
    cluster.plant(resource | {"spec": {"image": "chat:latest"}})
    start_controller(server.address)
    accepted = reconciled(cluster, "early")["Accepted"]
    assert accepted["status"] == "False"
    assert accepted["message"].startswith("spec.image: must name a version")
    assert cluster.call("GET", "/apis/apps/v1/namespaces/default/deployments/early")[0] == 404


def test_callers_spare_a_leaving_replica_and_drop_a_silent_one(
    cluster, start_controller, start_server
):
    """The Go example, the Python client and the documented settings, since the wait is long."""
    staying = start_server()
    leaving = start_server(f"--listen=127.0.0.2:{staying.port}", "--shutdown-delay=1h")
    silent = start_server(f"--listen=127.0.0.3:{staying.port}")
    replicas, numbers = (staying, leaving, silent), count(1)
    with ExitStack() as stack:
        dns = stack.enter_context(name_server(["127.0.0.1", "127.0.0.2", "127.0.0.3"]))
        target = f"dns://{dns}/kubeverdict.test.:{staying.port}"
        log = start_controller(target)
        client = stack.enter_context(Client(target, timeout=5))
        stub = ValidationServiceStub(stack.enter_context(documented_channel(target)))
        callers = [
            lambda: reconciled(cluster, "spread", replicas=next(numbers)),
            lambda: client.validate(claim()),
            lambda: stub.Validate(ask(claim()), timeout=5),
        ]

        def reaches_all(call):
            before = list(map(calls_to, replicas))
            assert all(call() for _ in range(3))
            return all(calls_to(each) > calls for each, calls in zip(replicas, before, strict=True))

        eventually(lambda: all(map(reaches_all, callers)))
        time.sleep(1)  # For the reconciles that its own Deployment sets off.
        leaving.process.terminate()
        silent.process.send_signal(signal.SIGSTOP)
        time.sleep(KEEPALIVE_SECONDS + 2)

        before, logged = calls_to(leaving), len(log.read_text())
        assert all(call() for call in callers for _ in range(4))
        assert calls_to(leaving) == before
        assert "DeadlineExceeded" not in log.read_text()[logged:]
