"""When a container is restarted: after it exits, and when it is resized."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import pointer_only
from kubeverdict.findings.reasons import DUPLICATE, INVALID, TOO_LONG
from kubeverdict.k8s.core.v1 import container_pb2 as k8s
from kubeverdict.k8s.core.v1.pod_pb2 import Container
from kubeverdict.releases.gates import IN_PLACE_RESIZE
from kubeverdict.validators.common.checks import (
    FIELD_CONFLICT,
    FIELD_FORBIDDEN,
    FIELD_NEEDED,
    one_of,
    required_choice,
)
from kubeverdict.validators.common.limits import check_unique
from kubeverdict.validators.common.tables import Row, Table, always, required
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.resource_totals import is_sidecar

RULES_LIMIT = Rule(
    "container.restart_rules.limit",
    TOO_LONG,
    "has {count:,} entries, and the limit is {limit}; merge some",
    "A container has at most 20 restart rules, each with at most 255 exit codes.",
)
RESIZE_UNIQUE = Rule(
    "container.resize.unique",
    DUPLICATE,
    "{value!r} already has policy {first}; remove one of them",
    "A container has one resize policy for each resource.",
)
RESIZE_INIT = Rule(
    "container.resize.init",
    INVALID,
    "cannot be set for an init container, unless the gate {gate} is on; remove it",
    "An init container has no resize policy, where that is not allowed yet.",
)

_MOST_RULES, _MOST_EXIT_CODES = 20, 255


def _check_code_count(codes: k8s.ContainerRestartRuleOnExitCodes, _: object) -> Iterator[Violation]:
    if (count := len(codes.values)) > _MOST_EXIT_CODES:
        yield RULES_LIMIT.at("values", count=count, limit=_MOST_EXIT_CODES)


def _check_rule_count(container: Container, _: PodContext) -> Iterator[Violation]:
    if (count := len(container.restart_policy_rules)) > _MOST_RULES:
        yield RULES_LIMIT.at("restartPolicyRules", count=count, limit=_MOST_RULES)


_EXIT_CODES = Table(
    k8s.ContainerRestartRuleOnExitCodes,
    {"operator": always(one_of("In", "NotIn"))},
    _check_code_count,
)
_RULE = Table(
    k8s.ContainerRestartRule,
    {
        "action": always(one_of("Restart")),
        "exitCodes": required("say which exit codes the rule is for", _EXIT_CODES),
    },
)
_RESTARTS = Table(
    Container,
    {"restartPolicy": one_of("Always", "OnFailure", "Never"), "restartPolicyRules": _RULE},
    _check_rule_count,
)


def check_restarts(container: Container, context: PodContext) -> Iterator[Violation]:
    if container.HasField("restart_policy"):
        yield from _RESTARTS(container, context)
    elif container.restart_policy_rules:
        advice = "write Always, OnFailure or Never"
        yield FIELD_NEEDED.at("restartPolicy", when="beside restartPolicyRules", advice=advice)
        yield from _RESTARTS(container, context)


def check_init_restarts(container: Container, context: PodContext) -> Iterator[Violation]:
    if is_sidecar(container) and container.restart_policy_rules:
        advice = "remove it, since a sidecar is always restarted"
        yield FIELD_FORBIDDEN.at("restartPolicyRules", when="for a sidecar", advice=advice)
    elif container.HasField("restart_policy"):
        yield from _RESTARTS(container, context)
    if container.resize_policy and IN_PLACE_RESIZE not in context.release.gates:
        yield RESIZE_INIT.at("resizePolicy", gate=IN_PLACE_RESIZE)


def _check_may_restart(
    policy: k8s.ContainerResizePolicy, context: PodContext
) -> Iterator[Violation]:
    if context.spec.restart_policy == "Never" and policy.restart_policy != "NotRequired":
        when = "to restart the container of a pod whose restartPolicy is Never"
        yield FIELD_CONFLICT.at(
            pointer_only("restartPolicy"), when=when, advice="write NotRequired"
        )


# kube-apiserver reports all of these on the list.
RESIZE_POLICY = Table(
    k8s.ContainerResizePolicy,
    {
        name: Row(required_choice(*choices), always=True, spelling=pointer_only(name))
        for name, choices in (
            ("resourceName", ("cpu", "memory")),
            ("restartPolicy", ("NotRequired", "RestartContainer")),
        )
    },
    _check_may_restart,
)


def check_resized_resources(container: Container, _: PodContext) -> Iterator[Violation]:
    names = [policy.resource_name for policy in container.resize_policy]
    return check_unique(RESIZE_UNIQUE, "resizePolicy", names)
