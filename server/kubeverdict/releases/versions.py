"""The Kubernetes versions that are judged, and spans of them."""

from dataclasses import dataclass

VERSIONS = ("1.26", "1.34")
"""Oldest first."""


@dataclass(frozen=True)
class Span:
    """From version `first` to `last`, both included. An empty end is open."""

    first: str = ""
    last: str = ""

    def __contains__(self, version: str) -> bool:
        return _minor(self.first or version) <= _minor(version) <= _minor(self.last or version)

    def explain(self, version: str) -> str:
        """Completes a sentence about something that a version outside the span lacks."""
        when = f"only up to {self.last}" if version in since(self.first) else f"from {self.first}"
        return f"exists {when}; this was judged as {version}; set kubernetes_version"


ALWAYS = Span()


def since(first: str) -> Span:
    return Span(first=first)


def until(last: str) -> Span:
    return Span(last=last)


def _minor(version: str) -> int:
    return int(version.partition(".")[2])
