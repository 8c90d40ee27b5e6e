"""`rules`, `schema`, `--version`, and the pages that describe the command."""

import re
from importlib.metadata import version

import pytest
import yaml

from kubeverdict.cli.rules import known_rules
from kubeverdict.validators.placement.schema import placement_schema
from tests.support import ROOT


def test_the_page_of_rules_is_current(cli):
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert cli("rules", "-o", "markdown").out == page, (
        "kubeverdict rules -o markdown >docs/rules.md"
    )


@pytest.mark.parametrize("command", ["check", "fit", "rank", "rules", "protos"])
def test_the_manual_has_every_flag(cli, command):
    flags = set(re.findall(r"--[a-z][a-z-]+", cli(command, "--help").out))
    flags -= {"--help", "--help-all"}
    manual = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert flags - set(re.findall(r"--[a-z][a-z-]+", manual)) == set()


def test_every_rule_is_listed(cli):
    ids = [rule.id for rule in known_rules()]
    assert sorted(re.findall(r"(?m)^  (\S+)", cli("rules").out)) == ids
    assert [rule["id"] for rule in cli("rules", "-o", "json").json["rules"]] == ids


def test_one_rule_is_explained(cli):
    out = cli("rules", "affinity.weight.range").out
    assert "violation" in out
    assert "<weight>" in out
    assert "--ignore spread.selector.missing" in cli("rules", "spread.selector.missing").out


def test_a_family_of_rules(cli):
    rules = cli("rules", "rank", "-o", "json").json["rules"]
    assert {(rule["id"][:5], rule["type"]) for rule in rules} == {("rank.", "exclusion")}


def test_an_unknown_rule(cli):
    run = cli("rules", "decode.sintax")
    assert run.code == 2
    assert "did you mean decode.syntax?" in run.err


def test_schema(cli):
    assert yaml.safe_load(cli("schema", "placement").out) == placement_schema()


def test_version(cli):
    assert cli("--version").out == f"kubeverdict {version('kubeverdict')}\n"


def test_serve_is_mounted(cli):
    run = cli("serve", "--threads", "0")
    assert run.code == 2
    assert "--threads must be" in run.err
