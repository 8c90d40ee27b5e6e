"""Says who is being refused. The lines name an object, but hold nothing else of it."""

import threading
from time import monotonic

from grpc import StatusCode

from kubeverdict.findings.wording import shorten
from kubeverdict.server import logs
from kubeverdict.v1 import service_pb2 as api

_LONGEST_TEXT = 253  # As long as a valid name can be.
_MOST_RULES = 10


class RefusalLog:
    def __init__(self, lines_a_second: int) -> None:
        self._rate = lines_a_second
        self._lock = threading.Lock()
        self._second, self._lines, self._left_out = 0, 0, 0
        self._call = threading.local()

    def begin_call(self, method: str, peer: str) -> None:
        """What this thread reports from now on is about that call."""
        self._call.facts = {"method": method, "peer": peer}

    def object_refused(self, kind: str, namespace: str, name: str, verdict: api.Verdict) -> None:
        rules = list(dict.fromkeys(violation.rule for violation in verdict.violations))
        self._write(
            "refused an object",
            kind=kind,
            namespace=shorten(namespace, _LONGEST_TEXT),
            name=shorten(name, _LONGEST_TEXT),
            rules=",".join(rules[:_MOST_RULES]),
        )

    def request_refused(self, code: StatusCode, details: str) -> None:
        # Before the colon stands the field or the limit. What follows it may quote an object.
        cause = shorten(details.partition(": ")[0], _LONGEST_TEXT)
        self._write("refused a request", code=code.name, cause=cause)

    def _write(self, message: str, **facts: object) -> None:
        with self._lock:
            if (second := int(monotonic())) != self._second:
                self._second, self._lines = second, 0
            if self._lines >= self._rate:
                self._left_out += 1
                return
            self._lines += 1
            if self._left_out:
                facts["left_out"], self._left_out = self._left_out, 0
        logs.info(message, **self._call.facts, **facts)
