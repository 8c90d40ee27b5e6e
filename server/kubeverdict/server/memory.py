"""The memory of the process: how much it holds, and giving back what it has freed."""

import ctypes
import gc
import mmap
import os
import platform
import sys

from kubeverdict.engine import clear_caches, forget_json_keys

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
_WORTH_TRIMMING = 8 * 2**20
_WORTH_COLLECTING = 16 * 2**20
_MOST_CACHED = 48 * 2**20


def use_one_arena() -> None:
    """Lets threads reuse each other's freed memory. Large requests then peak 20 to 40% lower."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def _trim() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)


class Memory:
    def __init__(self) -> None:
        # Kept open, since a busy server may have no file descriptor to spare.
        self._statm = os.open("/proc/self/statm", os.O_RDONLY) if sys.platform == "linux" else None
        self.at_rest = self._without_caches = self.resident()

    def resident(self) -> int:
        """In bytes. Only Linux tells, so elsewhere it is 0."""
        if self._statm is None:
            return 0
        return int(os.pread(self._statm, 100, 0).split()[1]) * mmap.PAGESIZE

    def give_back(self, *, busy: bool) -> None:
        """Returns freed memory to the system, if the process has grown since it was at rest."""
        self.at_rest = min(self.at_rest, self.resident())
        if self.resident() > self.at_rest + _WORTH_TRIMMING:
            _trim()
        # A collection would walk all that the long calls have built.
        if busy or self.resident() < self.at_rest + _WORTH_COLLECTING:
            return
        # Python keeps the names that libraries have looked up, and each pins the pages around it.
        sys._clear_type_cache()
        forget_json_keys()
        gc.collect()  # An exception can hold the frames of a failed call in a cycle.
        _trim()
        if self.resident() > self._without_caches + _MOST_CACHED:
            # What was cached amid large calls lies scattered, and pins the pages around it.
            clear_caches()
            gc.collect()
            _trim()
            self._without_caches = self.resident()
        self.at_rest = self.resident()
