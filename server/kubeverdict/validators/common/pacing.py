"""Lets whoever asked for a verdict interrupt the one check that can run for many seconds: CEL."""

from collections.abc import Callable
from contextvars import ContextVar

Checkpoint = Callable[[], None]
"""Called now and then in long work. It may wait, or raise to end that work."""


def carry_on() -> None:
    pass


CHECKPOINT: ContextVar[Checkpoint] = ContextVar("checkpoint", default=carry_on)
