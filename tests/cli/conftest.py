"""Runs the command in this process, in a folder of its own."""

import gc
import json
from dataclasses import dataclass

import pytest

from kubeverdict.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def last_line(self):
        return self.out.splitlines()[-1]

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def outcomes(self):
        return [(entry["name"], entry["outcome"]) for entry in self.json["objects"]]

    @property
    def violations(self):
        """Each as (rule, line, column)."""
        found = (each for entry in self.json["objects"] for each in entry["violations"])
        return [(each["rule"], each["line"], each["column"]) for each in found]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """`cli("check", ".", files={name: text or bytes})` writes the files, then runs."""
    monkeypatch.chdir(tmp_path)

    def run(*words, files=None):
        for name, content in (files or {}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        code = main([str(word) for word in words])
        return Run(code, *capsys.readouterr())

    thresholds = gc.get_threshold()
    yield run
    gc.set_threshold(*thresholds)


@pytest.fixture
def check(cli):
    """`check(files, *flags)` checks the folder that holds the files, with JSON output."""
    return lambda files, *flags: cli("check", ".", "-o", "json", *flags, files=files)
