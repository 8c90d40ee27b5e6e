"""The level `restricted`: what it adds to `baseline`."""

from collections.abc import Iterator

from kubeverdict.admission.plugins.pod_security import baseline
from kubeverdict.admission.plugins.pod_security.policy import Subject, rule
from kubeverdict.findings import Violation
from kubeverdict.findings.wording import either
from kubeverdict.models import core_v1
from kubeverdict.models.schema import fields_of
from kubeverdict.validators.common.tables import INLINED, Check, Rows, Table, always
from kubeverdict.validators.pods.claims import each_container

_VOLUMES = (
    *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
)
_ESCALATION_SINCE = 8
_CAPABILITIES_SINCE = 22
_USER_SINCE = 23
_WINDOWS_EXEMPT_SINCE = 25
_TO_POD = "add it to the Pod's securityContext, or to that of each container"

ESCALATION = rule(
    "allow_privilege_escalation",
    "needs allowPrivilegeEscalation: false in each container's securityContext",
    "Restricted, from v1.8: each container forbids privilege escalation.",
)
CAPABILITIES = rule(
    "capabilities_restricted",
    "{demand}",
    "Restricted, from v1.22: each container drops ALL, and adds at most NET_BIND_SERVICE.",
)
VOLUMES = rule(
    "restricted_volumes",
    f"forbids {{source}} volumes; use {either(_VOLUMES)}",
    "Restricted: a Pod's volumes do not come straight from a host or a storage system.",
)
NON_ROOT = rule(
    "run_as_non_root",
    "needs runAsNonRoot: true; {advice}",
    "Restricted: runAsNonRoot is true for each container, and false nowhere.",
)
USER = rule(
    "run_as_user",
    "forbids the user 0; use another, such as 1000",
    "Restricted, from v1.23: runAsUser is 0 nowhere.",
)
SECCOMP = rule(
    "seccomp_profile_restricted",
    "needs seccompProfile: {{type: RuntimeDefault}}, or a Localhost one; {advice}",
    "Restricted, from v1.19: each container has a seccomp profile, and none is Unconfined.",
)


def _applies(pod: Subject, since: int) -> bool:
    """For a check on a field that only Linux has."""
    is_exempt = pod.spec.os.name == "windows" and pod.policy.minor >= _WINDOWS_EXEMPT_SINCE
    return pod.policy.minor >= since and not is_exempt


def _escalation(context: core_v1.SecurityContext, pod: Subject) -> Iterator[Violation]:
    if context.allow_privilege_escalation is not False and _applies(pod, _ESCALATION_SINCE):
        yield pod.breaks(ESCALATION, "allowPrivilegeEscalation")


def _capabilities(capabilities: core_v1.Capabilities, pod: Subject) -> Iterator[Violation]:
    if pod.policy.minor < _CAPABILITIES_SINCE:
        yield from baseline.check_capabilities(capabilities, pod)
    elif _applies(pod, _CAPABILITIES_SINCE):
        if "ALL" not in capabilities.drop:
            demand = "needs capabilities: {drop: [ALL]} in each container's securityContext"
            yield pod.breaks(CAPABILITIES, "drop", demand=demand)
        for index, name in enumerate(capabilities.add):
            if name != "NET_BIND_SERVICE":
                demand = "lets a container add only NET_BIND_SERVICE; remove this"
                yield pod.breaks(CAPABILITIES, "add", index, demand=demand)


def _non_root(is_asked: bool, pod: Subject) -> Iterator[Violation]:
    if not (is_asked or baseline.is_root_harmless(pod)):
        yield pod.breaks(NON_ROOT, advice="change it")


def _user(user: int, pod: Subject) -> Iterator[Violation]:
    if user == 0 and pod.policy.minor >= _USER_SINCE and not baseline.is_root_harmless(pod):
        yield pod.breaks(USER)


def _seccomp(profile: core_v1.SeccompProfile, pod: Subject) -> Iterator[Violation]:
    if profile.type == "Unconfined" and _applies(pod, baseline.SECCOMP_FIELDS_SINCE):
        yield pod.breaks(SECCOMP, "type", advice="change it")


def _inherited(spec: core_v1.PodSpec, pod: Subject) -> Iterator[Violation]:
    """What the Pod leaves out, each of its containers has to state."""
    own = spec.security_context
    is_open = own.run_as_non_root is None and not baseline.is_root_harmless(pod)
    if is_open and any(each.run_as_non_root is None for each in _of_containers(pod)):
        yield pod.breaks(NON_ROOT, "securityContext", "runAsNonRoot", advice=_TO_POD)
    is_open = not own.seccomp_profile and _applies(pod, baseline.SECCOMP_FIELDS_SINCE)
    if is_open and not all(each.seccomp_profile for each in _of_containers(pod)):
        yield pod.breaks(SECCOMP, "securityContext", "seccompProfile", advice=_TO_POD)


def _of_containers(pod: Subject) -> Iterator[core_v1.SecurityContext]:
    return (each.security_context for _, each in each_container(pod.spec))


def _forbidden_source(source: str) -> Check:
    return lambda _, pod: (pod.breaks(VOLUMES, source=source),)


_OF_BOTH: Rows = {"runAsNonRoot": _non_root, "runAsUser": _user, "seccompProfile": _seccomp}
_POD_CONTEXT = baseline.POD_CONTEXT.adapted(core_v1.PodSecurityContext, _OF_BOTH)
_CONTAINER_CONTEXT = baseline.CONTAINER_CONTEXT.adapted(
    core_v1.SecurityContext,
    {**_OF_BOTH, INLINED: _escalation, "capabilities": always(_capabilities)},
)
_OTHER_SOURCES = [name for name in fields_of(core_v1.Volume) if name not in ("name", *_VOLUMES)]
SPEC = baseline.SPEC.adapted(
    core_v1.PodSpec,
    {
        "containers initContainers ephemeralContainers": baseline.CONTAINER.adapted(
            core_v1.Container, {"securityContext": always(_CONTAINER_CONTEXT)}
        ),
        "securityContext": _POD_CONTEXT,
        "volumes": Table(
            core_v1.Volume, {name: _forbidden_source(name) for name in _OTHER_SOURCES}
        ),
    },
    _inherited,
)
