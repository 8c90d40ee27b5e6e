"""The server under test, and its metrics."""

import json
import os
import resource
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
from prometheus_client.parser import text_string_to_metric_families

MIB = 2**20
_MEMORY_CAP = 3 * 2**30
"""This counts the stacks of threads, and whatever else is mapped but never used."""


@dataclass(frozen=True)
class Server:
    address: str
    metrics_address: str
    pid: int

    def channel(self) -> grpc.Channel:
        """With a connection of its own."""
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        return grpc.insecure_channel(self.address, options)

    def metric(self, name: str, **labels: str) -> int:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics", timeout=30) as reply:
            lines = [line for line in map(bytes.decode, reply) if line.startswith(name)]
        samples = [s for f in text_string_to_metric_families("".join(lines)) for s in f.samples]
        return int(sum(s.value for s in samples if labels.items() <= s.labels.items()))

    def memory(self) -> int:
        return self.metric("process_resident_memory_bytes")


@contextmanager
def running_server() -> Iterator[Server]:
    command = [sys.executable, "-m", "kubeverdict.server", "--log-format=json"]
    command += ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
    env = {name: value for name, value in os.environ.items() if "KUBEVERDICT" not in name}
    process = subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
    try:
        assert process.stderr
        listening = json.loads(process.stderr.readline())
        threading.Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
        yield Server(listening["grpc"], listening["metrics"], process.pid)
    finally:
        process.kill()
        process.wait()


def method(
    channel: grpc.Channel, name: str, service: str = "kubeverdict.v1.ValidationService"
) -> "grpc.UnaryUnaryMultiCallable[bytes, bytes]":
    return channel.unary_unary(f"/{service}/{name}")
