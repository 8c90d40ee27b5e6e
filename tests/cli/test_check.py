"""`check`: its verdicts, its flags and its exit codes."""

import pytest

from tests.cli.manifests import (
    DEPLOYMENT,
    EXAMPLES,
    WIDGET,
    as_json,
    as_list,
    claim,
    stream,
)


@pytest.mark.parametrize(
    ("words", "code", "last_line"),
    [
        ("claim.yaml", 0, "1 valid, 0 invalid, 0 skipped"),
        ("claim-invalid.yaml", 1, "0 valid, 1 invalid, 0 skipped"),
        ("deployment.yaml", 0, "1 valid, 0 invalid, 0 skipped, 1 warning"),
        ("pod-invalid.yaml", 1, "0 valid, 1 invalid, 0 skipped"),
        ("deployment.yaml --whole", 0, "1 valid, 0 invalid, 0 skipped, 1 warning"),
        ("placement.yaml --fragment Placement", 0, "1 valid, 0 invalid, 0 skipped"),
        ("nodes.yaml claim.yaml", 0, "5 valid (4 in part), 0 invalid, 0 skipped"),
        ("new", 0, "2 valid, 0 invalid, 0 skipped"),
        ("new --old old", 1, "1 valid, 1 invalid, 0 skipped"),
        (
            ".",
            1,
            "44 valid (13 in part; 2 whose Pods would be refused), 8 invalid, 0 skipped, "
            "10 warnings",
        ),
    ],
)
def test_examples(cli, monkeypatch, words, code, last_line):
    monkeypatch.chdir(EXAMPLES)
    run = cli("check", *words.split())
    assert (run.code, run.last_line, run.err) == (code, f"{last_line}, as Kubernetes 1.34", "")


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        (stream(claim("a"), claim("b", -1)), 23, 9),
        (stream("", "# Source: a\n", claim("a"), "", claim("b", -1), ""), 27, 9),
        (as_json(claim("a")) + as_json(claim("b", -1)), 34, 13),
        (as_list(claim("a"), claim("b", -1)), 25, 11),
        (as_json(as_list(claim("a"), claim("b", -1))), 38, 17),
    ],
    ids=["documents", "empty documents", "JSON stream", "List", "JSON List"],
)
def test_many_objects_in_a_file(check, text, line, column):
    run = check({"all.yaml": text})
    assert run.outcomes == [("a", "valid"), ("b", "invalid")]
    assert run.violations == [("request.count.positive", line, column)]


def test_a_kind_that_is_not_judged_is_skipped(check):
    run = check({"all.yaml": stream(WIDGET, claim())})
    assert (run.code, run.outcomes) == (0, [("thing", "skipped"), ("gpu", "valid")])


@pytest.mark.parametrize(
    ("flags", "violations"),
    [
        ("", [("check.skipped", 2, 1), ("check.skipped", 7, 1)]),
        ("--allow-skipped Gadget", [("check.skipped", 7, 1)]),
        ("--allow-skipped Gadget,Widget", []),
    ],
)
def test_fail_on_skipped(check, flags, violations):
    files = {
        "all.yaml": stream(WIDGET.replace("Widget", "Gadget"), WIDGET),
        "values.yaml": "a: 1\n",
    }
    run = check(files, "--fail-on-skipped", *flags.split())
    assert (run.code, run.violations) == (bool(violations), violations)
    assert run.json["summary"] == {
        "valid": 0,
        "invalid": 0,
        "skipped": 2,
        "warnings": 0,
        "podsRefused": 0,
    }


@pytest.mark.parametrize(
    ("flags", "code", "warnings"),
    [
        ("", 0, 1),
        ("--fail-on-warnings", 1, 1),
        ("--fail-on-warnings --ignore spread.selector.missing", 0, 0),
        ("--fail-on-warnings --ignore gate.field.dropped,spread.selector.missing", 0, 0),
        ("--fail-on-warnings --ignore gate.field.dropped", 1, 1),
    ],
)
def test_warnings(check, flags, code, warnings):
    run = check({"a.yaml": DEPLOYMENT}, *flags.split())
    assert (run.code, run.json["summary"]["warnings"]) == (code, warnings)
    assert run.outcomes == [("inference", "valid")]


@pytest.mark.parametrize(
    ("flags", "code", "warnings"),
    [
        ("", 1, 0),
        ("--field-validation warn", 0, 1),
        ("--field-validation warn --ignore decode.field.unknown", 0, 0),
        ("--field-validation Ignore", 0, 0),
    ],
)
def test_field_validation(check, flags, code, warnings):
    run = check({"a.yaml": claim() + "extra: 1\n"}, *flags.split())
    assert (run.code, run.json["summary"]["warnings"]) == (code, warnings)


def test_feature_gates(check):
    files = {"a.yaml": claim() + "        capacity: {requests: {memory: 1Gi}}\n"}
    assert check(files).json["summary"]["warnings"] == 1
    opened = check(files, "--feature-gates", "DRAConsumableCapacity=true")
    assert opened.json["summary"]["warnings"] == 0


def test_namespace_and_version(check):
    assert check({"a.yaml": claim()}, "-n", "Not_A_Label").outcomes == [("gpu", "invalid")]
    assert check({}, "--kubernetes-version", "1.26").violations == [
        ("decode.api_version.served", 1, 1)
    ]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--ignore spread.selector.mising", "did you mean spread.selector.missing?"),
        ("--ignore request.count.positive", "--ignore is for warnings"),
        ("--ignore decode.field.unknown", "--ignore is for warnings"),
        ("--feature-gates DRADeviceTaint=true", "did you mean DRADeviceTaints?"),
        ("--feature-gates DRADeviceTaints", "write NAME=true or NAME=false"),
        ("--fragment placement", "did you mean Placement?"),
        ("--fragment Thing", "use Placement, "),
        ("--kubernetes-version 1.2", '--kubernetes-version: "1.2" is not judged'),
        ("--subresource status", "--subresource needs --old"),
        ("--old . --fragment Placement", "--old does not go with --fragment"),
        ("--apply --fragment Placement", "--apply does not go with --fragment"),
        ("--apply --old . --subresource status", "--apply does not go with --subresource"),
        ("--pod-template spec.template", "write KIND=PATH"),
        ("--pod-template Trial=spec.runs[0]", "write KIND=PATH"),
        ("--old - --old -", "standard input can be read only once"),
        ("--tls-ca ca.pem", "--tls-ca needs --server"),
        ("--timeout soon", "must be a time"),
        ("--fail", "unrecognized arguments"),
    ],
)
def test_wrong_usage(check, flags, complaint):
    run = check({"a.yaml": claim()}, *flags.split())
    assert (run.code, run.out) == (2, "")
    assert complaint in run.err


def test_a_bug_is_one_line(check, monkeypatch):
    monkeypatch.setattr("kubeverdict.engine.pipeline.Pipeline.judge", lambda *_: 1 / 0)
    run = check({"a.yaml": claim()})
    assert (run.code, run.out, run.err.count("\n")) == (3, "", 1)
    assert "ZeroDivisionError" in run.err


def test_paths_may_follow_flags(cli):
    run = cli("check", "a", "-o", "json", "b", files={"a": claim("a"), "b": claim("b")})
    assert run.outcomes == [("a", "valid"), ("b", "valid")]
