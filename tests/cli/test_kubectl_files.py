"""With `--whole`, a file that kubectl refuses is invalid."""

import pytest

from tests.cli.kubectl_cases import ACCEPTED, REFUSED


@pytest.mark.parametrize(("text", "violation"), REFUSED.values(), ids=REFUSED)
def test_refused_only_with_whole(cli, check, text, violation):
    run = check({"a.yaml": text}, "--whole")
    assert (run.code, run.violations) == (1, [violation])
    assert cli("check", "a.yaml").code == 0


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_accepted(check, text):
    assert check({"a.yaml": text}, "--whole").code == 0


def test_a_refused_object_keeps_its_name(check):
    text, _ = REFUSED["a tag after ---"]
    assert check({"a.yaml": text}, "--whole").outcomes == [("b", "valid"), ("a", "invalid")]


def test_the_files_of_other_tools_may_have_directives(check):
    files = {"a.yaml": ACCEPTED["a List"], "ci.yaml": "%YAML 1.2\n---\nkind: x\njobs: []\n--- ~\n"}
    run = check(files, "--whole")
    assert (run.code, run.json["skippedFiles"]) == (0, ["ci.yaml"])
