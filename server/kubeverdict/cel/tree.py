"""The nodes of an expression.

The parser makes one tree, and the checker a second with macros expanded and types filled in.
`at` is an offset in the source. These are plain classes because dataclasses are slow to import.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from kubeverdict.cel.declarations import Overload
from kubeverdict.cel.types import DYN, Type

Scalar = bool | int | float | str | bytes | None


class Node:
    __slots__ = ("at", "type")
    at: int
    type: Type

    def children(self) -> Sequence[Node]:
        return ()


class Constant(Node):
    __slots__ = ("value",)

    def __init__(self, at: int, value: Scalar, type_: Type) -> None:
        self.at, self.value, self.type = at, value, type_


class Name(Node):
    """`alias` is the value that `cel.bind` gave it."""

    __slots__ = ("alias", "name")

    def __init__(self, at: int, name: str, type_: Type = DYN, alias: Node | None = None) -> None:
        self.at, self.name, self.type = at, name, type_
        self.alias = alias


class Select(Node):
    """`a.b`, `a.?b` or `has(a.b)`."""

    __slots__ = ("field", "form", "operand")

    def __init__(self, at: int, operand: Node, field: str, form: Literal[".", ".?", "has"]) -> None:
        self.at, self.operand, self.field = at, operand, field
        self.form = form

    def children(self) -> Sequence[Node]:
        return (self.operand,)


class Call(Node):
    """A function or an operator. A method's name starts with a dot, and its receiver is first."""

    __slots__ = ("args", "function", "overloads")
    overloads: tuple[Overload, ...]

    def __init__(self, at: int, function: str, args: list[Node]) -> None:
        self.at, self.function, self.args = at, function, args

    def children(self) -> Sequence[Node]:
        return self.args


class Aggregate(Node):
    """`optional` holds the indexes of the values written after a `?`."""

    __slots__ = ("may_mix", "optional", "values")

    def __init__(self, at: int, values: list[Node], optional: set[int]) -> None:
        self.at, self.values, self.optional = at, values, optional
        self.may_mix = False

    def children(self) -> Sequence[Node]:
        return self.values


class List(Aggregate):
    __slots__ = ()


class Map(Aggregate):
    __slots__ = ("keys",)

    def __init__(self, at: int, keys: list[Node], values: list[Node], optional: set[int]) -> None:
        super().__init__(at, values, optional)
        self.keys = keys

    def children(self) -> Sequence[Node]:
        return self.keys + self.values


class Message(Aggregate):
    __slots__ = ("fields", "name")

    def __init__(
        self, at: int, name: str, fields: list[str], values: list[Node], optional: set[int]
    ) -> None:
        super().__init__(at, values, optional)
        self.name, self.fields = name, fields


class Loop(Node):
    """What macros expand to: a fold of `step` over `range`, which ends in `result`."""

    __slots__ = ("accumulator", "condition", "initial", "range", "result", "step", "variables")

    def __init__(
        self,
        at: int,
        variables: list[str],
        range_: Node,
        accumulator: str,
        initial: Node,
        condition: Node,
        step: Node,
        result: Node,
    ) -> None:
        self.at, self.variables, self.range = at, variables, range_
        self.accumulator, self.initial = accumulator, initial
        self.condition, self.step, self.result = condition, step, result


def text_of(node: Node) -> str | None:
    """The value of a string literal."""
    return node.value if type(node) is Constant and type(node.value) is str else None
