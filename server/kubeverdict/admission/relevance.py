"""Whether admission could have anything to say. Mostly it has not, and is not even loaded."""

from typing import cast

from kubeverdict.models.apps_v1 import StatefulSet
from kubeverdict.models.core_v1 import Pod, PodSpec
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.affinity import peer_terms
from kubeverdict.validators.pods.claims import each_container
from kubeverdict.validators.pods.controllers import Templated, spec_of, template_of
from kubeverdict.validators.pods.label_keys import Term, could_overlap
from kubeverdict.values.strings import trim_space

NOT_RUN = (
    *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    *("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"),
    *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
)
READ_BY_ADMISSION = (
    *NOT_RUN,
    *("Namespace", "PriorityClass", "RuntimeClass", "StorageClass"),
    *("ResourceQuota", "LimitRange", "ServiceAccount"),
)
"""Each before those that it bears on."""
KINDS_READ = frozenset(READ_BY_ADMISSION)
KINDS_MET = KINDS_READ | {"Node", "PersistentVolumeClaim"}
"""All of a release that can bear on a verdict. The last two tell a quota what is made."""


def may_be_refused(holder: Pod | PodSpec | Templated, context: Context) -> bool:
    """Whether the fields of a new object alone could give admission something to say."""
    if type(holder) is Pod or type(holder) is PodSpec:
        return bool(spec_of(holder)[0].overhead)
    return pod_may_fare_worse(cast(Templated, holder), context)


def pod_may_fare_worse(owner: Templated, context: Context) -> bool:
    """Whether it has a field that is defaulted or judged otherwise in a Pod. Most have none."""
    template = template_of(owner)[0]
    meta, spec = template.metadata, template.spec
    return bool(
        meta.finalizers
        or spec.node_name
        or spec.host_network
        or spec.resources
        or spec.overhead
        or (spec.termination_grace_period_seconds or 0) < 0
        or isinstance(owner, StatefulSet)
        or (meta.annotations and any("kubernetes.io/" in name for name in meta.annotations))
        or any(volume.image or volume.ephemeral for volume in spec.volumes)
        or any(trim_space(each.image) != each.image for _, each in each_container(spec))
        or ((spec.affinity or spec.topology_spread_constraints) and _keys_overlap(spec, context))
    )


def _keys_overlap(spec: PodSpec, context: Context) -> bool:
    terms: list[Term] = [term for term, _, _ in peer_terms(spec.affinity, context)]
    terms += spec.topology_spread_constraints
    return any(could_overlap(term) for term in terms if term.match_label_keys)
