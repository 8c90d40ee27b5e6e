"""What a log line may and may not hold."""

import json
import logging

import pytest

from kubeverdict.server import logs


@pytest.fixture
def logged(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    level = logging.root.level
    yield lambda: capsys.readouterr().err.splitlines()
    logging.root.setLevel(level)
    logging.captureWarnings(False)


def test_text_cannot_forge_a_line(logged):
    logs.configure("text", "info")
    logs.info("seen", peer="a\nERROR \x1b[31m%s", port=1)
    (line,) = logged()
    assert line.endswith(r' INFO seen peer="a\nERROR \u001b[31m%s" port=1')


def test_json(logged):
    logs.configure("json", "warning")
    logs.info("too quiet")
    logs.warning("seen", port=1)
    (line,) = map(json.loads, logged())
    assert line == {"time": line["time"], "level": "warning", "msg": "seen", "port": 1}


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_library_cannot_log_the_text_of_an_exception(logged, log_format):
    logs.configure(log_format, "info")
    error = ValueError("hunter2")
    logging.getLogger("grpc").error(f"failed: {error}", exc_info=error)
    text = "".join(logged())
    assert "ValueError" in text
    assert "hunter2" not in text


def test_a_throttled_warning_does_not_flood(logged):
    logs.configure("text", "info")
    overloaded = logs.ThrottledWarning("overloaded")
    for _ in range(100):
        overloaded.warn()
    assert len(logged()) == 1
