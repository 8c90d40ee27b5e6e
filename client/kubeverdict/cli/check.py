"""`kubeverdict check`: files in, verdicts out."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from kubeverdict.cli import exits
from kubeverdict.cli.backends import Backend, open_backend
from kubeverdict.cli.files import Note, Problem, name_of, read_files, refuse_stdin_twice
from kubeverdict.cli.live import open_live, read_cluster, read_stored
from kubeverdict.cli.manifests import Manifest, OtherFile, Reader
from kubeverdict.cli.patches import Patches
from kubeverdict.cli.reports.json import JsonReport
from kubeverdict.cli.reports.sarif import SarifReport
from kubeverdict.cli.reports.text import TextReport
from kubeverdict.cli.results import Result, drop_warnings
from kubeverdict.cli.skipped import SkipNotes, flag_if_skipped, refuse_unserved
from kubeverdict.cli.snapshots import problem_of, read_snapshot
from kubeverdict.cli.summary import Summary
from kubeverdict.cli.terminal import Progress, print_error
from kubeverdict.engine import (
    Cluster,
    ClusterReader,
    Document,
    OldObjects,
    Parsed,
    Review,
    definitions_among,
)
from kubeverdict.findings.rule import AdmissionRule, WarningRule
from kubeverdict.findings.wording import counted
from kubeverdict.v1 import service_pb2 as api

if TYPE_CHECKING:
    from kubeverdict.live import Connection


class Report(Protocol):
    def add(self, result: Result) -> str:
        """What can be printed of it right away."""

    def finish(self, summary: Summary) -> str:
        """All the rest."""


_SIDES = {"client": api.APPLY_SIDE_CLIENT, "server": api.APPLY_SIDE_SERVER}


def run(arguments: Namespace) -> int:
    _check_usage(arguments)
    arguments.apply |= arguments.live and not arguments.fragment
    report, summary = _report(arguments), Summary()
    with (
        open_live(arguments) as live,
        open_backend(arguments) as backend,
        Progress("Objects checked") as progress,
    ):
        for item in _results(arguments, backend, live):
            if isinstance(item, Result):
                summary.add(item)
                if text := report.add(item):
                    progress.erase()
                    print(text)
                progress.advance()
            elif isinstance(item, OtherFile):
                summary.other_files.append(item.name)
            elif isinstance(item, Note):
                summary.notes.append(item)
            else:
                summary.problems.append(item)
                progress.erase()
                print_error(str(item))
    if not (summary.judged or summary.problems or _may_judge_nothing(arguments, summary)):
        summary.nothing_judged = _nothing_judged(arguments, summary)
        print_error(str(summary.nothing_judged))
    if ending := report.finish(summary):
        print(ending)
    if summary.errors:
        return exits.USAGE
    warned = summary.warnings and arguments.fail_on_warnings
    fails = summary.invalid or summary.without_pods or summary.unwanted_skips or warned
    return exits.INVALID if fails else exits.OK


def _check_usage(arguments: Namespace) -> None:
    refuse_stdin_twice(*arguments.paths, *arguments.old, *arguments.cluster)
    if arguments.subresource and not arguments.old:
        raise exits.UsageError("--subresource needs --old, the objects as they are now")
    if arguments.live and arguments.old:
        raise exits.UsageError("--old does not go with --live, which gets the old objects itself")
    if arguments.fragment and arguments.old:
        raise exits.UsageError("--old does not go with --fragment: only its new value is judged")
    if arguments.apply and (arguments.fragment or arguments.subresource):
        other = "--fragment" if arguments.fragment else "--subresource"
        raise exits.UsageError(f"--apply does not go with {other}: kubectl applies whole objects")
    is_for_server = arguments.field_manager or arguments.force_conflicts
    if (arguments.apply_side or is_for_server) and not arguments.apply:
        raise exits.UsageError("--apply-side, --field-manager and --force-conflicts need --apply")
    if is_for_server and arguments.apply_side == "client":
        raise exits.UsageError("--field-manager and --force-conflicts are for the server's side")
    if arguments.ignore:
        _check_ignorable(arguments.ignore, strict=arguments.field_validation == "strict")


def _check_ignorable(ids: list[str], *, strict: bool) -> None:
    from kubeverdict.cli.rules import find_rules  # It loads every rule.

    for rule in find_rules(ids):
        is_softened = not strict and rule.id.startswith("decode.field.")
        if not (isinstance(rule, WarningRule | AdmissionRule) or is_softened):
            raise exits.UsageError(
                f"--ignore is for warnings; Kubernetes refuses an object that breaks {rule.id}"
            )


def _report(arguments: Namespace) -> Report:
    compares = bool(arguments.old or (arguments.apply and (arguments.cluster or arguments.live)))
    reports: dict[str, Callable[[], Report]] = {
        "text": lambda: TextReport(compares=compares),
        "json": JsonReport,
        "sarif": SarifReport,
    }
    return reports[arguments.output]()


def _results(
    arguments: Namespace, backend: Backend, live: "Connection | None"
) -> Iterator[Result | OtherFile | Note | Problem]:
    def read(reader: Reader, paths: list[str]) -> list[Manifest | OtherFile | Problem]:
        with Progress("Objects read") as progress:
            files = read_files(paths, arguments.exclude, arguments.max_file_bytes)
            return list(progress.over(reader.read(files)))

    depth, options = backend.limits.depth, backend.options
    stored = read(Reader(is_export=True, depth=depth), arguments.old)
    documents = (each.parsed for each in stored if isinstance(each, Manifest))
    old = OldObjects(documents, options.namespace or "default")
    reader = Reader(arguments.fragment, trust_names=not arguments.skip_other_files, depth=depth)
    items, patches = read(reader, arguments.paths), Patches()
    manifests = [each for each in items if isinstance(each, Manifest)]
    if live:
        cluster, old, unknown = _read_live(live, manifests, arguments, backend)
        yield from unknown
    else:
        cluster = _read_cluster(arguments, backend, old, manifests)
    problems = [each for each in stored if isinstance(each, Problem)]
    yield from (*problems, *map(problem_of, old.flaws))
    if arguments.old and old.is_empty() and not problems:
        message = "--old is empty of the kinds that are judged, so every object counts as a create"
        yield Note(name_of(arguments.old[0]), message)
    release = Review(objects=[], options=options, cluster=cluster, old=old, apply=arguments.apply)
    release.subresource = arguments.subresource
    release.apply_options = api.ApplyOptions(
        side=_SIDES.get(arguments.apply_side, api.APPLY_SIDE_UNSPECIFIED),
        field_manager=arguments.field_manager,
        force_conflicts=arguments.force_conflicts,
    )
    release.objects = [
        each.parsed for each in items if isinstance(each, Manifest) and not patches.holds(each)
    ]
    definitions = definitions_among(release.objects, cluster)
    patching = Review(objects=[], options=api.Options(), cluster=definitions)
    patching.options.CopyFrom(options)
    patching.options.whole = False
    for index, item in enumerate(items):
        if isinstance(item, Manifest) and patches.holds(item):
            if patches.read(item, definitions):
                patching.objects.append(item.parsed)
            else:
                items[index] = OtherFile(item.source.name)
    on_release, on_patches = backend.review(release), backend.review(patching)
    skips = SkipNotes(definitions, arguments.allow_skipped)
    for item in items:
        if isinstance(item, Manifest):
            answer = next(on_patches if patches.holds(item) else on_release)
            yield from skips.on(item, answer.verdict)
            yield from _told(item, answer, arguments)
        else:
            yield item


def _read_cluster(
    arguments: Namespace, backend: Backend, old: OldObjects, manifests: list[Manifest]
) -> Cluster:
    namespace = backend.options.namespace or "default"

    def read(documents: Iterable[Parsed]) -> Cluster:
        if arguments.apply:
            documents = old.fall_back_on(documents, (each.parsed for each in manifests))
        return ClusterReader(namespace, backend.limits).read(documents)

    return read_snapshot(arguments.cluster, read, backend.limits.depth)


def _read_live(
    live: "Connection", manifests: list[Manifest], arguments: Namespace, backend: Backend
) -> tuple[Cluster, OldObjects, list[Problem]]:
    """Only the release's namespaces are read, so rights in those are enough."""
    from kubeverdict.live import Listing

    namespace, limits = backend.options.namespace or "default", backend.limits
    namespaces = sorted({each.namespace or namespace for each in manifests})
    read = ClusterReader(namespace, limits).read
    everywhere = ["Service"] if any(map(_may_name_a_node_port, manifests)) else []
    cluster = read_cluster(live, arguments.cluster, read, limits.depth, namespaces, everywhere)
    stored, problems = read_stored(listing := Listing(live), manifests, namespace)
    definitions = definitions_among((each.parsed for each in manifests), cluster)
    refuse_unserved(manifests, listing.resource, definitions, arguments.allow_skipped)
    return cluster, OldObjects(stored, namespace), problems


