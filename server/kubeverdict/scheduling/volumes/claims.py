"""The PersistentVolumeClaims of each replica, and how each comes by its volume."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import replace

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path
from kubeverdict.models.apps_v1 import StatefulSet
from kubeverdict.models.core_v1 import (
    PersistentVolume,
    PersistentVolumeClaim,
    PersistentVolumeClaimTemplate,
    Pod,
    Volume,
)
from kubeverdict.models.storage_v1 import StorageClass
from kubeverdict.releases.annotations import BIND_COMPLETED
from kubeverdict.scheduling.filters import Problem
from kubeverdict.scheduling.phrases import meant_among
from kubeverdict.scheduling.volumes import rules
from kubeverdict.scheduling.volumes.suitability import (
    can_provision,
    is_free_for,
    why_unsuited,
)
from kubeverdict.scheduling.workload import NEW
from kubeverdict.validators.common.metadata import was_stored
from kubeverdict.validators.pods.controllers import spec_of
from kubeverdict.validators.storage.classes import class_of, default_class


class State(Enum):
    BOUND = auto()
    WAITING = auto()
    """For its first Pod, whose node decides on the volume."""
    IMMEDIATE = auto()
    """It is yet to be created, and is then bound whatever the Pod needs."""
    BLOCKED = auto()
    UNKNOWN = auto()


@dataclass(eq=False)
class Claim:
    name: str
    path: Path
    """To what names it or makes it, in the object that was asked about."""
    model: PersistentVolumeClaim
    is_ephemeral: bool
    state: State = State.UNKNOWN
    storage_class: StorageClass | None = None
    volume: PersistentVolume | None = None
    """The one that it is bound to."""
    finding: Violation | None = None
    """Why it is blocked or unknown."""

    def name_for(self, pod: Pod) -> str:
        """Once the Pod has a name, from which an ephemeral claim takes its own."""
        return f"{self.name} for {pod.metadata.name}" if self.name.startswith(NEW) else self.name

    @property
    def title(self) -> str:
        return "the volume's claim" if self.name.startswith(NEW) else f'claim "{self.name}"'


def volumes_in(problem: Problem) -> Iterator[tuple[Volume, Path]]:
    """As they were written, less those that a StatefulSet's claim templates replace."""
    workload = problem.workload
    templates = {each.metadata.name for each in _templates_of(workload.source)}
    volumes = spec_of(workload.source)[0].volumes if workload.pod.spec.volumes else ()
    for index, volume in enumerate(problem.each(volumes)):
        if volume.name not in templates:
            yield volume, (*workload.path, "volumes", index)


