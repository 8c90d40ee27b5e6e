"""The plugins, in kube-apiserver's order."""

from collections.abc import Callable, Iterable
from functools import cache
from types import UnionType
from typing import Literal, NamedTuple

from kubeverdict.admission.plugins import (
    admin_access,
    limit_range,
    namespace,
    pod_security,
    priority,
    quota,
    runtime_class,
    service_account,
    storage_class,
    tolerations,
    webhooks,
)
from kubeverdict.admission.request import Request
from kubeverdict.findings import Violation
from kubeverdict.models.core_v1 import Namespace, PersistentVolumeClaim, Pod
from kubeverdict.models.resource_v1 import ResourceClaim, ResourceClaimTemplate
from kubeverdict.models.scheduling_v1 import PriorityClass

Step = Callable[[Request], Iterable[Violation]]


class Plugin(NamedTuple):
    models: type | UnionType
    change: Step | None = None
    """Runs before validation, and may refuse too."""
    validate: Step | None = None
    """A part of validation that reads the cluster."""
    check: Step | None = None
    """Runs on a valid object."""


PLUGINS = (
    Plugin(object, change=namespace.check_open),
    Plugin(Pod, change=limit_range.add_defaults, check=limit_range.check_pod),
    Plugin(PersistentVolumeClaim, check=limit_range.check_claim),
    Plugin(Pod, change=service_account.admit),
    Plugin(Pod, check=pod_security.check_pod),
    Plugin(Namespace, check=pod_security.check_labels),
    Plugin(Pod, change=priority.admit),
    Plugin(PriorityClass, check=priority.check_one_default),
    Plugin(Pod, change=tolerations.add_defaults),
    Plugin(
        PersistentVolumeClaim, change=storage_class.add_default, check=storage_class.check_growth
    ),
    Plugin(Pod, change=runtime_class.admit, check=runtime_class.check_overhead),
    Plugin(ResourceClaim | ResourceClaimTemplate, validate=admin_access.check_allowed),
    Plugin(object, check=webhooks.name_matching),
    Plugin(object, check=quota.check),
)


def run(stage: Literal["change", "validate", "check"], request: Request) -> list[Violation]:
    model: type = type(request.obj)
    findings: list[Violation] = []
    for step in _steps(model, stage) if request.api else ():
        findings += step(request)
    return findings


@cache
def _steps(model: type, stage: str) -> list[Step]:
    steps = (getattr(plugin, stage) for plugin in PLUGINS if issubclass(model, plugin.models))
    return [step for step in steps if step]
