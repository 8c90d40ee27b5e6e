"""Why an expression is refused, and how the place is pointed out."""

from enum import Enum
from typing import NamedTuple

_QUOTED_LENGTH = 32


class Fault(Enum):
    """The step that refuses an expression."""

    SYNTAX = "syntax"
    TYPE = "type"
    LITERAL = "literal"
    RESULT = "result"
    PLAN = "plan"
    COST = "cost"
    TOO_COMPLEX = "too_complex"  # Our own bound on work; kube-apiserver has none.
    CRASH = "crash"  # kube-apiserver panics, and gives no verdict.


class Problem(NamedTuple):
    kind: Fault
    message: str


class Refusal(Exception):
    """Ends the work on an expression at its first fault, `at` an offset in the source."""

    def __init__(self, kind: Fault, reason: str, at: int) -> None:
        self.kind, self.reason, self.at = kind, reason, at

    def problem(self, source: str) -> Problem:
        rest = source[self.at :].partition("\n")[0].rstrip()
        excerpt = f"at {quote(rest)}" if rest else "at the end"
        return Problem(self.kind, f"{self.reason} ({where(source, self.at)}, {excerpt})")


def where(source: str, at: int) -> str:
    line = source.count("\n", 0, at) + 1
    column = at - source.rfind("\n", 0, at)
    return f"line {line}, column {column}"


def quote(text: str) -> str:
    """The caller's text, made short and printable."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_QUOTED_LENGTH])
    return f"`{shown}...`" if len(text) > _QUOTED_LENGTH else f"`{shown}`"
