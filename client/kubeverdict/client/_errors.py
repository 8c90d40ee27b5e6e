"""What a caller gets in place of a verdict."""

from grpc import StatusCode


class CallError(Exception):
    """There is no verdict: the request was at fault, or no server could take it.

    An invalid object is not an error, but a verdict.
    """

    def __init__(self, code: StatusCode, details: str) -> None:
        super().__init__(code, details)
        self.code = code
        self.details = details

    def __str__(self) -> str:
        return f"{self.code.name}: {self.details}"
