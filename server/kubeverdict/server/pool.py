"""The threads that serve calls, kept free for small calls whatever other callers do.

A call holds its thread while its request arrives and while it is judged. So that a stalled upload
or a large batch does not shut others out, `Pool.tend` starts spare threads in place of held ones,
and when it has no more to start, takes threads back.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from time import monotonic
from typing import Any

from grpc import ServicerContext

from kubeverdict.engine import Abandoned
from kubeverdict.server import logs
from kubeverdict.server.executors import UNWATCHED, Executor

TEND_SECONDS = 0.05
"""How often `Pool.tend` should run, and how long a call may take before its thread is held."""
_CROWDED_SECONDS = 0.5
_TURN_SECONDS = 0.01
_HEAD_START_SECONDS = 0.002
"""Before its first turn. Threads that vie for the interpreter meanwhile waste a tenth of it."""

_Job = tuple[Callable[..., Any], tuple[Any, ...], float]


class Displaced(Exception):
    """Ends a long call, since such calls hold every thread while others wait."""


class Pool(Executor):
    def __init__(self, threads: int, max_threads: int, upload_timeout: float) -> None:
        super().__init__()
        self.jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self.workers: set[Worker] = set()
        self.turns = _Turns()
        # Apart, since parsing one large object takes seconds, and has no checkpoint.
        self.large_turns = _Turns()
        self._least = threads
        self._most = max_threads
        self._upload_timeout = upload_timeout
        self._stalled = logs.Recurring("cancelled a call whose request did not arrive")
        self._grow(threads)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self.jobs.put((fn, args, monotonic()))
        return UNWATCHED

    def tend(self) -> None:
        """Fits the number of threads to the held ones, and cancels uploads that have stalled."""
        now = monotonic()
        workers = self.workers.copy()
        held = [worker for worker in workers if now - worker.began > TEND_SECONDS]
        wanted = min(self._least + 2 * len(held), self._most)
        if not self.jobs.empty():
            self._grow(wanted)
        elif len(workers) > wanted and any(worker.began == math.inf for worker in workers):
            self.jobs.put(None)  # Ends the thread that takes it.

        crowded = sum(now - worker.began > _CROWDED_SECONDS for worker in held) >= self._most
        if crowded and not self.jobs.empty():
            self._make_room(held)
        for worker in held:
            if now - worker.began > self._upload_timeout:
                self._cancel_upload(worker)

    def _make_room(self, held: list[Worker]) -> None:
        if uploading := [worker for worker in held if worker.upload]:
            for worker in uploading:
                self._cancel_upload(worker)
        else:
            # The older half carries on, so that long calls still get answers.
            held.sort(key=lambda worker: worker.began)
            for worker in held[(len(held) + 1) // 2 :]:
                worker.displaced = worker.began

    def _cancel_upload(self, worker: Worker) -> None:
        if upload := worker.upload:
            self._stalled.warn(peer=upload.peer(), seconds=round(monotonic() - worker.began, 1))
            upload.cancel()

    def _grow(self, size: int) -> None:
        for _ in range(size - len(self.workers)):
            worker = Worker(self)
            worker.start()
            self.workers.add(worker)


class Worker(threading.Thread):
    """A thread of a pool, with the state of its call, so that a call allocates none of its own."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(name="worker", daemon=True)
        self._pool = pool
        self.arrived = 0.0
        """When the call joined the queue."""
        self.began = math.inf
        """When this thread took it up; never, while there is no call."""
        self.upload: ServicerContext | None = None
        """The call, while its request is on the way."""
        self.displaced = -math.inf
        """The `began` of a call that must give up its thread."""
        self.met_bug = False
        """Whether an item of the batch failed as INTERNAL."""
        self._context: ServicerContext | None = None
        self._turn_ends = 0.0
        self._turns: _Turns | None = None
        """Where the call has its turn, once it has needed one."""

    def run(self) -> None:
        take = self._pool.jobs.get
        while job := take():
            run, arguments, self.arrived = job
            self.began = monotonic()
            run(*arguments)
            self.began = math.inf
            if self._turns:
                self._turns.end()
                self._turns = None
            # An idle thread would keep the last call, and its buffers, alive.
            self.upload = self._context = None
            del job, run, arguments
        self._pool.workers.discard(self)

    def receive(self, requests: Iterator[bytes], context: ServicerContext) -> bytes | None:
        """The call's request, or None if it ended without one. May raise grpc.RpcError."""
        self.upload = self._context = context
        request = next(requests, None)
        self.upload = None
        self.met_bug = False
        self._turn_ends = 0.0
        return request

    def checkpoint(self) -> None:
        """Stops work whose caller has gone, and makes long calls take turns."""
        if not self._turn_ends:
            self._turn_ends = monotonic() + _HEAD_START_SECONDS
        elif monotonic() > self._turn_ends:
            self.wait_for_turn()

    def wait_for_turn(self, *, large: bool = False) -> None:
        if self._turns:
            self._turns.end()
        else:
            self._turns = self._pool.large_turns if large else self._pool.turns
        self._turns.wait()
        if self._context and not self._context.is_active():
            raise Abandoned
        if self.displaced == self.began:
            raise Displaced
        self._turn_ends = monotonic() + _TURN_SECONDS


class _Turns:
    """Lets one long call run at a time.

    A small call needs the interpreter several times, and each time would wait behind them all.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._next_in_line = threading.Lock()

    def wait(self) -> None:
        # With one lock, the thread that has just let go would win it back at once.
        with self._next_in_line:
            self._turn.acquire()

    def end(self) -> None:
        self._turn.release()


current_worker: Callable[[], Worker] = threading.current_thread  # type: ignore[assignment]
"""For handlers that a Pool runs."""
