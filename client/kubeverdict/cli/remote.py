"""Judging by a server, with the same answers as in this process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import orjson
from grpc import StatusCode

from kubeverdict.cli.exits import ServerError
from kubeverdict.cli.files import Problem
from kubeverdict.cli.local import LocalJudge, Other
from kubeverdict.cli.manifests import LIMITS, Manifest
from kubeverdict.cli.questions import Answer, Question
from kubeverdict.client import CallError, Client, Update, fragment
from kubeverdict.decoding.document import Document
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.findings.paths import Place
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.v1 import service_pb2 as api

_Request = api.KubeObject | Update

_MOST_ITEMS = 500
_MOST_BYTES = 4 * 2**20
_TOO_MUCH = (StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED)


class RemoteJudge:
    """Raises CallError or ServerError where the server gives no answer."""

    def __init__(self, client: Client, options: api.Options, local: LocalJudge) -> None:
        self._client, self._options, self._local = client, options, local

    def answer_all(self, items: Iterable[Question | Other]) -> Iterator[Answer | Problem | Other]:
        """Answers the questions, and keeps the rest in its place among them."""
        for batch in _batches(items):
            replies = iter(self._validate([request for _, request in batch if request]))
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
        text = sent.manifest or sent.fragment.manifest
        is_named = cache(text.__contains__)
        slim = [_slimmed(node, is_named) for node in nodes]
        ranking = self._client.rank_nodes(sent, slim, options=self._options)
        reasons = [reason for node in ranking.excluded for reason in node.reasons]
        _locate([*ranking.verdict.violations, *ranking.verdict.warnings, *reasons], manifest)
        return ranking

    def _validate(self, requests: list[_Request]) -> list[api.Verdict | CallError]:
        try:
            return self._client.validate_batch(requests, options=self._options) if requests else []
        except CallError as error:
            if error.code not in _TOO_MUCH or len(requests) == 1:
                raise
        # The server was given lower limits than the default ones.
        middle = len(requests) // 2
        return self._validate(requests[:middle]) + self._validate(requests[middle:])

    def _answer(
        self, question: Question, request: _Request, reply: api.Verdict | CallError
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


def _request(question: Question) -> _Request | None:
    new = _as_json(question.new)
    if not (new and question.old):
        return new
    old = _as_json(question.old)
    return old and Update(new, old, question.subresource)


def _as_json(manifest: Manifest) -> api.KubeObject | None:
    """None for what is judged here: a fault in the text itself would not survive the trip."""
    if not manifest.fragment and (manifest.api_version, manifest.kind) not in OBJECTS:
        return None  # It gets no verdict anyway, and may be a Secret.
    document = manifest.document
    if not isinstance(document, Document) or not isinstance(document.value, dict):
        return None
    data = orjson.dumps(document.value)
    if document.repeats or max(document.size, len(data)) > LIMITS.object_bytes:
        return None
    if manifest.fragment:
        return fragment(manifest.fragment, data.decode())
    return api.KubeObject(manifest=data.decode())


def _slimmed(node: Node, is_named: Callable[[str], bool]) -> Node:
    """All that ranking reads. A label that the object does not name cannot matter to it."""
    labels = node.metadata.labels
    named = {key: labels[key] for key in labels if is_named(key)}
    return Node(metadata=ObjectMeta(name=node.metadata.name, labels=named), spec=node.spec)


def _size(request: object) -> int:
    if isinstance(request, Update):
        return _size(request.object) + _size(request.old)
    return request.ByteSize() if isinstance(request, api.KubeObject) else 0


def _batches(
    items: Iterable[Question | Other],
) -> Iterator[list[tuple[Question | Other, _Request | None]]]:
    batch: list[tuple[Question | Other, _Request | None]] = []
    total = 0
    for item in items:
        request = _request(item) if isinstance(item, Question) else None
        size = _size(request)
        if len(batch) == _MOST_ITEMS or total + size > _MOST_BYTES:
            yield batch
            batch, total = [], 0
        batch.append((item, request))
        total += size
    yield batch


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
