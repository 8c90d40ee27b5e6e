"""What ends a request without a verdict."""


class RequestError(Exception):
    """The request itself is at fault. The text names the field, and is safe to show."""


class Abandoned(Exception):
    """Raised by a caller's checkpoint, since nobody waits for the answer any more."""
