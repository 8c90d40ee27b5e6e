"""A bound on the work for one expression.

Short inputs can grow exponentially: `optMap` repeats its receiver, and `map(x, {x: x})` doubles
a type. Work is counted rather than timed, so that the answer is the same on every machine.
"""

from kubeverdict.cel.problems import Fault, Refusal

MAX_STEPS = 150_000


class Budget:
    """A step is about the work of looking at one part of a type."""

    __slots__ = ("_left",)

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise too_complex()


def too_complex() -> Refusal:
    return Refusal(
        Fault.TOO_COMPLEX,
        "the expression grows too large for kubeverdict to check; "
        "shorten its chains of macros, or split it into several selectors",
        0,
    )
