"""Does a server stay right, and stay small? Starts one on loopback, and exits 1 if it does not.

python -m bench.soak [--calls N]    mixed calls whose answers are known
python -m bench.soak --overload     ten times the calls that it can serve
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
import yaml
from google.protobuf.message import Message
from grpc_health.v1.health_pb2 import HealthCheckResponse
from prometheus_client.parser import text_string_to_metric_families

from kubeverdict.v1 import service_pb2 as api

Json = dict[str, Any]

CASES = Path(__file__).parent.parent / "tests/conformance/cases"
ALPHA_GATES = {
    "DRAConsumableCapacity": True,
    "DRADeviceBindingConditions": True,
    "DRADeviceTaints": True,
    "DRAExtendedResource": True,
    "DRAPartitionableDevices": True,
}
MIB = 2**20
CALLERS = 4
ROUNDS = 10
ALLOWED_GROWTH = 8 * MIB
"""Over the second half of a soak. The first half fills the caches."""
OVERLOAD_FACTOR = 10
OVERLOAD_SECONDS = 10
OVERLOAD_CONNECTIONS = 8
OVERLOAD_MEMORY = 256 * MIB


@dataclass(frozen=True)
class Server:
    address: str
    metrics_address: str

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
        yield Server(listening["grpc"], listening["metrics"])
    finally:
        process.kill()
        process.wait()


def method(
    channel: grpc.Channel, name: str, service: str = "kubeverdict.v1.ValidationService"
) -> "grpc.UnaryUnaryMultiCallable[bytes, bytes]":
    return channel.unary_unary(f"/{service}/{name}")


@dataclass(frozen=True)
class Call:
    method: str
    request: Message | bytes
    expected: list[Json]
    """A case for each verdict in the answer. With none, the answer is INVALID_ARGUMENT."""


class _Dumper(yaml.SafeDumper):
    """Quotes every string, since kubectl reads more bare words as numbers than PyYAML does."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"')
)


def as_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False)


def item(case: Json, spell: Callable[[Json], str] = json.dumps) -> Json:
    """The fields that a case has in common with an item of a batch."""

    def kube_object(value: Json) -> Json:
        text, kind = spell(value), case.get("fragment")
        return {"fragment": {"kind": kind, "manifest": text}} if kind else {"manifest": text}

    fields: Json = {"object": kube_object(case["object"])}
    if "old" in case:
        fields["old_object"] = kube_object(case["old"])
        fields["subresource"] = "status" if case["op"] == "status" else ""
    return fields


def single(case: Json, spell: Callable[[Json], str] = json.dumps) -> Call:
    fields = item(case, spell)
    if case.get("profile") == "1.34-gates":
        fields["options"] = {"feature_gates": ALPHA_GATES}
    if "nodes" in case:
        fields["nodes"] = [{"manifest": json.dumps(node)} for node in case["nodes"]]
        return Call("RankNodes", api.RankNodesRequest(**fields), [case])
    if "old" in case:
        return Call("ValidateUpdate", api.ValidateUpdateRequest(**fields), [case])
    return Call("Validate", api.ValidateRequest(**fields), [case])


def batch(cases: list[Json]) -> Call:
    items = [api.ValidateBatchRequest.Item(**item(case)) for case in cases]
    return Call("ValidateBatch", api.ValidateBatchRequest(items=items), cases)


def cel_case(number: int, valid: bool = True) -> Json:
    """A claim whose selector differs for each number."""
    expression = f"device.{'driver' if valid else 'drivr'} == 'gpu-{number}.example.com'"
    exactly = {"deviceClassName": "gpu", "selectors": [{"cel": {"expression": expression}}]}
    claim = {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaim",
        "metadata": {"name": f"claim-{number}"},
        "spec": {"devices": {"requests": [{"name": "gpu", "exactly": exactly}]}},
    }
    return {"id": f"cel-{number}", "object": claim, "valid": valid}


