"""The four calls of the API, as plain functions from a request to its response."""

from collections.abc import Callable, Iterable
from typing import Any

from kubeverdict.engine import batch, lifecycle
from kubeverdict.engine.changes import read_with_old
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.kinds import KINDS
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.nodes import read_nodes
from kubeverdict.engine.reading import Reading, Source, read
from kubeverdict.engine.report import describe, report
from kubeverdict.engine.settings import DEFAULT_SETTINGS, Settings, settings_of
from kubeverdict.findings.wording import either
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators import pods
from kubeverdict.validators.common.pacing import CHECKPOINT, Checkpoint, carry_on

OPERATIONS = ("create", "update", "status", "rank")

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
        reading = read(request.object, "object", settings, self._limits)
        self._conclude(response.verdict, reading, settings, self._limits.findings)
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
        add_result, allowance, most = response.results.add, _LONG_VERDICT_BYTES, limits.findings
        for reading in batch.read_items(request.items[:], settings, limits, checkpoint):
            result = add_result()
            try:
                if isinstance(reading, Exception):
                    raise reading
                if self._conclude(result.verdict, reading, settings, most) > _FEW_FINDINGS:
                    allowance -= result.verdict.ByteSize()
                    most = most if allowance > 0 else min(most, _FEW_FINDINGS)
            except Exception as error:
                batch.fail(result.failure, error, self._on_bug)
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
    ) -> None:
        """Fills in an empty verdict."""
        reading = read_with_old(source, old_source, subresource, settings, self._limits)
        self._conclude(verdict, reading, settings, self._limits.findings)

    def rank(
        self,
        source: Source,
        nodes: Iterable[Node],
        settings: Settings,
        checkpoint: Checkpoint = carry_on,
    ) -> api.RankNodesResponse:
        reading = read(source, "object", settings, self._limits)
        reading.operation = "rank"
        if reading.kind and not reading.kind.rankable:
            reading.message = None
            reading.unsupported = f"Nodes are ranked for a {_RANKABLE}, not a {reading.kind.name}."
        response = api.RankNodesResponse()
        self._conclude(response.verdict, reading, settings, self._limits.findings)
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

    def _conclude(
        self, verdict: api.Verdict, reading: Reading, settings: Settings, most: int
    ) -> int:
        """Gives the number of findings and unchecked paths."""
        if reading.message is None:
            violations, warnings = reading.faults, reading.warnings
        else:
            steps = lifecycle.update if reading.old else lifecycle.create
            violations, warnings = steps(reading, settings.namespace, most + 1)
            if reading.warnings:
                warnings = [*reading.warnings, *warnings]
        report(verdict, reading, violations, warnings, settings.field_prefix, most)
        if self._on_verdict:
            name = reading.kind.name if reading.kind else "unknown"
            self._on_verdict(name, reading.operation, verdict)
        return len(violations) + len(warnings) + len(reading.unchecked)


def _begin(request: Any, checkpoint: Checkpoint) -> Settings:
    CHECKPOINT.set(checkpoint)
    return settings_of(request.options) if request.HasField("options") else DEFAULT_SETTINGS
