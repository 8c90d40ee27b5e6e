"""Runs the `$ ` commands in a Markdown page's console blocks, and compares what they print."""

import os
import re
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from tests.server.running import PATIENCE, ROOT, environment

_HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]+)|^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Command:
    heading: str
    text: str
    shown: str
    """The output on the page. A line of `...` stands for any lines, or none."""

    def check(self, server, folder=ROOT, seconds=PATIENCE):
        """Runs in a shell of its own, with `server` standing in for the default addresses."""
        live = {"127.0.0.1:50051": server.address, "127.0.0.1:9464": server.metrics_address}
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        done = subprocess.run(
            ["bash", "-c", _replace(self.text, live)],
            cwd=folder,
            env=environment({"PATH": path, "no_proxy": "127.0.0.1"}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=seconds,
        )
        printed = _replace(done.stdout, {address: usual for usual, address in live.items()})
        report = (
            f"$ {self.text}\nexited with {done.returncode} and printed:\n{printed}\n"
            f"but the page shows:\n{self.shown}"
        )
        assert _matches(self.shown, printed), report
        # A page may show a failure, but may not hide one.
        assert done.returncode == 0 or set(self.shown.split()) - {"..."}, report


def replay(page, server, folder=ROOT):
    """Checks every command of the page, in order."""
    for command in commands(page):
        command.check(server, folder)


def commands(page):
    found, heading = [], ""
    for match in _HEADING_OR_BLOCK.finditer(Path(page).read_text(encoding="utf-8")):
        heading = match["heading"] or heading
        if match["language"] == "console":
            found += [Command(heading, *parts) for parts in _split(match["body"].splitlines())]
    assert found, f"{page} has no command in a console block"
    return found


def _split(lines):
    while lines:
        assert lines[0].startswith("$ "), f"a console block starts with output: {lines[0]}"
        text, shown = lines.pop(0).removeprefix("$ "), ""
        while not _is_whole(text):
            assert lines, f"this command never ends: {text}"
            text += "\n" + lines.pop(0)
        while lines and not lines[0].startswith("$ "):
            shown += lines.pop(0) + "\n"
        yield text, shown


def _is_whole(text):
    """bash knows best whether a quote, a pipe or a here-document is still open."""
    # An open here-document is only a warning. The C locale keeps other warnings away.
    parsed = subprocess.run(
        ["bash", "-n", "-c", text], env=os.environ | {"LC_ALL": "C"}, capture_output=True
    )
    return not (parsed.stderr or text.endswith("\\"))


def _replace(text, addresses):
    pattern = "|".join(rf"{re.escape(address)}\b" for address in addresses)
    return re.sub(pattern, lambda match: addresses[match[0]], text)


def _matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in _lines(shown)
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in _lines(printed)))


def _lines(text):
    """Without the white space at the end, which a page cannot show."""
    return [line.rstrip() for line in text.rstrip().splitlines()]
