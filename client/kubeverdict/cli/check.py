"""`kubeverdict check`: files in, verdicts out."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from kubeverdict.cli import exits
from kubeverdict.cli.files import Problem, name_of, read_files, refuse_stdin_twice
from kubeverdict.cli.judges import open_judge
from kubeverdict.cli.manifests import Manifest, OtherFile, read_manifests
from kubeverdict.cli.pairing import OldObjects
from kubeverdict.cli.questions import Answer, Question
from kubeverdict.cli.reports.json import JsonReport
from kubeverdict.cli.reports.sarif import SarifReport
from kubeverdict.cli.reports.text import TextReport
from kubeverdict.cli.tally import Tally
from kubeverdict.cli.terminal import Progress, complain, counted
from kubeverdict.decoding.rules import REPEATED_FIELD, UNKNOWN_FIELD
from kubeverdict.findings.rule import WarningRule
from kubeverdict.v1 import service_pb2 as api


class Report(Protocol):
    def add(self, answer: Answer) -> str:
        """What can be printed of it right away."""

    def finish(self, tally: Tally) -> str:
        """All the rest."""


def run(arguments: Namespace) -> int:
    _check_usage(arguments)
    report, tally = _report(arguments), Tally()
    with open_judge(arguments) as judge, Progress("Objects checked") as progress:
        for item in judge.answer_all(_questions(arguments)):
            if isinstance(item, Answer):
                if arguments.ignore:
                    _drop_warnings(item.verdict, arguments.ignore)
                tally.add(item)
                if text := report.add(item):
                    progress.erase()
                    print(text)
                progress.advance()
            elif isinstance(item, OtherFile):
                tally.other_files.append(item.name)
            else:
                tally.problems.append(item)
                progress.erase()
                complain(str(item))
    if not (tally.objects or tally.problems or arguments.skip_other_files):
        tally.problems.append(_nothing_found(arguments, tally))
        complain(str(tally.problems[0]))
    if ending := report.finish(tally):
        print(ending)
    if tally.problems:
        return exits.USAGE
    failed = tally.invalid or (tally.warnings and arguments.fail_on_warnings)
    return exits.INVALID if failed else exits.OK


def _check_usage(arguments: Namespace) -> None:
    refuse_stdin_twice(*arguments.paths, *arguments.old)
    if arguments.subresource and not arguments.old:
        raise exits.UsageError("--subresource needs --old, the objects as they are now")
    if arguments.fragment and arguments.old:
        raise exits.UsageError("--old does not go with --fragment: only its new value is judged")
    if arguments.ignore:
        _check_ignorable(arguments.ignore, strict=arguments.field_validation == "strict")


def _check_ignorable(ids: list[str], *, strict: bool) -> None:
    from kubeverdict.cli.rules import find_rules  # It loads every rule.

    softened = () if strict else (UNKNOWN_FIELD, REPEATED_FIELD)
    for rule in find_rules(ids):
        if not isinstance(rule, WarningRule) and rule not in softened:
            raise exits.UsageError(
                f"--ignore is for warnings; Kubernetes refuses an object that breaks {rule.id}"
            )


def _report(arguments: Namespace) -> Report:
    reports: dict[str, Callable[[], Report]] = {
        "text": lambda: TextReport(compares=bool(arguments.old)),
        "json": JsonReport,
        "sarif": SarifReport,
    }
    return reports[arguments.output]()


def _questions(arguments: Namespace) -> Iterator[Question | OtherFile | Problem]:
    ask: Callable[[Manifest], Question | Problem] = Question
    if arguments.old:
        found = read_manifests(read_files(arguments.old, arguments.exclude))
        old = OldObjects(found, arguments.namespace, arguments.subresource)
        yield from old.problems
        ask = old.pair
    files = read_files(arguments.paths, arguments.exclude)
    for item in read_manifests(
        files, arguments.fragment, trust_names=not arguments.skip_other_files
    ):
        yield ask(item) if isinstance(item, Manifest) else item


def _drop_warnings(verdict: api.Verdict, rules: list[str]) -> None:
    for index in reversed(range(len(verdict.warnings))):
        if verdict.warnings[index].rule in rules:
            del verdict.warnings[index]


def _nothing_found(arguments: Namespace, tally: Tally) -> Problem:
    first, *rest = arguments.paths
    where = f" here or in {counted(len(rest), 'other path')}" if rest else ""
    if arguments.exclude:
        advice = "; see whether --exclude leaves out too much"
    elif Path(first).is_dir() and not tally.other_files:
        advice = "; a folder is searched for .yaml, .yml and .json files"
    else:
        advice = ", that is, no object with an apiVersion and a kind"
    return Problem(name_of(first), f"found no manifest{where}{advice}")
