"""StatefulSet."""

from collections.abc import Iterator

from msgspec.structs import replace

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import place_of, pointer_only, spell
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.models import apps_v1
from kubeverdict.models.apps_v1 import StatefulSet, StatefulSetSpec
from kubeverdict.models.core_v1 import PersistentVolumeClaim
from kubeverdict.releases import Release
from kubeverdict.releases.gates import RECREATE_STRATEGY
from kubeverdict.validators.common.checks import dns_label, matching, not_negative, one_of
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.equality import check_fields_immutable, difference, same
from kubeverdict.validators.common.metadata import check_metadata, check_metadata_update
from kubeverdict.validators.common.names import DNS_LABEL
from kubeverdict.validators.common.tables import Table, always
from kubeverdict.validators.common.walking import within
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.controllers import add_claim_volumes
from kubeverdict.validators.pods.ratcheting import needs_ratcheting, ratcheted_context
from kubeverdict.validators.pods.template import check_template, check_template_metadata
from kubeverdict.validators.pods.volumes.claims import CLAIM_SPEC
from kubeverdict.validators.workloads.apps import RUNS_FOR_EVER
from kubeverdict.validators.workloads.rollouts import STATEFUL_SET_STRATEGY
from kubeverdict.validators.workloads.selectors import check_selector

NAME_FORMAT = DNS_LABEL.rule("stateful_set.name.format", "A StatefulSet's name")
SELECTOR_FIXED = Rule(
    "stateful_set.update.selector",
    FORBIDDEN,
    "a StatefulSet's selector cannot be changed; restore it, or delete the StatefulSet "
    "and create it anew",
    "An update keeps a StatefulSet's selector.",
)
SPEC_FIXED = Rule(
    "stateful_set.update.spec",
    FORBIDDEN,
    "{changed} differs from the old StatefulSet's, and cannot be changed; restore it, or delete "
    "the StatefulSet with --cascade=orphan and create it anew{hint}",
    "An update keeps a StatefulSet's serviceName, podManagementPolicy and volumeClaimTemplates.",
)

_HINTS: dict[str | int, str] = {
    "storage": ". To grow the volumes, edit each PersistentVolumeClaim first",
    "revisionHistoryLimit": f". It may change {Release.history_limit_may_change}",
}
_FIXED_FIELDS = ("selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates")
_OWN_FIELDS = Table(
    StatefulSetSpec,
    {
        "replicas minReadySeconds": not_negative,
        "ordinals": Table(apps_v1.StatefulSetOrdinals, {"start": not_negative}),
        "podManagementPolicy": matching(
            lambda policy: policy in ("OrderedReady", "Parallel"), "OrderedReady or Parallel"
        ),
        "updateStrategy": STATEFUL_SET_STRATEGY,
        "persistentVolumeClaimRetentionPolicy": Table(
            apps_v1.StatefulSetPersistentVolumeClaimRetentionPolicy,
            {"whenDeleted whenScaled": one_of("Retain", "Delete")},
        ),
        "template": RUNS_FOR_EVER,
    },
)
# An update cannot change these, so only a create is held to their rules.
_SERVICE_NAME = Table(StatefulSetSpec, {"serviceName": dns_label})
CLAIM_TEMPLATES = Table(
    StatefulSetSpec,
    {"volumeClaimTemplates": Table(PersistentVolumeClaim, {"spec": always(CLAIM_SPEC)})},
)


def check_stateful_set(stateful_set: StatefulSet, context: Context) -> Iterator[Violation]:
    yield from check_metadata(
        stateful_set.metadata, context, namespaced=True, name_rule=NAME_FORMAT
    )
    yield from within("spec", _check_spec(stateful_set.spec, PodContext.of(context)))
    if context.release.service_name_checked:
        yield from within("spec", _SERVICE_NAME(stateful_set.spec, context))
    if context.release.stateful_set_pods_checked:
        yield from within("spec", CLAIM_TEMPLATES(stateful_set.spec, context))


def check_stateful_set_update(
    stateful_set: StatefulSet, old: StatefulSet, context: Context
) -> Iterator[Violation]:
    spec, old_spec = stateful_set.spec, old.spec
    yield from check_metadata_update(stateful_set.metadata, old.metadata, context)
    if needs_ratcheting(_check_spec(spec, PodContext.of(context)), old_spec.template.spec):
        ratcheted = ratcheted_context(old_spec.template, context)
        if old_spec.update_strategy.type == "Recreate":
            ratcheted.release = ratcheted.release.with_gates({RECREATE_STRATEGY: True})
        # These pod specs once went unchecked, so one that is stored with a fault still does.
        was_sound = not any(_check_spec(old_spec, ratcheted))
        yield from within("spec", _check_spec(spec, ratcheted, pod_spec=was_sound))
    if context.release.stateful_set_changes_at_field:
        yield from check_fields_immutable(spec, old_spec, _FIXED_FIELDS, "spec")
        return
    if not same(spec.selector, old_spec.selector):
        yield SELECTOR_FIXED.at("spec", pointer_only("selector"))
    fixed, old_fixed = _fixed_part(spec, context), _fixed_part(old_spec, context)
    if (changed := difference(fixed, old_fixed)) is not None:
        hint = _HINTS.get(place_of(changed)[-1], "")
        facts = {"changed": spell(("spec", *changed)), "hint": hint}
        yield SPEC_FIXED.at("spec", pointer_only(*place_of(changed)), **facts)


def _fixed_part(spec: StatefulSetSpec, context: Context) -> StatefulSetSpec:
    is_free = context.release.history_limit_may_change
    return StatefulSetSpec(
        revision_history_limit=None if is_free else spec.revision_history_limit,
        service_name=spec.service_name,
        pod_management_policy=spec.pod_management_policy,
        volume_claim_templates=spec.volume_claim_templates,
    )


def _check_spec(
    spec: StatefulSetSpec, context: PodContext, *, pod_spec: bool = True
) -> Iterator[Violation]:
    if (yield from check_selector(spec, context)):
        if pod_spec and context.release.stateful_set_pods_checked:
            yield from _check_template(spec, context)
        else:
            yield from within("template", check_template_metadata(spec.template, context))
    yield from _OWN_FIELDS(spec, context)


def _check_template(spec: StatefulSetSpec, context: PodContext) -> Iterator[Violation]:
    """As its Pods will be: with a volume for each claim, and the controller's host names."""
    template = replace(spec.template, spec=replace(spec.template.spec, hostname="", subdomain=""))
    places = add_claim_volumes(template.spec, spec)
    for violation in within("template", check_template(template, context)):
        yield violation.moved(("template", "spec", "volumes"), places)
