"""Writes a binding into its claim and its volume, as their controller would."""

from msgspec.structs import replace

from kubeverdict.cluster import Cluster, Key
from kubeverdict.models.core_v1 import (
    CSIPersistentVolumeSource,
    NodeSelector,
    NodeSelectorRequirement,
    NodeSelectorTerm,
    ObjectReference,
    PersistentVolume,
    VolumeNodeAffinity,
)
from kubeverdict.models.meta_v1 import ObjectMeta
from kubeverdict.releases.annotations import BIND_COMPLETED
from kubeverdict.scheduling.volumes.claims import Claim
from kubeverdict.scheduling.volumes.migration import driver_of
from kubeverdict.scheduling.volumes.topology import Topology


def record_binding(key: Key, claim: Claim, name: str, topology: Topology, cluster: Cluster) -> None:
    """To the volume of that name or, without one, to a new volume with that topology."""
    volume = cluster.objects("PersistentVolume").get(("", name)) or _new(key, claim, topology)
    name, holder = volume.metadata.name, ObjectReference(namespace=key[0], name=key[1])
    volume = replace(volume, spec=replace(volume.spec, claim_ref=holder))
    cluster.add("PersistentVolume", ("", name), volume)
    meta = ObjectMeta(namespace=key[0], name=key[1], annotations={BIND_COMPLETED: "yes"})
    bound = replace(claim.model, metadata=meta, spec=replace(claim.model.spec, volume_name=name))
    cluster.add("PersistentVolumeClaim", key, bound)


def _new(key: Key, claim: Claim, topology: Topology) -> PersistentVolume:
    assert claim.storage_class
    volume = PersistentVolume(ObjectMeta(name="(new) for {}/{}".format(*key)))
    driver = driver_of(claim.storage_class.provisioner)
    volume.spec.csi = CSIPersistentVolumeSource(driver, volume.metadata.name)
    if all(topology.terms):
        terms = [
            NodeSelectorTerm([NodeSelectorRequirement(r.key, "In", list(r.values)) for r in term])
            for term in topology.terms
        ]
        volume.spec.node_affinity = VolumeNodeAffinity(NodeSelector(terms))
    return volume