def bad_request(number: int) -> Call:
    fine = item(cel_case(0))
    unreadable = api.KubeObject(manifest="{")
    unknown_gate = api.Options(feature_gates={"NoSuchGate": True})
    calls = [
        Call("Validate", b"\xff" * 20, []),
        Call("Validate", api.ValidateRequest(), []),
        Call("ValidateUpdate", api.ValidateUpdateRequest(**fine), []),
        Call("RankNodes", api.RankNodesRequest(nodes=[unreadable], **fine), []),
        Call("ValidateBatch", api.ValidateBatchRequest(options=unknown_gate), []),
    ]
    return calls[number % len(calls)]


class Mix:
    """The same endless series of calls in every run."""

    def __init__(self) -> None:
        files = sorted(CASES.glob("*.jsonl.gz"))
        lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
        cases = [json.loads(line) for line in lines]
        self._recorded = [single(case) for case in cases]
        self._recorded += [single(case, as_yaml) for case in cases[::10]]
        self._plain = [c for c in cases if c["op"] != "rank" and c["profile"] != "1.34-gates"]

    def call(self, number: int) -> Call:
        chance = random.Random(number)
        match number % 50:
            case 0:
                return batch(chance.sample(self._plain, 10))
            case 1 | 2:
                return bad_request(chance.randrange(1000))
            case 3:
                # Text that is never the same must not become a label, or stay in a cache.
                stray = cel_case(number)["object"] | {f"field{number}": 1}
                return single({"id": f"stray-{number}", "object": stray, "valid": False})
            case share if share < 12:
                return single(cel_case(number, valid=share % 2 == 0))
        return chance.choice(self._recorded)


def is_right(call: Call, answer: bytes) -> bool:
    if call.method == "ValidateBatch":
        verdicts = [r.verdict for r in api.ValidateBatchResponse.FromString(answer).results]
    else:
        # The three other responses all start with a verdict.
        ranking = api.RankNodesResponse.FromString(answer)
        verdicts = [ranking.verdict]
        feasible = {node.name for node in ranking.feasible}
        if any(feasible != case.get("feasible", {}).keys() for case in call.expected):
            return False
    return len(verdicts) == len(call.expected) and all(map(agrees, call.expected, verdicts))


def agrees(case: Json, verdict: api.Verdict) -> bool:
    causes = {(violation.field, violation.reason) for violation in verdict.violations}
    return verdict.outcome == (api.OUTCOME_VALID if case["valid"] else api.OUTCOME_INVALID) and (
        not case.get("causes") or causes == set(map(tuple, case["causes"]))
    )


def make_calls(server: Server, mix: Mix, numbers: range) -> Counter[str]:
    tally: Counter[str] = Counter()
    with server.channel() as channel:
        for number in numbers:
            call = mix.call(number)
            request = call.request
            data = request if isinstance(request, bytes) else request.SerializeToString()
            try:
                code, right = "OK", is_right(call, method(channel, call.method)(data, timeout=60))
            except grpc.RpcError as error:
                code = error.code().name
                right = code == "INVALID_ARGUMENT" and not call.expected
            tally.update({call.method: 1, code: 1, "verdicts": len(call.expected)})
            if not right:
                tally["wrong"] += 1
                print(f"wrong: call {number}, {code}, {[case['id'] for case in call.expected]}")
    return tally


