"""What every part of the allocator is given: the release, and the bound on its work."""

from functools import cache
from typing import TypeVar

from google.protobuf.message import Message

from kubeverdict.budget import Budget
from kubeverdict.decoding.schema import Field
from kubeverdict.decoding.search import FieldSearch
from kubeverdict.decoding.views import FieldScan
from kubeverdict.releases import Release
from kubeverdict.releases.allocation import behaviours_of
from kubeverdict.releases.fields import availability_of
from kubeverdict.releases.gates import Gate
from kubeverdict.scheduling.allocation.limits import LimitedBudget

_Mirror = TypeVar("_Mirror", bound=Message)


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
        if not any(self._closed_gate(field) for field, _ in _GATED(mirror.DESCRIPTOR, [mirror])):
            return mirror
        copy = type(mirror)()
        copy.CopyFrom(mirror)
        for holder, field, _ in list(self._search(copy, self.budget.whole)):
            if getattr(holder, field.name) and (gate := self._closed_gate(field)):
                self.ignored.setdefault(gate, {}).setdefault(field.json_name, title)
            holder.ClearField(field.name)
        return copy

    def _closed_gate(self, field: Field) -> Gate | None:
        gate = _gate_of(field)
        return None if gate in self.release.gates else gate


@cache
def _gate_of(field: Field) -> Gate | None:
    """The one without which the field is dropped."""
    availability = availability_of(field.containing_type.full_name, field.json_name)
    # A policy matters only on a shared device, and looking for one would slow every slice.
    return (
        availability.gate if availability.dropped and field.json_name != "requestPolicy" else None
    )


_GATED = FieldScan(lambda field: _gate_of(field) is not None)
