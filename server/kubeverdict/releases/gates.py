"""The feature gates that bear on a verdict."""

from __future__ import annotations

from dataclasses import dataclass

from kubeverdict.releases.versions import since


@dataclass(frozen=True, eq=False)
class Gate:
    name: str
    on: str = ""
    """The first version in which it is open by default, if there is one."""
    needs: Gate | None = None
    """Another gate, without which this one's fields are dropped all the same."""

    def __str__(self) -> str:
        return self.name

    def is_on_in(self, version: str) -> bool:
        return bool(self.on) and version in since(self.on)


ADMIN_ACCESS = Gate("DRAAdminAccess", on="1.34")
CONSUMABLE_CAPACITY = Gate("DRAConsumableCapacity")
DEVICE_STATUS = Gate("DRAResourceClaimDeviceStatus", on="1.33")
BINDING_CONDITIONS = Gate("DRADeviceBindingConditions", needs=DEVICE_STATUS)
DEVICE_TAINTS = Gate("DRADeviceTaints")
EXTENDED_RESOURCE = Gate("DRAExtendedResource")
PARTITIONABLE_DEVICES = Gate("DRAPartitionableDevices")
PRIORITIZED_LIST = Gate("DRAPrioritizedList", on="1.34")

GATES = {gate.name: gate for gate in list(globals().values()) if isinstance(gate, Gate)}
