"""A Pod, on its creation and in an update."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import SpeltStep
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models.base import clone
from kubeverdict.models.core_v1 import Pod, PodSpec
from kubeverdict.releases.annotations import MIRROR
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.metadata import (
    check_metadata,
    check_metadata_update,
    check_names,
)
from kubeverdict.validators.common.walking import within
from kubeverdict.validators.pods.annotations import (
    check_annotations_kept,
    check_pod_annotations,
)
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.pod_changes import check_spec_changes, stored_spec
from kubeverdict.validators.pods.profile_annotations import (
    added_annotations,
    check_profiles_agree,
    copy_app_armor_to_fields,
)
from kubeverdict.validators.pods.ratcheting import needs_ratcheting, ratcheted_context
from kubeverdict.validators.pods.spec import check_new_pod_spec, check_spec

MIRROR_CLAIMS = Rule(
    "pod.claim.mirror",
    FORBIDDEN,
    f"a mirror Pod cannot use claims; remove resourceClaims, or the annotation {MIRROR}",
    "A mirror Pod has no resourceClaims.",
)

_NAMELESS_CLAIMS = SpeltStep("[]", ("spec", "resourceClaims"))  # kube-apiserver names no field.


def check_pod(pod: Pod, context: Context) -> Iterator[Violation]:
    if added := added_annotations(pod, context):
        pod = clone(pod)  # They are not the author's, and must not set off a warning.
        pod.metadata.annotations = {**pod.metadata.annotations, **added}
        copy_app_armor_to_fields(pod, context)  # For a later container of the same name.
    meta = pod.metadata
    yield from check_metadata(meta, context, namespaced=True)
    yield from _check_body(
        pod, check_new_pod_spec, PodContext.of(context, merged_labels=meta.labels)
    )
    if annotations := meta.annotations:
        yield from within("spec", check_profiles_agree(annotations, pod.spec))


def check_pod_update(pod: Pod, old: Pod, context: Context) -> Iterator[Violation]:
    meta, old_meta = pod.metadata, old.metadata
    yield from check_metadata_update(meta, old_meta, context)
    yield from check_names(meta, namespaced=True)
    yield from check_annotations_kept(meta.annotations, old_meta.annotations)
    if needs_ratcheting(_check_body(pod, check_spec, PodContext.of(context)), old.spec):
        yield from _check_body(pod, check_spec, ratcheted_context(old, context))
    yield from check_spec_changes(pod.spec, stored_spec(old, context), context)


def _check_body(
    pod: Pod, check: Callable[[PodSpec, PodContext], Iterator[Violation]], context: PodContext
) -> Iterator[Violation]:
    spec, context = pod.spec, replace(context, is_pod=True, pod_name=pod.metadata.name)
    if annotations := pod.metadata.annotations:
        for violation in check_pod_annotations(annotations, spec, context):
            yield violation.under("metadata", "annotations")
        if MIRROR in annotations and spec.resource_claims and context.release.mirror_claims_refused:
            yield MIRROR_CLAIMS.at(_NAMELESS_CLAIMS)
            context = replace(context, mirror=True)
    for violation in check(spec, context):
        yield violation.under("spec")
