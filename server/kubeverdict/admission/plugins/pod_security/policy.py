"""A namespace's Pod Security labels, and what the checks share."""

import re

from msgspec import Struct

from kubeverdict.admission.request import Request
from kubeverdict.budget import Budget
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Step, key
from kubeverdict.findings.reasons import FORBIDDEN, INVALID
from kubeverdict.findings.rule import AdmissionRule
from kubeverdict.findings.wording import either, quote
from kubeverdict.models.core_v1 import Namespace, PodSpec
from kubeverdict.releases.versions import minor_of
from kubeverdict.values.names import POD_SECURITY_LEVELS

LABEL = Rule(
    "admission.pod_security.label",
    INVALID,
    "must be {allowed}, not {value!r}",
    "A Namespace's Pod Security labels name a level, and a version such as v1.34 or latest.",
)

_PREFIX = "pod-security.kubernetes.io/"
_ENFORCE, _WARN = _PREFIX + "enforce", _PREFIX + "warn"
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,17})")


class Policy(Struct, frozen=True):
    level: str
    minor: int
    """Of the version of the Standards."""
    namespace: str
    how: str

    def __str__(self) -> str:
        return f"Pod Security {self.level}, which the namespace {quote(self.namespace)} {self.how},"


class Subject(Struct):
    """What a check knows besides its field."""

    policy: Policy
    spec: PodSpec
    budget: Budget

    def breaks(self, rule: Rule, *path: Step, **facts: object) -> Violation:
        return rule.at(*path, policy=self.policy, **facts)


def rule(name: str, template: str, summary: str) -> Rule:
    """`name` is that of upstream's check."""
    return AdmissionRule(
        f"admission.pod_security.{name}", FORBIDDEN, f"{{policy}} {template}", summary
    )


def policies_of(request: Request) -> tuple[Policy, Policy]:
    """The one that is enforced, and the one that is warned of."""
    name, newest = request.namespace, minor_of(request.context.release.version)
    if not (namespace := request.own_namespace):
        assumed = Policy(request.pod_security or "privileged", newest, name, "is taken to enforce")
        return assumed, assumed
    labels = namespace.metadata.labels
    level = labels.get(_ENFORCE, "privileged")
    level = level if level in POD_SECURITY_LEVELS else "restricted"
    minor = _minor(labels.get(f"{_ENFORCE}-version"), newest, newest)
    enforced = Policy(level, minor, name, "enforces")
    level = labels.get(_WARN, level)
    level = level if level in POD_SECURITY_LEVELS else "privileged"
    minor = _minor(labels.get(f"{_WARN}-version"), newest if _WARN in labels else minor, newest)
    return enforced, Policy(level, minor, name, "warns of")


def _minor(version: str | None, if_unstated: int, newest: int) -> int:
    if version is None:
        return if_unstated
    match = _VERSION.fullmatch(version)
    return min(int(match[1]), newest) if match and match[1] else newest


def label_faults(namespace: Namespace) -> list[Violation]:
    labels, faults = namespace.metadata.labels, []
    for mode in ("enforce", "audit", "warn"):
        for label, is_sound, allowed in (
            (_PREFIX + mode, POD_SECURITY_LEVELS.__contains__, either(POD_SECURITY_LEVELS)),
            (f"{_PREFIX}{mode}-version", _VERSION.fullmatch, "latest, or a version such as v1.34"),
        ):
            if label in labels and not is_sound(labels[label]):
                path = ("metadata", "labels", key(label))
                faults.append(LABEL.at(*path, allowed=allowed, value=labels[label]))
    return faults
