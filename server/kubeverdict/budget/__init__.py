"""One request's account of its work. Private."""

from collections.abc import Callable

Checkpoint = Callable[[], None]
"""Called now and then in long work. It may wait, or raise to end that work."""

_STEPS_BETWEEN_CHECKPOINTS = 1000


def never_cancel() -> None:
    pass


class Budget:
    """Work is counted in steps of about a microsecond, so that every machine counts alike."""

    __slots__ = ("_checkpoint", "_until_checkpoint")

    def __init__(self, checkpoint: Checkpoint = never_cancel) -> None:
        self._checkpoint = checkpoint
        self._until_checkpoint = _STEPS_BETWEEN_CHECKPOINTS

    def spend(self, steps: int) -> None:
        """Here a long call gives way to others, or learns that its caller has gone."""
        self._until_checkpoint -= steps
        if self._until_checkpoint <= 0:
            self._until_checkpoint = _STEPS_BETWEEN_CHECKPOINTS
            self._checkpoint()
