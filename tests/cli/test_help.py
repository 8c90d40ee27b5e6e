"""--help is short, and starts with examples that work."""

import re
import shlex

import pytest

from kubeverdict.cli.arguments import parse
from tests import surface

TWO_SCREENS, COLUMNS = 50, 80
COMMANDS = sorted(set(re.findall(r"(?m)^flag kubeverdict (\w+) ", surface.LIST.read_text())))
every_command = pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=str)


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", str(COLUMNS))


@every_command
def test_it_fits_two_screens(cli, words):
    lines = cli(*words, "--help").out.splitlines()
    assert len(lines) <= TWO_SCREENS
    assert max(map(len, lines)) <= COLUMNS


@every_command
def test_it_leads_with_examples_that_parse(cli, words):
    summary, examples, *_ = cli(*words, "--help").out.split("\n\n")
    heading, *lines = examples.splitlines()
    assert "\n" not in summary
    assert heading == "examples:"
    assert lines
    for line in lines:
        ours = re.search(r"kubeverdict ([^|>#]+)", line)[1]
        assert parse(shlex.split(ours)).command in (words or COMMANDS)


@pytest.mark.parametrize("command", ["check", "fit", "why", "rank", "serve"])
def test_help_all_explains_what_help_only_names(cli, command):
    short, names = cli(command, "--help").out.split("other options, which --help-all explains:")
    run = cli(command, "--help-all")
    assert run.code == 0
    for flag in names.replace(",", " ").split():
        heading = rf"(?m)^  (--\S+, )?{flag}[ ,\n]"
        assert re.search(heading, run.out)
        assert not re.search(heading, short)
