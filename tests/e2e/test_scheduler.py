"""Fit beside a real kube-scheduler: a short differential run, and the documented snapshot."""

import json
import os
import re
import subprocess
import sysconfig

import pytest

from kubeverdict.cli.snapshots import SNAPSHOT_COMMAND
from kubeverdict.scheduling.filters.resources import NodeResources
from tests import apiserver, scheduler
from tests.differential.scheduling import rollouts
from tests.differential.scheduling.run import ROUND, run
from tests.scheduling.allocation import objects as devices
from tests.scheduling.clusters import ZONE, apart, container, node, pod, spread, term
from tests.support import ROOT


def test_fresh_clusters_agree():
    figures = run(1, range(4))
    assert (figures.cases.total(), figures.failures()) == (4 * ROUND, [])
    assert min(figures.outcomes["fits"], figures.outcomes["does not fit"], figures.legal) > 10


def test_fresh_storage_agrees():
    figures = run(1, range(2), topic="volumes")
    assert (figures.cases.total(), figures.failures()) == (2 * ROUND, [])
    assert min(figures.outcomes["fits"], figures.outcomes["does not fit"]) > 10


def test_fresh_preemptions_agree():
    figures = run(1, [0], topic="preemption")
    assert (figures.cases.total(), figures.failures()) == (ROUND, [])
    assert min(figures.outcomes["fits"], figures.outcomes["does not fit"]) > 3


def test_fresh_rollouts_agree():
    figures = rollouts.run(1, [0])
    assert (figures.cases.total(), figures.failures()) == (rollouts.ROUND, [])
    assert min(figures.outcomes["fits"], figures.advice_followed) > 0


def test_a_filter_that_is_wrong_is_noticed(monkeypatch, capsys):
    monkeypatch.setattr(NodeResources, "causes", lambda *_: ())
    assert run(1, [0]).failures()
    assert "--peer kube-scheduler --seed 1 --round 0" in capsys.readouterr().out


def using(name, claim):
    return pod(name, resourceClaims=devices.named(claim))


def listening(name):
    return pod(name, containers=[container(ports=[{"containerPort": 80, "hostPort": 80}])])


CLUSTER = [
    node("a", "west"),
    devices.device_class(),
    devices.slice_("a", devices.gpus(1, {"model": "A100"})),
    devices.claim(devices.request(), name="first"),
    devices.claim(devices.request(), name="second"),
    devices.claim(devices.request(f"{devices.OWN}.model == 'H100'"), name="newer"),
]
RUNNING = [pod("web", needs={"cpu": "3"}, labels={"app": "web"}), listening("proxy")]
RUNNING += [using("trainer", "first")]
PENDING = {
    "large": (pod("large", needs={"cpu": "2"}), "fit.resource.short", "free is 1, on a"),
    "port": (listening("port"), "fit.port.taken", "Pod default/proxy"),
    "apart": (pod("apart", affinity=apart(term())), "fit.pod_affinity.anti", "Pod default/web"),
    "spread": (
        pod("spread", labels={"app": "web"}, topologySpreadConstraints=[spread(minDomains=2)]),
        "fit.spread.min_domains",
        "west: 1",
    ),
    "east": (pod("east", nodeSelector={ZONE: "east"}), "rank.node_selector", '"west"'),
    "held": (using("held", "second"), "fit.claim.held", "first"),
    "newer": (using("newer", "newer"), "fit.claim.selector", "A100"),
    "lost": (using("lost", "secnod"), "fit.claim.missing", "second"),
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a command in a folder whose kubectl reaches a cluster with those Pods."""
    folder = tmp_path_factory.mktemp("cluster")
    with apiserver.start(frugal=True) as server:
        for each in CLUSTER:
            server.store(each)
        with scheduler.start(server) as real:
            assert [real.attempt(each, bind=True).node for each in RUNNING] == ["a"] * 3
            for each, *_ in PENDING.values():
                assert not real.attempt(each, bind=True, keep=True).node
        environment = os.environ | {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "KUBECONFIG": str(scheduler.write_kubeconfig(server, folder)),
            "KUBECACHEDIR": str(folder),
        }
        yield lambda command: subprocess.run(
            ["bash", "-c", command], cwd=folder, env=environment, capture_output=True, text=True
        )


def test_the_documented_commands_name_the_cause_of_each_pending_pod(shell):
    [snapshot], [ask] = (
        re.findall("(?m)^kubectl .*", (ROOT / f"docs/{page}.md").read_text())
        for page in ("snapshots", "fit")
    )
    assert snapshot.startswith(SNAPSHOT_COMMAND)
    assert shell(snapshot).returncode == 0
    for name, (_, rule, words) in PENDING.items():
        done = shell(ask.replace("web-0", name) + " -o json")
        assert done.returncode == 1, done.stderr
        [entry] = json.loads(done.stdout)["objects"]
        [cause] = entry["exclusions"]
        assert (cause["reason"]["rule"], cause["nodes"]) == (rule, ["a"])
        assert words in cause["reason"]["message"]
    for each in RUNNING:
        assert shell(ask.replace("web-0", each["metadata"]["name"])).returncode == 0
