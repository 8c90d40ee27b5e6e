"""What /metrics shows. No label holds a caller's text."""

import platform
from importlib.metadata import version
from itertools import product
from time import monotonic

import prometheus_client
from grpc import StatusCode
from prometheus_client import CollectorRegistry, Counter, Histogram, Info, ProcessCollector

from kubeverdict.engine import KIND_NAMES, OPERATIONS
from kubeverdict.v1 import service_pb2 as api

_BUCKETS = (
    *(0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01),
    *(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10),
)
# Every code that a call can end with, spelt as in Go.
_CODES = {
    StatusCode.OK: "OK",
    StatusCode.CANCELLED: "Canceled",
    StatusCode.INVALID_ARGUMENT: "InvalidArgument",
    StatusCode.DEADLINE_EXCEEDED: "DeadlineExceeded",
    StatusCode.RESOURCE_EXHAUSTED: "ResourceExhausted",
    StatusCode.INTERNAL: "Internal",
}
_OUTCOMES = {
    api.OUTCOME_VALID: "valid",
    api.OUTCOME_INVALID: "invalid",
    api.OUTCOME_UNSUPPORTED: "unsupported",
}
_METHOD_LABELS = ("grpc_type", "grpc_service", "grpc_method")


class Metrics:
    def __init__(self) -> None:
        # A `_created` twin for each series would double the size of a scrape.
        prometheus_client.disable_created_metrics()
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        Info("kubeverdict_build", "The versions that are running.", registry=self.registry).info(
            {"version": version("kubeverdict"), "python_version": platform.python_version()}
        )
        self.started = self._counter("grpc_server_started", "Calls begun.", *_METHOD_LABELS)
        self.handled = self._counter(
            "grpc_server_handled", "Calls ended, by status.", *_METHOD_LABELS, "grpc_code"
        )
        self.received = self._counter("grpc_server_msg_received", "Requests read.", *_METHOD_LABELS)
        self.sent = self._counter("grpc_server_msg_sent", "Responses sent.", *_METHOD_LABELS)
        self.seconds = Histogram(
            "grpc_server_handling_seconds",
            "Time from taking a call to answering it, with its wait for a thread.",
            _METHOD_LABELS,
            buckets=_BUCKETS,
            registry=self.registry,
        )
        verdicts = self._counter(
            "kubeverdict_verdicts", "Verdicts given.", "kind", "operation", "outcome"
        )
        # Made at once, since rate() cannot see the step from no series to 1.
        self._verdicts = {
            (kind, operation, outcome): verdicts.labels(kind, operation, _OUTCOMES[outcome])
            for kind, operation, outcome in product((*KIND_NAMES, "unknown"), OPERATIONS, _OUTCOMES)
        }
        self._rejections = self._counter(
            "kubeverdict_rejections",
            "Verdicts in which a rule was broken.",
            "kind",
            "rule",
            "reason",
        )
        self._warnings = self._counter(
            "kubeverdict_warnings", "Verdicts in which a warning was given.", "kind", "rule"
        )

    def count_verdict(self, kind: str, operation: str, verdict: api.Verdict) -> None:
        outcome = verdict.outcome
        self._verdicts[kind, operation, outcome].inc()
        if outcome != api.OUTCOME_VALID:
            for rule, reason in {(found.rule, found.reason) for found in verdict.violations}:
                self._rejections.labels(kind, rule, reason).inc()
        if warnings := verdict.warnings:
            for rule in {found.rule for found in warnings}:
                self._warnings.labels(kind, rule).inc()

    def _counter(self, name: str, documentation: str, *labels: str) -> Counter:
        return Counter(name, documentation, labels, registry=self.registry)


class MethodMetrics:
    """The series of one method, bound once: looking up labels costs more than counting."""

    def __init__(self, metrics: Metrics, service: str, method: str) -> None:
        labels = ("unary", service, method)
        self.count_started = metrics.started.labels(*labels).inc
        self.count_received = metrics.received.labels(*labels).inc
        self._sent = metrics.sent.labels(*labels)
        self._seconds = metrics.seconds.labels(*labels)
        self._handled = {code: metrics.handled.labels(*labels, _CODES[code]) for code in _CODES}
        self._answered = self._handled[StatusCode.OK]

    def count_answered(self, arrived: float, met_bug: bool) -> None:
        self._sent.inc()
        # The caller of such a batch gets OK, but whoever watches for INTERNAL must see it.
        (self._handled[StatusCode.INTERNAL] if met_bug else self._answered).inc()
        self._seconds.observe(monotonic() - arrived)

    def count_failed(self, code: StatusCode, arrived: float) -> None:
        self._handled[code].inc()
        self._seconds.observe(monotonic() - arrived)
