"""A device's taints, and the tolerations of a request."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import INVALID, NOT_SUPPORTED, REQUIRED
from kubeverdict.k8s.resource.v1.claim_pb2 import DeviceToleration
from kubeverdict.k8s.resource.v1.slice_pb2 import DeviceTaint
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.limits import most_items
from kubeverdict.validators.common.names import LABEL_VALUE, QUALIFIED_NAME

TAINTS_LIMIT = most_items("device.taints.limit", "A device", 4, "taints", "remove some")
TAINT_KEY = QUALIFIED_NAME.rule("device.taint.key.format", "The key of a device's taint")
TAINT_VALUE = LABEL_VALUE.rule("device.taint.value.format", "The value of a device's taint")
TAINT_EFFECT_REQUIRED = Rule(
    "device.taint.effect.required",
    REQUIRED,
    "is missing; write NoSchedule, or NoExecute to evict the device's users as well",
    "A device's taint has an effect.",
)
TAINT_EFFECT_KNOWN = Rule(
    "device.taint.effect.known",
    NOT_SUPPORTED,
    "must be NoSchedule or NoExecute in Kubernetes {version}, not {effect!r}",
    "The effect of a device's taint is NoSchedule or NoExecute.",
)
TOLERATION_KEY = QUALIFIED_NAME.rule(
    "request.toleration.key.format", "The key of a request's toleration, if it has one,"
)
TOLERATION_VALUE = LABEL_VALUE.rule(
    "request.toleration.value.format", "The value of a request's toleration"
)
TOLERATION_VALUE_WITH_EXISTS = Rule(
    "request.toleration.value.with_exists",
    INVALID,
    "must be omitted with the operator Exists; remove it, or use Equal",
    "A request's toleration with the operator Exists has no value.",
)
TOLERATION_OPERATOR = Rule(
    "request.toleration.operator.known",
    NOT_SUPPORTED,
    "must be Equal or Exists, not {operator!r}",
    "The operator of a request's toleration is Equal or Exists.",
)
TOLERATION_EFFECT = Rule(
    "request.toleration.effect.known",
    NOT_SUPPORTED,
    "must be NoSchedule or NoExecute in Kubernetes {version}, not {effect!r}; "
    "omit it to tolerate both",
    "The effect of a request's toleration, if it has one, is NoSchedule or NoExecute.",
)

_EFFECTS = ("NoSchedule", "NoExecute")


def check_taint(taint: DeviceTaint, context: Context) -> Iterator[Violation]:
    yield from TAINT_KEY.check(taint.key, "key")
    yield from TAINT_VALUE.check(taint.value, "value")
    if not (effect := taint.effect):
        yield TAINT_EFFECT_REQUIRED.at("effect")
    elif effect not in _EFFECTS:
        yield TAINT_EFFECT_KNOWN.at("effect", effect=effect, version=context.release.version)


def check_toleration(toleration: DeviceToleration, context: Context) -> Iterator[Violation]:
    if key := toleration.key:
        yield from TOLERATION_KEY.check(key, "key")
    match toleration.operator:
        case "Equal":
            yield from TOLERATION_VALUE.check(toleration.value, "value")
        case "Exists":
            if toleration.value:
                yield TOLERATION_VALUE_WITH_EXISTS.at("value")
        case operator:
            yield TOLERATION_OPERATOR.at("operator", operator=operator)
    if (effect := toleration.effect) and effect not in _EFFECTS:
        yield TOLERATION_EFFECT.at("effect", effect=effect, version=context.release.version)
