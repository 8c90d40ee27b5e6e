"""Annotations that Kubernetes once obeyed."""

from collections.abc import Iterator, Mapping

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import key
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.core.v1.pod_pb2 import PodSpec
from kubeverdict.validators.pods.annotations import APP_ARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX
from kubeverdict.validators.pods.claims import each_container

OBSOLETE = WarningRule(
    "pod.annotation.obsolete",
    INVALID,
    "is {state}; set {field} instead",
    "A pod has an annotation that a field has replaced, without that field.",
)

_REPLACED = {
    "scheduler.alpha.kubernetes.io/critical-pod": "priorityClassName",
    "security.alpha.kubernetes.io/sysctls": "securityContext.sysctls",
    "security.alpha.kubernetes.io/unsafe-sysctls": "securityContext.sysctls",
}


def warn_annotations(
    annotations: Mapping[str, str], spec: PodSpec, *, is_template: bool
) -> Iterator[Violation]:
    if not annotations:
        return
    replaced = dict(_REPLACED)
    if not spec.security_context.HasField("seccomp_profile"):
        replaced[POD_SECCOMP] = "securityContext.seccompProfile"
    for _, container in each_container(spec):
        security = container.security_context
        if not security.HasField("seccomp_profile"):
            replaced[SECCOMP_PREFIX + container.name] = (
                "the container's securityContext.seccompProfile"
            )
        # A new Pod has had its annotation copied into the field.
        if not (is_template and security.HasField("app_armor_profile")):
            replaced[APP_ARMOR_PREFIX + container.name] = (
                "the container's securityContext.appArmorProfile"
            )
    for name in sorted(replaced.keys() & set(annotations)):
        state = "deprecated" if name.startswith(APP_ARMOR_PREFIX) else "no longer obeyed"
        yield OBSOLETE.at("metadata", "annotations", key(name), state=state, field=replaced[name])
