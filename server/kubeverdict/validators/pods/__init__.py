"""The rules and warnings of Pods, workloads and their fragments. Private."""

from kubeverdict.validators.pods.affinity import check_node_affinity
from kubeverdict.validators.pods.strategies import (
    AFFINITY,
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    NODE_AFFINITY,
    NODE_SELECTOR,
    POD,
    POD_SPEC,
    POD_TEMPLATE_SPEC,
    REPLICA_SET,
    STATEFUL_SET,
)

__all__ = [
    "AFFINITY",
    "CRON_JOB",
    "DAEMON_SET",
    "DEPLOYMENT",
    "JOB",
    "NODE_AFFINITY",
    "NODE_SELECTOR",
    "POD",
    "POD_SPEC",
    "POD_TEMPLATE_SPEC",
    "REPLICA_SET",
    "STATEFUL_SET",
    "check_node_affinity",
]
