"""`check --apply` on the server's side: which side is taken, and what is merged."""

import json

import pytest
import yaml

from kubeverdict.applying.server_side.merge import merge
from kubeverdict.applying.server_side.schema import MirrorSchema
from kubeverdict.applying.stored import LAST_APPLIED
from kubeverdict.budget import Budget
from kubeverdict.engine import Engine, Limits, RequestError
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.v1 import service_pb2 as api
from tests.cli.apply_cases import FROM_FIELD, ON_SERVER, container, deployment, env, scaled
from tests.differential.widgets import DEFINITION
from tests.support import kube_object

CONFLICT = "kubectl.server_side.conflict"
VARIABLE = {'k:{"name":"A"}': {".": {}, "f:name": {}, "f:value": {}}}
APP = {'k:{"name":"app"}': {".": {}, "f:name": {}, "f:image": {}, "f:env": VARIABLE}}
TEMPLATE = {"f:spec": {"f:selector": {}, "f:template": {"f:spec": {"f:containers": APP}}}}
REPLICAS = {"f:spec": {"f:replicas": {}}}
COPY = {"f:metadata": {"f:annotations": {f"f:{LAST_APPLIED}": {}}}}
FROM_ELSEWHERE = deployment(container(env=[FROM_FIELD]))
"""Valid only where the old `value` is removed."""


def entry(manager, fields, operation="Apply", **rest):
    return {"manager": manager, "operation": operation, "fieldsV1": fields, **rest}


def stored(*entries, value=None, **metadata):
    value = value or scaled(3, env("A1"))
    return value | {"metadata": {"name": "web", "uid": "1", "managedFields": entries, **metadata}}


@pytest.fixture
def apply(cli):
    def run(new, old, *flags):
        files = {"new.yaml": yaml.safe_dump(new, sort_keys=False), "old.json": json.dumps(old)}
        words = ["check", "--apply", "new.yaml", "--old", "old.json", "-o", "json"]
        return cli(*words, *flags, files=files)

    return run


def rules(run):
    return [rule for rule, _, _ in run.violations]


@pytest.mark.parametrize("title", [title for title, each in ON_SERVER.items() if not each.stored])
def test_changes_to_an_earlier_manifest(apply, title):
    applied, new, rule, _ = ON_SERVER[title]
    assert rules(apply(new, applied, "--apply-side=server")) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("entries", "flags", "is_removed"),
    [
        ([entry("helm", TEMPLATE)], [], True),
        ([entry("scaler", REPLICAS), entry("helm", TEMPLATE)], [], True),
        ([entry("helm", TEMPLATE), entry("other", TEMPLATE)], [], False),
        ([entry("helm", TEMPLATE)], ["--apply-side=client"], False),
        ([entry("helm", TEMPLATE)], ["--field-manager=other"], False),
        ([entry("helm", TEMPLATE, "Update")], ["--field-manager=helm"], False),
    ],
)
def test_a_field_goes_with_its_last_manager(apply, entries, flags, is_removed):
    assert rules(apply(FROM_ELSEWHERE, stored(*entries), *flags)) == (
        [] if is_removed else ["field.conflict"]
    )


@pytest.mark.parametrize(
    "entries",
    [
        [entry("helm", TEMPLATE, "Update"), entry("scaler", REPLICAS)],
        [
            entry("kubectl-client-side-apply", TEMPLATE | COPY, "Update"),
            entry("a", {"f:spec": {"f:selector": {}}}),
        ],
    ],
)
def test_an_operator_that_applies_one_field_is_not_the_author(apply, entries):
    assert apply(env("A1", "A1"), stored(*entries)).code == 0  # Only the server refuses a repeat.


@pytest.mark.parametrize(
    ("manager", "flags", "expected"),
    [
        ("helm", [], [CONFLICT]),
        ("helm", ["--force-conflicts"], []),
        ("kustomize-controller", [], []),
    ],
)
def test_conflicts(apply, manager, flags, expected):
    old = stored(entry(manager, TEMPLATE), entry("scaler", REPLICAS, "Update", subresource="scale"))
    assert rules(apply(scaled(1, env("A1")), old, *flags)) == expected


