"""Many mixed calls: no wrong answer, no growth in memory, and each one counted."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc

from bench.soak.calls import Mix, is_right
from bench.soak.server import MIB, Server, method

CALLERS = 4
ROUNDS = 10
ALLOWED_GROWTH = 8 * MIB
"""Over the second half of a soak. The first half fills the caches."""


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
        for name in ("Validate", "ValidateUpdate", "ValidateBatch", "RankNodes", "Fit")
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
