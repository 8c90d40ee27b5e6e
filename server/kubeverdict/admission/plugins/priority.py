"""Priority: a Pod gets the priority and the preemption policy of its class."""

from collections.abc import Iterator

from kubeverdict.admission.request import Request
from kubeverdict.findings import Violation
from kubeverdict.findings.reasons import FORBIDDEN, NOT_FOUND
from kubeverdict.findings.rule import AdmissionRule
from kubeverdict.findings.wording import did_you_mean, quote
from kubeverdict.models.scheduling_v1 import PriorityClass
from kubeverdict.validators.common.metadata import was_stored

MISSING = AdmissionRule(
    "admission.priority.missing",
    NOT_FOUND,
    "the cluster has no PriorityClass {name!r}{advice}",
    "A Pod's PriorityClass exists.",
)
STATED = AdmissionRule(
    "admission.priority.stated",
    FORBIDDEN,
    "is {stated}, but {source} gives {given}; remove it, and choose by priorityClassName",
    "A Pod's priority and preemptionPolicy, if it states them, are those of its class.",
)
SECOND_DEFAULT = AdmissionRule(
    "admission.priority.second_default",
    FORBIDDEN,
    "the PriorityClass {other!r} is the default already; take globalDefault from one of them",
    "Only one PriorityClass has globalDefault.",
)

_PREEMPTS = "PreemptLowerPriority"
_BUILT_IN = {
    "system-cluster-critical": PriorityClass(value=2_000_000_000),
    "system-node-critical": PriorityClass(value=2_000_001_000),
}


def admit(request: Request) -> Iterator[Violation]:
    spec = request.obj.spec
    if request.old is not None:
        if was_stored(request.old.metadata):
            stored = request.old.spec
            spec.priority = stored.priority if spec.priority is None else spec.priority
            if spec.preemption_policy is None:
                spec.preemption_policy = stored.preemption_policy
        return
    name = spec.priority_class_name = spec.priority_class_name or _default_name(request)
    found = request.find("PriorityClass", name)
    is_known = found or request.cluster.lists("PriorityClass")
    if not (found := found or _BUILT_IN.get(name)):
        if not is_known:
            return
        if name:
            advice = did_you_mean(name, _BUILT_IN) or request.advice("PriorityClass", name)
            yield MISSING.at("spec", "priorityClassName", name=name, advice=advice)
            return
    value, policy = (found.value, found.preemption_policy or _PREEMPTS) if found else (0, _PREEMPTS)
    source = f"the PriorityClass {quote(name)}" if name else "having no class"
    for field, stated, given in (
        ("priority", spec.priority, value),
        ("preemptionPolicy", spec.preemption_policy, policy),
    ):
        if is_known and stated not in (None, given):
            yield STATED.at("spec", field, stated=stated, source=source, given=given)
    spec.priority = value if spec.priority is None else spec.priority
    spec.preemption_policy = policy if spec.preemption_policy is None else spec.preemption_policy


def check_one_default(request: Request) -> Iterator[Violation]:
    other = _default_name(request) if request.obj.global_default else ""
    if other not in ("", request.obj.metadata.name):
        yield SECOND_DEFAULT.at("globalDefault", other=other)


def _default_name(request: Request) -> str:
    """Of several, the lowest counts."""
    classes = request.every("PriorityClass")
    defaults = [(each.value, name) for name, each in classes if each.global_default]
    return min(defaults)[1] if defaults else ""
