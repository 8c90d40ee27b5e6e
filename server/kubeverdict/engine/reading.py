"""From a parsed object to its kind, its release and its model."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from kubeverdict.applying.merged import Merged
from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster
from kubeverdict.decoding import binary
from kubeverdict.decoding.binary import Binary
from kubeverdict.decoding.decoded import Decoded
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.from_document import convert_if_sound, read_fields
from kubeverdict.decoding.from_message import read_message
from kubeverdict.decoding.plan import Plan
from kubeverdict.decoding.problems import Problems
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.engine import serving, sops, unknown_kinds
from kubeverdict.engine.custom_kinds import (
    NO_CUSTOM_KINDS,
    CustomKind,
    CustomKinds,
    definition_for,
    how_to_define,
    may_be_custom,
)
from kubeverdict.engine.kinds import DEFINITION, FRAGMENT, FRAGMENTS, OBJECTS, Kind
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.settings import Settings
from kubeverdict.engine.sizes import check_size
from kubeverdict.engine.sources import Parsed, Source, parse
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path
from kubeverdict.releases import RELEASES, Release
from kubeverdict.releases.apis import APIS
from kubeverdict.v1 import service_pb2 as api

_PLANS = {version: Plan(version) for version in RELEASES}


class Reading(Struct, kw_only=True):
    """It has a `model`, or `faults`, or says why it is `unsupported`."""

    sent: Document | Binary | Unreadable
    kind: Kind | None = None
    release: Release | None = None
    model: Any = None
    """What the kind's strategy reads. It is ours to change."""
    faults: Sequence[Violation] = ()
    unsupported: str = ""
    warnings: Sequence[Violation] = ()
    decoded: Decoded | None = None
    """What else the rules need to know of how it was sent."""
    encrypted: Sequence[Path] = ()
    """The maps whose values SOPS has encrypted."""

    @property
    def generation(self) -> int:
        """A document has one even if it does not decode."""
        if not (self.release and self.kind and self.kind.api_version):
            return 0
        if self.model is not None:
            return int(self.model.metadata.generation)
        return self.sent.generation() if isinstance(self.sent, Document) else 0

    def identity(self, default_namespace: str) -> tuple[str, str]:
        """The namespace and the name as they were sent, as far as they can be read."""
        if not (self.kind and self.kind.api_version) or isinstance(self.sent, Unreadable):
            return "", ""
        namespace, name, prefix = self.sent.names()
        return (namespace or default_namespace) if self.kind.is_namespaced else "", name or prefix


