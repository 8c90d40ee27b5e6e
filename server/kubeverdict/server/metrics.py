"""What /metrics shows. No label holds a caller's text.

Counts are plain numbers, made into metrics when they are scraped: prometheus_client's own counters
added a tenth to the cost of a small call. They need no lock, since CPython switches threads only
at a call or a loop, and there is neither within a `+=` on built-in types.
"""

import platform
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import accumulate, product
from time import monotonic

from grpc import StatusCode
from prometheus_client import CollectorRegistry, Info, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from kubeverdict.engine import KIND_NAMES, OPERATIONS
from kubeverdict.v1 import service_pb2 as api

_BUCKETS = (
    *(0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01),
    *(0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, float("inf")),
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

_Labels = tuple[str, ...]


class MethodCounts:
    def __init__(self) -> None:
        self.started = 0
        self.received = 0
        self.sent = 0
        self.handled = dict.fromkeys(_CODES.values(), 0)
        self.buckets = [0] * len(_BUCKETS)
        self.seconds = 0.0

    def count_answered(self, arrived: float, met_bug: bool) -> None:
        self.sent += 1
        # The caller of such a batch gets OK, but whoever watches for INTERNAL must see it.
        self._count_end("Internal" if met_bug else "OK", arrived)

    def count_failed(self, code: StatusCode, arrived: float) -> None:
        self._count_end(_CODES[code], arrived)

    def _count_end(self, code: str, arrived: float) -> None:
        seconds = monotonic() - arrived
        self.buckets[bisect_left(_BUCKETS, seconds)] += 1
        self.seconds += seconds
        self.handled[code] += 1


class Metrics:
    def __init__(self) -> None:
        self._methods: dict[_Labels, MethodCounts] = {}
        # All made at once, since rate() cannot see the step from no series to 1.
        self._verdicts: dict[_Labels, int] = dict.fromkeys(
            product((*KIND_NAMES, "unknown"), OPERATIONS, _OUTCOMES.values()), 0
        )
        self._rejections: dict[_Labels, int] = defaultdict(int)
        self._warnings: dict[_Labels, int] = defaultdict(int)

        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        Info("kubeverdict_build", "The versions that are running.", registry=self.registry).info(
            {"version": version("kubeverdict"), "python_version": platform.python_version()}
        )

    def method(self, service: str, name: str) -> MethodCounts:
        return self._methods.setdefault(("unary", service, name), MethodCounts())

    def count_verdict(self, kind: str, operation: str, verdict: api.Verdict) -> None:
        outcome = _OUTCOMES[verdict.outcome]
        self._verdicts[kind, operation, outcome] += 1
        if outcome != "valid":
            for labels in {(kind, found.rule, found.reason) for found in verdict.violations}:
                self._rejections[labels] += 1
        if warnings := verdict.warnings:
            for rule in {found.rule for found in warnings}:
                self._warnings[kind, rule] += 1

    def collect(self) -> Iterator[Metric]:
        yield from self._collect_calls()
        yield _counter(
            "kubeverdict_verdicts",
            "Verdicts given.",
            ("kind", "operation", "outcome"),
            self._verdicts,
        )
        yield _counter(
            "kubeverdict_rejections",
            "Verdicts in which a rule was broken.",
            ("kind", "rule", "reason"),
            self._rejections,
        )
        yield _counter(
            "kubeverdict_warnings", "Verdicts with a warning.", ("kind", "rule"), self._warnings
        )

    def _collect_calls(self) -> Iterator[Metric]:
        methods = self._methods.items()
        started = {labels: counts.started for labels, counts in methods}
        received = {labels: counts.received for labels, counts in methods}
        sent = {labels: counts.sent for labels, counts in methods}
        handled = {
            (*labels, code): count
            for labels, counts in methods
            for code, count in counts.handled.items()
        }
        yield _counter("grpc_server_started", "Calls begun.", _METHOD_LABELS, started)
        yield _counter("grpc_server_msg_received", "Requests read.", _METHOD_LABELS, received)
        yield _counter("grpc_server_msg_sent", "Responses sent.", _METHOD_LABELS, sent)
        yield _counter(
            "grpc_server_handled", "Calls ended.", (*_METHOD_LABELS, "grpc_code"), handled
        )
        histogram = HistogramMetricFamily(
            "grpc_server_handling_seconds",
            "Time from taking a call to answering it, with its wait for a thread.",
            labels=_METHOD_LABELS,
        )
        for labels, counts in methods:
            bounds = map(floatToGoString, _BUCKETS)
            buckets = list(zip(bounds, accumulate(counts.buckets), strict=True))
            histogram.add_metric(labels, buckets, counts.seconds)
        yield histogram


def _counter(
    name: str, documentation: str, label_names: Sequence[str], counts: Mapping[_Labels, int]
) -> Metric:
    family = CounterMetricFamily(name, documentation, labels=label_names)
    for labels, count in dict(counts).items():  # A copy, since calls go on adding series.
        family.add_metric(labels, count)
    return family
