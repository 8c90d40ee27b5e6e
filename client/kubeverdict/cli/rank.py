"""`kubeverdict rank`: where could this run, and where would it rather?"""

from argparse import Namespace
from collections.abc import Iterator

from kubeverdict.cli import exits
from kubeverdict.cli.backends import open_backend
from kubeverdict.cli.files import Problem, name_of, read_files, refuse_stdin_twice
from kubeverdict.cli.manifests import Manifest, Reader
from kubeverdict.cli.reports import ranking
from kubeverdict.cli.requests import Ranking
from kubeverdict.cli.terminal import Progress
from kubeverdict.engine import RequestError, Unreadable, read_node
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.v1 import service_pb2 as api


def run(arguments: Namespace) -> int:
    refuse_stdin_twice(arguments.path, arguments.nodes)
    with open_backend(arguments) as backend:
        manifests = _manifests_in(arguments.path, Reader(arguments.fragment))
        nodes = list(_nodes_in(arguments.nodes))
        rankings = [Ranking(manifest, backend.rank(manifest, nodes)) for manifest in manifests]
    outcomes = {each.response.verdict.outcome for each in rankings}
    if outcomes == {api.OUTCOME_UNSUPPORTED}:
        why = rankings[0].response.verdict.condition.message
        raise exits.UsageError(f"{name_of(arguments.path)}: found nothing to rank. {why}")
    print(ranking.as_json(rankings) if arguments.output == "json" else ranking.as_text(rankings))
    return exits.INVALID if api.OUTCOME_INVALID in outcomes else exits.OK


def _manifests_in(path: str, reader: Reader, noun: str = "manifest") -> list[Manifest]:
    manifests = []
    for item in reader.read(read_files([path])):
        if isinstance(item, Problem):
            raise exits.UsageError(str(item))
        if isinstance(item, Manifest):
            manifests.append(item)
    if not manifests:
        raise exits.UsageError(f"{name_of(path)}: found no {noun}")
    return manifests


def _nodes_in(path: str) -> Iterator[Node]:
    with Progress("Nodes read") as progress:
        for manifest in _manifests_in(path, Reader(any_size=True), "Node"):
            yield _node(manifest)
            progress.advance()


def _node(manifest: Manifest) -> Node:
    if isinstance(manifest.document, Unreadable):
        fault = f"the list of nodes {manifest.document.violation.message}"
        raise exits.UsageError(str(manifest.problem(fault)))
    try:
        return read_node(manifest.document, manifest.title or "--nodes")
    except RequestError as error:
        raise exits.UsageError(str(manifest.problem(str(error)))) from None
