"""Rewrites macro calls as loops.

The shape of each expansion is part of the verdict, since the cost is estimated over it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from kubeverdict.cel.errors import CompileError, ErrorKind
from kubeverdict.cel.tree import Call, Constant, List, Loop, Map, Message, Name, Node, Select
from kubeverdict.cel.types import BOOL, INT
from kubeverdict.releases.cel import LIST_EXTENSIONS, TWO_VARIABLE_MACROS, Feature

# No expression can spell a name with `@`.
ACCUMULATOR = "@result"
_SORTED = "@sorted"
# cel-go's former name for the accumulator, which is still reserved.
LEGACY_ACCUMULATOR = "__result__"


class Macro(NamedTuple):
    expand: Callable[[Call], Node]
    feature: Feature | None = None


def _has(call: Call) -> Node:
    (field,) = call.args
    if type(field) is not Select or field.form != ".":
        reason = "has() takes a field, as in has(a.b); to test for a key, write 'b' in a"
        raise CompileError(ErrorKind.SYNTAX, reason, call.at)
    return Select(field.at, field.operand, field.field, "has")


def _variable(call: Call, position: int) -> str:
    node = call.args[position]
    if type(node) is not Name:
        reason = f"argument {position} of {call.function[1:]}() must be a variable name, such as x"
        raise CompileError(ErrorKind.SYNTAX, reason, node.at)
    return node.name


def _loop(
    call: Call, count: int, initial: Node, condition: Node, step: Node, result: Node | None = None
) -> Node:
    """A loop over the receiver, whose `count` variables are the first arguments."""
    names = [_variable(call, position + 1) for position in range(count)]
    if len(set(names)) < count:
        raise CompileError(ErrorKind.SYNTAX, "the two variables must have different names", call.at)
    result = result or Name(call.at, ACCUMULATOR)
    return Loop(call.at, names, call.args[0], ACCUMULATOR, initial, condition, step, result)


def _all(count: int, call: Call) -> Node:
    at, test, so_far = call.at, call.args[-1], Name(call.at, ACCUMULATOR)
    go_on = Call(at, "@not_strictly_false", [so_far])
    return _loop(call, count, Constant(at, True, type=BOOL), go_on, Call(at, "&&", [so_far, test]))


def _exists(count: int, call: Call) -> Node:
    at, test, so_far = call.at, call.args[-1], Name(call.at, ACCUMULATOR)
    go_on = Call(at, "@not_strictly_false", [Call(at, "!", [so_far])])
    return _loop(call, count, Constant(at, False, type=BOOL), go_on, Call(at, "||", [so_far, test]))


def _exists_one(count: int, call: Call) -> Node:
    at, test, so_far = call.at, call.args[-1], Name(call.at, ACCUMULATOR)
    zero, one = Constant(at, 0, type=INT), Constant(at, 1, type=INT)
    step = Call(at, "?:", [test, Call(at, "+", [so_far, one]), so_far])
    return _loop(
        call, count, zero, Constant(at, True, type=BOOL), step, Call(at, "==", [so_far, one])
    )


def _collect(call: Call, count: int, empty: Node, adder: str, added: list[Node]) -> Node:
    """A loop that builds a list or a map. The call may have a filter before its last argument."""
    at, so_far = call.at, Name(call.at, ACCUMULATOR)
    step = Call(at, adder, [so_far, *added])
    if len(call.args) == count + 3:
        step = Call(at, "?:", [call.args[-2], step, so_far])
    return _loop(call, count, empty, Constant(at, True, type=BOOL), step)


def _to_list(count: int, call: Call) -> Node:
    item = List(call.at, [call.args[-1]])
    return _collect(call, count, List(call.at), "+", [item])


def _filter(call: Call) -> Node:
    return _to_list(1, Call(call.at, call.function, [*call.args, call.args[1]]))


def _to_map(call: Call) -> Node:
    return _collect(call, 2, Map(call.at), "@insert", [call.args[1], call.args[-1]])


def _to_map_entries(call: Call) -> Node:
    return _collect(call, 2, Map(call.at), "@insert", [call.args[-1]])


def _binding(at: int, name: str, value: Node, body: Node) -> Node:
    """Binds a name as cel-go does: as the accumulator of a loop over nothing."""
    nothing, never = List(at), Constant(at, False, type=BOOL)
    return Loop(at, [], nothing, name, value, never, Name(at, name), body)


def _bind(call: Call) -> Node:
    namespace, _, value, body = call.args
    if type(namespace) is not Name or namespace.name != "cel":
        raise CompileError(
            ErrorKind.TYPE, "bind is written cel.bind(name, value, expression)", call.at
        )
    return _binding(call.at, _variable(call, 1), value, body)


def _map_optional(call: Call) -> Node:
    at, (optional, _, body) = call.at, call.args
    mapped = _binding(at, _variable(call, 1), Call(at, ".value", [optional]), body)
    if call.function == ".optMap":
        mapped = Call(at, "optional.of", [mapped])
    return Call(
        at, "?:", [Call(at, ".hasValue", [optional]), mapped, Call(at, "optional.none", [])]
    )


def _sort_by(call: Call) -> Node:
    at, (receiver, *rest) = call.at, call.args
    if isinstance(receiver, Constant | Map | Message):
        raise CompileError(ErrorKind.SYNTAX, "sortBy() must be called on a list", at)
    items = Name(at, _SORTED)
    keys = _to_list(1, Call(at, call.function, [items, *rest]))
    return _binding(at, _SORTED, receiver, Call(at, "@sortBy", [items, keys]))


def _with_two_variables(expand: Callable[[int, Call], Node]) -> Macro:
    return Macro(partial(expand, 2), TWO_VARIABLE_MACROS)


# By name, and then by the number of arguments with the receiver.
MACROS: dict[str, dict[int, Macro]] = {
    "has": {1: Macro(_has)},
    ".all": {3: Macro(partial(_all, 1)), 4: _with_two_variables(_all)},
    ".exists": {3: Macro(partial(_exists, 1)), 4: _with_two_variables(_exists)},
    ".exists_one": {3: Macro(partial(_exists_one, 1)), 4: _with_two_variables(_exists_one)},
    ".existsOne": {4: _with_two_variables(_exists_one)},
    ".map": dict.fromkeys((3, 4), Macro(partial(_to_list, 1))),
    ".filter": {3: Macro(_filter)},
    ".transformList": dict.fromkeys((4, 5), _with_two_variables(_to_list)),
    ".transformMap": dict.fromkeys((4, 5), Macro(_to_map, TWO_VARIABLE_MACROS)),
    ".transformMapEntry": dict.fromkeys((4, 5), Macro(_to_map_entries, TWO_VARIABLE_MACROS)),
    ".bind": {4: Macro(_bind)},
    ".optMap": {3: Macro(_map_optional)},
    ".optFlatMap": {3: Macro(_map_optional)},
    ".sortBy": {3: Macro(_sort_by, LIST_EXTENSIONS)},
}
