"""Picks the overload that fits a call's arguments at run time."""

from collections.abc import Callable
from functools import cache

from kubeverdict.cel.declarations import FUNCTIONS, Overload
from kubeverdict.cel.runtime.libraries import implementations
from kubeverdict.cel.runtime.libraries.wrappers import Implementation
from kubeverdict.cel.runtime.values import Value, no_overload, type_name
from kubeverdict.cel.tree import Call
from kubeverdict.cel.types import DYN, Type, is_dynamic, list_of
from kubeverdict.releases.cel import Feature

# cel-go looks only at the values for these, even where the checker left one overload.
_ALWAYS_DYNAMIC = {"+", "-", "*", "/", "%", "-_", "<", "<=", ">", ">=", "in", "size", ".size"}


class Dispatcher:
    def __init__(self, overloads: tuple[Overload, ...], features: frozenset[Feature]) -> None:
        self._function = overloads[0].function
        by_id = implementations(features)
        # The authorizer's methods have no implementation, since no value has their types.
        self._candidates = [
            (_checked(each), by_id[each.id]) for each in overloads if each.id in by_id
        ]
        self._looks_at_items = any(
            param.name == "list" and not _takes_anything(param.params[0])
            for overload in overloads
            for param in overload.params
        )
        self.by_types: dict[tuple[type, ...], Implementation] = {}
        """What `choose` has found so far, by the Python types of the arguments."""

    def choose(self, *args: Value) -> Implementation:
        for params, implementation in self._candidates:
            if all(map(_accepts, params, args)):
                if not self._looks_at_items:
                    self.by_types[tuple(map(type, args))] = implementation
                return implementation
        raise no_overload(self._function, *args)


_shared: Callable[[tuple[Overload, ...], frozenset[Feature]], Dispatcher] = cache(Dispatcher)


def dispatcher_for(call: Call, features: frozenset[Feature]) -> Dispatcher:
    overloads = call.overloads
    if len(overloads) > 1 or call.function in _ALWAYS_DYNAMIC:
        count = len(call.args)
        overloads = tuple(each for each in FUNCTIONS[call.function] if len(each.params) == count)
    return _shared(overloads, features)


def _checked(overload: Overload) -> tuple[Type, ...]:
    """The parameters that cel-go holds the arguments to. `flatten` takes any list."""
    if overload.function == ".flatten":
        return (list_of(DYN), *overload.params[1:])
    return overload.params


def _takes_anything(param: Type) -> bool:
    return param.is_variable or is_dynamic(param)


def _accepts(param: Type, value: Value) -> bool:
    """As in cel-go, a list is taken for what its first item is."""
    if _takes_anything(param):
        return True
    if param.name != type_name(value):
        return False
    return param.name != "list" or not value or _accepts(param.params[0], value[0])
