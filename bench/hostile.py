"""The costliest requests that we know, each in a process with a cap on its CPU time and memory."""

import os
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from bench import objects, table
from bench.objects import Json
from bench.processes import mebibytes
from bench.workloads import compact
from kubeverdict.engine import Engine
from kubeverdict.v1 import service_pb2 as api

_MOST_SECONDS = 30
_MOST_BYTES = 2**30
_CLAIM = compact(objects.claim())


def _with_finalizers(item: str, count: int) -> str:
    return _CLAIM.replace('"labels"', f'"finalizers":[{",".join([item] * count)}],"labels"')


def _with_selectors(expression: str, count: int) -> str:
    selectors = [{"cel": {"expression": f"{expression} && {n} > 0"}} for n in range(count)]
    spec: Json = {"selectors": selectors}
    return compact(objects.manifest("resource.k8s.io/v1", "DeviceClass", spec, name="a"))


_REQUESTS: dict[str, Callable[[], list[str]]] = {
    "Deep JSON": lambda: ['{"a":' * 500_000],
    "Deep YAML": lambda: ["- " * 1_000_000],
    "Expanding aliases": lambda: [
        "a0: &a0 [a]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(99))
    ],
    "A number of a million digits": lambda: [_CLAIM.replace(":2,", f":{'9' * 1_000_000},")],
    "A quantity of a million digits": lambda: [
        compact(objects.resource_slice(1)).replace("80Gi", "9" * 1_000_000 + "e-2000000000")
    ],
    "3 MB of flat YAML": lambda: [f"apiVersion: v1\nkind: Pod\nspec: [{'1,' * 1_500_000}]"],
    "A million wrong types": lambda: [_with_finalizers("0", 1_000_000)],
    "A million violations": lambda: [_with_finalizers('""', 1_000_000)],
    "1,000 items of 1,000 violations": lambda: [_with_finalizers('""', 1000)] * 1000,
    "A CEL type that doubles": lambda: [_with_selectors("[1]" + ".map(x,{x:x})" * 40, 32)],
    "3 MB of distinct CEL": lambda: [_with_selectors("true" + "&&1<2" * 2000, 300)],
}


def run() -> Iterator[table.Target]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [(name, *pool.submit(_measure, name).result()) for name in _REQUESTS]
    table.show("Hostile input", ["Request", "First finding", "CPU s", "Peak MiB"], rows)
    yield table.at_most(
        "CPU seconds for the costliest request", max(r[2] for r in rows), _MOST_SECONDS
    )


def _measure(name: str) -> tuple[str, float, float]:
    resource.setrlimit(resource.RLIMIT_CPU, (2 * _MOST_SECONDS, 2 * _MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    sent = [api.KubeObject(manifest=text) for text in _REQUESTS[name]()]
    items = [api.ValidateBatchRequest.Item(object=each) for each in sent]
    start = time.process_time()
    verdict = Engine().validate_batch(api.ValidateBatchRequest(items=items)).results[0].verdict
    first = verdict.violations[0].rule if verdict.violations else "none"
    return first, time.process_time() - start, mebibytes(os.getpid(), "VmHWM")
