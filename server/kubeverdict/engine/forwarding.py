"""What a server needs to give this process's answer, and no more. Of a Secret, the names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import groupby, islice
from typing import Any

import orjson

from kubeverdict.admission.relevance import READ_BY_ADMISSION
from kubeverdict.budget import Budget
from kubeverdict.cluster import EVERYWHERE, Cluster, Key
from kubeverdict.custom.known import KnownDefinition
from kubeverdict.custom.templates import skeleton
from kubeverdict.decoding.binary import in_envelope, list_in_envelope
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.to_message import message_fields
from kubeverdict.engine.applied import lacks_name_to_apply
from kubeverdict.engine.clusters import (
    STORED_AS,
    ClusterReader,
    joins_cluster,
    turn_of,
)
from kubeverdict.engine.custom_kinds import definition_for, definition_in, may_be_custom
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.kinds import CLUSTER_KINDS, OBJECTS, Kind
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.pod_templates import templates_in
from kubeverdict.engine.review import Review
from kubeverdict.engine.secrets import may_hold_secrets
from kubeverdict.engine.settings import Settings, namespace_in
from kubeverdict.engine.sizes import check_size
from kubeverdict.engine.sources import Parsed
from kubeverdict.engine.unknown_kinds import check_header
from kubeverdict.findings.paths import Place
from kubeverdict.models.base import Model
from kubeverdict.releases.apis import APIS, depends_on_version, group_of
from kubeverdict.releases.snapshot_fields import FORBIDDEN, LOST
from kubeverdict.v1 import service_pb2 as api

_ITEMS_IN_A_LIST = 500


class Forwarder:
    def __init__(self, review: Review) -> None:
        """Raises RequestError."""
        self._among_objects = {
            known.key: (each, known) for each in review.objects if (known := definition_in(each))
        }
        self._defined_at_server: dict[tuple[str, str], bool] = {}
        """Whether each kind is namespaced, by its apiVersion and name."""
        self._review, self._limits = review, Limits()
        self._namespace = namespace_in(review.options)
        self._accepted: dict[str, list[Parsed]] = defaultdict(list)
        """By the namespace that they bear on."""
        self._settings = Settings.of(api.Options(pod_templates=review.options.pod_templates))
        quotas = (each for each in review.objects if each.header() == ("v1", "ResourceQuota"))
        self._given_quotas = set(map(self.namespace_of, quotas))

    def cluster_for(self, sent: Iterable[Parsed]) -> Iterator[api.KubeObject]:
        """With those objects of earlier calls that admission reads for these."""
        reader = ClusterReader(self._namespace, self._limits, below=self._review.cluster)
        for namespace in sorted({"", *map(self.namespace_of, sent)}):
            for accepted in self._accepted.get(namespace, ()):
                with suppress(RequestError):  # Only the server's version may be able to read it.
                    reader.join(accepted)
        return cluster_to_send(reader.cluster)

    def in_turn(self) -> list[int]:
        """The index of each object, after those that it must meet.

        Those of a namespace stand together, since only within a call do they share its quotas.
        """
        objects = self._review.objects
        in_turn = sorted(range(len(objects)), key=lambda index: turn_of(objects[index]))
        if self._review.fit:  # All take room from each other, in this order.
            return in_turn
        return sorted(in_turn, key=lambda index: self.namespace_of(objects[index]))

    def has_quota(self, namespace: str) -> bool:
        """As far as can be told here. The server may hold others."""
        stored = self._review.cluster.within("ResourceQuota", namespace)
        return bool(stored) or namespace in self._given_quotas

    def note_accepted(self, parsed: Parsed) -> None:
        if parsed.kind in READ_BY_ADMISSION and joins_cluster(parsed):
            self._accepted[self.namespace_of(parsed)].append(parsed)

    def namespace_of(self, parsed: Parsed) -> str:
        """The one that it bears on. Empty if it bears on all."""
        names, kind = parsed.names(), OBJECTS.get(parsed.header())
        if kind and not kind.is_namespaced:
            return names.name if kind.name == "Namespace" else ""
        return names.namespace or self._namespace

    def probes(self) -> dict[tuple[str, str], api.KubeObject]:
        """For each custom kind whose CRD only the server could have. See `note_probed`."""
        headers = {each.header() for each in self._review.objects if not self._definition_of(each)}
        return {
            (api_version, kind): _header(api_version, kind, metadata={"namespace": "?"})
            for api_version, kind in sorted(headers)
            if kind
            and may_be_custom(api_version)
            and not any(check_header({"apiVersion": api_version, "kind": kind}))
        }

    def note_probed(self, header: tuple[str, str], verdict: api.Verdict) -> None:
        """Only for a namespaced kind is the probe's namespace a fault."""
        if verdict.outcome != api.OUTCOME_UNSUPPORTED:
            fields = (violation.field for violation in verdict.violations)
            self._defined_at_server[header] = "metadata.namespace" in fields

    def definitions_for(self, sent: Sequence[Parsed]) -> tuple[list[Parsed], list[api.KubeObject]]:
        """The CRDs that must go with these: those among the other objects, and the cluster's."""
        needed = {known.key: known for each in sent if (known := self._definition_of(each))}
        own = (self._among_objects[key][0] for key in needed if key in self._among_objects)
        held = (known for key, known in needed.items() if key not in self._among_objects)
        there = set(map(id, sent))
        return (
            [each for each in own if id(each) not in there],
            [api.KubeObject(manifest=known.text.decode()) for known in held],
        )

    def is_namespaced(self, parsed: Parsed) -> bool | None:
        """Of a custom resource that is judged."""
        if known := self._definition_of(parsed):
            return known.is_namespaced
        return self._defined_at_server.get(parsed.header())

    def _definition_of(self, parsed: Parsed) -> KnownDefinition | None:
        api_version, kind = parsed.header()
        _, known = self._among_objects.get((group_of(api_version), kind), (None, None))
        if known and (api_version, kind) not in APIS:
            return known
        return definition_for(parsed, self._review.cluster)

    def change(self, new: Parsed) -> tuple[api.KubeObject, api.KubeObject | None] | None:
        """With its old object. None where no server is needed, as for a fault in the text."""
        review = self._review
        if review.apply and lacks_name_to_apply(new):
            return None
        try:
            is_custom = (is_namespaced := self.is_namespaced(new)) is not None
            old = review.old.partner_of(new, review.subresource, is_namespaced)
            if old and old.header() not in OBJECTS and not is_custom:
                return None  # Its header alone would not be found as the partner.
            sent = self._trimmed(new, is_custom=is_custom)
            stored = self._trimmed(old, is_custom=is_custom) if old else None
            if old and is_confidential(old) and not is_confidential(new):
                return None
        except RequestError:
            return None
        return (sent, stored) if sent and (stored or not old) else None

    def _trimmed(self, parsed: Parsed, *, is_custom: bool) -> api.KubeObject | None:
        document, (api_version, kind) = parsed.content, parsed.header()
        if not isinstance(document, Document) or not isinstance(document.value, dict):
            return None
        if parsed.refusal or check_size(document, self._limits.object_bytes):
            return None
        if may_hold_secrets(document):
            return _names_only(parsed) if (api_version, kind) in OBJECTS else None
        if parsed.fragment:
            text = _json(document.value, document.repeats).decode()
            return api.KubeObject(fragment=api.Fragment(kind=parsed.fragment, manifest=text))
        if is_custom or (api_version, kind) in OBJECTS:
            return api.KubeObject(manifest=_json(document.value, document.repeats).decode())
        if self._review.fit and joins_cluster(parsed):
            reader = ClusterReader("", self._limits)
            return _typed(reader.model_of(parsed, CLUSTER_KINDS[api_version, kind])[1])
        if templates := templates_in(document, self._settings, Budget()):
            value = skeleton(templates, document)
            return api.KubeObject(manifest=_json(value, document.repeats).decode())
        return _header(api_version, kind) if depends_on_version(api_version, kind) else None


