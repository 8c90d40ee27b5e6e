"""An object and, for an update, its old one, read and held against each other."""

from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading, Source, read
from kubeverdict.engine.report import describe, state
from kubeverdict.engine.settings import Settings
from kubeverdict.findings.wording import quote
from kubeverdict.v1 import service_pb2 as api


def read_with_old(
    source: Source, old_source: Source | None, subresource: str, settings: Settings, limits: Limits
) -> Reading:
    """The new object's reading, with `old` set if this is an update. Raises RequestError."""
    new = read(source, "object", settings, limits)
    if old_source is None and not subresource:
        return new
    if subresource not in ("", "status"):
        raise RequestError(f'subresource: must be empty or "status", not {quote(subresource)}')
    if old_source is None:
        raise RequestError("old_object: is missing; a status update needs it")
    # The old object is stored already, so its unknown fields are nobody's mistake.
    lenient = settings._replace(field_validation=api.FIELD_VALIDATION_IGNORE)
    old = read(old_source, "old_object", lenient, limits)
    if old.faults:
        entry = api.Violation()
        describe(entry, old.faults[0], old, "")
        where = f" (line {entry.line}, column {entry.column})" if entry.line else ""
        raise RequestError(f"old_object: cannot be read{where}. {state(entry)}")
    if new.kind and not new.unsupported:
        if old.unsupported or not old.kind or old.kind.strategy is not new.kind.strategy:
            found = f"a {old.kind}" if old.kind else "of a kind that is not judged"
            raise RequestError(f"old_object: must be a {new.kind} too, but is {found}")
        if subresource and not new.kind.strategy.validate_status:
            raise RequestError(f"subresource: the status of a {new.kind} is not judged")
    new.old, new.operation = old, subresource or "update"
    new.generation = new.generation or old.generation
    new.size += old.size
    return new
