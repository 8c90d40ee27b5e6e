"""Running commands and servers, and what Linux says of their CPU time and memory."""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import grpc

from tests.apiserver import free_port

KUBEVERDICT = str(Path(sys.executable).with_name("kubeverdict"))
# A child's peak memory is at least its parent's at the fork, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Seconds(NamedTuple):
    cpu: float
    wall: float


def run_timed(command: Sequence[str], folder: Path, exit_codes: Collection[int] = (0,)) -> Seconds:
    """`folder` is its home too, and it gets no other variable that could name a cluster."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    began, before = time.monotonic(), _seconds_of(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    if done.returncode not in exit_codes:
        output = (done.stdout + done.stderr)[-2000:].decode(errors="replace")
        raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}:\n{output}")
    return Seconds(_seconds_of(resource.RUSAGE_CHILDREN) - before, time.monotonic() - began)


def run_measured(command: Sequence[str]) -> tuple[float, float]:
    """Its CPU seconds, and its peak MiB."""
    usage = subprocess.check_output([sys.executable, "-c", _MEASURE, *command])
    seconds, kibibytes = map(float, usage.split())
    return seconds, kibibytes / 1024


def own_seconds() -> float:
    """The CPU time of this process, and of its children that have ended."""
    return _seconds_of(resource.RUSAGE_SELF) + _seconds_of(resource.RUSAGE_CHILDREN)


def _seconds_of(who: int) -> float:
    return sum(resource.getrusage(who)[:2])


def cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid gives on Linux. /proc counts in hundredths of a second.
    return time.clock_gettime(~pid << 3 | 2)


def mebibytes(pid: int, measure: str = "VmRSS") -> float:
    found = re.search(rf"{measure}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def free_address() -> str:
    return f"127.0.0.1:{free_port()}"


@contextmanager
def serving(
    address: str, module: str, *arguments: str, env: dict[str, str] | None = None
) -> Iterator[int]:
    """Runs a module that serves gRPC at `address`, and gives its pid."""
    command = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            with grpc.insecure_channel(address) as channel:
                grpc.channel_ready_future(channel).result(timeout=60)
            yield process.pid
        finally:
            process.kill()
