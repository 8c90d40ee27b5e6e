"""The annotations that kube-apiserver reads on a Pod or a template."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import key, pointer_only, renamed
from kubeverdict.findings.reasons import FORBIDDEN, INVALID
from kubeverdict.models.core_v1 import PodSpec, Toleration
from kubeverdict.releases.annotations import MIRROR
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.claims import containers_of
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.tolerations import check_toleration
from kubeverdict.values.integers import parse_integer

DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations"
POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/"
APP_ARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/"

MIRROR_UNBOUND = Rule(
    "pod.annotation.mirror",
    INVALID,
    "marks a kubelet's mirror Pod, which has a nodeName; set nodeName, or remove the annotation",
    "A mirror Pod has a nodeName.",
)
DELETION_COST_FORMAT = Rule(
    "pod.annotation.deletion_cost",
    INVALID,
    "must be a whole number from -2147483648 to 2147483647 with no '+' or leading zero, "
    "not {value!r}",
    "A pod-deletion-cost is a 32-bit integer.",
)
TOLERATIONS_FORMAT = Rule(
    "pod.annotation.tolerations",
    INVALID,
    f"{_TOLERATIONS} must hold a JSON list of tolerations; remove it, and use spec.tolerations",
    "The obsolete tolerations annotation holds a JSON list of tolerations.",
)
SECCOMP_PROFILE = Rule(
    "pod.annotation.seccomp",
    INVALID,
    "must be runtime/default, docker/default, unconfined, or localhost/ and a relative path "
    "without '..', not {value!r}",
    "A seccomp annotation names a profile.",
)
APP_ARMOR_PROFILE = Rule(
    "pod.annotation.app_armor.profile",
    INVALID,
    "must be runtime/default, unconfined, or localhost/ and a profile's name, not {value!r}",
    "An AppArmor annotation names a profile, or is empty.",
)
APP_ARMOR_CONTAINER = Rule(
    "pod.annotation.app_armor.container",
    INVALID,
    "the pod has no container {name!r}; end the key with the name of one",
    "An AppArmor annotation names one of the pod's containers.",
)
FIXED = Rule(
    "pod.update.annotation",
    FORBIDDEN,
    "cannot be added, changed or removed once the Pod exists; restore it, or create a new Pod",
    "An update keeps a Pod's mirror and AppArmor annotations.",
)


def check_pod_annotations(
    annotations: Mapping[str, str], spec: PodSpec, context: PodContext
) -> Iterator[Violation]:
    """Paths start inside the annotations."""
    containers: set[str] | None = None
    for name in sorted(name for name in annotations if "kubernetes.io/" in name):
        value = annotations[name]
        if name == MIRROR and not spec.node_name:
            yield MIRROR_UNBOUND.at(key(name))
        elif name == DELETION_COST and context.deletion_cost and not is_deletion_cost(value):
            yield DELETION_COST_FORMAT.at(key(name), value=value)
        elif name == _TOLERATIONS and value:
            yield from _check_tolerations(value, context)
        elif name == POD_SECCOMP or name.startswith(SECCOMP_PREFIX):
            if not _is_seccomp_profile(value):
                yield SECCOMP_PROFILE.at(name, value=value)
        elif name.startswith(APP_ARMOR_PREFIX):
            if containers is None:
                containers = _container_names(spec)
            if (container := name.removeprefix(APP_ARMOR_PREFIX)) not in containers:
                yield APP_ARMOR_CONTAINER.at(key(name), name=container)
            if not _is_app_armor_profile(value):
                yield APP_ARMOR_PROFILE.at(key(name), value=value)


def check_annotations_kept(new: Mapping[str, str], old: Mapping[str, str]) -> Iterator[Violation]:
    for name in sorted({*new, *old}):
        is_fixed = name == MIRROR or name.startswith(APP_ARMOR_PREFIX)
        if is_fixed and new.get(name) != old.get(name):
            yield FIXED.at("metadata", "annotations", key(name))


def is_deletion_cost(value: str) -> bool:
    return value == "0" or (value[:1] not in "+0" and parse_integer(value, bits=32) is not None)


def _is_seccomp_profile(value: str) -> bool:
    if value.startswith("localhost/"):
        path = value.removeprefix("localhost/")
        return not path.startswith("/") and ".." not in path.split("/")
    return value in ("runtime/default", "docker/default", "unconfined")


def _is_app_armor_profile(value: str) -> bool:
    return value in ("", "runtime/default", "unconfined") or value.startswith("localhost/")


def _container_names(spec: PodSpec) -> set[str]:
    return {container.name for _, containers in containers_of(spec) for container in containers}


def _check_tolerations(text: str, context: Context) -> Iterator[Violation]:
    try:
        tolerations = [_toleration(entry) for entry in _or_empty(orjson.loads(text), list)]
    except (TypeError, ValueError):
        yield TOLERATIONS_FORMAT.at(pointer_only(_TOLERATIONS))
        return
    for index, toleration in enumerate(tolerations):
        for found in check_toleration(toleration, context):
            inside_text = renamed(f"{_TOLERATIONS}[{index}].{found.field}", _TOLERATIONS)
            yield found.rule.at(inside_text, **found.facts)


def _toleration(entry: object) -> Toleration:
    """Go's encoding/json reads this one: it ignores case, nulls and unknown fields."""
    fields = {name.lower(): value for name, value in _or_empty(entry, dict).items()}
    toleration = Toleration(
        **{
            name: _or_empty(fields.get(name), str)
            for name in ("key", "operator", "value", "effect")
        }
    )
    if (seconds := fields.get("tolerationseconds")) is not None:
        toleration.toleration_seconds = _or_empty(seconds, int)
    return toleration


def _or_empty(value: object, expected: type) -> Any:
    if value is None:
        return expected()
    if type(value) is not expected:
        raise TypeError
    return value
