"""VolumeRestrictions: inline disks and ReadWriteOncePod claims have one user at a time."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from kubeverdict.cluster import Cluster
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models.core_v1 import PersistentVolumeClaimVolumeSource, Pod, Volume
from kubeverdict.scheduling.filters import MAX_REASONS, Change, Filter, Occupants, Problem, Refused
from kubeverdict.scheduling.filters.volume_claims import VolumeFilter
from kubeverdict.scheduling.phrases import some_pods
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo
from kubeverdict.scheduling.volumes.claims import Claim, volumes_in

DISK_TAKEN = Rule(
    "fit.volume.disk.taken",
    FORBIDDEN,
    "the disk {disk!r} is held by {holders}",
    "No other Pod on the node has an inline disk of the Pod, unless both may only read it.",
)
CLAIM_TAKEN = Rule(
    "fit.volume.claim.taken",
    FORBIDDEN,
    "{claim} is ReadWriteOncePod, and is used by {holders}",
    "No other Pod uses a ReadWriteOncePod claim of the Pod.",
)
SHARED_BY_NODES = (
    "ReadWriteOnce: {claim} is used on more than one node. kube-scheduler does not check that, "
    "but most such volumes attach to one node, so the Pods on the others would not start."
)


class _Disk(NamedTuple):
    name: str
    identity: Hashable
    is_shared: bool


class InlineDisks(Filter[tuple[Path, str]]):
    reads = {
        "PodSpec": "volumes",
        "VolumeSource": "awsElasticBlockStore gcePersistentDisk iscsi rbd",
        "ISCSIVolumeSource": "iqn readOnly",
        "RBDVolumeSource": "image monitors pool readOnly",
    }

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._wanted = [(at, disk) for v, at in volumes_in(problem) for disk in _disks_in(v)]
        self.tests, self.counts_pods = len(self._wanted), bool(self._wanted)
        self._holders: Occupants[tuple[NodeInfo, Path, str]] = Occupants()

    def count(self, pod: PodInfo, change: Change) -> None:
        for volume in self._problem.each(pod.spec.volumes):
            for held in _disks_in(volume):
                for path, disk in self._problem.each(self._wanted):
                    if held.identity == disk.identity and not (held.is_shared and disk.is_shared):
                        self._holders.count((pod.node, path, disk.name), pod, change)

    def causes(self, node: NodeInfo) -> Iterable[tuple[Path, str]]:
        wanted = dict.fromkeys((path, disk.name) for path, disk in self._wanted)
        return [each for each in wanted if (node, *each) in self._holders][:MAX_REASONS]

    def explain(self, cause: tuple[Path, str], refused: Refused) -> Violation:
        holders = self._holders.one_in_each((node, *cause) for node in refused.nearest)
        return DISK_TAKEN.at(*cause[0], disk=cause[1], holders=some_pods(holders))


class SingleUsers(VolumeFilter[Claim]):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.counts_pods = bool(self.tests)
        self._users: Occupants[str] = Occupants()
        self._on_one_node: dict[Claim, None] = {}

    def concerned(self, problem: Problem) -> Sequence[PodInfo]:
        return problem.pods_in([self.claims.namespace], _namespace_if_claiming)

    def settle(self, replica: PodInfo, pod: Pod, cluster: Cluster) -> None:
        """The Pod names the claims of its own ordinal, and those of its ephemeral volumes."""
        others = [v for v in pod.spec.volumes if not (v.persistent_volume_claim or v.ephemeral)]
        names = (each.name_for(pod) for each in self._claims_of(replica))
        sources = map(PersistentVolumeClaimVolumeSource, names)
        pod.spec.volumes = [*others, *(Volume(persistent_volume_claim=each) for each in sources)]

    def causes(self, node: NodeInfo) -> Iterable[Claim]:
        used = (each for each in self.wanted if each.name in self._users and not each.is_ephemeral)
        return [c for c in used if "ReadWriteOncePod" in c.model.spec.access_modes][:MAX_REASONS]

    def explain(self, claim: Claim, _: Refused) -> Violation:
        holders = some_pods(self._problem.each(self._users.all_in(claim.name)))
        return CLAIM_TAKEN.at(*claim.path, claim=claim.title, holders=holders)

    def not_considered(self) -> Iterator[str]:
        for claim in self._on_one_node:
            users = self._problem.each(self._users.get(claim.name, {}).values())
            if len({each.node for each in users}) > 1:
                yield SHARED_BY_NODES.format(claim=claim.title)
                return

    def _count_other(self, pod: PodInfo, change: Change) -> None:
        if pod.key[0] == self.claims.namespace:
            for volume in self._problem.each(pod.spec.volumes):
                if used := volume.persistent_volume_claim:
                    self._users.count(used.claim_name, pod, change)

    def _count_replica(self, pod: PodInfo, claims: list[Claim], change: Change) -> None:
        for claim in claims:
            self._users.count(claim.name, pod, change)
            if set(claim.model.spec.access_modes) == {"ReadWriteOnce"}:
                self._on_one_node[claim] = None


def _namespace_if_claiming(pod: PodInfo) -> list[str]:
    return [pod.key[0] for each in pod.spec.volumes if each.persistent_volume_claim]


def _disks_in(volume: Volume) -> Iterator[_Disk]:
    if ebs := volume.aws_elastic_block_store:
        yield _Disk(ebs.volume_id, ("ebs", ebs.volume_id), is_shared=False)
    elif gce := volume.gce_persistent_disk:
        yield _Disk(gce.pd_name, ("gce", gce.pd_name), gce.read_only)
    elif iscsi := volume.iscsi:
        yield _Disk(iscsi.iqn, ("iscsi", iscsi.iqn), iscsi.read_only)
    elif rbd := volume.rbd:
        for monitor in rbd.monitors:
            yield _Disk(rbd.image, ("rbd", rbd.pool or "rbd", rbd.image, monitor), rbd.read_only)
