"""Spreads long work over the cores, in forks of this process. It is the engine's `Spread`."""

from __future__ import annotations

import math
import os
import signal
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

LEAST_SHARE = 750_000
"""In weight: about 60 ms of work."""
_SAMPLE = slice(20, None, 41)


def over_cores(
    work: Callable[[Sequence[_Item]], _Answer], items: Sequence[_Item], weights: Sequence[int]
) -> list[_Answer]:
    """This process takes the first share, and any that a worker fails to answer."""
    worthwhile = min(sum(weights) // LEAST_SHARE, len(items))
    if worthwhile < 2 or (cores := usable_cores()) < 2:
        return [work(items)]
    # A sample loads and compiles the rules, which each worker would otherwise do for itself.
    items, weights = list(items), list(weights)
    of_sample = work(items[_SAMPLE])
    del items[_SAMPLE], weights[_SAMPLE]
    first, *others = _shares(items, weights, min(worthwhile, cores))
    with ExitStack() as stack:
        answers = [_start(work, share, stack) for share in others]
        return [of_sample, work(first), *(answer() for answer in answers)]


def usable_cores() -> int:
    """A container sees all the cores of its node, whatever its CPU limit."""
    if not _can_fork():
        return 1
    return min([len(os.sched_getaffinity(0)), *cpu_limits(Path("/"))])


def cpu_limits(root: Path) -> Iterator[int]:
    """In whole cores, those of this process's cgroup and of the ones above it."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            # Version 2 names no controllers.
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for group in (own := Path(path.lstrip("/")), *own.parents):
                folder = root / "sys/fs/cgroup" / controllers / group
                with suppress(OSError, ValueError):  # No limit is "max", or -1.
                    text = " ".join((folder / name).read_text() for name in files)
                    quota, period = map(int, text.split())
                    if quota > 0:
                        yield math.ceil(quota / period)


def _can_fork() -> bool:
    """Only on Linux, and with no other thread, such as gRPC's, which could be holding a lock."""
    try:
        return len(list(Path("/proc/self/task").iterdir())) == 1
    except OSError:
        return False


def _shares(items: Sequence[_Item], weights: Sequence[int], most: int) -> list[Sequence[_Item]]:
    """Runs of neighbours, which need the same rules and CRDs, of about equal weight."""
    totals = list(accumulate(weights))
    ends = {bisect(totals, totals[-1] * number // most) for number in range(most + 1)}
    return [items[start:end] for start, end in pairwise(sorted({0, *ends}))]


def _start(
    work: Callable[[Sequence[_Item]], _Answer], share: Sequence[_Item], stack: ExitStack
) -> Callable[[], _Answer]:
    """Gives what waits for the answer. The worker ends with `stack`."""
    import multiprocessing  # A small input need not load it.

    context = multiprocessing.get_context("fork")

    def run(ours: Connection, theirs: Connection) -> None:
        ours.close()  # So that sending fails, should the command be killed.
        with suppress(Exception):  # The command meets it again, and reports it.
            theirs.send(work(share))

    def answer() -> _Answer:
        try:
            received: _Answer = ours.recv()
        except (EOFError, OSError):
            return work(share)
        return received

    try:
        ours, theirs = context.Pipe(duplex=False)
        stack.enter_context(ours)
        with theirs, _deaf_to_interrupts():
            (worker := context.Process(target=run, args=(ours, theirs))).start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
    except OSError:  # There is a limit on processes, descriptors or memory.
        return lambda: work(share)
    return answer


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A fork stays so. Ctrl-C goes to all of them, and only the command is to answer it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
