"""`check --apply --whole` against the real `kubectl apply --dry-run=server`."""

import json

import pytest

from kubeverdict.cli.kubectl.apply import LAST_APPLIED
from kubeverdict.cli.kubectl.merge import MERGE_KEYS, RETAIN_KEYS
from tests.apiserver import start
from tests.cli.apply_cases import CHANGES
from tests.cli.kubectl_cases import ACCEPTED, REFUSED
from tests.differential.applying import KINDS, compare
from tests.kubectl import Kubectl

DRY_RUN = ("apply", "--dry-run=server", "--output=name")
CASES = 300


@pytest.fixture(scope="module")
def apiserver():
    """With admission much as in a cluster."""
    with start(frugal=True, plugins_off="ServiceAccount") as server:
        yield server


@pytest.fixture(scope="module")
def kubectl(apiserver, tmp_path_factory):
    return Kubectl(apiserver, tmp_path_factory.mktemp("kubectl"))


def test_generated_changes_agree(tmp_path):
    with start(frugal=True) as server:
        figures, disagreements = compare(server, Kubectl(server, tmp_path), seed=1, count=CASES)
    assert disagreements == []
    assert figures.total() == CASES
    assert min(figures[kind, outcome] for kind in KINDS for outcome in ("valid", "invalid")) >= 5


def test_the_written_changes_end_as_their_table_says(apiserver, kubectl):
    names = {f"web-{index}": title for index, title in enumerate(CHANGES)}
    for name, title in names.items():
        applied, new, _, stored = CHANGES[title]
        applied, new = ({**each, "metadata": {"name": name}} for each in (applied, new))
        metadata = {"name": name, "annotations": {LAST_APPLIED: json.dumps(applied)}}
        apiserver.store((stored or applied) | {"metadata": metadata})
        (kubectl.folder / f"{name}.json").write_text(json.dumps(new))
    ended = kubectl(*DRY_RUN, "--filename=.")
    accepted = {names[line.rpartition("/")[2]] for line in ended.stdout.split()}
    assert accepted == {title for title, change in CHANGES.items() if not change.rule}


@pytest.mark.parametrize("title", [*ACCEPTED, *REFUSED])
def test_the_files_end_as_their_table_says(kubectl, title):
    (kubectl.folder / "file").write_text(ACCEPTED.get(title) or REFUSED[title][0])
    ended = kubectl(*DRY_RUN, "--filename=file")
    assert (ended.returncode == 0) == (title in ACCEPTED), ended.stderr


def test_the_merge_keys_are_those_of_the_schema(apiserver):
    found, seen = set(), set()

    def visit(schemas, name):
        if name in seen:
            return
        seen.add(name)
        for field, schema in schemas[name].get("properties", {}).items():
            strategy = schema.get("x-kubernetes-patch-strategy", "")
            key = schema.get("x-kubernetes-patch-merge-key", "") if "merge" in strategy else None
            if strategy or schema.get("type") == "array":
                found.add((field, key, "retainKeys" in strategy))
            inner = schema.get("items", {}) if key is not None else schema
            for reference in inner.get("allOf", ()):
                visit(schemas, reference["$ref"].rpartition("/")[2])

    for path, kinds in {
        "api/v1": "Pod PodTemplate ReplicationController",
        "apis/apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
        "apis/batch/v1": "CronJob Job",
        "apis/resource.k8s.io/v1": "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
    }.items():
        schemas = apiserver.call("GET", f"/openapi/v3/{path}")[1]["components"]["schemas"]
        for name in schemas:
            if name.rpartition(".")[2] in kinds.split():
                visit(schemas, name)
    assert found == {(field, MERGE_KEYS.get(field), field in RETAIN_KEYS) for field, _, _ in found}
    assert MERGE_KEYS.keys() - {field for field, _, _ in found} == {"evictionResponders"}  # Newer.
