"""One request's account of its work. Private."""

from collections.abc import Callable

Checkpoint = Callable[[int], None]
"""Called now and then with the steps since last time. It may wait, or raise to end the work."""

_STEPS_BETWEEN_CHECKPOINTS = 1000


def never_cancel(steps: int) -> None:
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
            spent = _STEPS_BETWEEN_CHECKPOINTS - self._until_checkpoint
            self._until_checkpoint = _STEPS_BETWEEN_CHECKPOINTS
            self._checkpoint(spent)
