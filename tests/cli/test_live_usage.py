"""What is wrong before any cluster is asked. tests/e2e/test_live.py has the rest."""

import os
from types import SimpleNamespace

import pytest

from kubeverdict.live.connection import Resource
from kubeverdict.live.errors import NotFound
from tests.cli.manifests import EXAMPLES
from tests.server.running import RunningServer

CASES = {
    "no kubeconfig": (["snapshot"], "there is no kubeconfig at"),
    "a missing file": (["snapshot", "--kubeconfig=nowhere"], "there is no kubeconfig at nowhere"),
    "a folder": (["snapshot", "--kubeconfig=."], ". cannot be used"),
    "broken YAML": (["snapshot", "--kubeconfig=broken"], "broken is no kubeconfig"),
    "no context": (["snapshot", "--kubeconfig=bare"], "bare has no current context"),
    "another context": (["snapshot", "--kubeconfig=bare", "--context=x"], "has no context 'x'"),
    "no cluster": (["fit", "."], "name a snapshot with --cluster, or"),
    "not live": (["check", ".", "--context=x"], "--context needs --live"),
    "two kinds of old": (["check", ".", "--live", "--old=."], "--old does not go with --live"),
}


@pytest.mark.parametrize(("words", "said"), CASES.values(), ids=CASES)
def test_wrong_usage(cli, monkeypatch, tmp_path, words, said):
    for name in [name for name in os.environ if name.startswith(("KUBECONFIG", "KUBERNETES_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    run = cli(*words, files={"broken": "token: hunter2: [", "bare": "kind: Config"})
    assert (run.code, run.out) == (2, "")
    assert said in run.err and "hunter2" not in run.err


def test_devices_that_could_not_be_listed_are_not_taken_for_missing(cli):
    files = {"mark.yaml": "{apiVersion: kubeverdict/forbidden, kind: DeviceClass}"}
    clusters = ("--cluster", EXAMPLES / "nodes.yaml", "--cluster", "mark.yaml")
    run = cli("fit", EXAMPLES / "claim.yaml", *clusters, "-o", "json", files=files)
    [entry] = run.json["objects"]
    assert entry["fit"] == "undecided"
    assert [each["rule"] for each in entry["doubts"]] == ["fit.undecided.forbidden"]


def test_a_server_is_told_of_the_kinds_that_could_not_be_listed(cli):
    files = {"mark.yaml": "{apiVersion: kubeverdict/forbidden, kind: ResourceQuota}"}
    words = "check", EXAMPLES / "deployment.yaml", "--cluster", "mark.yaml"
    with RunningServer() as server:
        there = cli(*words, "--server", server.address, files=files)
    assert there == cli(*words) and "may not list: ResourceQuota." in there.out


SERVING = {
    "not served": ([], [], ("invalid", True)),
    "served, as by an aggregated API": (["Backup"], [], ("skipped", False)),
    "with its CRD, which finds a fault": ([], [EXAMPLES / "custom/crd.yaml"], ("invalid", False)),
    "allowed": ([], ["--allow-skipped=Backup"], ("skipped", False)),
}


@pytest.mark.parametrize(("served", "words", "expected"), SERVING.values(), ids=SERVING)
def test_a_custom_kind_without_a_crd(cli, monkeypatch, served, words, expected):
    def get(path):
        raise NotFound

    def resources(api_version):
        return {kind: Resource(api_version, kind, "", is_namespaced=True) for kind in served}

    empty = SimpleNamespace(host="", namespace="default", resources=resources, get=get)
    monkeypatch.setattr("kubeverdict.live.Connection", lambda file, context: empty)
    flags = "--live", "--kubeconfig=unread", "--kubernetes-version=1.34", "-o", "json"
    run = cli("check", EXAMPLES / "custom/backup.yaml", *words, *flags)
    assert (run.json["objects"][0]["outcome"], "check.not_served" in run.out) == expected


@pytest.mark.parametrize("words", [["why"], ["fit", EXAMPLES / "deployment.yaml"]], ids=str)
def test_a_server_that_holds_a_cluster_needs_none(cli, words):
    with RunningServer("--cluster", EXAMPLES / "stuck.yaml") as holding:
        there = cli(*words, "--server", holding.address)
    assert there == cli(*words, "--cluster", EXAMPLES / "stuck.yaml") and there.out
    with RunningServer() as bare:
        run = cli(*words, "--server", bare.address)
    assert (run.code, run.out) == (2, "") and "holds no Node" in run.err
