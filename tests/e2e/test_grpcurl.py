"""The recipes in docs/grpcurl.md, and the runner that checks them."""

import shlex
from types import SimpleNamespace

import pytest

from tests.e2e import transcript
from tests.server.running import ROOT

COMMANDS = transcript.commands(ROOT / "docs/grpcurl.md")
TLS = [command for command in COMMANDS if "TLS" in command.heading]
PLAIN = [command for command in COMMANDS if command not in TLS]


@pytest.mark.parametrize("command", PLAIN, ids=lambda command: command.heading)
def test_a_recipe_prints_what_the_page_shows(command, server):
    command.check(server)


def test_the_tls_recipes_print_what_the_page_shows(server, start_server, tmp_path):
    for command in TLS:
        # The test starts each server itself, to give it free ports and to end it.
        match shlex.split(command.text):
            case ["kubeverdict", "serve", *flags, "&"]:
                server = start_server(*(f if f.startswith("--") else tmp_path / f for f in flags))
            case _:
                command.check(server, tmp_path)
    assert "tls=mutual" in server.log


@pytest.fixture
def replay(tmp_path):
    def replay(block):
        page = tmp_path / "page.md"
        page.write_text(f"# Page\n```sh\n$ false\n```\n```console\n{block}\n```\n")
        addresses = SimpleNamespace(address="127.0.0.1:1", metrics_address="127.0.0.1:12")
        transcript.replay(page, addresses, tmp_path)

    return replay


TRUE = {
    "two commands": "$ echo a > file\n$ cat file\na",
    "backslash": "$ echo a \\\n  b\na b",
    "open pipe": "$ echo a |\n  tr a b\nb",
    "open quote": "$ echo 'a\nb'\na\nb",
    "here-document": "$ tr -d '$' <<'END'\n$ it's\nEND\n it's",
    "lines left out": "$ seq 5\n1\n...\n4\n...\n5",
    "a failure that is shown": "$ echo oops >&2; false\noops",
    "addresses in": "$ echo 127.0.0.1:50051 127.0.0.1:9464 | tr : -\n127.0.0.1-1 127.0.0.1-12",
    "addresses out": "$ echo 127.0.0.1:50051 127.0.0.1:9464\n127.0.0.1:50051 127.0.0.1:9464",
}
FALSE = {
    "other output": "$ echo a\nb",
    "more output": "$ seq 2\n1",
    "less output": "$ seq 1\n1\n2",
    "part of a line": "$ echo ab\n...\nb",
    "a failure that is hidden": "$ echo oops; false\n...",
    "a command without an end": "$ echo 'a",
    "output without a command": "a",
}


@pytest.mark.parametrize("block", TRUE.values(), ids=TRUE)
def test_the_runner_passes_a_true_page(replay, block):
    replay(block)


@pytest.mark.parametrize("block", FALSE.values(), ids=FALSE)
def test_the_runner_fails_a_false_page(replay, block):
    with pytest.raises(AssertionError):
        replay(block)
