"""Node selector terms, as kube-scheduler reads them."""

from collections.abc import Mapping
from typing import NamedTuple

from kubeverdict.findings.paths import Path
from kubeverdict.k8s.core.v1.scheduling_pb2 import NodeSelectorTerm
from kubeverdict.validators.common.names import LABEL_VALUE
from kubeverdict.validators.pods.integers import parse_integer
from kubeverdict.validators.pods.label_selector import describe


class Requirement(NamedTuple):
    key: str
    operator: str
    values: frozenset[str]
    bound: int
    """What Gt or Lt compares with."""
    field: str
    """matchExpressions, for a label, or matchFields, for the node's name."""
    position: int

    def admits(self, value: str | None) -> bool:
        """`value` is None for a node without the label."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        if value is None or (number := parse_integer(value)) is None:
            return False
        return number > self.bound if self.operator == "Gt" else number < self.bound

    def value_on(self, name: str, labels: Mapping[str, str]) -> str | None:
        return name if self.field == "matchFields" else labels.get(self.key)

    def __str__(self) -> str:
        return describe(self.key, self.operator, sorted(self.values))


class Unparsable(NamedTuple):
    """A value that kube-apiserver lets through, and that spoils its whole term."""

    path: Path
    value: str
    is_bound: bool
    """It is no integer, rather than no label value."""


def unparsable_values(term: NodeSelectorTerm) -> list[Unparsable]:
    found = []
    for position, expression in enumerate(term.match_expressions[:]):
        compares = expression.operator in ("Gt", "Lt")
        for index, value in enumerate(expression.values[:]):
            is_bound = compares and parse_integer(value) is None
            if is_bound or not LABEL_VALUE.matches(value):
                path = ("matchExpressions", position, "values", index)
                found.append(Unparsable(path, value, is_bound))
    return found


def requirements_of(term: NodeSelectorTerm) -> list[Requirement]:
    """For a term with no unparsable value. A term with no requirement matches no node."""
    requirements = []
    for field, entries in (
        ("matchExpressions", term.match_expressions[:]),
        ("matchFields", term.match_fields[:]),
    ):
        for position, entry in enumerate(entries):
            operator, values = entry.operator, entry.values[:]
            bound = parse_integer(values[0]) if values and operator in ("Gt", "Lt") else None
            requirements.append(
                Requirement(entry.key, operator, frozenset(values), bound or 0, field, position)
            )
    return requirements
