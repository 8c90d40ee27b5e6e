"""What ends a request without a verdict."""


class RequestError(Exception):
    """The request itself is at fault, in `field`. The text is safe to show."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}" if field else problem)
        self.field, self.problem = field, problem


class Abandoned(Exception):
    """Raised by a caller's checkpoint, since nobody waits for the answer any more."""
