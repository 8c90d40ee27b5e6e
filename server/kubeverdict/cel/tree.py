"""The nodes of an expression.

The parser makes one tree, and the checker a second with macros expanded and types filled in.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from kubeverdict.cel.declarations import Overload
from kubeverdict.cel.types import DYN, Type


@dataclass(slots=True, eq=False)
class Node:
    at: int
    """An offset in the source."""
    type: Type = field(default=DYN, kw_only=True)

    def children(self) -> Sequence[Node]:
        return ()


@dataclass(slots=True, eq=False)
class Constant(Node):
    value: bool | int | float | str | bytes | None


@dataclass(slots=True, eq=False)
class Name(Node):
    name: str
    alias: Node | None = None
    """The value that `cel.bind` gave it."""


@dataclass(slots=True, eq=False)
class Select(Node):
    """`a.b`, `a.?b` or `has(a.b)`."""

    operand: Node
    field: str
    form: Literal[".", ".?", "has"]

    def children(self) -> Sequence[Node]:
        return (self.operand,)


@dataclass(slots=True, eq=False)
class Call(Node):
    """A function or an operator. A method's name starts with a dot, and its receiver is first."""

    function: str
    args: list[Node]
    overloads: tuple[Overload, ...] = ()
    """Those that the types of the arguments allow."""

    def children(self) -> Sequence[Node]:
        return self.args


@dataclass(slots=True, eq=False)
class Aggregate(Node):
    values: list[Node] = field(default_factory=list)
    optional: set[int] = field(default_factory=set)
    """The indexes of the values written after a `?`."""
    allows_mixed_types: bool = False

    def children(self) -> Sequence[Node]:
        return self.values


class List(Aggregate):
    __slots__ = ()


@dataclass(slots=True, eq=False)
class Map(Aggregate):
    keys: list[Node] = field(default_factory=list)

    def children(self) -> Sequence[Node]:
        return self.keys + self.values


@dataclass(slots=True, eq=False)
class Message(Aggregate):
    name: str = ""
    fields: list[str] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Loop(Node):
    """A comprehension, to which macros expand: folds `step` over `range`, and gives `result`."""

    variables: list[str]
    range: Node
    accumulator: str
    initial: Node
    condition: Node
    step: Node
    result: Node


def text_of(node: Node) -> str | None:
    """The value of a string literal."""
    return node.value if type(node) is Constant and type(node.value) is str else None
