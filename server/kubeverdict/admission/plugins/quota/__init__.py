"""ResourceQuota: what an object adds fits into each quota of its namespace."""

from collections.abc import Iterator, Set

from msgspec.structs import replace

from kubeverdict.admission.demand import has_own_resources
from kubeverdict.admission.ledger import NOTHING, Usage
from kubeverdict.admission.ownership import own_pods
from kubeverdict.admission.plugins.quota.accounts import Accounts, is_new
from kubeverdict.admission.plugins.quota.charges import concerns, field_charged, side_and_resource
from kubeverdict.admission.plugins.quota.scopes import is_terminating
from kubeverdict.admission.request import Request
from kubeverdict.admission.wording import with_origin
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import key
from kubeverdict.findings.reasons import FORBIDDEN, REQUIRED
from kubeverdict.findings.rule import AdmissionRule
from kubeverdict.models.core_v1 import PersistentVolumeClaim, Pod, Service
from kubeverdict.validators.pods.claims import each_container

EXCEEDED = AdmissionRule(
    "admission.quota.exceeded",
    FORBIDDEN,
    "the quota {quota!r} has {left} {resource} left ({whole}), and {who} {need}",
    "What an object adds to a quota's `used` stays within its `hard`.",
)
UNSTATED = AdmissionRule(
    "admission.quota.unstated",
    REQUIRED,
    "the quota {quota!r} counts {resource}, so each container has to state it; add it, or give "
    "the namespace a LimitRange with a default",
    "Each container states the cpu and memory that a quota counts.",
)
UNCOUNTED = AdmissionRule(
    "admission.quota.uncounted",
    FORBIDDEN,
    "the quota {quota!r} has no status.used for {resource}; wait until kube-controller-manager "
    "has counted it",
    "A stored quota has counted each resource that an object could be charged.",
)

_MUST_BE_STATED = {
    name: side_and_resource(name)
    for resource in ("cpu", "memory")
    for name in (resource, f"requests.{resource}", f"limits.{resource}")
}


def check(request: Request) -> Iterator[Violation]:
    if not _is_charged(request):
        return
    accounts = Accounts(request, request.holder)
    names = accounts.about(request.obj)
    for name in names:
        quota, bounds = accounts.quotas[name], accounts.bounds[name]
        if (uncounted := bounds.keys() - quota.status.used.keys()) and not is_new(quota):
            yield from _check_counted(request, name, uncounted)
        if isinstance(request.obj, Pod):
            yield from _check_stated(request, name, bounds.keys() & _MUST_BE_STATED.keys())
    # The room for a workload's Pods and claims is judged for all its replicas at once.
    if not (request.by_controller and isinstance(request.obj, Pod | PersistentVolumeClaim)):
        yield from _check_room(request, accounts, names)


def take(request: Request) -> None:
    """For an object that is accepted, so that the rest of its release meets what is left."""
    if (
        request.api
        and request.ledger
        and request.cluster.within("ResourceQuota", request.namespace)
    ):
        accounts = Accounts(request, request.holder)
        accounts.take(accounts.usage_of(request), _held(request, accounts))


def _is_charged(request: Request) -> bool:
    new, old = request.obj, request.old
    if not request.cluster.within("ResourceQuota", request.namespace):
        return False
    if isinstance(old, Pod):
        has_moved = is_terminating(new) != is_terminating(old)
        return has_moved and request.context.release.quota_follows_deadline
    return old is None or isinstance(old, PersistentVolumeClaim | Service)


def _check_room(request: Request, accounts: Accounts, names: list[str]) -> Iterator[Violation]:
    held = _held(request, accounts)
    for entry, amount in sorted(accounts.charges(request, names)):
        if amount > (room := accounts.room(entry, held)) and amount > held[entry]:
            facts = accounts.facts(entry, room - held[entry], amount - held[entry])
            path = field_charged(request.obj, entry[1]) or ("metadata", "name")
            who = "this update adds" if held[entry] else "this needs"
            yield with_origin(EXCEEDED.at(*path, **facts, who=who), request.added)


def _held(request: Request, accounts: Accounts) -> Usage:
    """Though it is judged as a create, an object that the cluster has is counted already."""
    if before := request.old or request.stored:
        return accounts.usage_of(replace(request, obj=before))
    has_pods = own_pods(request.obj, request.namespace, request.before, accounts.budget)
    return accounts.usage_of(request) if has_pods else NOTHING


def _check_counted(request: Request, quota: str, uncounted: Set[str]) -> Iterator[Violation]:
    assert request.api
    for resource in sorted(uncounted):
        if concerns(resource, request.api):
            yield UNCOUNTED.at("metadata", "namespace", quota=quota, resource=resource)


def _check_stated(request: Request, quota: str, resources: Set[str]) -> Iterator[Violation]:
    spec, context = request.obj.spec, request.context
    if not resources or has_own_resources(spec, context.release):
        return
    for path, container in context.budget.over(each_container(spec), len(resources)):
        for resource in sorted(resources):
            side, name = _MUST_BE_STATED[resource]
            if name not in getattr(container.resources, side) and path[0] != "ephemeralContainers":
                here = ("spec", *path, "resources", side, key(name))
                yield UNSTATED.at(*here, quota=quota, resource=resource)