def _may_name_a_node_port(manifest: Manifest) -> bool:
    """A Service of any namespace may have that."""
    sent = manifest.parsed.content
    is_service = manifest.kind == "Service"
    return is_service and isinstance(sent, Document) and "nodePort" in str(sent.value)


def _told(
    manifest: Manifest, answer: api.ReviewResponse.Result, arguments: Namespace
) -> Iterator[Result | Note | Problem]:
    if answer.note:
        yield Note(manifest.source.name, f"{manifest.title} {answer.note}", *manifest.start)
    if answer.HasField("failure"):
        yield manifest.problem(answer.failure.message)
        return
    result = Result(manifest, answer.verdict, answer.operation)
    if arguments.fail_on_skipped:
        flag_if_skipped(result, arguments.allow_skipped)
    drop_warnings(result.verdict, arguments.ignore)
    yield result


def _may_judge_nothing(arguments: Namespace, summary: Summary) -> bool:
    """--fail-on-skipped has its own answer for each object."""
    are_allowed = summary.skipped and summary.skipped.keys() <= set(arguments.allow_skipped)
    return bool(arguments.skip_other_files or are_allowed or summary.unwanted_skips)


def _nothing_judged(arguments: Namespace, summary: Summary) -> Problem:
    first, *rest = arguments.paths
    where = f" here or in {counted(len(rest), 'other path')}" if rest else ""
    if summary.skipped:
        advice = "give the CRD of a custom kind in --cluster, or name the kind in --allow-skipped"
        return Problem(name_of(first), f"no object{where} could be judged; {advice}")
    if arguments.exclude:
        advice = "; see whether --exclude leaves out too much"
    elif Path(first).is_dir() and not summary.other_files:
        advice = "; a folder is searched for .yaml, .yml and .json files"
    else:
        advice = ", that is, no object with an apiVersion and a kind"
    return Problem(name_of(first), f"found no manifest{where}{advice}")
