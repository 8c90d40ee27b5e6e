"""The old object of an update."""

from msgspec.structs import replace

from kubeverdict.budget import Budget
from kubeverdict.decoding.document import Document
from kubeverdict.engine.custom_kinds import CustomKind, CustomKinds
from kubeverdict.engine.errors import RequestError, without_own_limits
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading, read
from kubeverdict.engine.report import Describer, as_sentence
from kubeverdict.engine.settings import Settings
from kubeverdict.engine.sources import Source, parse
from kubeverdict.findings.wording import quote
from kubeverdict.releases.apis import group_of
from kubeverdict.v1 import service_pb2 as api


def check_subresource(subresource: str) -> None:
    if subresource not in ("", "status"):
        raise RequestError("subresource", f'must be empty or "status", not {quote(subresource)}')


def read_old(
    source: Source | None,
    new: Reading,
    subresource: str,
    settings: Settings,
    limits: Limits,
    budget: Budget,
    custom: CustomKinds,
) -> Reading | None:
    """None for a create. Raises RequestError."""
    check_subresource(subresource)
    if source is None:
        if subresource:
            raise RequestError("old_object", "is missing; a status update needs it")
        return None
    # The old object is stored already, so its unknown fields are nobody's mistake.
    lenient = replace(settings, field_validation=api.FIELD_VALIDATION_IGNORE)
    if isinstance(new.kind, CustomKind):
        if not new.kind.served:
            return None
        source = _converted(source, new.kind, limits, budget)
    old = read(source, "old_object", lenient, limits, budget, custom)
    if faults := without_own_limits(old.faults, "old_object"):
        fault = Describer(old, "").describe(faults[0], api.Violation())
        where = f" (line {fault.line}, column {fault.column})" if fault.line else ""
        raise RequestError("old_object", f"cannot be read{where}. {as_sentence(fault)}")
    if new.kind and not new.unsupported:
        if old.unsupported or not old.kind or old.kind.strategy is not new.kind.strategy:
            found = old.kind or "one that is not judged"
            raise RequestError("old_object", f"must have the kind {new.kind} too, not {found}")
        if subresource and not new.kind.strategy.validate_status:
            why = (
                "is no subresource in its CRD" if type(new.kind) is CustomKind else "is not judged"
            )
            raise RequestError("subresource", f"the status of the kind {new.kind} {why}")
    return old


def _converted(source: Source, kind: CustomKind, limits: Limits, budget: Budget) -> Source:
    """To the version of the new object, unless that takes the CRD's webhook."""
    assert kind.served
    old = parse(source, "old_object", limits.object_bytes, limits.depth, budget)
    (api_version, name), document = old.header(), old.content
    is_other = api_version != kind.api_version and (group_of(api_version), name) == kind.known.key
    if not (is_other and isinstance(document, Document)):
        return old
    if kind.served.has_webhook:
        problem = f"must be in {kind.api_version} too, since only a webhook can convert it"
        raise RequestError("old_object", problem)
    value = document.value | {"apiVersion": kind.api_version}
    return replace(old, content=Document(value, document.size, document.repeats, document.locate))
