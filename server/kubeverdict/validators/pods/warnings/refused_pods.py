"""A template that kube-apiserver stores, and whose Pods it then refuses."""

from collections.abc import Iterable, Iterator

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import place_of, pointer_only
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodTemplateSpec
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods import label_keys, spec
from kubeverdict.validators.pods.pod import MIRROR_CLAIMS, check_pod

OVERLAP = WarningRule(
    "template.label_keys.overlap",
    INVALID,
    "every Pod will be refused: its label {key!r} is merged into a labelSelector that already "
    "tests it; list the key once in matchLabelKeys, and remove it from labelSelector",
    "A template's matchLabelKeys has a label of its Pods that is also in the labelSelector, "
    "or has it twice.",
)
GATED = WarningRule(
    "template.node_name.gated",
    INVALID,
    "every Pod will be refused, since a Pod with schedulingGates cannot have a nodeName; "
    "remove it, and pick the node with node affinity on metadata.name",
    "A template has both a nodeName and scheduling gates.",
)
REFUSED = WarningRule(
    "template.pod.refused",
    INVALID,
    "every Pod will be refused: {fault}",
    "The Pod made from a template breaks some other rule, such as one that an update was excused.",
)


def warn_refused_pods(
    template: PodTemplateSpec, added_labels: Iterable[str], context: Context
) -> Iterator[Violation]:
    for violation in check_pod(_pod_from(template, added_labels), context):
        rule, path = violation.rule, violation.path
        if rule is label_keys.OVERLAP:
            yield OVERLAP.at(*path[:-1], pointer_only(*place_of(path[-1:])), **violation.facts)
        elif rule is spec.NODE_NAME_GATED:
            yield GATED.at(*path)
        else:
            yield REFUSED.at(
                *(place_of(path) if rule is MIRROR_CLAIMS else path), fault=violation.message
            )


def _pod_from(template: PodTemplateSpec, added_labels: Iterable[str]) -> Pod:
    given, pod = template.metadata, Pod(spec=template.spec)
    meta = pod.metadata
    meta.name = meta.namespace = "any"
    meta.labels.update(dict.fromkeys(added_labels, "any"))
    meta.labels.MergeFrom(given.labels)
    meta.annotations.MergeFrom(given.annotations)
    meta.finalizers.extend(given.finalizers)
    return pod
