"""Judging in this process."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from kubeverdict.cli.files import Problem
from kubeverdict.cli.manifests import LIMITS, Manifest
from kubeverdict.cli.questions import Answer, Question
from kubeverdict.engine import Engine, RequestError
from kubeverdict.engine.reading import Parsed
from kubeverdict.engine.settings import settings_of
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.v1 import service_pb2 as api

Other = TypeVar("Other")


class LocalJudge:
    def __init__(self, options: api.Options) -> None:
        """Raises RequestError."""
        self._engine, self._settings = Engine(LIMITS), settings_of(options)

    def answer_all(self, items: Iterable[Question | Other]) -> Iterator[Answer | Problem | Other]:
        """Answers the questions, and keeps the rest in its place among them."""
        remaining = iter(items)
        # Reading many and then judging many is quicker than taking turns for each.
        while some := list(islice(remaining, 32)):
            yield from [self.answer(item) if isinstance(item, Question) else item for item in some]

    def answer(self, question: Question) -> Answer | Problem:
        new, old, verdict = question.new, question.old, api.Verdict()
        stored = _parsed(old) if old else None
        try:
            self._engine.judge(verdict, _parsed(new), stored, question.subresource, self._settings)
        except RequestError as error:
            field, _, complaint = str(error).partition(": ")
            subject = (
                f"the old object in {old.source.name} " if old and field == "old_object" else ""
            )
            return new.problem(f"{new.title}: {subject}{complaint}")
        return Answer(question, verdict)

    def rank(self, manifest: Manifest, nodes: Sequence[Node]) -> api.RankNodesResponse:
        return self._engine.rank(_parsed(manifest), nodes, self._settings)


def _parsed(manifest: Manifest) -> Parsed:
    return Parsed(manifest.document, manifest.fragment)