def read(
    source: Source,
    field: str,
    settings: Settings,
    limits: Limits,
    budget: Budget,
    custom: CustomKinds = NO_CUSTOM_KINDS,
) -> Reading:
    """Finds its kind and release, and decodes it. Raises RequestError, naming `field`."""
    parsed = parse(source, field, limits.object_bytes, limits.depth, budget)
    if refusal := parsed.refusal or check_size(parsed.content, limits.object_bytes):
        parsed = Parsed(refusal, parsed.fragment)
    sent, fragment = parsed.content, parsed.fragment
    encrypted: Sequence[Path] = ()
    if isinstance(sent, Document) and sops.is_encrypted(sent):
        if not (opened := sops.with_stand_ins(sent)):
            return Reading(sent=sent, unsupported=sops.NOT_JUDGED)
        sent, encrypted = opened
    kind = OBJECTS.get(parsed.header()) if fragment is None else FRAGMENTS.get(fragment)
    if not kind and (known := definition_for(parsed, custom.cluster)):
        if not (release := settings.release_for(DEFINITION)):
            return _not_judged(parsed, DEFINITION, settings.release, custom.cluster)
        kind, obstacle = custom.kind_of(parsed.header()[0], known, release)
        if isinstance(obstacle, Violation):
            return Reading(sent=sent, kind=kind, release=release, faults=[obstacle])
        if obstacle:
            return Reading(sent=sent, kind=kind, unsupported=obstacle)
    elif not (kind and (release := settings.release_for(kind))):
        return _not_judged(parsed, kind, settings.release, custom.cluster)
    if isinstance(sent, Binary) and not kind.has_mirror:
        return Reading(sent=sent, kind=kind, unsupported="Send this kind as JSON or YAML.")
    mode = settings.field_validation
    budget.spend(prices.OBJECT + parsed.size // prices.BYTES_READ)
    if isinstance(kind, CustomKind):
        decoded = _decode_custom(sent, kind, release, settings, limits, budget)
    else:
        decoded = decode(sent, kind, _PLANS[release.version], mode, limits, budget)
    faults, warnings = decoded.faults, decoded.dropped
    if kind.api and kind.api.is_off_by_default:
        warnings = [*serving.warn_if_off_by_default(kind.api, release), *warnings]
    if unknown := decoded.unknown_fields:
        if isinstance(sent, Merged):
            unknown = list(filter(sent.is_in_file, unknown))
        if mode == api.FIELD_VALIDATION_STRICT:
            faults = [*faults, *unknown]
        else:
            warnings = [*warnings, *unknown]
    if isinstance(sent, Merged):
        faults = [*faults, *sent.refusals]
    return Reading(
        sent=sent,
        kind=kind,
        release=release,
        model=None if faults else decoded.model,
        faults=faults,
        warnings=warnings,
        decoded=decoded,
        encrypted=encrypted,
    )


def decode(
    sent: Document | Binary | Unreadable,
    kind: Kind,
    plan: Plan,
    field_validation: int,
    limits: Limits,
    budget: Budget,
) -> Decoded:
    """The one way from any form to the model that rules and filters read."""
    if isinstance(sent, Unreadable):
        return Decoded(None, [sent.violation])
    if isinstance(sent, Binary):
        decoded = _decode_binary(sent, kind, plan, limits, budget)
    else:
        decoded = _decode_document(sent, kind, plan, field_validation, limits, budget)
    if kind.convert and not decoded.faults:
        decoded.model, decoded.unconverted = kind.convert(decoded.model), decoded.model
    return decoded


def _decode_custom(
    sent: object,
    kind: CustomKind,
    release: Release,
    settings: Settings,
    limits: Limits,
    budget: Budget,
) -> Decoded:
    assert kind.served and isinstance(sent, Document)
    is_lenient = settings.field_validation == api.FIELD_VALIDATION_IGNORE
    decoded = kind.served.decode(
        sent, release.version, limits.findings, budget, ignore_unknown=is_lenient
    )
    if decoded.model:
        decoded.model.is_whole = settings.whole
    return decoded


def _decode_document(
    sent: Document, kind: Kind, plan: Plan, field_validation: int, limits: Limits, budget: Budget
) -> Decoded:
    has_header = kind.api_version != FRAGMENT
    # An item takes two bytes at least, so those of a short document need no counting.
    is_short = sent.size <= 2 * limits.object_items
    if (
        is_short
        and kind.has_mirror
        and (model := convert_if_sound(sent, kind.model, plan, has_header))
    ):
        return Decoded(model)
    problems = Problems(
        kind.model,
        plan.version,
        limits.findings,
        budget,
        most_items=limits.object_items,
        ignore_unknown=field_validation == api.FIELD_VALIDATION_IGNORE,
    )
    return read_fields(sent, kind.model, plan, problems, has_header=has_header)


def _decode_binary(sent: Binary, kind: Kind, plan: Plan, limits: Limits, budget: Budget) -> Decoded:
    try:
        message = binary.parse_within(kind.mirror, sent.data, limits.object_items, budget)
        trims = sent.is_typed or plan.in_snapshot
        return read_message(message, kind.model, plan, limits.findings, budget, trims=trims)
    except Unreadable as fault:
        return Decoded(None, [fault.violation])


def _not_judged(parsed: Parsed, kind: Kind | None, release: Release, cluster: Cluster) -> Reading:
    """For an object with no kind of ours, or one that is not judged in this release."""
    sent, fragment = parsed.content, parsed.fragment
    if kind:
        row, why = kind.api, unknown_kinds.why_not_in(release, kind)
    elif fragment is not None:
        faults = list(unknown_kinds.check_fragment_kind(fragment))
        why = "" if faults else unknown_kinds.why_no_fragment(fragment)
        return Reading(sent=Document(None, 0), faults=faults, unsupported=why)
    elif isinstance(sent, Unreadable):
        return Reading(sent=sent, faults=[sent.violation])
    elif faults := list(unknown_kinds.check_header(header := _header(parsed))):
        return Reading(sent=sent, faults=faults)
    else:
        names = header["apiVersion"], header["kind"]
        row, why = APIS.get(names), unknown_kinds.why_not_judged(*names)
        if may_be_custom(names[0]) and not names[1].endswith("List"):
            why = how_to_define(*names, cluster)
    if row and (refusal := serving.check_served(row, release)):
        return Reading(sent=sent, kind=kind, release=release, faults=refusal)
    warnings = serving.warn_if_off_by_default(row, release) if row else ()
    return Reading(sent=sent, kind=kind, unsupported=why, warnings=warnings)


def _header(parsed: Parsed) -> Any:
    """What should hold the apiVersion and the kind."""
    if isinstance(sent := parsed.content, Binary):
        return {"apiVersion": sent.api_version, "kind": sent.kind}
    return sent.value if isinstance(sent, Document) else None
