"""A file that kubectl refuses is invalid."""

import pytest

from tests.cli.kubectl_cases import ACCEPTED, REFUSED
from tests.cli.manifests import as_json, claim


@pytest.mark.parametrize(("text", "violation"), REFUSED.values(), ids=REFUSED)
def test_refused(check, text, violation):
    run = check({"a.yaml": text})
    assert (run.code, run.violations) == (1, [violation])


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_accepted(check, text):
    assert check({"a.yaml": text}).code == 0


def test_a_fraction_is_no_whole_number(check):
    run = check({"a.json": as_json(claim(count=2.5))})
    assert [rule for rule, *_ in run.violations] == ["decode.type"]


def test_a_refused_object_keeps_its_name(check):
    text, _ = REFUSED["a tag after ---"]
    assert check({"a.yaml": text}).outcomes == [("b", "valid"), ("a", "invalid")]


def test_the_files_of_other_tools_may_have_directives(check):
    files = {"a.yaml": ACCEPTED["a List"], "ci.yaml": "%YAML 1.2\n---\nkind: x\njobs: []\n--- ~\n"}
    run = check(files)
    assert (run.code, run.json["skippedFiles"]) == (0, ["ci.yaml"])
