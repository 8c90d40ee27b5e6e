"""Tells Linux how to take turns among the server's threads. Some sandboxes forbid each step."""

import contextlib
import os
import sys
import threading
from pathlib import Path

_NICER = 4


def schedule_as_batch() -> None:
    """Keeps a thread that wakes from preempting the one that woke it. Later threads inherit this.

    The waker still holds the GIL, so the two would only switch back, at a tenth of a call's cost.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def let_calls_go_before_reads() -> None:
    """gRPC's own threads then read many requests at once, which saves a tenth of a small call."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            threads = {int(task.name) for task in Path("/proc/self/task").iterdir()}
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICER
            for thread in threads - {each.native_id for each in threading.enumerate()}:
                os.setpriority(os.PRIO_PROCESS, thread, niceness)
