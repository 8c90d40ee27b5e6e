"""What every part of the allocator is given: the release, and the bound on its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from google.protobuf.message import Message

from kubeverdict.budget import Budget
from kubeverdict.decoding.schema import Field
from kubeverdict.decoding.search import FieldSearch
from kubeverdict.releases import Release
from kubeverdict.releases.allocation import behaviours_of
from kubeverdict.releases.fields import availability_of
from kubeverdict.releases.gates import Gate

_Mirror = TypeVar("_Mirror", bound=Message)


class LimitError(Exception):
    """The work has reached its limit."""


class LimitedBudget(Budget):
    __slots__ = ("_left", "_steps", "whole")

    def __init__(self, whole: Budget, steps: int) -> None:
        self.whole, self._steps, self._left = whole, steps, steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitError
        self.whole.spend(steps)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """The work inside has a limit of its own, half as high."""
        left, self._left = self._left, self._steps // 2
        yield
        self._left = left


class Setting:
    def __init__(self, release: Release, budget: Budget, max_steps: int) -> None:
        self.release, self.behaviours = release, behaviours_of(release)
        self.budget = LimitedBudget(budget, max_steps)
        self.ignored: dict[Gate, dict[str, str]] = {}
        """By closed gate: the fields that were dropped, each with the first object that had it."""
        self._search = FieldSearch(lambda field: self._closed_gate(field) is not None)

    def is_open(self, gate_name: str) -> bool:
        """For the gates that only some releases know."""
        return any(gate.name == gate_name for gate in self.release.gates)

    def without_gated_fields(self, mirror: _Mirror, title: str) -> _Mirror:
        """The object as this cluster would have stored it."""
        if not any(self._search(mirror, self.budget)):
            return mirror
        copy = type(mirror)()
        copy.CopyFrom(mirror)
        for holder, field, _ in list(self._search(copy, self.budget)):
            if getattr(holder, field.name) and (gate := self._closed_gate(field)):
                self.ignored.setdefault(gate, {}).setdefault(field.json_name, title)
            holder.ClearField(field.name)
        return copy

    def _closed_gate(self, field: Field) -> Gate | None:
        availability = availability_of(field.containing_type.full_name, field.json_name)
        # A policy matters only on a shared device, and looking for one would slow every slice.
        is_dropped = availability.dropped and field.json_name != "requestPolicy"
        is_closed = availability.gate not in self.release.gates
        return availability.gate if is_dropped and is_closed else None
