"""The two servers under h2load, each checked for having given the answers that were expected."""

import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from bench.processes import cpu_seconds
from bench.workloads import Request, Workload
from tests.apiserver import ApiServer

IN_FLIGHT = 32


class Sample(NamedTuple):
    cpu: float
    """Microseconds for each object."""
    throughput: float
    """Objects a second."""


class Peer(ABC):
    def __init__(self, pid: int) -> None:
        self.pid = pid

    def load(self, workload: Workload, requests: Sequence[Request], times: int) -> Sample:
        """Sends each request `times` times, since one run of h2load has one body."""
        before = cpu_seconds(self.pid)
        seconds = sum(self._send(workload, request, times) for request in requests)
        total = len(requests) * times * self.objects_in(workload)
        return Sample((cpu_seconds(self.pid) - before) * 1e6 / total, total / seconds)

    def objects_in(self, workload: Workload) -> int:
        return 1

    @abstractmethod
    def _send(self, workload: Workload, request: Request, times: int) -> float:
        """Gives the seconds that it took."""


class Kubeverdict(Peer):
    def __init__(self, pid: int, address: str, metrics_address: str) -> None:
        super().__init__(pid)
        self._address, self._metrics = address, f"http://{metrics_address}/metrics"

    def load(self, workload: Workload, requests: Sequence[Request], times: int) -> Sample:
        # h2load cannot see gRPC's status, but the metrics can.
        outcome = "valid" if workload.valid else "invalid"
        before, wanted = self._verdicts(outcome), len(requests) * times * workload.objects
        sample = super().load(workload, requests, times)
        if (given := self._verdicts(outcome) - before) != wanted:
            raise RuntimeError(f"{workload.name}: {given} {outcome} verdicts, and not {wanted}")
        return sample

    def objects_in(self, workload: Workload) -> int:
        return workload.objects

    def _send(self, workload: Workload, request: Request, times: int) -> float:
        url = f"http://{self._address}/kubeverdict.v1.ValidationService/{request.method}"
        frame = b"\0" + len(request.message).to_bytes(4) + request.message
        headers = ["content-type: application/grpc", "te: trailers"]
        return _h2load(url, headers, frame, times, range(200, 201))

    def _verdicts(self, outcome: str) -> float:
        with build_opener(ProxyHandler({})).open(self._metrics) as reply:
            series = rf'^kubeverdict_verdicts_total{{.*outcome="{outcome}".* (\S+)$'
            return sum(map(float, re.findall(series, reply.read().decode(), re.MULTILINE)))


class KubeApiserver(Peer):
    def __init__(self, server: ApiServer) -> None:
        super().__init__(server.pids[0])
        self._server = server

    def _send(self, workload: Workload, request: Request, times: int) -> float:
        url = f"https://127.0.0.1:{self._server.port}{request.path}"
        headers = [
            f":method: {request.verb}",
            f"authorization: Bearer {self._server.token}",
            f"content-type: {request.media_type}",
            f"accept: {request.media_type.replace('yaml', 'json')}",
        ]
        status = range(200, 202) if workload.valid else range(422, 423)
        return _h2load(url, headers, request.body, times, status)


def _h2load(url: str, headers: list[str], body: bytes, times: int, status: range) -> float:
    with tempfile.TemporaryDirectory() as folder:
        data, log = Path(folder, "body"), Path(folder, "log")
        data.write_bytes(body)
        command = ["h2load", f"-n{times}", f"-m{IN_FLIGHT}", f"-d{data}", f"--log-file={log}"]
        command += [*(f"-H{header}" for header in headers), url]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        rows = [[int(cell) for cell in line.split()] for line in log.read_text().splitlines()]
    if len(rows) != times or any(code not in status for _, code, _ in rows):
        raise RuntimeError(f"{url} was answered with { ({row[1] for row in rows}) }")
    return (max(start + took for start, _, took in rows) - min(row[0] for row in rows)) / 1e6
