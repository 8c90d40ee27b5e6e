"""Fields behind a closed feature gate, which are dropped unless the old object uses the feature."""

from functools import lru_cache

from google.protobuf.message import Message

from kubeverdict.decoding.schema import Field
from kubeverdict.decoding.search import FieldSearch
from kubeverdict.findings import Violation
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.releases import Release
from kubeverdict.releases.fields import Availability, availability_of
from kubeverdict.releases.gates import Gate
from kubeverdict.validators.common.context import Context

FIELD_DROPPED = WarningRule(
    "gate.field.dropped",
    INVALID,
    "will be dropped without an error, because the feature gate {gate} is off; "
    "turn it on in the cluster, or remove the field",
    "A field is set, and its feature gate is off.",
)


def drop_gated_fields(new: Message, old: Message | None, context: Context) -> list[Violation]:
    """Returns a list, so that every field is dropped however few warnings are read."""
    search = _search_for_gated_fields(context.release)
    if not (found := list(search(new))):
        return []
    in_use = set() if old is None else {_availability(use.field).gate for use in search(old)}
    warnings = []
    for holder, field, path in found:
        availability = _availability(field)
        if availability.dropped and availability.gate not in in_use:
            # A dropped `false` is no loss, unless the default is true.
            if getattr(holder, field.name) or field.name == "host_users":
                warnings.append(FIELD_DROPPED.at(*path, gate=_closed_gate(field, context.release)))
            holder.ClearField(field.name)
    return warnings


def if_closed(gate: Gate, release: Release) -> str:
    """What to add to a message that has just named a gated field."""
    return "" if gate in release.gates else f", which is dropped unless the gate {gate} is on"


@lru_cache(maxsize=64)
def _search_for_gated_fields(release: Release) -> FieldSearch:
    return FieldSearch(lambda field: _closed_gate(field, release) is not None)


def _closed_gate(field: Field, release: Release) -> Gate | None:
    gate = _availability(field).gate
    while gate in release.gates:
        gate = gate.needs
    return gate


def _availability(field: Field) -> Availability:
    return availability_of(field.containing_type.full_name, field.json_name)
