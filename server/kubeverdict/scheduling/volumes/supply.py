"""Where an unbound claim can get a volume: among those that exist, or from its provisioner."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kubeverdict.budget import prices
from kubeverdict.cluster import Key
from kubeverdict.matching.labels import Selector
from kubeverdict.models.core_v1 import PersistentVolume
from kubeverdict.models.storage_v1 import CSIStorageCapacity, StorageClass
from kubeverdict.scheduling.filters import Problem
from kubeverdict.scheduling.volumes.claims import Claim
from kubeverdict.scheduling.volumes.suitability import (
    is_available,
    is_reserved_for,
    size_of,
    why_unsuited,
)
from kubeverdict.scheduling.volumes.topology import ByTopology, Labels, Topology
from kubeverdict.validators.storage.classes import class_of
from kubeverdict.values.quantities import amount_of


def topology_of(volume: PersistentVolume) -> Topology:
    return Topology.of_affinity(volume.spec.node_affinity.required)


class Candidates(NamedTuple):
    """The available volumes that suit one claim, or each claim of one template."""

    smallest_first: list[PersistentVolume]
    by_topology: ByTopology[PersistentVolume]
    passed_over: Counter[str]
    """Why the others of its class do not serve."""

    def smallest(
        self, labels: Labels | None, is_taken: Callable[[str], bool]
    ) -> PersistentVolume | None:
        """On a node with these labels, or else anywhere."""
        groups = [self.smallest_first] if labels is None else self.by_topology.groups_on(labels)
        free = (next((v for v in group if not is_taken(v.metadata.name)), None) for group in groups)
        return min(filter(None, free), key=size_of, default=None)


class Supply:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._namespace = problem, problem.workload.pod.metadata.namespace
        self._reserved: defaultdict[Key, list[PersistentVolume]] = defaultdict(list)
        for volume in problem.each(problem.snapshot.volumes.values()):
            if holder := volume.spec.claim_ref:
                self._reserved[holder.namespace, holder.name].append(volume)
        self._candidates: dict[object, Candidates] = {}
        self._topologies: dict[str, Topology] = {}
        self._capacities: dict[str, ByTopology[CSIStorageCapacity]] = {}

    def reserved_for(self, claim: Claim) -> PersistentVolume | None:
        key, release = (self._namespace, claim.name), self._problem.release
        for volume in self._problem.each(self._reserved.get(key, ())):
            suits = not why_unsuited(volume, claim.model, release)
            if suits and is_reserved_for(volume, key, claim.model):
                return volume
        return None

    def candidates(self, claim: Claim) -> Candidates:
        is_stored = (self._namespace, claim.name) in self._problem.snapshot.volume_claims
        if (key := claim.name if is_stored else claim.path) not in self._candidates:
            passed_over: Counter[str] = Counter()
            volumes = sorted(self._suiting(claim, passed_over), key=size_of)
            kept = self._problem.each(volumes, prices.RECORD)
            by_topology = ByTopology(((each, self._topology(each)) for each in kept), self._problem)
            self._candidates[key] = Candidates(volumes, by_topology, passed_over)
        return self._candidates[key]

    def publishes_capacity(self, storage_class: StorageClass) -> bool:
        driver = self._problem.snapshot.csi_drivers.get(("", storage_class.provisioner))
        return bool(driver and driver.spec.storage_capacity)

    def largest_volume(self, storage_class: StorageClass, labels: Labels) -> str:
        """That its driver says it can make for a node. Capacities are not added up."""
        if (name := storage_class.metadata.name) not in self._capacities:
            published = self._problem.each(self._problem.snapshot.capacities.values())
            own = (each for each in published if each.storage_class_name == name)
            located = ((each, Topology.of_selector(each.node_topology)) for each in own)
            self._capacities[name] = ByTopology(located, self._problem)
        groups = self._capacities[name].groups_on(labels)
        sizes = (each.maximum_volume_size or each.capacity for group in groups for each in group)
        return max(filter(None, sizes), key=amount_of, default="")

    def _topology(self, volume: PersistentVolume) -> Topology:
        if (name := volume.metadata.name) not in self._topologies:
            self._topologies[name] = topology_of(volume)
        return self._topologies[name]

    def _suiting(self, claim: Claim, passed_over: Counter[str]) -> Iterator[PersistentVolume]:
        model, name = claim.model, class_of(claim.model) or ""
        selector = Selector(model.spec.selector)
        volumes = self._problem.snapshot.volumes.values()
        for volume in self._problem.each(volumes, 10 + len(selector.requirements)):
            if (class_of(volume) or "") != name:
                continue
            if not is_available(volume):
                passed_over["is not available"] += 1
            elif why := why_unsuited(volume, model, self._problem.release):
                passed_over[why] += 1
            elif not selector.matches(volume.metadata.labels):
                passed_over["does not match its selector"] += 1
            else:
                yield volume