def test_each_conflict_is_spelt_as_by_kube_apiserver_and_points_into_the_file(apply):
    live = deployment(container("proxy"), container(env=[{"name": "A", "value": "1"}]))
    old = stored(entry("edit", TEMPLATE, "Update"), value=live)
    new = deployment(container(image="app:2", env=[{"name": "A", "value": "2"}]))
    [result] = apply(new, old, "--field-manager=helm").json["objects"]
    app = 'spec.template.spec.containers[name="app"]'
    assert [(each["field"], each["pointer"]) for each in result["violations"]] == [
        (f"{app}.image", "/spec/template/spec/containers/0/image"),
        (f'{app}.env[name="A"].value', "/spec/template/spec/containers/0/env/0/value"),
    ]
    assert '"edit"' in result["violations"][0]["message"]


@pytest.mark.parametrize(("last", "expected"), [(3, []), (2, [CONFLICT])])
def test_kubectl_takes_over_what_it_applied_on_the_clients_side(apply, last, expected):
    copy = {LAST_APPLIED: json.dumps(scaled(last, env("A1")))}
    old = stored(entry("kubectl-client-side-apply", REPLICAS, "Update"), annotations=copy)
    assert rules(apply(scaled(1, env("A1")), old, "--apply-side=server")) == expected


def test_hidden_managed_fields_are_noted(apply):
    assert "--show-managed-fields" in apply(deployment(), stored(), "--apply-side=server").out


@pytest.mark.parametrize("fields", [[], {"f:a": 1}, {"k:{": {}}])
def test_broken_managed_fields(apply, fields):
    run = apply(deployment(), stored(entry("helm", fields)))
    assert (run.code, "has managedFields that are not" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--force-conflicts"], "need --apply"),
        (["--apply", "--apply-side=client", "--field-manager=a"], "for the server's side"),
    ],
)
def test_flags_that_would_do_nothing(check, flags, advice):
    run = check({"a.json": json.dumps(deployment())}, *flags)
    assert (run.code, advice in run.err) == (2, True)


@pytest.mark.parametrize(
    ("spec", "rule"),
    [
        ({"ports": [{"name": "a"}, {"name": "a", "protocol": "UDP"}]}, ""),
        ({"ports": [{"name": "a"}, {"name": "a", "protocol": "TCP"}]}, "key.unique"),
        ({"ports": [{"name": "a", "protocol": None}], "anything": {"a": None}}, ""),
        ({"pairs": [{"a": None}]}, "null"),
    ],
)
def test_a_custom_resource_goes_by_its_crd(check, spec, rule):
    header = {"apiVersion": "applied.example.com/v1", "kind": "Widget", "metadata": {"name": "a"}}
    files = {"crd.json": json.dumps(DEFINITION), "a.json": json.dumps(header | {"spec": spec})}
    run = check(files, "--apply", "--apply-side=server")
    assert rules(run) == ([f"kubectl.server_side.{rule}"] if rule else [])


@pytest.mark.parametrize(
    ("live", "new", "merged"),
    [
        ("axb", "ab", "axb"),
        ("axb", "ba", "xba"),
        ("xa", "na", "xna"),
        ("ax", "an", "axn"),
        ("aab", "a", "ab"),
    ],
)
def test_the_order_of_a_merged_list(live, new, merged):
    schema = MirrorSchema(OBJECTS["v1", "Pod"].mirror.DESCRIPTOR).at("metadata").at("finalizers")
    assert merge([*live], [*new], schema, Budget()) == [*merged]


def review(new, old, engine, **fields):
    objects = {"objects": [kube_object(new)], "old_objects": [kube_object(old)]}
    return engine.review(api.ReviewRequest(**objects, **fields)).results[0]


def test_the_options_of_a_review():
    new, old = scaled(1, env("A1")), stored(entry("helm", TEMPLATE), entry("scaler", REPLICAS))
    forced = api.ApplyOptions(field_manager="helm", force_conflicts=True)
    assert review(new, old, Engine(), apply=True).verdict.outcome == api.OUTCOME_INVALID
    assert not review(new, old, Engine(), apply=True, apply_options=forced).verdict.violations
    with pytest.raises(RequestError, match="no effect without apply"):
        review(new, old, Engine(), apply_options=forced)


def test_deep_fields_are_charged_by_their_depth():
    fields = {f"f:{number}": {} for number in range(2000)}
    for _ in range(50):
        fields = {"f:a": fields}
    old, engine = stored(entry("helm", fields)), Engine(Limits(request_steps=50_000))
    assert (
        "over the limit of 50,000" in review(deployment(), old, engine, apply=True).failure.message
    )
