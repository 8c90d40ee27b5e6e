"""How time and memory grow with the size of a request, in process."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

from bench import objects, table
from bench.objects import Json
from bench.workloads import compact
from kubeverdict.engine import Engine
from kubeverdict.v1 import service_pb2 as api

_ABOUT_TENFOLD = 13
_ENGINE = Engine()
Call = Callable[[], object]


def _sent(value: Json) -> api.KubeObject:
    return api.KubeObject(manifest=compact(value))


def _validate(value: Json) -> Call:
    return partial(_ENGINE.validate, api.ValidateRequest(object=_sent(value)))


def _rank(count: int) -> Call:
    nodes = [_sent(objects.nodes(count))]
    request = api.RankNodesRequest(object=_sent(objects.deployment()), nodes=nodes)
    return partial(_ENGINE.rank_nodes, request)


def _batch(count: int) -> Call:
    item = api.ValidateBatchRequest.Item(object=_sent(objects.claim()))
    return partial(_ENGINE.validate_batch, api.ValidateBatchRequest(items=[item] * count))


_DIMENSIONS: dict[str, tuple[int, Callable[[int], Call]]] = {
    "devices": (128, lambda count: _validate(objects.resource_slice(count))),
    "terms": (200, lambda count: _validate(objects.deployment(terms=count))),
    "tolerations": (200, lambda count: _validate(objects.deployment(tolerations=count))),
    "nodes": (500, _rank),
    "items": (100, _batch),
}


def run(rounds: int) -> Iterator[table.Target]:
    growths: list[float] = []
    rows, millis = [], {}
    for name, (count, prepare) in _DIMENSIONS.items():
        calls = prepare(count), prepare(10 * count)
        turns = [[_millis(call) for call in calls] for _ in range(2 * rounds)]
        small, millis[name] = map(min, zip(*turns, strict=True))
        growth = millis[name] / small, _peak_bytes(calls[1]) / _peak_bytes(calls[0])
        growths += growth
        rows.append([f"{count:,} to {10 * count:,} {name}", small, millis[name], *growth])
    table.show("Ten times the size", ["Size", "ms", "ms at 10x", "Time", "Python heap"], rows)
    yield table.at_most("The most growth at ten times the size", max(growths), _ABOUT_TENFOLD)
    yield table.at_most("Seconds to rank 5,000 nodes", millis["nodes"] / 1000, 1)


def _millis(call: Call) -> float:
    start = time.process_time()
    call()
    return (time.process_time() - start) * 1000


def _peak_bytes(call: Call) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
