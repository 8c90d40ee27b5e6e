"""A rolling update that its own anti-affinity blocks."""

import re
from collections.abc import Iterator, Mapping

from kubeverdict.findings import Violation
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.apps.v1.apps_pb2 import DeploymentSpec
from kubeverdict.k8s.core.v1.scheduling_pb2 import PodAffinityTerm
from kubeverdict.k8s.meta.v1.meta_pb2 import IntOrString
from kubeverdict.matching.labels import unmet
from kubeverdict.validators.pods.affinity import HARD
from kubeverdict.validators.pods.warnings.node_labels import HOSTNAME
from kubeverdict.validators.pods.warnings.selectors import stays_in_namespace
from kubeverdict.validators.pods.workloads import TEMPLATE_HASH, is_injected

NO_ROOM = WarningRule(
    "rollout.anti_affinity.no_room",
    INVALID,
    "keeps a new Pod off the nodes of all {replicas} old ones, and maxUnavailable comes to 0, so a "
    "rollout stalls unless a node is spare; set maxUnavailable to 1, "
    f"or add {TEMPLATE_HASH} to matchLabelKeys",
    "A Deployment allows one replica on a node, and starts a new Pod before it stops an old one.",
)

_DEFAULT_PACE = IntOrString(type=1, str_val="25%")
_PERCENTAGE = re.compile(r"([0-9]{1,10})%")


def warn_rollout(spec: DeploymentSpec) -> Iterator[Violation]:
    """Paths start at the template."""
    template = spec.template
    peers = template.spec.affinity.pod_anti_affinity
    terms = peers.required_during_scheduling_ignored_during_execution
    if terms and _only_surges(spec):
        for index, term in enumerate(terms):
            if _repels_old_replicas(term, template.metadata.labels):
                path = ("spec", "affinity", "podAntiAffinity", HARD, index)
                yield NO_ROOM.at(*path, replicas=spec.replicas)


def _only_surges(spec: DeploymentSpec) -> bool:
    replicas, strategy = spec.replicas, spec.strategy
    if replicas < 2 or strategy.type not in ("", "RollingUpdate"):
        return False
    pace = strategy.rolling_update
    down = pace.max_unavailable if pace.HasField("max_unavailable") else _DEFAULT_PACE
    up = pace.max_surge if pace.HasField("max_surge") else _DEFAULT_PACE
    # maxUnavailable is rounded down, and maxSurge up.
    return 0 <= _hundredths(down, replicas) < 100 and _hundredths(up, replicas) > 0


def _hundredths(amount: IntOrString, replicas: int) -> int:
    """Of a Pod; negative for an amount that is not valid."""
    if not amount.type:
        return 100 * amount.int_val
    match = _PERCENTAGE.fullmatch(amount.str_val)
    return int(match[1]) * replicas if match else -1


def _repels_old_replicas(term: PodAffinityTerm, labels: Mapping[str, str]) -> bool:
    selector = term.label_selector
    return (
        term.topology_key == HOSTNAME
        and term.HasField("label_selector")
        and stays_in_namespace(term)
        # Any label that is merged in may be one that changes with each revision.
        and not any(key == TEMPLATE_HASH or key in labels for key in term.match_label_keys)
        and not any(key in labels for key in term.mismatch_label_keys)
        and not any(is_injected(expression.key) for expression in selector.match_expressions)
        and not unmet(selector, labels)
    )
