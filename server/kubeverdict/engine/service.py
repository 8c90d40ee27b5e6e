"""The four calls of the API, as plain functions from a request to its response."""

from collections.abc import Callable, Iterable
from typing import Any

from kubeverdict.engine import lifecycle
from kubeverdict.engine.errors import Abandoned, RequestError
from kubeverdict.engine.kinds import KINDS
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.nodes import read_nodes
from kubeverdict.engine.reading import Parsed, Reading, read
from kubeverdict.engine.report import describe, report, state
from kubeverdict.engine.settings import DEFAULT_SETTINGS, Settings, settings_of
from kubeverdict.findings.wording import either, quote
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators import pods
from kubeverdict.validators.common.pacing import CHECKPOINT, Checkpoint, carry_on

OPERATIONS = ("create", "update", "status", "rank")

Source = api.KubeObject | Parsed

_INVALID_ARGUMENT, _INTERNAL = 3, 13  # gRPC's codes, for the items of a batch.
# A small batch can earn gigabytes of findings. Past this many bytes, its verdicts are kept short.
_LONG_VERDICT_BYTES = 8 * 1024 * 1024
_FEW_FINDINGS = 10
_RANKABLE = either(kind.name for kind in KINDS if kind.rankable)


class Engine:
    """Safe to share between threads. Each call raises RequestError for a faulty request."""

    def __init__(
        self,
        limits: Limits | None = None,
        *,
        on_verdict: Callable[[str, str, api.Verdict], None] | None = None,
        on_bug: Callable[[Exception], None] | None = None,
    ) -> None:
        """`on_verdict` gets a kind's name or "unknown", one of OPERATIONS, and the verdict.

        `on_bug` gets what an item of a batch raised; without it, that ends the batch.
        """
        self._limits = limits or Limits()
        self._on_verdict, self._on_bug = on_verdict, on_bug

    def validate(
        self, request: api.ValidateRequest, checkpoint: Checkpoint = carry_on
    ) -> api.ValidateResponse:
        settings = _begin(request, checkpoint)
        response = api.ValidateResponse()
        self.judge(response.verdict, request.object, None, "", settings)
        return response

    def validate_update(
        self, request: api.ValidateUpdateRequest, checkpoint: Checkpoint = carry_on
    ) -> api.ValidateUpdateResponse:
        settings = _begin(request, checkpoint)
        response = api.ValidateUpdateResponse()
        self.judge(
            response.verdict, request.object, request.old_object, request.subresource, settings
        )
        return response

    def validate_batch(
        self, request: api.ValidateBatchRequest, checkpoint: Checkpoint = carry_on
    ) -> api.ValidateBatchResponse:
        settings, limits = _begin(request, checkpoint), self._limits
        if (count := len(request.items)) > limits.batch_items:
            raise RequestError(f"items: has {count:,}, over the limit of {limits.batch_items:,}")
        response = api.ValidateBatchResponse()
        add_result, allowance = response.results.add, _LONG_VERDICT_BYTES
        for item in request.items[:]:
            checkpoint()
            result = add_result()
            old = item.old_object if item.HasField("old_object") else None
            most = limits.findings if allowance > 0 else min(limits.findings, _FEW_FINDINGS)
            try:
                verdict = result.verdict
                listed = self.judge(verdict, item.object, old, item.subresource, settings, most)
                if listed > _FEW_FINDINGS:
                    allowance -= verdict.ByteSize()
            except RequestError as error:
                result.failure.code, result.failure.message = _INVALID_ARGUMENT, str(error)
            except Exception as error:
                if isinstance(error, Abandoned) or not self._on_bug:
                    raise
                self._on_bug(error)
                result.failure.code, result.failure.message = _INTERNAL, "a bug in kubeverdict"
        return response

    def rank_nodes(
        self, request: api.RankNodesRequest, checkpoint: Checkpoint = carry_on
    ) -> api.RankNodesResponse:
        settings = _begin(request, checkpoint)
        nodes = read_nodes(request.nodes, self._limits, checkpoint)
        return self.rank(request.object, nodes, settings, checkpoint)

    def judge(
        self,
        verdict: api.Verdict,
        source: Source,
        old_source: Source | None,
        subresource: str,
        settings: Settings,
        most: int | None = None,
    ) -> int:
        """Fills in an empty verdict, and gives the number of findings and unchecked paths."""
        reading = read(source, "object", settings, self._limits)
        most = most or self._limits.findings
        if old_source is None and not subresource:
            return self._conclude(verdict, reading, None, "create", settings, most)
        old = self._read_old(old_source, reading, subresource, settings)
        return self._conclude(verdict, reading, old, subresource or "update", settings, most)

    def rank(
        self,
        source: Source,
        nodes: Iterable[Node],
        settings: Settings,
        checkpoint: Checkpoint = carry_on,
    ) -> api.RankNodesResponse:
        reading = read(source, "object", settings, self._limits)
        if reading.kind and not reading.kind.rankable:
            reading.message = None
            reading.unsupported = f"Nodes are ranked for a {_RANKABLE}, not a {reading.kind.name}."
        response = api.RankNodesResponse()
        self._conclude(response.verdict, reading, None, "rank", settings, self._limits.findings)
        if response.verdict.outcome != api.OUTCOME_VALID:
            return response
        feasible = []
        for fit in pods.fits(reading.message, sorted(nodes, key=lambda node: node.metadata.name)):
            checkpoint()
            if fit.reasons:
                excluded = response.excluded.add(name=fit.name)
                for reason in fit.reasons:
                    describe(excluded.reasons.add(), reason, reading, settings.field_prefix)
            else:
                feasible.append(fit)
        for fit in sorted(feasible, key=lambda fit: -fit.score):
            response.feasible.add(name=fit.name, score=fit.score, matched_terms=fit.matched_terms)
        return response

    def _read_old(
        self, source: Source | None, new: Reading, subresource: str, settings: Settings
    ) -> Reading:
        if subresource not in ("", "status"):
            raise RequestError(f'subresource: must be empty or "status", not {quote(subresource)}')
        if source is None:
            raise RequestError("old_object: is missing; a status update needs it")
        # The old object is stored already, so its unknown fields are nobody's mistake.
        lenient = settings._replace(field_validation=api.FIELD_VALIDATION_IGNORE)
        old = read(source, "old_object", lenient, self._limits)
        if old.faults:
            entry = api.Violation()
            describe(entry, old.faults[0], old, "")
            where = f" (line {entry.line}, column {entry.column})" if entry.line else ""
            raise RequestError(f"old_object: cannot be read{where}. {state(entry)}")
        if new.kind and not new.unsupported:
            if old.unsupported or not old.kind or old.kind.strategy is not new.kind.strategy:
                found = f"a {old.kind}" if old.kind else "of a kind that is not judged"
                raise RequestError(f"old_object: must be a {new.kind} too, but is {found}")
            if subresource and not new.kind.strategy.validate_status:
                raise RequestError(f"subresource: the status of a {new.kind} is not judged")
        return old

    def _conclude(
        self,
        verdict: api.Verdict,
        new: Reading,
        old: Reading | None,
        operation: str,
        settings: Settings,
        most: int,
    ) -> int:
        if new.message is None:
            violations, warnings = new.faults, new.warnings
        else:
            if old is None:
                violations, warnings = lifecycle.create(new, settings.namespace, most + 1)
            else:
                new.generation = new.generation or old.generation
                violations, warnings = lifecycle.update(
                    new, old, settings.namespace, most + 1, status=operation == "status"
                )
            if new.warnings:
                warnings = [*new.warnings, *warnings]
        report(verdict, new, violations, warnings, settings.field_prefix, most)
        if self._on_verdict:
            self._on_verdict(new.kind.name if new.kind else "unknown", operation, verdict)
        return len(violations) + len(warnings) + len(new.unchecked)


def _begin(request: Any, checkpoint: Checkpoint) -> Settings:
    CHECKPOINT.set(checkpoint)
    return settings_of(request.options) if request.HasField("options") else DEFAULT_SETTINGS
