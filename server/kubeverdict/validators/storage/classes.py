"""How a claim or a volume names its classes."""

import math
from collections.abc import Iterable

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models.core_v1 import PersistentVolume, PersistentVolumeClaim
from kubeverdict.models.storage_v1 import StorageClass
from kubeverdict.releases.annotations import CLASS_ANNOTATION, IS_DEFAULT_CLASS
from kubeverdict.releases.gates import VOLUME_ATTRIBUTES_CLASS

DEPRECATED_CLASS = {CLASS_ANNOTATION: "set spec.storageClassName instead"}

ATTRIBUTES_FIXED = Rule(
    "volume.update.attributes_class",
    FORBIDDEN,
    "cannot be {change}; keep the old object's value",
    "A volumeAttributesClassName that is in use is not removed, "
    "and changes only while its feature gate is on.",
)
_PATH = ("spec", "volumeAttributesClassName")


def class_of(holder: PersistentVolume | PersistentVolumeClaim) -> str | None:
    return holder.metadata.annotations.get(CLASS_ANNOTATION, holder.spec.storage_class_name)


def default_class(classes: Iterable[StorageClass]) -> StorageClass | None:
    """The newest of those that are marked, and then by name. One with no time is yet to come."""

    def age(each: StorageClass) -> tuple[float, str]:
        created = each.metadata.creation_timestamp
        return -(created or math.inf), each.metadata.name

    marked = (c for c in classes if "true" in map(c.metadata.annotations.get, IS_DEFAULT_CLASS))
    return min(marked, key=age, default=None)


def attributes_gate_closed() -> Violation:
    change = f"changed while the feature gate {VOLUME_ATTRIBUTES_CLASS} is off"
    return ATTRIBUTES_FIXED.at(*_PATH, change=change)


def attributes_removed() -> Violation:
    return ATTRIBUTES_FIXED.at(*_PATH, change="removed once it is in use")
