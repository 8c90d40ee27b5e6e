"""The life of the server's process: tuning, start, signals and shutdown."""

import contextlib
import ctypes
import gc
import math
import os
import platform
import signal
import sys
import time
from importlib.metadata import version
from queue import Empty, SimpleQueue

from kubeverdict.server import logs
from kubeverdict.server.server import Server
from kubeverdict.server.settings import Settings

_INTERRUPT_GRACE_SECONDS = 1
_M_ARENA_MAX = -8
_POLL_SECONDS = 0.02
_WAKE_SECONDS = 0.25


def serve(settings: Settings) -> None:
    logs.configure(settings.log_format, settings.log_level)
    # A handler may run in the middle of any code, and SimpleQueue.put is safe there.
    signals: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, frame: signals.put(received))

    if settings.cpu_policy == "batch":
        _schedule_as_batch()
    _share_one_heap()
    server = Server(settings)
    _tune_interpreter()
    server.start()
    logs.info(
        "listening",
        grpc=str(server.address),
        metrics=str(server.monitoring.address) if server.monitoring else "off",
        tls="mutual" if settings.tls_client_ca else "on" if settings.tls_cert else "off",
        version=version("kubeverdict"),
    )
    _shut_down(server, settings, signals)


def _shut_down(server: Server, settings: Settings, signals: SimpleQueue[int]) -> None:
    """Waits for a signal. Each further one cuts short the step that is under way."""
    received = signal.Signals(_next_signal(signals, math.inf))
    patient = received == signal.SIGTERM
    delay = settings.shutdown_delay if patient else 0
    grace = settings.drain_timeout if patient else _INTERRUPT_GRACE_SECONDS
    logs.info("shutting down", signal=received.name, delay_seconds=delay)

    # Callers go on choosing this replica until they have heard that it is leaving.
    server.health.stop_serving()
    _next_signal(signals, delay)

    stopped = server.stop(grace)
    while not stopped.wait(_POLL_SECONDS):
        if not signals.empty():
            server.stop(0)
    logs.info("stopped")


def _next_signal(signals: SimpleQueue[int], seconds: float) -> int:
    """0 if none comes in time."""
    # The kernel may give a signal to any thread, and its handler runs only once this one wakes.
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(Empty):
            return signals.get(timeout=min(left, _WAKE_SECONDS))
    return 0


def _schedule_as_batch() -> None:
    """Keeps a thread that wakes from preempting the one that woke it. Later threads inherit this.

    That one holds the interpreter, so the two would only swap back, at a tenth of a call's cost.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # Some sandboxes forbid it.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _share_one_heap() -> None:
    """glibc would give each thread its own, which only costs cache: they take turns to run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _tune_interpreter() -> None:
    # Beside a long call, a small one waits this long each time it needs the interpreter.
    sys.setswitchinterval(0.001)
    # What start-up made lives for ever, so the collector need not walk it again.
    gc.collect()
    gc.freeze()
    # A call makes thousands of containers and next to no cycles.
    gc.set_threshold(10_000)
