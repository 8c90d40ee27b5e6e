"""The files of `--cluster`, `--nodes` and `--old`: none that holds objects is passed over."""

import json
import random
import sys
from functools import partial

import pytest
import yaml

from kubeverdict.admission.relevance import KINDS_READ, NOT_RUN
from kubeverdict.cli import snapshots, terminal
from kubeverdict.cli.snapshots import SNAPSHOT_COMMAND, WHY_COMMAND
from kubeverdict.decoding import pieces
from kubeverdict.releases.apis import APIS
from tests.cli.manifests import as_list, claim
from tests.scheduling.clusters import node, pod, workload
from tests.support import ROOT

NODE = json.dumps(node("n"))
COMMANDS = {
    "fit": ["fit", "a.json", "--cluster", "stored"],
    "rank": ["rank", "a.json", "--nodes", "stored"],
    "check": ["check", "a.json", "--old", "stored"],
}
FAILED = {
    "forbidden.yaml": "Error from server (Forbidden): pods is forbidden\n",
    "logged-out.json": "error: You must be logged in to the server (Unauthorized)\n",
    "timeout.json": "Unable to connect to the server: dial tcp: i/o timeout\n",
    "refused.yaml": "The connection to the server localhost:8080 was refused\n",
    "no-kubectl.json": "sh: kubectl: not found\n",
    "table.yaml": "NAME   STATUS\nweb    Running\n",
    "no-kinds.json": json.dumps({"items": [{"metadata": {"name": "a"}}]}),
    "bare-items.json": json.dumps([{"metadata": {"name": "a"}}]),
    "no-header.yaml": "metadata: {name: a}\nspec: {}\n",
    "cut-short.json": '{"items": [{"metadata": {"na',
    "status.json": json.dumps({"apiVersion": "v1", "kind": "Status", "code": 403}),
    "appended.yaml": as_list(claim("a")) + as_list(claim("b")),
}
HARMLESS = {
    "values.yaml": "image: {tag: 1}\npod: {metadata: {}}\nitems: [a]\n",
    "version.json": json.dumps({"serverVersion": {"minor": "34"}}),
    "patch.yaml": "- {op: remove, path: /metadata}\n",
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    "nested.json": f'{{"kind": "List", "items": [{{"kind": "List", "items": [{NODE}]}}]}}',
    "crowded.yaml": f"%YAML 1.1\n--- {NODE}\n",
}


def run(cli, words, files):
    stored = {f"stored/{name}": text for name, text in files.items()}
    return cli(*words, files={"a.json": json.dumps(pod()), "stored/node.json": NODE, **stored})


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize("name", FAILED)
def test_a_failed_export_in_a_folder_is_named(cli, words, name):
    ran = run(cli, words, {name: FAILED[name]})
    assert ran.code == 2
    assert f"stored/{name}:" in ran.err


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
def test_other_files_and_what_only_kubectl_refuses_do_no_harm(cli, words):
    ran = run(cli, words, HARMLESS)
    assert (ran.code, ran.err) == (0, "")


def test_an_old_object_with_a_mistaken_api_version(cli):
    ran = run(cli, COMMANDS["check"], {"a.json": json.dumps(pod() | {"apiVersion": "core/v1"})})
    assert ran.code == 2
    assert 'did you mean "v1"' in ran.err


@pytest.mark.parametrize("first", [claim("a"), as_list(claim("a"))])
def test_a_list_that_is_appended_to_a_manifest_is_invalid(check, first):
    [(rule, _, _)] = check({"a.yaml": first + as_list(claim("b"))}).violations
    assert rule == "kubectl.documents.appended"


def test_the_advised_snapshot_has_what_the_plugins_read():
    plurals = {api.plural for api in APIS.values() if api.kind in KINDS_READ - set(NOT_RUN)}
    counted_by_quotas = {"pods", "deployments", "pvc"}
    assert plurals | counted_by_quotas <= set(SNAPSHOT_COMMAND.split()[-1].split(","))


def some_cluster(seed):
    draw = random.Random(seed)
    nodes = [node(f"n{n}", f"zone-{n % 3}") for n in range(8)]
    pods = [
        pod(f"p{n}", draw.choice([None, *(f"n{n}" for n in range(8))]), needs={"cpu": cpu})
        for n, cpu in enumerate(draw.choices(["500m", "1", "5"], [5, 5, 1], k=30))
    ]
    return draw.sample([*nodes, *pods, workload(replicas=2)], k=39)


QUESTIONS = {
    "fit": "fit new.json --cluster stored",
    "a drain": "fit new.json --drain n1 --cluster stored",
    "why": "why --cluster stored",
    "apply": "check new.json --apply --cluster stored",
    "rank": "rank new.json --nodes stored",
}


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
@pytest.mark.parametrize("write", [json.dumps, partial(json.dumps, indent=4), yaml.safe_dump])
@pytest.mark.parametrize("is_faulty", [False, True])
def test_pieces_give_the_answer_of_the_whole(cli, monkeypatch, question, write, is_faulty):
    items = [each for each in some_cluster(question) if "rank" not in question or is_node(each)]
    if is_faulty:
        items[-2]["metadata"]["labels"] = 7
    new = workload(replicas=9, needs={"cpu": "2"})
    if "apply" in question:  # Only the old object shows that this is a fault.
        new["spec"]["selector"] = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
    stored = write({"apiVersion": "v1", "items": items, "kind": "List"})
    whole = cli(*question.split(), files={"new.json": json.dumps(new), "stored": stored})
    assert (f"{items[-2]['metadata']['name']}: metadata.labels" in whole.err) == is_faulty
    assert is_faulty or "apply" not in question or "spec.selector" in whole.out
    monkeypatch.setattr(snapshots, "_OPENING", 1)
    for size in (50, 700):
        monkeypatch.setattr(pieces, "PIECE", size)
        assert cli(*question.split()) == whole


def is_node(obj):
    return obj["kind"] == "Node"


def test_a_terminal_shows_how_much_of_the_snapshot_is_read(cli, monkeypatch):
    files = {"a.json": json.dumps(pod()), "stored": NODE + " " * 2_000_000}
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(terminal, "_REDRAW_SECONDS", 0)
    assert cli(*COMMANDS["fit"], files=files).err == ""
    monkeypatch.setattr(terminal, "_is_terminal", lambda stream: stream is sys.stderr)
    shown = cli(*COMMANDS["fit"]).err
    assert "\x1b[KSnapshot read: 1 of 2 MB\r" in shown
    assert shown.endswith("\r\x1b[K")


def test_the_documented_snapshot_serves_fit_and_why():
    assert WHY_COMMAND.startswith(SNAPSHOT_COMMAND)
    assert f"{WHY_COMMAND} > cluster.json" in (ROOT / "docs/snapshots.md").read_text()
