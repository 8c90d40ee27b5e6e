"""The object that a server-side apply would leave."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kubeverdict.applying import rules
from kubeverdict.applying.server_side.fields import Fields, fields_in
from kubeverdict.applying.server_side.managers import Manager
from kubeverdict.applying.server_side.merge import merge, prune
from kubeverdict.applying.server_side.refusals import changes, check_conflicts, check_keys
from kubeverdict.applying.server_side.schema import MergeSchema
from kubeverdict.applying.stored import (
    LAST_APPLIED,
    Json,
    UnreadableRecord,
    last_applied_to,
    metadata_of,
)
from kubeverdict.budget import Budget
from kubeverdict.findings import Violation

KUBECTL = "kubectl"
"""The manager, unless another is named."""
_ALWAYS_FORCING = ("kustomize-controller", "helm-controller", "argocd-controller")
"""Flux and Argo CD."""
_IDENTITY = {
    ("f:apiVersion",),
    ("f:kind",),
    ("f:metadata",),
    *(("f:metadata", f"f:{name}") for name in ("name", "namespace", "creationTimestamp")),
}


def check_file(new: Json, schema: MergeSchema) -> Iterator[Violation]:
    """What keeps it from being merged with anything."""
    if metadata_of(new).get("managedFields") is not None:
        yield rules.MANAGED_FIELDS.at("metadata", "managedFields")
    yield from check_keys(new, schema)


def owned_by_applying(new: Json, schema: MergeSchema, budget: Budget) -> Fields:
    """As `managedFields` would have them."""
    return fields_in(new, schema, budget) - _IDENTITY


def apply_on_server(
    new: Json,
    live: Json,
    schema: MergeSchema,
    managers: Sequence[Manager],
    *,
    name: str,
    force: bool,
    budget: Budget,
) -> tuple[Json, list[Violation]]:
    """With the conflicts. `name` is that of the manager who applies. Changes no argument."""
    last: Fields = set()
    others = []
    for manager in managers:
        if manager.has_applied and manager.name == name:
            last |= manager.fields
        else:
            others.append(manager)
    owned = fields_in(new, schema, budget).union(*(other.fields for other in others))
    merged = prune(merge(live, new, schema, budget), schema, last, owned, budget)
    conflicts: list[Violation] = []
    if others and not (force or name in _ALWAYS_FORCING):
        waived = _as_last_applied(live, schema, budget) if name == KUBECTL else set()
        conflicts += check_conflicts(dict(changes(live, merged, schema)), others, waived)
    return _without_records(merged, name), conflicts


def _as_last_applied(live: Json, schema: MergeSchema, budget: Budget) -> Fields:
    """kubectl may take over the fields that are still as it applied them on the client's side."""
    with suppress(UnreadableRecord):
        applied = last_applied_to(live) or {}
        has_keys = not any(check_keys(applied, schema)) and not any(check_keys(live, schema))
        if has_keys and applied.get("apiVersion") == live.get("apiVersion"):
            drifted = (path for path, _ in changes(live, applied, schema))
            return fields_in(applied, schema, budget).difference(drifted)
    return set()


def _without_records(merged: Json, manager: str) -> Json:
    """kube-apiserver writes them anew, and leaves out kubectl's annotation if it does not fit."""
    if not (metadata := dict(metadata_of(merged))):
        return merged
    metadata.pop("managedFields", None)
    if manager == KUBECTL and isinstance(annotations := metadata.get("annotations"), dict):
        metadata["annotations"] = {k: text for k, text in annotations.items() if k != LAST_APPLIED}
    return merged | {"metadata": metadata}
