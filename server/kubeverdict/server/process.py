"""Runs the server's process: tuning, start, signals and shutdown."""

import contextlib
import gc
import math
import signal
import sys
import time
from importlib.metadata import version
from queue import Empty, SimpleQueue

from kubeverdict.engine import preload
from kubeverdict.server import cores, cpu_policy, logs, memory
from kubeverdict.server.server import Server
from kubeverdict.server.settings import Settings

_INTERRUPT_GRACE_SECONDS = 1
_LINGER_SECONDS = 1
_POLL_SECONDS = 0.02
_WAKE_SECONDS = 0.25
_MORE_THAN_A_FIT_ALLOCATES = 50_000


def serve(settings: Settings) -> None:
    logs.configure(settings.log_format, settings.log_level)
    # A signal handler can interrupt any code, and SimpleQueue.put is safe to call there.
    signals: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, frame: signals.put(received))

    if settings.cpu_policy == "batch":
        cpu_policy.schedule_as_batch()
    memory.use_one_arena()
    preload()
    server = Server(settings)
    if settings.cpu_policy == "batch":
        cpu_policy.let_calls_go_before_reads()
    _tune_interpreter()
    if settings.cpu_affinity == "one-core" and sys.platform == "linux":
        cores.keep_to_one_core()
    logs.info(
        "listening",
        grpc=str(server.address),
        metrics=str(server.metrics_address or "off"),
        tls="mutual" if settings.tls_client_ca else "on" if settings.tls_cert else "off",
        version=version("kubeverdict"),
    )
    _shut_down(server, settings, signals)


def _shut_down(server: Server, settings: Settings, signals: SimpleQueue[int]) -> None:
    """Waits for a signal. Each further signal skips the rest of the current step."""
    received = signal.Signals(_next_signal(signals, math.inf))
    graceful = received == signal.SIGTERM
    delay = settings.shutdown_delay if graceful else 0
    grace = settings.drain_timeout if graceful else _INTERRUPT_GRACE_SECONDS
    logs.info("shutting down", signal=received.name, delay_seconds=delay)

    # Callers go on choosing this replica until they have heard that it is leaving.
    server.health.stop_serving()
    _next_signal(signals, delay)

    stopped, last_busy = server.stop(grace), time.monotonic()
    while not stopped.wait(_POLL_SECONDS):
        if server.has_calls():
            last_busy = time.monotonic()
        # gRPC also waits for each connection to confirm the end, which a silent one never does.
        if not signals.empty() or time.monotonic() - last_busy > _LINGER_SECONDS:
            server.stop(0)
    logs.info("stopped")


def _next_signal(signals: SimpleQueue[int], seconds: float) -> int:
    """Waits for a signal, and returns its number, or 0 if none comes in time."""
    # Any thread may get the signal, but Python runs the handler only when the main thread wakes.
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(Empty):
            return signals.get(timeout=min(left, _WAKE_SECONDS))
    return 0


def _tune_interpreter() -> None:
    # Beside a long call, a small one waits this long for the GIL each time, instead of 5 ms.
    sys.setswitchinterval(0.001)
    # The collector then skips what start-up made, which saves a seventh on a large object.
    gc.collect()
    gc.freeze()
    # If a Fit's short-lived objects grow old, the collector keeps walking the whole cluster.
    gc.set_threshold(_MORE_THAN_A_FIT_ALLOCATES)
