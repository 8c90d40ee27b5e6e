"""Writes a cluster as a snapshot, with only what is read of each object."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import orjson

from kubeverdict.cluster.templates import ROLLED_KINDS
from kubeverdict.custom.known import KnownDefinition
from kubeverdict.decoding.plan import SNAPSHOT, Plan, in_detail, is_read
from kubeverdict.engine.kinds import CLUSTER_KINDS
from kubeverdict.live.connection import Json
from kubeverdict.live.models import model_of
from kubeverdict.models.base import Model
from kubeverdict.models.schema import Field, fields_of
from kubeverdict.releases.snapshot_fields import ANNOTATIONS, DETAILED_ANNOTATIONS, TRIMMED

_FREE_TEXT: dict[tuple[str, str], object] = {
    ("CSIVolumeSource", "volumeAttributes"): {},
    ("FlexVolumeSource", "options"): {},
    ("GitRepoVolumeSource", "repository"): "omitted",
    ("PodCertificateProjection", "userAnnotations"): {},
    ("WindowsSecurityContextOptions", "gmsaCredentialSpec"): "omitted",
}
"""People put credentials there. Each has a stand-in, with which its template stays valid."""


def snapshot_text(lists: Iterable[Json]) -> Iterator[str]:
    """One JSON document, so that one which was cut short cannot pass for a smaller cluster."""
    opening = '{"apiVersion":"v1","kind":"List","items":[\n'
    for each in lists:
        text = _json(each | {"items": []} if "items" in each else each)
        if items := each.get("items"):
            header = each["apiVersion"], each["kind"].removesuffix("List")
            lines = ",\n".join(_json(trimmed(item, *header)) for item in items)
            text = f"{text.removesuffix(']}')}\n{lines}\n]}}"
        yield opening + text
        opening = ",\n"
    yield "\n]}\n"


def trimmed(obj: Json, api_version: str, kind: str) -> Json:
    obj = {"apiVersion": api_version, "kind": kind} | obj
    kept: Json
    if row := CLUSTER_KINDS.get((api_version, kind)):
        # Any Pod or workload may be the one that `why` or a drain asks about.
        plan = SNAPSHOT if row.pod_spec is None else in_detail(SNAPSHOT, kind)
        kept = _read_part(obj, row.model, plan)
        if kind == "Pod":
            _drop_messages(kept.get("status", {}))
        elif kind in ROLLED_KINDS:  # Its labels then have the digest of the whole template.
            _, model = model_of(obj)
            kept["metadata"]["labels"] = dict(model.metadata.labels)
    else:
        kept = orjson.loads(KnownDefinition.of(obj).text)
    metadata, found = kept["metadata"], obj["metadata"].get("annotations") or {}
    names = (*ANNOTATIONS.get(kind, ()), *DETAILED_ANNOTATIONS.get(kind, ()))
    read = {name: found[name] for name in names if name in found}
    metadata["annotations"] = metadata.get("annotations", {}) | read | {TRIMMED: "true"}
    return {"apiVersion": api_version, "kind": kind} | kept


def _drop_messages(status: Json) -> None:
    """Only a Pending Pod's are read. That of a failed container may quote its command."""
    if status.get("phase", "Pending") != "Pending":
        for condition in status.get("conditions", ()):
            condition.pop("message", None)
        for name in ("initContainerStatuses", "containerStatuses"):
            for container in status.get(name, ()):
                container.pop("state", None)


def _read_part(value: Json, model: type[Model], plan: Plan) -> Json:
    fields = _fields_read(model, plan)
    return {
        name: _of_field(item, fields[name], plan) for name, item in value.items() if name in fields
    }


def _of_field(value: Any, field: Field, plan: Plan) -> Any:
    if not (field.model and value):
        return _FREE_TEXT.get((field.mirror.rpartition(".")[2], field.json_name), value)
    if field.is_list:
        return [_read_part(item, field.model, plan) for item in value]
    if field.is_map:
        return {key: _read_part(item, field.model, plan) for key, item in value.items()}
    return _read_part(value, field.model, plan)


@cache
def _fields_read(model: type[Model], plan: Plan) -> dict[str, Field]:
    return {name: field for name, field in fields_of(model).items() if is_read(field, plan)}


def _json(value: Json) -> str:
    return orjson.dumps(value).decode()
