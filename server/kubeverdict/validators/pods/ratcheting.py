"""Ratcheting: an update is excused the kinds of fault that the old object already had.

Some checks are younger than objects that clusters hold. One fault of such a kind in the old object
turns that check off for the whole of the new one.
"""

from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodTemplateSpec
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.node_selector import VALUE_FORMAT
from kubeverdict.validators.pods.affinity import (
    check_node_affinity,
    check_peer_selectors,
    peer_terms,
)
from kubeverdict.validators.pods.annotations import DELETION_COST, is_deletion_cost
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.label_selector import check_label_selector


def ratcheted_context(old: Pod | PodTemplateSpec, context: Context) -> PodContext:
    """Walks all of `old`, so it is worth asking only once there is a fault to excuse."""
    affinity, constraints = old.spec.affinity, old.spec.topology_spread_constraints
    return PodContext.of(
        context,
        node_values=all(
            found.rule is not VALUE_FORMAT for found in check_node_affinity(affinity.node_affinity)
        ),
        selector_values=not any(
            any(check_peer_selectors(term, label_values=True))
            for term, _, _ in peer_terms(affinity)
        ),
        spread_selectors=not any(
            any(check_label_selector(constraint.label_selector)) for constraint in constraints
        ),
        deletion_cost=is_deletion_cost(old.metadata.annotations.get(DELETION_COST, "0")),
    )
