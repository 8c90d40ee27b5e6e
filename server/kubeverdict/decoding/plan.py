"""Which of a model's fields a manifest may have, and which of those are read."""

from functools import cache
from typing import NamedTuple

from kubeverdict.findings.paths import Place
from kubeverdict.models.base import Model
from kubeverdict.models.schema import Field, fields_of
from kubeverdict.releases.fields import availability_of
from kubeverdict.releases.snapshot_fields import (
    ALL,
    DETAILED_FIELDS,
    OF_ONE_REPLICA,
    SNAPSHOT_FIELDS,
)

ANY_VERSION = ""
"""A snapshot may come from any version, so the fields of all are read."""


class Plan(NamedTuple):
    version: str
    in_snapshot: bool = False
    has_annotations: bool = False
    """They are read although it is a snapshot."""
    detail: str = ""
    """A key of DETAILED_FIELDS, for the few objects of a snapshot that are asked about."""
    of_all_replicas: bool = False
    """It leaves out the fields of OF_ONE_REPLICA."""


SNAPSHOT = Plan(ANY_VERSION, in_snapshot=True)


def in_detail(plan: Plan, kind: str) -> Plan:
    """For a Pod or a workload."""
    return plan._replace(detail="Pod" if kind == "Pod" else "workload")


def exists_in(field: Field, version: str) -> bool:
    versions = availability_of(field.mirror, field.json_name).versions
    return version == ANY_VERSION or version in versions


@cache
def fields_in(model: type[Model], version: str) -> dict[str, Field]:
    """Those that the version has, by JSON name."""
    return {name: field for name, field in fields_of(model).items() if exists_in(field, version)}


def is_read(field: Field, plan: Plan) -> bool:
    table = DETAILED_FIELDS[plan.detail] if plan.detail else SNAPSHOT_FIELDS
    mirror = field.mirror.rpartition(".")[2]
    wanted = table.get(mirror) if plan.in_snapshot else None
    if plan.of_all_replicas and field.json_name in OF_ONE_REPLICA.get(mirror, ()):
        return False
    if plan.has_annotations and field.json_name == "annotations":
        return True
    return wanted is None or ALL in wanted or field.json_name in wanted


def descend(
    root: type[Model], place: Place, version: str
) -> tuple[list[tuple[int, type[Model]]], Field | None]:
    """The objects on the way to `place`, each with its depth, and the last known field."""
    objects, field, depth = [], None, 0
    inner: type[Model] | None = root
    while inner and depth <= len(place):
        objects.append((depth, inner))
        if depth == len(place) or place[depth] not in fields_in(inner, version):
            break
        field = fields_in(inner, version)[str(place[depth])]
        depth, inner = depth + (2 if field.is_repeated else 1), field.model
    return objects, field
