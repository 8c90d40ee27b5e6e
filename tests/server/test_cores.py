"""The server keeps to one core, but never to a crowded one while another is idle."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from kubeverdict.server import cores
from tests.server.calls import serves
from tests.server.running import eventually

needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores of Linux"
)


def periods(places, demands, core_count, chance):
    """Where replicas are after each period, if all decide at once and share a core fairly."""
    while True:
        wanted = Counter()
        for core, demand in zip(places, demands, strict=True):
            wanted[core] += demand
        idle = {core: max(0, 1 - wanted[core]) for core in range(core_count)}
        places = [
            cores.choose(core, idle, demand / max(1, wanted[core]), chance)
            for core, demand in zip(places, demands, strict=True)
        ]
        yield places


@pytest.mark.parametrize(("replicas", "core_count"), [(2, 2), (2, 64), (4, 4), (8, 16)])
def test_busy_replicas_that_share_a_core_part_and_then_stay(replicas, core_count):
    for seed in range(100):
        chance = random.Random(seed)
        demands = [chance.uniform(0.3, 1) for _ in range(replicas)]
        history = periods([0] * replicas, demands, core_count, chance)
        *_, settled, later = (next(history) for _ in range(60))
        assert len(set(settled)) == replicas
        assert later == settled


def test_a_replica_that_is_crowded_out_tries_cores_that_are_never_idle():
    chance, full = random.Random(0), dict.fromkeys(range(4), 0.0)
    assert {cores.choose(0, full, 0.5, chance) for _ in range(100)} == {0, 1, 2, 3}
    assert {cores.choose(0, full, 0.95, chance) for _ in range(100)} == {0}


def test_a_core_that_is_no_longer_allowed_is_left_at_once():
    assert cores.choose(0, {1: 0.1, 2: 0.9}, 1, random.Random(0)) == 2


def affinities(pid):
    """How many threads have each set of cores."""
    found = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(ProcessLookupError):
            found[frozenset(os.sched_getaffinity(int(task.name)))] += 1
    return found


@needs_two_cores
def test_all_threads_but_the_one_that_chooses_share_a_core(start_server):
    confined, free = start_server(), start_server("--cpu-affinity=inherit")
    eventually(lambda: sorted(affinities(confined.process.pid).values())[:-1] == [1])
    assert len(os.sched_getaffinity(confined.process.pid)) == 1
    assert serves(confined.stub())
    time.sleep(1)
    assert affinities(free.process.pid).keys() == {frozenset(os.sched_getaffinity(0))}


BUSY_REPLICA = """
import os, sys
from kubeverdict.server import cores

allowed = set(map(int, sys.argv[1:]))
os.sched_setaffinity(0, allowed)
choose = cores.choose
cores.choose = lambda core, *rest: min(allowed) if core is None else choose(core, *rest)
cores.keep_to_one_core()
while os.sched_getaffinity(0) != {min(allowed)}:
    pass
print(flush=True)
while True:
    pass
"""


@needs_two_cores
def test_two_busy_processes_that_begin_on_one_core_part():
    command = [sys.executable, "-c", BUSY_REPLICA, *map(str, sorted(os.sched_getaffinity(0))[:2])]
    replicas = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    try:
        assert all(replica.stdout.readline() for replica in replicas)
        eventually(
            lambda: os.sched_getaffinity(replicas[0].pid).isdisjoint(
                os.sched_getaffinity(replicas[1].pid)
            )
        )
    finally:
        for replica in replicas:
            replica.kill()
            replica.communicate()
