"""PodSecurity: a Pod meets the level of the Pod Security Standards that its namespace asks for."""

from collections.abc import Iterator

from kubeverdict.admission.plugins.pod_security import baseline, restricted
from kubeverdict.admission.plugins.pod_security.policy import (
    Policy,
    Subject,
    label_faults,
    policies_of,
)
from kubeverdict.admission.request import Request
from kubeverdict.admission.wording import as_warning
from kubeverdict.findings import Violation
from kubeverdict.models.core_v1 import Pod
from kubeverdict.validators.pods.claims import each_container

_SPEC_AT = {"baseline": baseline.SPEC, "restricted": restricted.SPEC}


def check_pod(request: Request) -> Iterator[Violation]:
    if request.old is not None and _images(request.obj) == _images(request.old):
        return
    enforced, warned = policies_of(request)
    refusals = _faults(request, enforced)
    yield from refusals
    if (warned.level, warned.minor) != (enforced.level, enforced.minor):
        told = {(each.rule, each.path) for each in refusals}
        faults = _faults(request, warned)
        yield from (as_warning(each) for each in faults if (each.rule, each.path) not in told)


def check_labels(request: Request) -> list[Violation]:
    """An update may keep the bad labels that it has."""
    faults = label_faults(request.obj)
    return [] if request.old is not None and faults == label_faults(request.old) else faults


def _faults(request: Request, policy: Policy) -> list[Violation]:
    if policy.level == "privileged":
        return []
    pod, faults = request.obj, []
    subject = Subject(policy, pod.spec, request.context.budget)
    if annotations := pod.metadata.annotations:
        found = baseline.check_annotations(annotations, subject)
        faults += [fault.under("metadata", "annotations") for fault in found]
    found = _SPEC_AT[policy.level](pod.spec, subject)
    return faults + [fault.under("spec") for fault in found]


def _images(pod: Pod) -> list[str]:
    return [container.image for _, container in each_container(pod.spec)]
