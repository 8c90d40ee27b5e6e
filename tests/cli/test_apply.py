"""`check --apply`: what is merged, and where its findings point."""

import json

import pytest
import yaml

from kubeverdict.applying.merge import three_way_merge
from kubeverdict.applying.patch_schema import PatchSchema
from kubeverdict.applying.stored import LAST_APPLIED
from kubeverdict.budget import Budget
from kubeverdict.engine.kinds import OBJECTS
from tests.cli.apply_cases import CHANGES, PROXY, budget, container, deployment, pod
from tests.cli.manifests import SERVICE, claim


def stored(value, applied=None):
    annotations = {LAST_APPLIED: json.dumps(applied)} if applied else {}
    metadata = {"uid": "1", "namespace": "default", "annotations": annotations}
    return value | {"metadata": value["metadata"] | metadata}


@pytest.fixture
def apply(cli):
    def run(new, old, *flags):
        files = {"new.yaml": yaml.safe_dump(new, sort_keys=False), "old.json": json.dumps(old)}
        words = ["check", "--apply", "new.yaml", "--old", "old.json", "-o", "json"]
        return cli(*words, *flags, files=files)

    return run


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_changes(apply, change):
    old = stored(change.stored, change.applied) if change.stored else change.applied
    run = apply(change.new, old)
    assert [rule for rule, _, _ in run.violations] == ([change.rule] if change.rule else [])
    assert run.json["objects"][0]["operation"] == "update"


def test_a_whole_number_with_a_point_in_json(check):
    files = {"a.json": json.dumps(pod(activeDeadlineSeconds=60.0))}
    assert (check(files).code, check(files, "--apply").code) == (0, 0)


def test_without_the_annotation_nothing_is_removed(apply):
    assert apply(pod(), stored(pod(hostname="a"))).code == 0


def test_an_old_manifest_is_what_was_last_applied(apply):
    assert apply(pod(), pod(hostname="a")).code == 1


def test_a_finding_points_into_the_file(apply):
    old = stored(deployment(PROXY, container()), deployment())
    [entry] = apply(deployment(container(imagePullPolicy="Often")), old).json["objects"]
    [found] = entry["violations"]
    assert found["field"] == "spec.template.spec.containers[1].imagePullPolicy"
    assert found["pointer"] == "/spec/template/spec/containers/0/imagePullPolicy"
    assert (found["line"], found["column"], entry["namespace"]) == (16, 9, "")


@pytest.mark.parametrize("mode", ["strict", "warn"])
def test_the_fields_of_a_newer_cluster_are_nobodys_mistake(apply, mode):
    old = stored(pod(container(future=1), future=1) | {"status": {"future": 1}}, pod())
    [entry] = apply(pod(colour="red"), old, "--field-validation", mode).json["objects"]
    assert [each["field"] for each in entry["violations"] + entry["warnings"]] == ["spec.colour"]


def test_a_broken_annotation(apply):
    run = apply(pod(), stored(pod(), ["no object"]))
    assert run.code == 2
    assert f"the old object in old.json has an annotation {LAST_APPLIED} that is no JSON" in run.err


@pytest.mark.parametrize(
    ("text", "violations"),
    [
        (claim() + "colour: null\n", []),
        (claim().replace("{name", "{generateName"), [("kubectl.apply.name", 4, 4)]),
        (SERVICE.replace("name", "generateName"), [("kubectl.apply.name", 4, 3)]),
        (claim().replace("gpu}", "gpu, annotations: 1}"), [("decode.type", 4, 15)]),
        (claim() + "kind: ResourceClaim\n", [("decode.field.repeated", 12, 1)]),
    ],
)
def test_creates(check, text, violations):
    assert check({"a.yaml": text}, "--apply").violations == violations


def test_a_budgets_selector_is_replaced_and_not_merged(apply):
    old = stored(budget(matchLabels={"not a key": "1"}), budget())
    assert apply(budget(matchLabels={"a": "1"}), old).code == 0


@pytest.mark.parametrize(("live", "new", "merged"), [("ba", "ab", "ba"), ("ab", "ba", "ba")])
def test_strings_move_unless_the_file_has_them_sorted(live, new, merged):
    schema = PatchSchema(OBJECTS["v1", "Pod"].mirror.DESCRIPTOR).at("metadata")
    live, new = ({"finalizers": [*each]} for each in (live, new))
    assert three_way_merge({}, new, live, schema, Budget()) == {"finalizers": [*merged]}
