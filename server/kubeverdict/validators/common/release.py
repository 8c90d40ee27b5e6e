"""The Kubernetes versions that are judged, and their feature gates."""

from dataclasses import dataclass

ADMIN_ACCESS = "DRAAdminAccess"
BINDING_CONDITIONS = "DRADeviceBindingConditions"
CONSUMABLE_CAPACITY = "DRAConsumableCapacity"
DEVICE_STATUS = "DRAResourceClaimDeviceStatus"
DEVICE_TAINTS = "DRADeviceTaints"
EXTENDED_RESOURCE = "DRAExtendedResource"
PARTITIONABLE_DEVICES = "DRAPartitionableDevices"
PRIORITIZED_LIST = "DRAPrioritizedList"

GATES = (
    ADMIN_ACCESS,
    BINDING_CONDITIONS,
    CONSUMABLE_CAPACITY,
    DEVICE_STATUS,
    DEVICE_TAINTS,
    EXTENDED_RESOURCE,
    PARTITIONABLE_DEVICES,
    PRIORITIZED_LIST,
)


@dataclass(frozen=True, slots=True)
class Release:
    """All that a rule knows of the cluster."""

    version: str
    gates: frozenset[str]
    """The open ones."""


V1_26 = Release("1.26", frozenset())
V1_34 = Release("1.34", frozenset({ADMIN_ACCESS, DEVICE_STATUS, PRIORITIZED_LIST}))
RELEASES = (V1_26, V1_34)
"""Oldest first."""
