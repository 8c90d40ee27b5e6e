"""From the objects of a snapshot, in any form, to a Cluster, and back."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from kubeverdict.admission.joining import prepare_to_join
from kubeverdict.admission.relevance import NOT_RUN, READ_BY_ADMISSION
from kubeverdict.applying.numbers import with_whole_numbers
from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import EVERYWHERE, Cluster, Key
from kubeverdict.cluster.templates import DIGEST_LABEL, ROLLED_KINDS, digest_of
from kubeverdict.custom.known import KnownDefinition
from kubeverdict.decoding.binary import Binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.footprint import Footprint
from kubeverdict.decoding.plan import SNAPSHOT, in_detail
from kubeverdict.decoding.replicas import Replicas
from kubeverdict.engine.custom_kinds import definition_in
from kubeverdict.engine.errors import TooMuch
from kubeverdict.engine.exports import Export, ExportError, Flaw
from kubeverdict.engine.kinds import CLUSTER_KINDS, DEFINITION, NODE, Kind
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import decode
from kubeverdict.engine.secrets import keys_only
from kubeverdict.engine.sources import Parsed
from kubeverdict.engine.subjects import Subjects
from kubeverdict.findings.paths import place_of
from kubeverdict.findings.wording import escape, quote, shorten
from kubeverdict.models.schema import fields_of
from kubeverdict.releases import RELEASES
from kubeverdict.releases.apis import APIS
from kubeverdict.releases.snapshot_fields import (
    ANNOTATIONS,
    DETAILED_ANNOTATIONS,
    FORBIDDEN,
    KEYS_ONLY,
    LOST,
)
from kubeverdict.releases.versions import VERSIONS
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.defaults import default_spec

STORED_AS = {kind.name: kind for kind in reversed(CLUSTER_KINDS.values())}
"""The best version of each kind, whose model the others are converted to."""
_POD = STORED_AS["Pod"]
_FOR_REFERENCES = "ConfigMap Secret Service ServiceAccount PersistentVolumeClaim Role ClusterRole"
_MAY_BE_LOST = {
    *_FOR_REFERENCES.split(),
    "PodDisruptionBudget",
    *("PersistentVolume", "CSIDriver", "CSINode", "CSIStorageCapacity", "VolumeAttachment"),
    *NOT_RUN,
    *(name for name, kind in STORED_AS.items() if kind.pod_spec is not None and name != "Pod"),
}
"""Only their absence could mislead. So where one is lost, its kind is merely not listed."""
_NEEDED = [name for name in STORED_AS if name not in _MAY_BE_LOST]
_ANNOTATED = SNAPSHOT._replace(has_annotations=True)
_BOUND_FOR_GOOD = ("ResourceClaim", "PersistentVolumeClaim", "PersistentVolume")
"""The stored one has its allocation or its binding, which applying it again does not undo."""
_WHOLE = SNAPSHOT._replace(in_snapshot=False)
_FOUND_BY_NAME = ("Node", "DeviceClass")
_IGNORE = api.FIELD_VALIDATION_IGNORE


class ClusterReader:
    """Keeps only what filters, admission and references read. Each method raises RequestError."""

    def __init__(
        self,
        namespace: str,
        limits: Limits,
        budget: Budget | None = None,
        below: Cluster | None = None,
        subjects: Subjects | None = None,
    ) -> None:
        """`namespace` is for the objects that name none."""
        self._below, budget = below or Cluster(), budget or Budget()
        self.cluster, self._subjects = Cluster(below), subjects
        self._namespace, self._limits, self._budget = namespace, limits, budget
        self._export, self._footprint = Export(_NEEDED, budget), Footprint(budget)
        self._replicas: Replicas | None = None
        self._context = Context(RELEASES[VERSIONS[-1]], budget)

    def read(self, documents: Iterable[Parsed]) -> Cluster:
        lost, self._replicas = self._export.cut_kinds, Replicas(self._budget)
        for parsed in self._objects_in(documents, "cluster", self._limits.snapshot_objects):
            if kind := CLUSTER_KINDS.get(parsed.header()):
                try:
                    self._add(parsed, kind)
                except ExportError:
                    if kind.name not in _MAY_BE_LOST:
                        raise
                    lost.add(kind.name)
            elif known := definition_in(parsed):
                self._budget.spend(prices.OBJECT)
                self.define(known)
            elif flaw := self._export.why_not_to_skip(parsed):
                raise ExportError(flaw)
            elif parsed.kind in _MAY_BE_LOST and (
                parsed.header() in APIS or parsed.header()[0] == LOST
            ):
                lost.add(parsed.kind)
            elif parsed.kind in STORED_AS and parsed.header() in APIS:
                self.cluster.unread.add(parsed.header())
            elif parsed.header()[0] == FORBIDDEN:
                note_forbidden(self.cluster, parsed.kind)
        listed = self.cluster.listed
        listed.update((kind, EVERYWHERE) for kind in self._export.empty_kinds if kind in STORED_AS)
        listed -= {each for each in listed if each[0] in lost}
        self.cluster.lost |= lost
        self._replicas = None
        return self.cluster

    def read_nodes(self, documents: Iterable[Parsed]) -> Cluster:
        """Where nothing else is expected."""
        for parsed in self._objects_in(documents, "nodes", self._limits.nodes):
            if (kind := parsed.kind) != NODE.name:
                found = f", not {quote(kind)}" if kind else ""
                raise ExportError(Flaw(parsed, f"must be a v1 Node, or a list of them{found}"))
            self._add(parsed, NODE)
        return self.cluster

    def join(self, accepted: Parsed) -> None:
        """For an object that `joins_cluster`. Unlike those of a list, it lists nothing."""
        kind = CLUSTER_KINDS[accepted.header()]
        key, model = self.model_of(accepted, kind)
        stored = self._below.objects(kind.name).get(key)
        if stored and kind.name == "PodDisruptionBudget":
            model.status = stored.status
        prepare_to_join(model, key, self.cluster)
        if kind.name not in _BOUND_FOR_GOOD or not stored:
            self.cluster.add(kind.name, key, model)

    def define(self, known: KnownDefinition) -> None:
        self.cluster.add(DEFINITION.name, known.key, known)

    def model_of(self, parsed: Parsed, kind: Kind) -> tuple[Key, Any]:
        """As the cluster would hold it: in its best version, and with defaults if it has any."""
        subjects = self._subjects if kind.pod_spec is not None else None
        replicas = self._replicas if kind is _POD else None
        read = partial(self._read, parsed, kind)
        if subjects and subjects.everything:
            model = replicas.thinned(read(is_subject=True)) if replicas else read(is_subject=True)
        else:
            model = replicas.model_of(parsed.content, read) if replicas else read()
            if subjects and subjects.include(model):
                model = read(is_subject=True)
        if not (name := model.metadata.name):
            if kind.name in _FOUND_BY_NAME:
                raise ExportError(
                    Flaw(parsed, f"a {kind.name} has no metadata.name; give each a name")
                )
            name = f"(nameless {len(self.cluster.objects(kind.name))})"
        namespace = model.metadata.namespace or self._namespace if kind.is_namespaced else ""
        return (namespace, name), model

    def _read(self, parsed: Parsed, kind: Kind, *, is_subject: bool = False) -> Any:
        budget, content = self._budget, parsed.content
        budget.spend(prices.OBJECT)
        if isinstance(content, Binary) and not content.is_typed:  # That is measured already.
            self._footprint.add(kind.mirror, content.data)
        maps = KEYS_ONLY.get(kind.name)
        annotations = (DETAILED_ANNOTATIONS if is_subject else ANNOTATIONS).get(kind.name)
        if maps and isinstance(content, Document):  # Its values may be encrypted, or struck out.
            content = keys_only(content, *maps)
        plan = _ANNOTATED if annotations else SNAPSHOT
        if is_subject:
            plan = in_detail(plan, kind.name)
        decoded = decode(content, kind, plan, _IGNORE, self._limits, budget)
        for fault in decoded.faults:
            where = f"{parsed.title}: {escape(shorten(fault.field, 300))}".rstrip()
            raise ExportError(Flaw(parsed, f"{where} {fault.message}", place_of(fault.path)))
        model = decoded.model
        # The filters know the defaults of a Pod, which would cost too much for each of a cluster's.
        if kind.pod_spec is None and kind is not NODE and kind.strategy.default:
            budget.spend(parsed.size // prices.BYTES_SKIMMED)
            kind.strategy.default(model, self._context)
        if kind.name in ROLLED_KINDS and DIGEST_LABEL not in model.metadata.labels:
            model.metadata.labels = {**model.metadata.labels, **self._digest(parsed, kind)}
        if maps or annotations:
            _drop_values(model, maps or (), annotations or ())
        return model

    def _digest(self, parsed: Parsed, kind: Kind) -> dict[str, str]:
        """As a label. There is none for a template that is faulty, or has been cut down."""
        whole = decode(parsed.content, kind, _WHOLE, _IGNORE, self._limits, self._budget)
        if whole.faults or not any(each.image for each in kind.pod_spec_of(whole.model).containers):
            return {}
        self._budget.spend(prices.MESSAGE + parsed.size // prices.BYTES_READ)
        default_spec(kind.pod_spec_of(whole.model), self._context)
        return {DIGEST_LABEL: digest_of(whole.model.spec.template)}

    def _add(self, parsed: Parsed, kind: Kind) -> None:
        try:
            key, model = self.model_of(parsed, kind)
        except ExportError:
            if not isinstance(parsed.content, Document):
                raise
            # A script may have written 3 as 3.0. To look for that first would slow every snapshot.
            content = with_whole_numbers(parsed.content, self._budget)
            key, model = self.model_of(replace(parsed, content=content), kind)
        self.cluster.add(kind.name, key, model)
        if parsed.place:
            self.cluster.listed.add((kind.name, key[0]))

    def _objects_in(self, documents: Iterable[Parsed], field: str, most: int) -> Iterator[Parsed]:
        for count, parsed in enumerate(self._export.open_all(documents), 1):
            if isinstance(parsed, Flaw):
                raise ExportError(parsed)
            if count > most:
                problem = f"has at least {count:,} objects, over the limit of {most:,}"
                raise TooMuch(field, problem)
            self._budget.spend(prices.ITEM)
            yield parsed


def _drop_values(model: Any, maps: Iterable[str], annotations: Iterable[str]) -> None:
    for field in map(fields_of(model.__class__).__getitem__, maps):
        setattr(model, field.name, dict.fromkeys(getattr(model, field.name), field.value_type()))
    found = model.metadata.annotations
    model.metadata.annotations = {name: found[name] for name in annotations if name in found}


def note_forbidden(cluster: Cluster, name: str) -> None:
    if name in STORED_AS or name == DEFINITION.name:
        cluster.forbidden.add(name)
    if name in _MAY_BE_LOST:
        cluster.lost.add(name)


def joins_cluster(parsed: Parsed) -> bool:
    """Once it is accepted. A Pod or a workload asks for room there instead."""
    kind = CLUSTER_KINDS.get(parsed.header())
    return kind is not None and kind.pod_spec is None


def turn_of(parsed: Parsed) -> int:
    """Objects are judged in this order, so that each meets those that admission reads for it."""
    if not joins_cluster(parsed):
        return len(READ_BY_ADMISSION) + 1
    kind = parsed.kind
    return READ_BY_ADMISSION.index(kind) if kind in READ_BY_ADMISSION else len(READ_BY_ADMISSION)
