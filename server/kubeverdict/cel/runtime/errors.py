"""Why a selector has no result on a device."""

from typing import Literal, NamedTuple

from kubeverdict.cel.errors import quote

MapName = Literal["attributes", "capacity"]


class Reference(NamedTuple):
    """Stands for `device.<map>[<domain>].<name>`."""

    map: MapName
    domain: str
    name: str


class EvaluationError(Exception):
    """Its text is the message. A caller's text in it is short and printable."""

    missing: Reference | None = None
    """The attribute or capacity that the device lacks, if that is the cause."""


class MissingError(EvaluationError):
    def __init__(self, missing: Reference) -> None:
        self.missing: Reference = missing

    def __str__(self) -> str:
        map_, domain, name = self.missing
        what = "attribute" if map_ == "attributes" else "capacity"
        return f"the device has no {what} {quote(name)} in the domain {quote(domain)}"


class FatalError(EvaluationError):
    """Ends the evaluation at once. `&&`, `||`, `all` and `exists` can absorb any other error."""


class TooComplexError(FatalError):
    """A limit of kubeverdict's own was reached, so what kube-scheduler would get is unknown."""

    def __init__(self) -> None:
        super().__init__("the selector takes too much work for kubeverdict to evaluate")