def is_confidential(parsed: Parsed) -> bool:
    """Then it is judged here. The server adds only its version, and what admission says."""
    return isinstance(parsed.content, Document) and may_hold_secrets(parsed.content)


def cluster_to_send(cluster: Cluster) -> Iterator[api.KubeObject]:
    """It has no field that is not read, and no CRD."""
    for api_version, name in sorted(cluster.unread):
        yield _header(api_version, name)
    for name in sorted(cluster.forbidden):
        yield _header(FORBIDDEN, name)
    for name in sorted(cluster.lost):
        yield _header(LOST, name)
    for name, kind in STORED_AS.items():
        if (name, EVERYWHERE) in cluster.listed:
            yield _in_list(kind, [])
        # A list takes far less memory than typed objects do, but it lists its kind.
        entries = cluster.objects(name).items()
        for is_listed, run in groupby(entries, partial(_is_listed, cluster, name)):
            models = (model for _, model in run)
            if is_listed:
                while page := list(islice(models, _ITEMS_IN_A_LIST)):
                    yield _in_list(kind, page)
            else:
                yield from map(_typed, models)


def _is_listed(cluster: Cluster, kind: str, entry: tuple[Key, Any]) -> bool:
    (namespace, _), _ = entry
    return cluster.lists(kind, namespace)


