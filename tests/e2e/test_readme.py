import re
import subprocess
import sys

import pytest

from tests.e2e import transcript
from tests.support import ROOT


def test_every_command_gives_the_output_shown(server):
    assert len(transcript.commands(ROOT / "README.md")) == 3
    transcript.replay(ROOT / "README.md", server)


@pytest.mark.parametrize("page", ["cli.md", "fit.md"])
def test_the_examples_of_a_page_give_the_output_shown(server, page):
    transcript.replay(ROOT / "docs" / page, server)


def test_the_python_example_prints_what_is_shown(server):
    page = (ROOT / "docs/python-client.md").read_text(encoding="utf-8")
    program, shown = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)[:2]
    command = [sys.executable, "-c", program.replace("127.0.0.1:50051", server.address)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == shown
