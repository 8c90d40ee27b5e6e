"""What an update may change in a PersistentVolumeClaim."""

from collections.abc import Iterator

from msgspec.structs import replace

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import renamed
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models.base import Quantity, was_sent
from kubeverdict.models.core_v1 import PersistentVolumeClaim, PersistentVolumeClaimSpec
from kubeverdict.models.schema import fields_of
from kubeverdict.releases import Release
from kubeverdict.releases.annotations import CLASS_ANNOTATION
from kubeverdict.releases.gates import VOLUME_ATTRIBUTES_CLASS
from kubeverdict.validators.common.equality import CHANGE_FORBIDDEN, check_immutable, same
from kubeverdict.validators.storage.classes import (
    attributes_gate_closed,
    attributes_removed,
)
from kubeverdict.values.quantities import exceeds

UNBOUND = Rule(
    "volume.claim.update.unbound",
    FORBIDDEN,
    "{changed} can be changed only in a bound claim, and the old object's status.phase is not "
    "Bound; wait until it is, or give the old object as the cluster has it, with its status",
    "The size and the volumeAttributesClassName of a claim change only once it is bound.",
)
SHRUNK = Rule(
    "volume.claim.update.shrunk",
    FORBIDDEN,
    "cannot go down from {old!r} to {new!r}, since a volume never shrinks and this one has "
    "{capacity!r}; restore it, or move the data to a new claim",
    "A claim's size is lowered only to more than its volume already has.",
)


def check_changes(
    claim: PersistentVolumeClaim, old: PersistentVolumeClaim, release: Release
) -> Iterator[Violation]:
    spec, old_spec = claim.spec, old.spec
    yield from _check_spec(claim, old, release)
    yield from _check_class_annotation(claim, old)
    size, old_size = _size_of(spec), _size_of(old_spec)
    capacity = old.status.capacity.get("storage", "0")
    if exceeds(old_size, size) and not exceeds(size, capacity):
        path = ("spec", "resources", "requests", "storage")
        yield SHRUNK.at(*path, new=size, old=old_size, capacity=capacity)
    mode = renamed("volumeMode", "spec", "volumeMode")
    yield from check_immutable(spec.volume_mode, old_spec.volume_mode, mode)
    yield from _check_attributes_class(claim, old, release)


def _size_of(spec: PersistentVolumeClaimSpec) -> Quantity:
    return spec.resources.requests.get("storage", Quantity("0"))


def _check_spec(
    claim: PersistentVolumeClaim, old: PersistentVolumeClaim, release: Release
) -> Iterator[Violation]:
    spec, old_spec = replace(claim.spec), old.spec
    if not old_spec.volume_name:
        spec.volume_name = ""
    if _gains_class(claim, old):
        spec.storage_class_name = None
    if_bound = _without_resizing(spec, old_spec, release)
    compared = if_bound if old.status.phase == "Bound" else spec
    for name, field in fields_of(PersistentVolumeClaimSpec).items():
        now, before = getattr(compared, field.name), getattr(old_spec, field.name)
        rule = UNBOUND if same(getattr(if_bound, field.name), before) else CHANGE_FORBIDDEN
        yield from check_immutable(now, before, renamed("spec", "spec", name), rule=rule)


def _without_resizing(
    spec: PersistentVolumeClaimSpec, old: PersistentVolumeClaimSpec, release: Release
) -> PersistentVolumeClaimSpec:
    """The spec, less the changes that are open to a bound claim."""
    spec = replace(spec)
    if was_sent(requests := spec.resources.requests):
        spec.resources = replace(spec.resources, requests={**requests, "storage": _size_of(old)})
    if spec.volume_attributes_class_name is not None or release.unused_attributes_removable:
        spec.volume_attributes_class_name = old.volume_attributes_class_name
    return spec


def _gains_class(claim: PersistentVolumeClaim, old: PersistentVolumeClaim) -> bool:
    """One that had none may get one; if it was annotated, then that one."""
    name = claim.spec.storage_class_name
    if name is None or old.spec.storage_class_name is not None:
        return False
    return old.metadata.annotations.get(CLASS_ANNOTATION, name) == name


def _check_class_annotation(
    claim: PersistentVolumeClaim, old: PersistentVolumeClaim
) -> Iterator[Violation]:
    before = old.metadata.annotations.get(CLASS_ANNOTATION, "")
    # It may go when the field takes its place.
    now = claim.metadata.annotations.get(
        CLASS_ANNOTATION, before if _gains_class(claim, old) else ""
    )
    return check_immutable(now, before, "metadata", "annotations", CLASS_ANNOTATION)


def _check_attributes_class(
    claim: PersistentVolumeClaim, old: PersistentVolumeClaim, release: Release
) -> Iterator[Violation]:
    name, before = claim.spec.volume_attributes_class_name, old.spec.volume_attributes_class_name
    if name == before:
        return
    if release.unused_attributes_removable:
        is_in_use = old.status.current_volume_attributes_class_name is not None
    else:
        is_in_use = before is not None
    if VOLUME_ATTRIBUTES_CLASS not in release.gates:
        yield attributes_gate_closed()
    elif is_in_use and not name:
        yield attributes_removed()
