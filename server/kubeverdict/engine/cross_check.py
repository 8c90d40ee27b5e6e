"""The step after judging: warns of references between the objects of a release that do not hold.

It needs only the objects and their outcomes, so the command takes it itself even with a server.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.plan import ANY_VERSION, Plan
from kubeverdict.engine.custom_kinds import may_be_custom
from kubeverdict.engine.kinds import OBJECTS, is_namespaced
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading, decode
from kubeverdict.engine.report import Describer
from kubeverdict.engine.secrets import keys_only
from kubeverdict.engine.settings import Settings
from kubeverdict.engine.sources import Parsed
from kubeverdict.findings import Violation
from kubeverdict.references.inventory import CustomResource, Entry, Unplaced
from kubeverdict.references.names import DUPLICATE_NAME
from kubeverdict.references.table import READ, check_references
from kubeverdict.references.workloads import Surroundings
from kubeverdict.releases.apis import group_of
from kubeverdict.releases.snapshot_fields import KEYS_ONLY
from kubeverdict.v1 import service_pb2 as api

_PREFIX = "reference."
_WHOLE = Plan(ANY_VERSION)
_IGNORE = api.FIELD_VALIDATION_IGNORE


class _Member(Struct):
    parsed: Parsed
    verdict: api.Verdict
    group: str
    entry: Entry


class CrossCheck(Struct):
    cluster: Cluster
    """Without the release."""
    settings: Settings
    limits: Limits
    budget: Budget

    def warn(self, judged: Iterable[tuple[Parsed, api.Verdict]]) -> None:
        """Adds to each valid verdict."""
        members = [self._member(*each) for each in judged if each[0].header()[1]]
        custom, built_in = [], []
        for each in self.budget.unless_left(members):
            if not may_be_custom(each.parsed.header()[0]):
                built_in.append(each.entry)
            elif isinstance(content := each.parsed.content, Document):
                custom.append(CustomResource(each.entry.namespace, content.value))
        around = Surroundings(built_in, custom, self._unplaced(members), self.cluster, self.budget)
        firsts: dict[tuple[str, str, str, str], _Member] = {}
        for member in self.budget.unless_left(members):
            entry = member.entry
            first = firsts.setdefault(
                (member.group, entry.kind, entry.namespace, entry.name), member
            )
            if member.verdict.outcome == api.OUTCOME_VALID:
                self._report(member, self._findings(member, first, around))

    def _unplaced(self, members: list[_Member]) -> Unplaced:
        unplaced, is_default = Unplaced(), self.settings.namespace == "default"
        for each in self.budget.unless_left(members) if is_default else ():
            if each.entry.namespace == "default" and not each.parsed.names().namespace:
                unplaced.namespace = "default"
                match getattr(each.parsed.content, "value", None):
                    case {"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}}:
                        unplaced.by_helm = True
        return unplaced

    def _findings(
        self, member: _Member, first: _Member, around: Surroundings
    ) -> Iterator[Violation]:
        entry = member.entry
        if first is not member and entry.name:
            facts = {"name": entry.name, "kind": entry.kind, "first": first.parsed.whereabouts}
            yield DUPLICATE_NAME.at("metadata", "name", **facts)
        if entry.model is not None:
            yield from check_references(entry, around)

    def _member(self, parsed: Parsed, verdict: api.Verdict) -> _Member:
        """An invalid object is there too, so that its fault is not reported again by another."""
        self.budget.spend(prices.RECORD)
        (api_version, name), names, content = parsed.header(), parsed.names(), parsed.content
        group, model = group_of(api_version), None
        is_scoped = is_namespaced(group, name) is not False
        kind = OBJECTS.get((api_version, name))
        if kind and name in READ and verdict.outcome == api.OUTCOME_VALID:
            self.budget.spend(prices.OBJECT + parsed.size // prices.BYTES_SKIMMED)
            if name in KEYS_ONLY and isinstance(content, Document):
                content = keys_only(content, *KEYS_ONLY[name])
            # The model that was judged has been defaulted and rearranged.
            model = decode(content, kind, _WHOLE, _IGNORE, self.limits, self.budget).model
        namespace = names.namespace or self.settings.namespace if is_scoped else ""
        return _Member(parsed, verdict, group, Entry.of(name, (namespace, names.name), model))

    def _report(self, member: _Member, findings: Iterator[Violation]) -> None:
        verdict, parsed = member.verdict, member.parsed
        room = max(self.limits.findings - len(verdict.warnings), 0)
        if not (found := list(islice(findings, room + 1))):
            return
        reading = Reading(sent=parsed.content, kind=OBJECTS.get(parsed.header()))
        describer = Describer(reading, self.settings.field_prefix)
        verdict.truncated |= len(found) > room
        for finding in self.budget.over(found[:room], prices.MESSAGE):
            describer.describe(finding, verdict.warnings.add())


def drop_reference_warnings(verdict: api.Verdict) -> None:
    for index in reversed(range(len(verdict.warnings))):
        if verdict.warnings[index].rule.startswith(_PREFIX):
            del verdict.warnings[index]
