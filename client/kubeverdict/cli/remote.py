"""Judging by a server, with the same answers as in this process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import orjson
from grpc import StatusCode

from kubeverdict.cli.exits import ServerError
from kubeverdict.cli.files import Problem
from kubeverdict.cli.local import LocalJudge, Other
from kubeverdict.cli.manifests import LIMITS, Manifest
from kubeverdict.cli.questions import Answer, Question
from kubeverdict.client import CallError, Client, Update, fragment
from kubeverdict.decoding.document import Document
from kubeverdict.findings.paths import Place
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.v1 import service_pb2 as api

_Item = TypeVar("_Item")
_Reply = TypeVar("_Reply")

_MOST_ITEMS = 500
_MOST_BYTES = 4 * 2**20
_TOO_MUCH = (StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED)


class RemoteJudge:
    """Raises CallError or ServerError where the server gives no answer."""

    def __init__(self, client: Client, options: api.Options, local: LocalJudge) -> None:
        self._client, self._options, self._local = client, options, local

    def answer_all(self, items: Iterable[Question | Other]) -> Iterator[Answer | Problem | Other]:
        """Answers the questions, and keeps the rest in its place among them."""
        prepared = (
            (item, _request(item) if isinstance(item, Question) else None) for item in items
        )
        for batch in _batches(prepared, lambda pair: _size(pair[1])):
            requests = [request for _, request in batch if request]
            replies = iter(_halving(self._validate, requests) if requests else ())
            for item, request in batch:
                if not isinstance(item, Question):
                    yield item
                elif request:
                    yield self._answer(item, request, next(replies))
                else:
                    yield self._local.answer(item)

    def rank(self, manifest: Manifest, nodes: Sequence[Node]) -> api.RankNodesResponse:
        if not (sent := _as_json(manifest)):
            return self._local.rank(manifest, nodes)

        def ask(some: list[Node]) -> list[api.RankNodesResponse]:
            return [self._client.rank_nodes(sent, some, options=self._options)]

        # A node's fit depends on no other node, so any number of them can be ranked in parts.
        parts = [part for batch in _batches(nodes, Node.ByteSize) for part in _halving(ask, batch)]
        feasible = (node for part in parts for node in part.feasible)
        excluded = (node for part in parts for node in part.excluded)
        ranking = api.RankNodesResponse(
            verdict=parts[0].verdict,
            feasible=sorted(feasible, key=lambda node: (-node.score, node.name)),
            excluded=sorted(excluded, key=lambda node: node.name),
        )
        reasons = [reason for node in ranking.excluded for reason in node.reasons]
        _locate([*ranking.verdict.violations, *ranking.verdict.warnings, *reasons], manifest)
        return ranking

    def _validate(self, requests: list[api.KubeObject | Update]) -> list[api.Verdict | CallError]:
        return self._client.validate_batch(requests, options=self._options)

    def _answer(
        self, question: Question, request: api.KubeObject | Update, reply: api.Verdict | CallError
    ) -> Answer | Problem:
        if isinstance(reply, api.Verdict) and reply.truncated:
            [reply] = self._validate([request])  # In a batch, verdicts are cut shorter than alone.
        if isinstance(reply, api.Verdict):
            _locate([*reply.violations, *reply.warnings], question.new)
            return Answer(question, reply)
        # The server's words would name lines of the JSON that it got, not of the file.
        if isinstance(problem := self._local.answer(question), Problem):
            return problem
        raise ServerError(str(question.new.problem(f"the server gave no verdict: {reply}")))


def _request(question: Question) -> api.KubeObject | Update | None:
    new = _as_json(question.new)
    if not (new and question.old):
        return new
    old = _as_json(question.old)
    return old and Update(new, old, question.subresource)


def _as_json(manifest: Manifest) -> api.KubeObject | None:
    """None if its fault is in the text itself, and would not survive the trip."""
    document = manifest.document
    if not isinstance(document, Document) or not isinstance(document.value, dict):
        return None
    data = orjson.dumps(document.value)
    if document.repeats or max(document.size, len(data)) > LIMITS.object_bytes:
        return None
    if manifest.fragment:
        return fragment(manifest.fragment, data.decode())
    return api.KubeObject(manifest=data.decode())


def _size(request: object) -> int:
    if isinstance(request, Update):
        return _size(request.object) + _size(request.old)
    return request.ByteSize() if isinstance(request, api.KubeObject) else 0


def _batches(items: Iterable[_Item], size_of: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    total = 0
    for item in items:
        size = size_of(item)
        if len(batch) == _MOST_ITEMS or (batch and total + size > _MOST_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    yield batch


def _halving(call: Callable[[list[_Item]], list[_Reply]], items: list[_Item]) -> list[_Reply]:
    """A server may have been given lower limits than the default ones."""
    try:
        return call(items)
    except CallError as error:
        if error.code not in _TOO_MUCH or len(items) < 2:
            raise
    middle = len(items) // 2
    return _halving(call, items[:middle]) + _halving(call, items[middle:])


def _locate(findings: Iterable[api.Violation], manifest: Manifest) -> None:
    assert isinstance(manifest.document, Document)
    for finding in findings:
        place = _place(finding.pointer, manifest.document)
        finding.line, finding.column = manifest.document.position(place)


def _place(pointer: str, document: Document) -> Place:
    """Only the document can tell whether `0` is a key or an index."""
    place: Place = ()
    for token in pointer.split("/")[1:]:
        as_index = (*place, int(token)) if token.isdecimal() and len(token) < 10 else None
        if as_index and document.existing(as_index) == as_index:
            place = as_index
        else:
            place = (*place, token.replace("~1", "/").replace("~0", "~"))
    return place
