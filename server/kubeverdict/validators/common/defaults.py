"""Fills in defaults at every depth of a message, from a table by type."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from google.protobuf.message import Message

from kubeverdict.budget import Budget
from kubeverdict.decoding.schema import Descriptor, Field, is_map, object_in

_STEPS_FOR_AN_ITEM = 4


class Defaults:
    def __init__(
        self,
        constants: Iterable[Message],
        computed: Mapping[type[Message], Callable[[Any], None]] | None = None,
    ) -> None:
        """Each of `constants` holds the defaults of its type. `computed` runs after them."""
        self._constants = {
            message.DESCRIPTOR: [
                (f.name, f.has_presence, value) for f, value in message.ListFields()
            ]
            for message in constants
        }
        self._computed = {mirror.DESCRIPTOR: fill for mirror, fill in (computed or {}).items()}
        self._leading = cache(self._fields_that_lead_to_defaults)

    def fill(self, message: Any, budget: Budget) -> None:
        descriptor = message.DESCRIPTOR
        for name, has_presence, value in self._constants.get(descriptor, ()):
            if not (message.HasField(name) if has_presence else getattr(message, name)):
                setattr(message, name, value)
        if descriptor in self._computed:
            self._computed[descriptor](message)
        leading = self._leading(descriptor)
        for field, value in message.ListFields() if leading else ():
            if field in leading:
                for item in (
                    budget.over(value, _STEPS_FOR_AN_ITEM) if field.is_repeated else (value,)
                ):
                    self.fill(item, budget)

    def _fields_that_lead_to_defaults(self, descriptor: Descriptor) -> set[Field]:
        return {
            field
            for field in descriptor.fields
            if (inner := object_in(field)) and not is_map(field)
            if inner in self._constants or inner in self._computed or self._leading(inner)
        }
