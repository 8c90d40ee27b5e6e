"""The three servers under h2load, each checked for having given the answers that were expected."""

import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from bench.processes import cpu_seconds
from bench.workloads import Workload
from tests.apiserver import ApiServer

IN_FLIGHT = 32


@dataclass(frozen=True)
class Sample:
    cpu: float
    """Microseconds for each object."""
    throughput: float
    """Objects a second."""
    p50: float
    p99: float
    """Milliseconds for a request, with its wait behind the others in flight."""


class Peer(ABC):
    def __init__(self, name: str, pid: int) -> None:
        self.name, self.pid = name, pid

    @abstractmethod
    def load(self, workload: Workload, requests: int) -> Sample: ...

    def _h2load(
        self, url: str, headers: list[str], body: bytes, requests: int, objects: int, status: range
    ) -> Sample:
        with tempfile.TemporaryDirectory() as folder:
            data, log = Path(folder, "body"), Path(folder, "log")
            data.write_bytes(body)
            command = [
                "h2load",
                f"-n{requests}",
                f"-m{IN_FLIGHT}",
                f"-d{data}",
                f"--log-file={log}",
            ]
            before = cpu_seconds(self.pid)
            subprocess.run(
                [*command, *(f"-H{header}" for header in headers), url],
                check=True,
                capture_output=True,
                timeout=300,
            )
            cpu = cpu_seconds(self.pid) - before
            rows = [[int(cell) for cell in line.split()] for line in log.read_text().splitlines()]
        if len(rows) != requests or any(code not in status for _, code, _ in rows):
            raise RuntimeError(f"{self.name} answered {url} with { ({row[1] for row in rows}) }")
        micros = max(start + took for start, _, took in rows) - min(row[0] for row in rows)
        millis = sorted(took / 1000 for _, _, took in rows)
        total = requests * objects
        p50, p99 = (millis[int(share * requests)] for share in (0.5, 0.99))
        return Sample(cpu * 1e6 / total, total * 1e6 / micros, p50, p99)


class GrpcPeer(Peer):
    def __init__(self, name: str, pid: int, address: str) -> None:
        super().__init__(name, pid)
        self._address = address

    def load(self, workload: Workload, requests: int) -> Sample:
        url = f"http://{self._address}/kubeverdict.v1.ValidationService/{workload.method}"
        frame = b"\0" + len(workload.request).to_bytes(4) + workload.request
        headers = ["content-type: application/grpc", "te: trailers"]
        return self._h2load(url, headers, frame, requests, workload.objects, range(200, 201))


class Kubeverdict(GrpcPeer):
    def __init__(self, pid: int, address: str, metrics_address: str) -> None:
        super().__init__("kubeverdict", pid, address)
        self._metrics = f"http://{metrics_address}/metrics"

    def load(self, workload: Workload, requests: int) -> Sample:
        # h2load cannot see gRPC's status, but the metrics can.
        outcome = "valid" if workload.valid else "invalid"
        before = self._verdicts(outcome)
        sample = super().load(workload, requests)
        if (given := self._verdicts(outcome) - before) != requests * workload.objects:
            raise RuntimeError(f"{workload.name}: {given} {outcome} verdicts for {requests} calls")
        return sample

    def _verdicts(self, outcome: str) -> float:
        with build_opener(ProxyHandler({})).open(self._metrics) as reply:
            series = rf'^kubeverdict_verdicts_total{{.*outcome="{outcome}".* (\S+)$'
            return sum(map(float, re.findall(series, reply.read().decode(), re.MULTILINE)))


class KubeApiserver(Peer):
    def __init__(self, server: ApiServer) -> None:
        super().__init__("kube-apiserver", server.pids[0])
        self._server = server

    def load(self, workload: Workload, requests: int) -> Sample:
        url = f"https://127.0.0.1:{self._server.port}{workload.path}"
        reply_type = workload.media_type.replace("yaml", "json")
        headers = [
            f":method: {workload.verb}",
            f"authorization: Bearer {self._server.token}",
            f"content-type: {workload.media_type}",
            f"accept: {reply_type}",
        ]
        status = range(200, 202) if workload.valid else range(422, 423)
        return self._h2load(url, headers, workload.body, requests, 1, status)