class PodClaims:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._snapshot = problem, problem.snapshot
        self._cluster = problem.snapshot.cluster
        self.namespace = problem.workload.pod.metadata.namespace
        volumes = list(volumes_in(problem))
        # kube-scheduler seeks a volume for each mention of a claim that waits.
        named = [(each.persistent_volume_claim.claim_name, path) for each, path in volumes]
        claims = [self._named(name, path) for name, path in named if name]
        once = {each if each.state is State.WAITING else each.name: each for each in claims[::-1]}
        self._shared = list(once.values())[::-1]
        self._ephemeral = [(volume, path) for volume, path in volumes if volume.ephemeral]
        self._templates = _templates_of(problem.workload.source)
        self._by_replica: dict[int, list[Claim]] = {}
        self.each_has_its_own = bool(self._templates or self._ephemeral)
        self.count = len(self._shared) + len(self._ephemeral) + len(self._templates)

    def of_replica(self, number: int) -> list[Claim]:
        if number not in self._by_replica:
            own = [
                *(self._of_template(index, number) for index in range(len(self._templates))),
                *(self._of_ephemeral(volume, path, number) for volume, path in self._ephemeral),
            ]
            self._by_replica[number] = [*own, *self._shared]
        return self._by_replica[number]

    @property
    def differ(self) -> bool:
        """Whether a node that refuses one replica may take a later one."""
        return bool(self._templates and (self._snapshot.volume_claims or self._snapshot.volumes))

    def _named(self, name: str, path: Path) -> Claim:
        stored = self._snapshot.volume_claims.get(key := (self.namespace, name))
        claim = Claim(name, path, stored or PersistentVolumeClaim(), is_ephemeral=False)
        if stored:
            return self._settled(claim)
        if not self._cluster.lacks("PersistentVolumeClaim", key):
            return _unknown(claim, "PersistentVolumeClaims")
        others = self._problem.each(self._snapshot.volume_claims)
        advice = meant_among(name, (other for at, other in others if at == self.namespace))
        missing = rules.CLAIM_MISSING.at(*path, name=name, namespace=key[0], advice=advice)
        return _blocked(claim, missing)

    def _of_template(self, index: int, number: int) -> Claim:
        owner, template = self._problem.workload.source, self._templates[index]
        order = self._problem.workload.order
        ordinal = owner.spec.ordinals.start + (order[number] if number < len(order) else number)
        name = f"{template.metadata.name}-{owner.metadata.name}-{ordinal}"
        stored = self._snapshot.volume_claims.get(key := (self.namespace, name))
        path = ("spec", "volumeClaimTemplates", index)
        claim = Claim(name, path, stored or _made_from(template), is_ephemeral=False)
        has_run = self._problem.workload.replaced or was_stored(owner.metadata)
        if has_run and not (stored or self._cluster.lacks("PersistentVolumeClaim", key)):
            return _unknown(claim, "PersistentVolumeClaims")
        return self._settled(claim)

    def _of_ephemeral(self, volume: Volume, path: Path, number: int) -> Claim:
        """Only a Pod that was asked about by itself has a name, and so may have its claim."""
        workload, made = self._problem.workload, _made_from(volume.ephemeral.volume_claim_template)
        pod = workload.source
        if not (isinstance(pod, Pod) and number == 0):
            return self._settled(Claim(f"{NEW} {number}-{volume.name}", path, made, True))
        name = f"{pod.metadata.name}-{volume.name}"
        stored = self._snapshot.volume_claims.get((self.namespace, name))
        claim = Claim(name, path, stored or made, is_ephemeral=True)
        uids = {each.metadata.uid for each in (pod, *workload.replaced.values())}
        owners = claim.model.metadata.owner_references
        if stored and not any(each.controller and each.uid in uids for each in owners):
            return _blocked(claim, rules.NOT_OWNER.at(*path, name=name))
        return self._settled(claim)

    def _settled(self, claim: Claim) -> Claim:
        model, path = claim.model, claim.path
        self._problem.charge(len(self._snapshot.storage_classes))
        if model.status.phase == "Lost":
            return _blocked(claim, rules.LOST.at(*path, claim=claim.title, **_volume_name(model)))
        if model.metadata.deletion_timestamp is not None:
            return _blocked(claim, rules.DELETED.at(*path, claim=claim.title))
        if (name := class_of(model)) is None and not was_stored(model.metadata):
            if default := default_class(self._snapshot.storage_classes.values()):
                spec = replace(model.spec, storage_class_name=(name := default.metadata.name))
                claim.model = replace(model, spec=spec)
            elif not (model.spec.volume_name or self._cluster.lists("StorageClass")):
                return _unknown(claim, "StorageClasses")
        claim.storage_class = self._snapshot.storage_classes.get(("", name or ""))
        return self._with_volume(claim) if model.spec.volume_name else self._without_volume(claim)

    def _with_volume(self, claim: Claim) -> Claim:
        model, facts = claim.model, {"claim": claim.title, **_volume_name(claim.model)}
        is_bound = BIND_COMPLETED in model.metadata.annotations
        if not (is_bound or _is_bound_ahead_of_pod(claim)):
            why = f'its binding to the volume "{model.spec.volume_name}" is not complete'
            return _unbound(claim, why)
        if not (volume := self._snapshot.volumes.get(key := ("", model.spec.volume_name))):
            if self._cluster.lacks("PersistentVolume", key):
                return _blocked(claim, rules.LOST.at(*claim.path, **facts))
            return _unknown(claim, "PersistentVolumes")
        if not is_bound:
            is_free = is_free_for(volume, (self.namespace, claim.name), model)
            why = why_unsuited(volume, model, self._problem.release) if is_free else "is taken"
            if why:
                return _unbound(claim, f'the volume "{key[1]}" that it names {why}')
        claim.state, claim.volume = State.BOUND, volume
        return claim

    def _without_volume(self, claim: Claim) -> Claim:
        name, storage_class = class_of(claim.model), claim.storage_class
        if name and not (storage_class or self._cluster.lacks("StorageClass", ("", name))):
            return _unknown(claim, "StorageClasses")
        waits = storage_class and storage_class.volume_binding_mode == "WaitForFirstConsumer"
        if not (waits or _is_bound_ahead_of_pod(claim)):
            return _unbound(claim, self.why_not_provisioned(claim))
        has_volumes = self._snapshot.volumes or self._cluster.lists("PersistentVolume")
        if not (has_volumes or can_provision(storage_class)):
            return _unknown(claim, "PersistentVolumes")
        claim.state = State.WAITING if waits else State.IMMEDIATE
        return claim

    def why_not_provisioned(self, claim: Claim) -> str:
        if not (name := class_of(claim.model)):
            return "it has no StorageClass, so only a volume that is made by hand can bind it"
        if not claim.storage_class:
            known = (key[1] for key in self._snapshot.storage_classes)
            return f'its StorageClass "{name}" does not exist{meant_among(name, known)}'
        if not can_provision(claim.storage_class):
            return f'its StorageClass "{name}" provisions nothing'
        return (
            f'its StorageClass "{name}" binds at once, so the Pod waits until '
            f"{claim.storage_class.provisioner} has made a volume, in a zone of its own choice"
        )


def _templates_of(source: object) -> list[PersistentVolumeClaim]:
    return list(source.spec.volume_claim_templates) if isinstance(source, StatefulSet) else []


def _made_from(
    template: PersistentVolumeClaim | PersistentVolumeClaimTemplate,
) -> PersistentVolumeClaim:
    claim = PersistentVolumeClaim(spec=template.spec)
    claim.metadata.annotations = template.metadata.annotations
    return claim


def _is_bound_ahead_of_pod(claim: Claim) -> bool:
    """A stored claim that is unbound has had its chance. An ephemeral one follows its Pod."""
    return not (was_stored(claim.model.metadata) or claim.is_ephemeral)


def _volume_name(model: PersistentVolumeClaim) -> dict[str, str]:
    return {"volume": model.spec.volume_name}


def _blocked(claim: Claim, finding: Violation) -> Claim:
    claim.state, claim.finding = State.BLOCKED, finding
    return claim


def _unbound(claim: Claim, why: str) -> Claim:
    return _blocked(claim, rules.UNBOUND.at(*claim.path, claim=claim.title, why=why))


def _unknown(claim: Claim, kinds: str) -> Claim:
    claim.finding = rules.UNSEEN.at(*claim.path, claim=claim.title, kinds=kinds)
    return claim
