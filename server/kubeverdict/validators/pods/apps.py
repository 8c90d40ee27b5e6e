"""The apps/v1 workloads, which differ in small ways over their selectors."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import pointer_only
from kubeverdict.findings.reasons import FORBIDDEN, INVALID, REQUIRED
from kubeverdict.k8s.apps.v1.apps_pb2 import (
    DaemonSet,
    DaemonSetSpec,
    Deployment,
    DeploymentSpec,
    ReplicaSet,
    ReplicaSetSpec,
    StatefulSet,
    StatefulSetSpec,
)
from kubeverdict.matching.labels import is_empty, unmet
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.equality import check_immutable, same
from kubeverdict.validators.common.metadata import (
    NAME_FORMAT,
    check_metadata,
    check_metadata_update,
)
from kubeverdict.validators.common.names import DNS_LABEL
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.label_selector import (
    check_label_selector,
    has_bad_value,
)
from kubeverdict.validators.pods.legacy_annotations import take_legacy_annotation
from kubeverdict.validators.pods.ratcheting import ratcheted_context
from kubeverdict.validators.pods.template import check_template, check_template_metadata

STATEFUL_SET_NAME = DNS_LABEL.rule("stateful_set.name.format", "A StatefulSet's name")
SELECTOR_REQUIRED = Rule(
    "workload.selector.required",
    REQUIRED,
    "is missing; set matchLabels to some of the template's labels",
    "A Deployment, ReplicaSet or StatefulSet has a selector.",
)
SELECTOR_EMPTY = Rule(
    "workload.selector.empty",
    INVALID,
    "would pick every Pod in the namespace; set matchLabels to some of the template's labels",
    "A workload's selector has at least one requirement.",
)
SELECTOR_UNUSABLE = Rule(
    "workload.selector.unusable",
    INVALID,
    "cannot be used, so the template was not judged; correct the selector's other faults first",
    "A Deployment, ReplicaSet or StatefulSet needs a valid selector for its template to be judged.",
)
LABELS_UNSELECTED = Rule(
    "workload.labels.unselected",
    INVALID,
    "no selector picks these labels; add spec.selector, with some of them as its matchLabels",
    "A workload has a selector for its template's labels to match.",
)
LABELS_MISMATCH = Rule(
    "workload.labels.mismatch",
    INVALID,
    "must match spec.selector, but fail {requirement!r}; change the labels or the selector",
    "A template's labels match its workload's selector.",
)
STATEFUL_SET_SELECTOR = Rule(
    "stateful_set.update.selector",
    FORBIDDEN,
    "a StatefulSet's selector cannot be changed; restore it, or delete the StatefulSet "
    "and create it anew",
    "An update keeps a StatefulSet's selector.",
)

Workload = Deployment | ReplicaSet | StatefulSet | DaemonSet
_Spec = DeploymentSpec | ReplicaSetSpec | StatefulSetSpec | DaemonSetSpec


def check_workload(workload: Workload, context: Context) -> Iterator[Violation]:
    name_rule = STATEFUL_SET_NAME if isinstance(workload, StatefulSet) else NAME_FORMAT
    meta, annotation_faults = take_legacy_annotation(workload)
    yield from check_metadata(meta, namespaced=True, name_rule=name_rule)
    yield from annotation_faults
    yield from _check_spec(workload.spec, PodContext.of(context))


def check_workload_update(
    workload: Workload, old: Workload, context: Context
) -> Iterator[Violation]:
    spec, old_spec = workload.spec, old.spec
    meta, annotation_faults = take_legacy_annotation(workload)
    yield from check_metadata_update(meta, old.metadata)
    yield from annotation_faults
    if any(_check_spec(spec, PodContext.of(context))):
        ratcheted = ratcheted_context(old_spec.template, context)
        if isinstance(old, DaemonSet) and has_bad_value(old_spec.selector):
            ratcheted.selector_values = False
        yield from _check_spec(spec, ratcheted)
    yield from check_immutable(spec.selector, old_spec.selector, "spec", "selector")


def check_stateful_set_update(
    stateful_set: StatefulSet, old: StatefulSet, context: Context
) -> Iterator[Violation]:
    spec, old_spec = stateful_set.spec, old.spec
    yield from check_metadata_update(stateful_set.metadata, old.metadata)
    if any(_check_spec(spec, PodContext.of(context))):
        ratcheted = ratcheted_context(old_spec.template, context)
        # These pod specs once went unchecked, so one that is stored with a fault still does.
        yield from _check_spec(spec, ratcheted, pod_spec=not any(_check_spec(old_spec, ratcheted)))
    if not same(spec.selector, old_spec.selector):
        yield STATEFUL_SET_SELECTOR.at("spec", pointer_only("selector"))


def _check_spec(spec: _Spec, context: PodContext, *, pod_spec: bool = True) -> Iterator[Violation]:
    selector, template = spec.selector, spec.template
    is_daemon_set = isinstance(spec, DaemonSetSpec)
    if not spec.HasField("selector"):
        if not is_daemon_set:
            yield SELECTOR_REQUIRED.at("spec", "selector")
        yield LABELS_UNSELECTED.at("spec", "template", "metadata", "labels")
    elif is_empty(selector):
        yield SELECTOR_EMPTY.at("spec", "selector")
    elif any(check_label_selector(selector)):
        label_values = context.selector_values or not is_daemon_set
        for violation in check_label_selector(selector, label_values=label_values):
            yield violation.under("spec", "selector")
        if not is_daemon_set:
            yield SELECTOR_UNUSABLE.at("spec", "selector")
            return
    elif failed := unmet(selector, template.metadata.labels):
        yield LABELS_MISMATCH.at("spec", "template", "metadata", "labels", requirement=failed[0])
    for violation in (check_template if pod_spec else check_template_metadata)(template, context):
        yield violation.under("spec", "template")
