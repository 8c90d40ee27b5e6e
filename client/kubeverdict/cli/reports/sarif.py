"""Verdicts for code scanning, as SARIF 2.1.0."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kubeverdict.cli.files import STDIN_NAME, Problem
from kubeverdict.cli.reports.json import to_json
from kubeverdict.cli.requests import Result
from kubeverdict.cli.summary import Summary
from kubeverdict.engine import as_sentence
from kubeverdict.findings.wording import escape

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


class SarifReport:
    def __init__(self) -> None:
        self._results: list[dict[str, Any]] = []

    def add(self, result: Result) -> str:
        manifest, verdict = result.request.new, result.verdict
        for level, findings in (("error", verdict.violations), ("warning", verdict.warnings)):
            self._results += [
                {
                    "ruleId": finding.rule,
                    "level": level,
                    "message": _message(
                        f"{manifest.title}: {as_sentence(finding)}".removeprefix(": ")
                    ),
                    "locations": [_location(manifest.source.name, finding.line, finding.column)],
                }
                for finding in findings
            ]
        return ""

    def finish(self, summary: Summary) -> str:
        invocation = {
            "executionSuccessful": not summary.problems,
            "toolExecutionNotifications": [_notification(problem) for problem in summary.problems],
        }
        run = {
            "tool": {"driver": _driver({result["ruleId"] for result in self._results})},
            "invocations": [invocation],
            "columnKind": "unicodeCodePoints",
            "results": self._results,
        }
        return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _driver(broken: set[str]) -> dict[str, Any]:
    # Both are slow to load, and no other form of output needs them.
    from importlib.metadata import version

    from kubeverdict.cli.rules import known_rules

    rules = [
        {"id": rule.id, "shortDescription": _message(rule.summary)}
        for rule in known_rules()
        if rule.id in broken
    ]
    return {"name": "kubeverdict", "version": version("kubeverdict"), "rules": rules}


def _notification(problem: Problem) -> dict[str, Any]:
    return {
        "level": "error",
        "message": _message(str(problem)),
        "locations": [_location(problem.file, problem.line, problem.column)],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF, `{0}` is a placeholder and `[a](b)` is a link."""
    return {"text": escape(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(file: str, line: int, column: int) -> dict[str, Any]:
    region = {"region": {"startLine": line, "startColumn": max(column, 1)}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file)}, **region}}


def _uri(file: str) -> str:
    path = Path("stdin" if file == STDIN_NAME else file)
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
