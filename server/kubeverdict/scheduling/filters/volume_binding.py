"""VolumeBinding: each claim that is not bound yet can get a volume that the node reaches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubeverdict.budget import cached_property
from kubeverdict.cluster import Cluster
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN, INTERNAL
from kubeverdict.models.core_v1 import Pod
from kubeverdict.releases.annotations import SELECTED_NODE
from kubeverdict.scheduling.filters import MAX_REASONS, Change, Occupants, Problem, Refused
from kubeverdict.scheduling.filters.volume_claims import VolumeFilter
from kubeverdict.scheduling.phrases import some_of
from kubeverdict.scheduling.snapshot import NodeInfo, PodInfo
from kubeverdict.scheduling.volumes import rules
from kubeverdict.scheduling.volumes.claims import Claim, State
from kubeverdict.scheduling.volumes.migration import driver_of
from kubeverdict.scheduling.volumes.records import record_binding
from kubeverdict.scheduling.volumes.suitability import can_provision, request_of
from kubeverdict.scheduling.volumes.supply import Supply, topology_of
from kubeverdict.scheduling.volumes.topology import Topology
from kubeverdict.validators.storage.classes import class_of
from kubeverdict.values.quantities import amount_of

NO_VOLUME = Rule(
    "fit.volume.unavailable",
    FORBIDDEN,
    "{claim} finds no free volume of {size} on {these}, and {why}{others}",
    "A claim that waits for its Pod finds a free volume on the node, or can have one provisioned.",
)
NO_CAPACITY = Rule(
    "fit.volume.capacity",
    FORBIDDEN,
    "{claim} needs {size} of the StorageClass {name!r}, but the largest volume that its driver can "
    "make for {these} is {largest}",
    "The driver has published enough storage capacity for the node.",
)
TIED = Rule(
    "fit.volume.tied",
    FORBIDDEN,
    "{claim} gets {volume}, which needs a node with {needs}",
    "The node reaches the volume that a claim gets ahead of the Pod, or for an earlier one.",
)
SELECTED = Rule(
    "fit.volume.selected_node",
    FORBIDDEN,
    "{claim} is being provisioned for the node {node!r}; if that fails for good, remove its "
    "annotation volume.kubernetes.io/selected-node",
    "A claim for which a node was selected keeps its Pod on that node.",
)
UNKNOWN_ZONE = Rule(
    "fit.undecided.volume_zone",
    INTERNAL,
    "{claim} is provisioned ahead of the Pod, in a zone that may not be one of those found; use a "
    "StorageClass with the volumeBindingMode WaitForFirstConsumer, or ask again once it is bound",
    "Where a Pod may run hangs on the zone of a volume that is provisioned regardless of it.",
)
_UNBOUND = (State.WAITING, State.IMMEDIATE)
_HOST = "kubernetes.io/hostname"


class _Binding(NamedTuple):
    volume: str
    """Empty for one that is provisioned."""
    topology: Topology


class _Miss(NamedTuple):
    claim: Claim
    rule: Rule
    volume: str = ""
    needs: str = ""


class VolumeBinding(VolumeFilter[_Miss]):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.counts_pods |= any(each.state in _UNBOUND for each in self.wanted)
        self._bindings: dict[Claim, _Binding] = {}
        """Those that were made for replicas."""
        self._users: Occupants[Claim] = Occupants()
        self._taken: set[str] = set()
        self._doubts: dict[object, Violation] = {}

    def causes(self, node: NodeInfo) -> Iterable[_Miss]:
        outcomes = self._bind(self.wanted, node).values() if self.tests else ()
        return [each for each in outcomes if isinstance(each, _Miss)][:MAX_REASONS]

    def explain(self, miss: _Miss, refused: Refused) -> Violation:
        claim, model = miss.claim, miss.claim.model
        facts = {"claim": claim.title, "size": request_of(model), "these": refused.these}
        if miss.rule is TIED:
            volume = f'the volume "{miss.volume}"' if miss.volume else "a new volume"
            facts |= {"volume": volume, "needs": miss.needs}
        elif miss.rule is SELECTED:
            facts["node"] = model.metadata.annotations[SELECTED_NODE]
        elif miss.rule is NO_CAPACITY:
            assert claim.storage_class
            nodes = self._problem.each(refused.nodes)
            sizes = (self._supply.largest_volume(claim.storage_class, n.labels) for n in nodes)
            largest = max(filter(None, sizes), key=amount_of, default="none at all")
            facts |= {"name": class_of(model) or "", "largest": largest}
        else:
            facts |= {"why": self._why_not_provisioned(miss), "others": self._others(claim)}
        return miss.rule.at(*claim.path, **facts)

    def settle(self, replica: PodInfo, pod: Pod, cluster: Cluster) -> None:
        for claim in self._claims_of(replica):
            if binding := self._bindings.get(claim):
                key = self.claims.namespace, claim.name_for(pod)
                record_binding(key, claim, binding.volume, binding.topology, cluster)

    def doubts(self) -> Iterable[Violation]:
        return list(self._doubts.values())[:MAX_REASONS]

    @cached_property
    def _supply(self) -> Supply:
        return Supply(self._problem)

    def _count_replica(self, pod: PodInfo, claims: list[Claim], change: Change) -> None:
        for claim, outcome in self._bind(claims, pod.node).items() if change > 0 else ():
            if isinstance(outcome, _Binding):
                self._bindings[claim] = outcome
                self._taken.add(outcome.volume)
        for claim in claims:
            self._users.count(claim, pod, change)
            if claim not in self._users and claim in self._bindings:
                self._taken.discard(self._bindings.pop(claim).volume)

    def _bind(self, claims: list[Claim], node: NodeInfo) -> dict[Claim, _Binding | _Miss]:
        """The smallest claim chooses first, and none reconsiders."""
        unbound = [each for each in claims if each.state in _UNBOUND]
        outcomes: dict[Claim, _Binding | _Miss] = {}
        chosen: list[str] = []
        for claim in sorted(unbound, key=lambda each: amount_of(request_of(each.model))):
            self._problem.charge(10)
            outcome = self._bindings.get(claim) or self._choose(claim, node, chosen)
            if isinstance(outcome, _Binding):
                chosen.append(outcome.volume)
                if not outcome.topology.covers(node.labels):
                    outcome = _Miss(claim, TIED, outcome.volume, str(outcome.topology))
            outcomes[claim] = outcome
        return outcomes

    def _choose(self, claim: Claim, node: NodeInfo, chosen: list[str]) -> _Binding | _Miss:
        waits = claim.state is State.WAITING
        if waits and (selected := claim.model.metadata.annotations.get(SELECTED_NODE)) is not None:
            return self._provision(claim, node) if selected == node.name else _Miss(claim, SELECTED)
        volume = self._supply.reserved_for(claim)
        if not volume or (waits and volume.metadata.name in chosen):
            volume = self._supply.candidates(claim).smallest(
                node.labels if waits else None, lambda name: name in self._taken or name in chosen
            )
        if not volume:
            return self._provision(claim, node)
        binding = _Binding(volume.metadata.name, topology_of(volume))
        if waits and not binding.topology.covers(node.labels):  # It is reserved for the claim.
            outcome = self._provision(claim, node)
            return outcome if isinstance(outcome, _Binding) else binding
        return binding

    def _provision(self, claim: Claim, node: NodeInfo) -> _Binding | _Miss:
        if not ((storage_class := claim.storage_class) and can_provision(storage_class)):
            return _Miss(claim, NO_VOLUME)
        allowed = Topology.of_class(storage_class.allowed_topologies)
        self._problem.charge(2 * allowed.tests)
        if not allowed.covers(node.labels):
            return _Miss(claim, NO_VOLUME, needs=str(allowed))
        keys = self._topology_keys(driver_of(storage_class.provisioner), node)
        if claim.state is State.IMMEDIATE:
            if keys:
                self._doubts.setdefault(claim.path, UNKNOWN_ZONE.at(*claim.path, claim=claim.title))
            return _Binding("", allowed)
        if not self._has_capacity(claim, node):
            return _Miss(claim, NO_CAPACITY)
        return _Binding("", Topology.around(node.labels, keys))

    def _has_capacity(self, claim: Claim, node: NodeInfo) -> bool:
        assert claim.storage_class
        if not self._supply.publishes_capacity(claim.storage_class):
            return True
        if not (self._snapshot.capacities or self._snapshot.cluster.lists("CSIStorageCapacity")):
            doubt = rules.UNSEEN.at(*claim.path, claim=claim.title, kinds="CSIStorageCapacities")
            self._doubts.setdefault(claim.path, doubt)
            return True
        largest = self._supply.largest_volume(claim.storage_class, node.labels)
        return bool(largest) and amount_of(largest) >= amount_of(request_of(claim.model))

    def _topology_keys(self, driver: str, node: NodeInfo) -> Iterable[str]:
        """By which the driver ties a new volume. One that the node does not list may be local."""
        known = self._snapshot.csi_nodes.get(("", node.name))
        drivers = self._problem.each(known.spec.drivers if known else ())
        return next((each.topology_keys for each in drivers if each.name == driver), [_HOST])

    def _why_not_provisioned(self, miss: _Miss) -> str:
        if not miss.needs:
            return self.claims.why_not_provisioned(miss.claim)
        name = class_of(miss.claim.model)
        return f'its StorageClass "{name}" provisions only for nodes with {miss.needs}'

    def _others(self, claim: Claim) -> str:
        return f"; of the class's volumes, {s}" if (s := some_of(list(self._fates(claim)))) else ""

    def _fates(self, claim: Claim) -> Iterator[str]:
        candidates = self._supply.candidates(claim)
        if count := len(candidates.smallest_first):
            yield f"{count:,} would do but {'is' if count == 1 else 'are'} elsewhere or taken first"
        for why, count in candidates.passed_over.most_common():
            yield f"{count:,} {why}" if count == 1 else f"each of {count:,} {why}"