def nodes_to_send(cluster: Cluster, ranked: api.KubeObject) -> Iterator[api.KubeObject]:
    """A label that the object does not name cannot matter to its ranking."""
    is_named = cache((ranked.manifest or ranked.fragment.manifest).__contains__)
    for model in cluster.objects("Node").values():
        node, slim = _typed(model).node, api.KubeObject()
        slim.node.metadata.name = node.metadata.name
        labels = node.metadata.labels
        slim.node.metadata.labels.update({key: labels[key] for key in labels if is_named(key)})
        slim.node.spec.CopyFrom(node.spec)
        slim.node.status.node_info.CopyFrom(node.status.node_info)
        yield slim


def _typed(model: Model) -> api.KubeObject:
    """Only here does a model become a message."""
    kind = _kind_of(model.__mirror__)
    fields: dict[str, Any] = message_fields(model, kind.mirror.DESCRIPTOR)
    if kind.form:
        form: dict[str, Any] = {kind.form: fields}
        return api.KubeObject(**form)
    data = kind.mirror(**fields).SerializeToString()
    return api.KubeObject(kubernetes_protobuf=in_envelope(kind.api_version, kind.name, data))


def _in_list(kind: Kind, models: Iterable[Model]) -> api.KubeObject:
    messages = (kind.mirror(**message_fields(each, kind.mirror.DESCRIPTOR)) for each in models)
    items = (message.SerializeToString() for message in messages)
    return api.KubeObject(kubernetes_protobuf=list_in_envelope(kind.api_version, kind.name, items))


@cache
def _kind_of(mirror: str) -> Kind:
    return next(
        kind for kind in CLUSTER_KINDS.values() if kind.mirror.DESCRIPTOR.full_name == mirror
    )


def _header(api_version: str, kind: str, **more: Any) -> api.KubeObject:
    value = {"apiVersion": api_version, "kind": kind, **more}
    return api.KubeObject(manifest=orjson.dumps(value).decode())


def _names_only(parsed: Parsed) -> api.KubeObject:
    names = zip(("namespace", "name", "generateName"), parsed.names(), strict=True)
    return _header(*parsed.header(), metadata={field: text for field, text in names if text})


def _json(value: Any, repeats: Sequence[Place]) -> bytes:
    """Each key is written as often as the text had it, so that a server finds the repeats too."""
    if not (repeats and isinstance(value, dict | list)):
        return orjson.dumps(value)
    below: dict[str | int, list[Place]] = defaultdict(list)
    for place in repeats:
        below[place[0]].append(place[1:])
    if isinstance(value, list):
        return b"[%b]" % b",".join(_json(item, below[index]) for index, item in enumerate(value))
    members = []
    for key, item in value.items():
        texts = [b"null"] * below[key].count(()) + [
            _json(item, [each for each in below[key] if each])
        ]
        members += [b"%b:%b" % (orjson.dumps(key), text) for text in texts]
    return b"{%b}" % b",".join(members)
