"""Finds the places where a message sets certain fields."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from kubeverdict.budget import Budget
from kubeverdict.decoding.schema import EMBEDDED, Descriptor, Field, is_map, object_in
from kubeverdict.findings.paths import Path, key

_STEPS_FOR_AN_ITEM = 2


class Found(NamedTuple):
    holder: Any
    field: Field
    path: Path
    """To the field."""


class FieldSearch:
    """Looks only into the messages that could hold a wanted field."""

    def __init__(self, is_wanted: Callable[[Field], bool]) -> None:
        self._is_wanted = is_wanted
        self._routes = cache(self._routes_of)

    def __call__(self, message: Any, budget: Budget) -> Iterator[Found]:
        """A message's own fields come before those inside them. A wanted one may be cleared."""
        wanted, leading = self._routes(message.DESCRIPTOR)
        fields = message.ListFields()
        for field, _ in fields if wanted else ():
            if field in wanted:
                yield Found(message, field, (field.json_name,))
        for field, value in message.ListFields() if wanted & leading else fields:
            for steps, item in elements(field, value, budget) if field in leading else ():
                for holder, inner, path in self(item, budget):
                    name = () if field.name in EMBEDDED else (field.json_name,)
                    yield Found(holder, inner, (*name, *steps, *path))

    def _routes_of(self, descriptor: Descriptor) -> tuple[set[Field], set[Field]]:
        """The wanted fields, and those that lead to some."""
        fields = descriptor.fields
        leading = {f for f in fields if (inner := object_in(f)) and any(self._routes(inner))}
        return set(filter(self._is_wanted, fields)), leading


def elements(field: Field, value: Any, budget: Budget) -> Iterable[tuple[Path, Any]]:
    """Each value in a field, with its index or key if it has one."""
    if not field.is_repeated:
        return [((), value)]
    if is_map(field):
        return (
            ((key(name),), value[name]) for name in budget.over(sorted(value), _STEPS_FOR_AN_ITEM)
        )
    return (((index,), item) for index, item in enumerate(budget.over(value, _STEPS_FOR_AN_ITEM)))
