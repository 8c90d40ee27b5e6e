"""The threads that serve unary calls.

A call keeps its thread while its request arrives and while it is judged. So that stalled uploads
and long batches do not shut out small calls, the pool starts extra threads while some are held.
When it may start no more, it ends some of the calls that hold them.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from time import monotonic

import grpc

from kubeverdict.engine import Abandoned
from kubeverdict.server import logs
from kubeverdict.server.threads.call import Call, Shared
from kubeverdict.server.threads.executors import Executor, Job

HELD_SECONDS = 0.05
"""A thread counts as held once it has spent this long on one call."""
_RECLAIM_SECONDS = 0.5
"""Calls are ended to free threads only once every thread has been held this long."""
_LARGE_RESPONSE_BYTES = 64 * 1024


class Pool(Executor):
    def __init__(
        self, threads: int, max_threads: int, upload_timeout: float, shared: Shared
    ) -> None:
        super().__init__()
        self.jobs: SimpleQueue[tuple[Job, float] | None] = SimpleQueue()
        self.workers: set[threading.Thread] = set()
        self.has_held_calls = False
        self._calls: set[Call] = set()
        self._this_job = threading.local()
        self._shared = shared
        self._min_threads = threads
        self._max_threads = max_threads
        self._upload_timeout = upload_timeout
        self._stalled = logs.ThrottledWarning("cancelled a call whose request did not arrive")
        self._grow_to(threads)

    def execute(self, job: Job) -> None:
        self.jobs.put((job, monotonic()))

    def handler(self, respond: Callable[[Call], bytes]) -> grpc.RpcMethodHandler[bytes, bytes]:
        @self.assign
        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            call = Call(requests, context, self._this_job.queued_at, self._shared)
            self._calls.add(call)
            try:
                response = respond(call)
                if len(response) > _LARGE_RESPONSE_BYTES:
                    self._shared.transfers.sending(context)
                return response
            except Abandoned:
                context.abort(grpc.StatusCode.CANCELLED, "the call was cancelled")
            finally:
                self._calls.remove(call)
                call.end()

        # A unary caller cannot tell that the method takes a stream. grpcio then leaves the read
        # to the handler, so the pool can cancel a stalled one, and a failed one can be counted.
        return grpc.stream_unary_rpc_method_handler(handle)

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
                self._stalled.warn(peer=upload.context.peer(), seconds=round(held[upload], 1))
                upload.context.cancel()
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
        while queued := self.jobs.get():
            job, self._this_job.queued_at = queued
            job()
            del queued, job  # An idle thread would keep the last call's buffers alive.
        self.workers.discard(threading.current_thread())
