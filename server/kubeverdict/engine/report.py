"""Step 6: the Verdict. Paths, messages and positions are worked out here, for what was found."""

from collections.abc import Sequence
from functools import cache, lru_cache

from kubeverdict.decoding import binary
from kubeverdict.decoding.document import Document
from kubeverdict.engine.reading import Reading
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path, Place, place_of, pointer_to, spell
from kubeverdict.findings.wording import escape, shorten
from kubeverdict.v1 import service_pb2 as api

# A caller's key can be megabytes long, and stand in the path of a thousand findings.
_LONGEST_PATH = 4096
_MOST_IN_CONDITION = 5
_LONGEST_IN_CONDITION = 1500
"""Five of these, at four bytes a character, fit the 32 KiB of a metav1.Condition."""


def report(
    verdict: api.Verdict,
    reading: Reading,
    violations: Sequence[Violation],
    warnings: Sequence[Violation],
    prefix: str,
    most: int,
) -> None:
    """Fills in an empty verdict, with at most `most` findings."""
    if 0 < reading.generation < 2**63:
        verdict.condition.observed_generation = reading.generation
    if reading.unsupported:
        verdict.outcome = api.OUTCOME_UNSUPPORTED
        _set_condition(verdict, "Unknown", "Unsupported", reading.unsupported)
        return
    version = reading.release.version if reading.release else ""
    partial = bool(reading.kind and reading.kind.strategy.partial)
    verdict.MergeFromString(_plain_valid(version, partial))
    if violations or warnings:
        verdict.truncated = len(violations) + len(warnings) > most
        for violation in violations[:most]:
            describe(verdict.violations.add(), violation, reading, prefix)
        for warning in warnings[: max(most - len(violations), 0)]:
            describe(verdict.warnings.add(), warning, reading, prefix)
    if violations:
        verdict.outcome = api.OUTCOME_INVALID
        _set_condition(verdict, "False", _reason(verdict.violations[0]), _summary(verdict))
    if unchecked := reading.unchecked:
        verdict.truncated |= len(unchecked) > most
        verdict.unchecked.extend([_unchecked_field(place, prefix) for place in unchecked[:most]])


def describe(entry: api.Violation, violation: Violation, reading: Reading, prefix: str) -> None:
    entry.field = _field(violation.path, prefix)
    entry.reason = violation.rule.reason
    entry.rule = violation.rule.id
    entry.message = violation.message
    place = place_of(violation.path)
    if reading.kind and reading.kind.place_as_sent and not entry.rule.startswith("decode."):
        place = reading.kind.place_as_sent(place)
    if isinstance(reading.sent, Document):
        place = reading.sent.existing(place)
        entry.line, entry.column = reading.sent.position(place)
    else:
        place = binary.existing(reading.sent, place) if reading.sent else ()
    entry.pointer = pointer_to(_of_sane_length(place))
    if isinstance(rejection := violation.facts.get("rejection"), api.PlacementRejection):
        entry.placement.CopyFrom(rejection)


def state(entry: api.Violation) -> str:
    """A violation as one line that stands alone."""
    subject = escape(shorten(entry.field, 300)) + ":" if entry.field else "The input"
    return f"{subject} {entry.message}"


@cache
def _plain_valid(version: str, partial: bool) -> bytes:
    """What every verdict starts from; merging it is cheaper than setting its fields."""
    verdict = api.Verdict(outcome=api.OUTCOME_VALID, kubernetes_version=version, partial=partial)
    judged = "The metadata and scheduling fields are" if partial else "The input is"
    _set_condition(verdict, "True", "Valid", f"{judged} valid.")
    return verdict.SerializeToString()


def _set_condition(verdict: api.Verdict, status: str, reason: str, message: str) -> None:
    condition = verdict.condition
    condition.type, condition.status = "Ready", status
    condition.reason, condition.message = reason, message


def _reason(first: api.Violation) -> str:
    variant = first.placement.WhichOneof("variant")
    return getattr(first.placement, variant).DESCRIPTOR.name if variant else "Invalid"


def _summary(verdict: api.Verdict) -> str:
    shown = verdict.violations[:_MOST_IN_CONDITION]
    lines = [shorten(state(entry), _LONGEST_IN_CONDITION) for entry in shown]
    if more := len(verdict.violations) - len(shown):
        lines.append(f"And {'at least ' if verdict.truncated else ''}{more} more")
    return " ".join(line if line.endswith("?") else f"{line}." for line in lines)


def _field(path: Path, prefix: str) -> str:
    return shorten(spell((prefix, *path) if prefix else path), _LONGEST_PATH)


# These paths hold nothing of a caller's but the prefix, and recur in nearly every workload.
_unchecked_field = lru_cache(maxsize=1024)(_field)


def _of_sane_length(place: Place) -> Place:
    kept, length = [], 0
    for step in place:
        length += len(str(step))
        if length > _LONGEST_PATH:
            break
        kept.append(step)
    return tuple(kept)
