"""Which objects a quota with scopes is about."""

from collections.abc import Iterator
from typing import Any

from kubeverdict.matching.labels import Requirement
from kubeverdict.models.core_v1 import PersistentVolumeClaim, Pod, ResourceQuota
from kubeverdict.releases.gates import POD_LEVEL_RESOURCES, VOLUME_ATTRIBUTES_CLASS
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.affinity import peer_terms
from kubeverdict.validators.pods.claims import each_container
from kubeverdict.values.quantities import in_thousandths


def is_in_scope(obj: Any, quota: ResourceQuota, context: Context) -> bool:
    for scope in _scopes(quota):
        context.budget.spend(1 + len(scope.values))
        if isinstance(obj, Pod):
            context.budget.spend(len(each_container(obj.spec)))
            holds = _holds_for_pod(scope, obj, context)
        else:
            is_scoped = (
                isinstance(obj, PersistentVolumeClaim)
                and VOLUME_ATTRIBUTES_CLASS in context.release.gates
            )
            holds = is_scoped and _holds_for_claim(scope, obj)
        if not holds:
            return False
    return True


def is_terminating(pod: Pod) -> bool:
    return pod.spec.active_deadline_seconds is not None


def _scopes(quota: ResourceQuota) -> Iterator[Requirement]:
    for name in quota.spec.scopes:
        yield Requirement(name, "Exists", ())
    for each in quota.spec.scope_selector.match_expressions:
        yield Requirement(each.scope_name, each.operator, each.values)


def _holds_for_pod(scope: Requirement, pod: Pod, context: Context) -> bool:
    is_plain = not scope.key.startswith("Not")
    match scope.key:
        case "Terminating" | "NotTerminating":
            return is_terminating(pod) == is_plain
        case "BestEffort" | "NotBestEffort":
            return _is_best_effort(pod, context) == is_plain
        case "PriorityClass":
            return scope.admits(pod.spec.priority_class_name or None)
        case "CrossNamespacePodAffinity":
            terms = (term for term, _, _ in peer_terms(pod.spec.affinity, context))
            return any(term.namespaces or term.namespace_selector for term in terms)
    return False


def _is_best_effort(pod: Pod, context: Context) -> bool:
    spec = pod.spec
    holders: list[Any] = [each for _, each in each_container(spec)]
    if spec.resources and POD_LEVEL_RESOURCES in context.release.gates:  # Even if it is empty.
        holders = [spec]
    return not any(
        in_thousandths(quantities.get(name, "0")) > 0
        for each in holders
        for quantities in (each.resources.requests, each.resources.limits)
        for name in ("cpu", "memory")
    )


def _holds_for_claim(scope: Requirement, claim: PersistentVolumeClaim) -> bool:
    names = {
        claim.spec.volume_attributes_class_name,
        claim.status.current_volume_attributes_class_name,
        claim.status.modify_volume_status.target_volume_attributes_class_name,
    }
    named: list[str | None] = [name for name in names if name]
    return scope.key == "VolumeAttributesClass" and any(map(scope.admits, named or [None]))