def soak(server: Server, calls: int) -> dict[str, bool]:
    mix, began = Mix(), time.monotonic()
    tally: Counter[str] = Counter()
    memory = []
    with ThreadPoolExecutor(CALLERS) as pool:
        for index in range(ROUNDS):
            start, end = calls * index // ROUNDS, calls * (index + 1) // ROUNDS
            shares = [range(start + caller, end, CALLERS) for caller in range(CALLERS)]
            tally = sum(pool.map(lambda share: make_calls(server, mix, share), shares), tally)
            memory.append(server.memory())
            print(f"{end:>9,} calls {time.monotonic() - began:6.0f} s {memory[-1] / MIB:6.1f} MiB")
    print(dict(sorted(tally.items())))

    counted = {
        name: server.metric("grpc_server_started_total", grpc_method=name)
        for name in ("Validate", "ValidateUpdate", "ValidateBatch", "RankNodes")
    }
    counted["OK"] = server.metric("grpc_server_handled_total", grpc_code="OK")
    counted["INVALID_ARGUMENT"] = server.metric(
        "grpc_server_handled_total", grpc_code="InvalidArgument"
    )
    counted["verdicts"] = server.metric("kubeverdict_verdicts_total")
    return {
        "no INTERNAL": not server.metric("grpc_server_handled_total", grpc_code="Internal"),
        "no wrong answer": not tally["wrong"],
        "memory is flat": memory[-1] - memory[ROUNDS // 2 - 1] <= ALLOWED_GROWTH,
        "counters equal the calls": all(tally[name] == count for name, count in counted.items())
        and server.metric("grpc_server_handling_seconds_count") == calls,
    }


def capacity(server: Server, request: bytes) -> float:
    """Calls a second, with enough in flight that the server never idles."""
    with server.channel() as channel:
        send = method(channel, "ValidateBatch")
        send(request, timeout=60)
        began = time.monotonic()
        for call in [send.future(request, timeout=60) for _ in range(100)]:
            call.result()
        return 100 / (time.monotonic() - began)


def offer(server: Server, request: bytes, rate: float) -> Counter[str]:
    """Starts calls on time whether or not earlier ones are done, and tells how they ended."""
    channels = [server.channel() for _ in range(OVERLOAD_CONNECTIONS)]
    senders = [method(channel, "ValidateBatch") for channel in channels]
    calls: list[grpc.Future[bytes]] = []
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < OVERLOAD_SECONDS:
        time.sleep(max(0, len(calls) / rate - elapsed))
        calls.append(senders[len(calls) % len(senders)].future(request, timeout=10))
    return Counter(call.code().name for call in calls)  # type: ignore[attr-defined]


def probe(channel: grpc.Channel) -> float:
    """The seconds that a health check takes; infinite if it fails."""
    began = time.monotonic()
    try:
        answer = method(channel, "Check", "grpc.health.v1.Health")(b"", timeout=5)
        status = HealthCheckResponse.FromString(answer).status
    except grpc.RpcError:
        return float("inf")
    return time.monotonic() - began if status == HealthCheckResponse.SERVING else float("inf")


def overload(server: Server) -> dict[str, bool]:
    # Batches, since a Python caller could not make ten times as many small calls as are served.
    call = batch([cel_case(number) for number in range(200)])
    assert isinstance(call.request, Message)
    request = call.request.SerializeToString()
    rate = capacity(server, request)
    health, memory, probes = server.channel(), [server.memory()], []
    with ThreadPoolExecutor(1) as pool:
        offered = pool.submit(offer, server, request, OVERLOAD_FACTOR * rate)
        while not offered.done():
            probes.append(probe(health))
            memory.append(server.memory())
            time.sleep(0.25)
    ends = offered.result()
    probes.sort()
    print(f"capacity  {rate:.0f} batches of 200 a second")
    print(f"offered   {ends.total() / OVERLOAD_SECONDS:.0f} a second for {OVERLOAD_SECONDS} s")
    print(f"ended as  {dict(ends.most_common())}")
    print(f"memory    {memory[0] / MIB:.0f} MiB before, {max(memory) / MIB:.0f} MiB at the peak")
    print(f"health    median {probes[len(probes) // 2]:.3f} s, slowest {probes[-1]:.3f} s")
    refusals = server.metric("grpc_server_handled_total", grpc_code="ResourceExhausted")
    return {
        "memory is bounded": max(memory) <= OVERLOAD_MEMORY,
        "health answers": probes[-1] != float("inf"),
        "it goes on serving": ends["OK"] >= rate * OVERLOAD_SECONDS / 4,
        "the excess waits or is refused": ends.keys()
        <= {"OK", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"},
        "refusals are counted": refusals >= ends["RESOURCE_EXHAUSTED"],
        "it recovers": is_right(call, method(server.channel(), call.method)(request, timeout=30)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--overload", action="store_true")
    arguments = parser.parse_args()
    with running_server() as server:
        checks = overload(server) if arguments.overload else soak(server, arguments.calls)
    for claim, holds in checks.items():
        print("ok    " if holds else "FAILED", claim)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
