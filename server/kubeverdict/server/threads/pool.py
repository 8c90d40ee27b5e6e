"""The threads that serve unary calls.

A call keeps its thread while its request arrives and while it is judged. So that stalled uploads
and long batches do not shut out small calls, the pool starts extra threads while some are held.
When it may start no more, it ends some of the calls that hold them.
"""

import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from time import monotonic

from grpc import StatusCode

from kubeverdict.server import logs
from kubeverdict.server.threads.call import Call, Shared
from kubeverdict.server.threads.core import Rpc

Respond = Callable[[Call], tuple[StatusCode, bytes]]
"""Gives OK and the response, or another code and its text."""

HELD_SECONDS = 0.05
"""A thread counts as held once it has spent this long on one call."""
_RECLAIM_SECONDS = 0.5
"""Calls are ended to free threads only once every thread has been held this long."""
_LARGE_RESPONSE_BYTES = 64 * 1024


class Pool:
    def __init__(
        self, threads: int, max_threads: int, upload_timeout: float, shared: Shared
    ) -> None:
        self.jobs: SimpleQueue[tuple[Respond, Rpc, float] | None] = SimpleQueue()
        self.workers: set[threading.Thread] = set()
        self.unfinished: set[Rpc] = set()
        """Until all of the answer is sent."""
        self.has_held_calls = False
        self._calls: set[Call] = set()
        self._shared = shared
        self._min_threads = threads
        self._max_threads = max_threads
        self._upload_timeout = upload_timeout
        self._stalled = logs.ThrottledWarning("cancelled a call whose request did not arrive")
        self._grow_to(threads)

    def submit(self, respond: Respond, rpc: Rpc) -> None:
        self.unfinished.add(rpc)
        if len(self.unfinished) <= self._max_threads:
            rpc.start_reading()  # So a small request is there when a thread turns to it.
        self.jobs.put((respond, rpc, monotonic()))

    def supervise(self) -> None:
        """Starts or ends extra threads, and cancels stalled uploads. Run it every HELD_SECONDS."""
        now = monotonic()
        calls = sorted(self._calls.copy(), key=lambda call: call.started_at)
        held = {call: age for call in calls if (age := now - call.started_at) > HELD_SECONDS}
        self.has_held_calls = bool(held)
        wanted = min(self._min_threads + 2 * len(held), self._max_threads)
        if not self.jobs.empty():
            self._grow_to(wanted)
        elif len(self.workers) > max(wanted, len(calls)):
            self.jobs.put(None)  # Ends the idle thread that takes it.

        all_held = sum(age > _RECLAIM_SECONDS for age in held.values()) >= self._max_threads
        reclaim = all_held and not self.jobs.empty()
        uploads = [call for call in held if call.uploading]
        for upload in uploads:
            if reclaim or held[upload] > self._upload_timeout:
                self._stalled.warn(peer=upload.rpc.peer(), seconds=round(held[upload], 1))
                upload.rpc.cancel_upload(StatusCode.CANCELLED, "the request did not arrive in time")
        if reclaim and not uploads:
            # The older half carries on, so that long calls still get answers.
            for call in list(held)[(len(held) + 1) // 2 :]:
                call.preempted_among = self._max_threads

    def _grow_to(self, size: int) -> None:
        for _ in range(size - len(self.workers)):
            worker = threading.Thread(target=self._work, name="worker", daemon=True)
            worker.start()
            self.workers.add(worker)

    def _work(self) -> None:
        while job := self.jobs.get():
            self._serve(*job)
            del job  # An idle thread would keep the last call's buffers alive.
        self.workers.discard(threading.current_thread())

    def _serve(self, respond: Respond, rpc: Rpc, queued_at: float) -> None:
        call = Call(rpc, queued_at, self._shared)
        self._calls.add(call)
        try:
            code, content = respond(call)
        except Exception as error:
            logs.bug(error)
            code, content = StatusCode.INTERNAL, b"a bug in kubeverdict"
        self._calls.remove(call)
        call.end()
        if len(content) > _LARGE_RESPONSE_BYTES:
            self._shared.transfers.begin(rpc.cancel)
        rpc.finish(code, content, partial(self._forget, rpc))

    def _forget(self, rpc: Rpc) -> None:
        self._shared.transfers.end(rpc.cancel)
        self.unfinished.remove(rpc)
