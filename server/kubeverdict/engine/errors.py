"""What ends a request without a verdict."""

from collections.abc import Iterator
from contextlib import contextmanager

from kubeverdict.budget import OverBudget


class RequestError(Exception):
    """The request itself is at fault, in `field`. The text is safe to show."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}" if field else problem)
        self.field, self.problem = field, problem


class Abandoned(Exception):
    """Raised by a caller's checkpoint, since nobody waits for the answer any more."""


def too_much_work(over: OverBudget) -> RequestError:
    found = f"takes {over.steps:,} steps or more, over the limit of {over.budget.limit:,}"
    return RequestError("", f"the request {found}; send less in one call")


@contextmanager
def within_budget() -> Iterator[None]:
    try:
        yield
    except OverBudget as over:
        raise too_much_work(over) from None
