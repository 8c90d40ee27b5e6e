"""The in-tree disks that a CSI driver now serves."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kubeverdict.matching.labels import Requirement
from kubeverdict.models.core_v1 import PersistentVolume, PersistentVolumeSource, VolumeSource
from kubeverdict.models.storage_v1 import CSINode
from kubeverdict.releases.annotations import MIGRATED_PLUGINS
from kubeverdict.scheduling.volumes.topology import (
    BETA_REGION,
    BETA_ZONE,
    REGION,
    ZONE,
    Labels,
    Topology,
)

_EBS_PREFIX = re.compile(r"^aws://[^/]*/+")


class Plugin(NamedTuple):
    name: str
    driver: str
    zone_key: str = ""
    """The driver's own, if a volume's node affinity is rewritten to it."""


_EBS = Plugin("kubernetes.io/aws-ebs", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone")
_GCE = Plugin("kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone")
_AZURE = Plugin("kubernetes.io/azure-disk", "disk.csi.azure.com")
_CINDER = Plugin(
    "kubernetes.io/cinder", "cinder.csi.openstack.org", "topology.cinder.csi.openstack.org/zone"
)
_PORTWORX = Plugin("kubernetes.io/portworx-volume", "pxd.portworx.com")
_DRIVERS = {each.name: each.driver for each in (_EBS, _GCE, _AZURE, _CINDER, _PORTWORX)}


def driver_of(provisioner: str) -> str:
    return _DRIVERS.get(provisioner, provisioner)


def in_tree_disk(
    source: VolumeSource | PersistentVolumeSource, labels: Labels
) -> tuple[Plugin, str] | None:
    """With the handle that its driver knows it by. `labels` are a PersistentVolume's."""
    if ebs := source.aws_elastic_block_store:
        return _EBS, _EBS_PREFIX.sub("", ebs.volume_id)
    if gce := source.gce_persistent_disk:
        zone = labels.get(BETA_ZONE) or labels.get(ZONE) or "UNSPECIFIED"
        return _GCE, f"projects/UNSPECIFIED/zones/{zone}/disks/{gce.pd_name}"
    if source.azure_disk:
        return _AZURE, source.azure_disk.disk_uri
    if source.cinder:
        return _CINDER, source.cinder.volume_id
    return (_PORTWORX, source.portworx_volume.volume_id) if source.portworx_volume else None


def is_migrated(plugin: Plugin, node: CSINode | None) -> bool:
    listed = node.metadata.annotations.get(MIGRATED_PLUGINS, "") if node else ""
    return plugin.name in listed.split(",")


def as_driver_reads(volume: PersistentVolume, plugin: Plugin, topology: Topology) -> Topology:
    """Its `topology`, in the keys that a node with the driver has."""
    if not plugin.zone_key:
        return topology
    labels = volume.metadata.labels
    keys = {each.key for term in topology.terms for each in term}
    zone = next((key for among in (keys, labels) for key in (ZONE, BETA_ZONE) if key in among), "")
    renamed = {zone: plugin.zone_key} | ({BETA_REGION: REGION} if zone == BETA_ZONE else {})
    added: Sequence[Requirement] = ()
    if zone not in keys and (zones := list(filter(None, zones_in(labels.get(zone, ""))))):
        added = [Requirement(plugin.zone_key, "In", zones)]
    return Topology(
        [
            [*(each._replace(key=renamed.get(each.key, each.key)) for each in term), *added]
            for term in topology.terms
        ]
    )


def zones_in(label: str) -> list[str]:
    return [each.strip() for each in label.split("__")]
