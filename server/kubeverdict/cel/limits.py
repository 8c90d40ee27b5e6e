"""Bounds on the length, work and stack of one expression."""

import sys
from collections.abc import Callable
from threading import Lock
from typing import TypeVar, TypeVarTuple

from kubeverdict.budget import Budget
from kubeverdict.cel.errors import CompileError, ErrorKind

MAX_LENGTH = 10 * 1024
# CEL nests 250 levels deep, and a level can take two dozen frames once its macros are expanded.
_EXTRA_FRAMES = 7000
_LOT = 2000

_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")
_lock = Lock()
_deep_calls = 0


class WorkLimit:
    """Stops a short input that grows exponentially, as a chain of `.map(x, {x: x})` does.

    Work is counted rather than timed, so that the answer is the same on every machine.
    """

    MAX_STEPS = 150_000
    steps = 0
    charged = 0
    """How many of them have been passed on to the budget, which is done in lots."""
    _next_lot = _LOT

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._next_lot:
            if self.steps > self.MAX_STEPS:
                raise too_complex()
            self._budget.spend(self.steps - self.charged)
            self.charged, self._next_lot = self.steps, min(self.steps + _LOT, self.MAX_STEPS)


def too_complex() -> CompileError:
    reason = (
        "the expression grows too large for kubeverdict to check; "
        "shorten its chains of macros, or split it into several selectors"
    )
    return CompileError(ErrorKind.TOO_COMPLEX, reason, 0)


def with_deep_stack(function: Callable[[*_Args], _Result], *args: *_Args) -> _Result:
    """If the call overflows Python's recursion limit, raises the limit just for a second try."""
    try:
        return function(*args)
    except RecursionError:
        _count_deep_calls(+1)
    try:
        return function(*args)
    finally:
        _count_deep_calls(-1)


def _count_deep_calls(change: int) -> None:
    """Threads share the limit, so the first to enter raises it and the last to leave lowers it."""
    global _deep_calls
    with _lock:
        if 0 in (_deep_calls, _deep_calls + change):
            sys.setrecursionlimit(sys.getrecursionlimit() + change * _EXTRA_FRAMES)
        _deep_calls += change
