"""The feature gates that bear on a verdict."""

from __future__ import annotations

from dataclasses import dataclass

from kubeverdict.releases.versions import since


@dataclass(frozen=True, eq=False)
class Gate:
    name: str
    exists: str
    """The first version that has it."""
    on: str = ""
    """The first version in which it is open by default, if there is one."""
    needs: Gate | None = None
    """Another gate, without which this one's fields are dropped all the same."""

    def __str__(self) -> str:
        return self.name

    def is_on_in(self, version: str) -> bool:
        return bool(self.on) and version in since(self.on)


ADMIN_ACCESS = Gate("DRAAdminAccess", "1.32", on="1.34")
DEVICE_STATUS = Gate("DRAResourceClaimDeviceStatus", "1.32", on="1.33")
BINDING_CONDITIONS = Gate("DRADeviceBindingConditions", "1.34", needs=DEVICE_STATUS)
CONSUMABLE_CAPACITY = Gate("DRAConsumableCapacity", "1.34")
DEVICE_TAINTS = Gate("DRADeviceTaints", "1.33")
EXTENDED_RESOURCE = Gate("DRAExtendedResource", "1.34")
PARTITIONABLE_DEVICES = Gate("DRAPartitionableDevices", "1.33")
PRIORITIZED_LIST = Gate("DRAPrioritizedList", "1.33", on="1.34")

# Of the gates on Pods and workloads, those that some judged version has closed by default.
ENV_FILES = Gate("EnvFiles", "1.34")
HOSTNAME_OVERRIDE = Gate("HostnameOverride", "1.34")
IMAGE_VOLUME = Gate("ImageVolume", "1.31")
IN_PLACE_RESIZE = Gate("InPlacePodVerticalScaling", "1.27", on="1.33")
MAX_UNAVAILABLE = Gate("MaxUnavailableStatefulSet", "1.24")
POD_CERTIFICATES = Gate("PodCertificateRequest", "1.34")
POD_LEVEL_RESOURCES = Gate("PodLevelResources", "1.32", on="1.34")
PROC_MOUNT = Gate("ProcMountType", "1.12", on="1.33")
RELAXED_DNS_SEARCH = Gate("RelaxedDNSSearchValidation", "1.32", on="1.33")
RESTART_RULES = Gate("ContainerRestartRules", "1.34")
SELINUX_CHANGE_POLICY = Gate("SELinuxChangePolicy", "1.32", on="1.33")
SELINUX_MOUNT = Gate("SELinuxMount", "1.30")
SLEEP_ZERO = Gate("PodLifecycleSleepActionAllowZero", "1.32", on="1.33")
STOP_SIGNALS = Gate("ContainerStopSignals", "1.33")
STRICT_IP = Gate("StrictIPCIDRValidation", "1.33")
SUPPLEMENTAL_GROUPS = Gate("SupplementalGroupsPolicy", "1.31", on="1.33")
TRUST_BUNDLES = Gate("ClusterTrustBundleProjection", "1.29")
USER_NAMESPACES = Gate("UserNamespacesSupport", "1.25", on="1.33")
VOLUME_ATTRIBUTES_CLASS = Gate("VolumeAttributesClass", "1.29", on="1.34")

GATES = {gate.name: gate for gate in list(globals().values()) if isinstance(gate, Gate)}
