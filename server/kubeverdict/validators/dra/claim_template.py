"""ResourceClaimTemplate."""

from collections.abc import Iterator
from functools import partial

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import renamed
from kubeverdict.findings.reasons import FORBIDDEN
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.k8s.resource.v1.claim_pb2 import ResourceClaimTemplate, ResourceClaimTemplateSpec
from kubeverdict.validators.common.equality import check_immutable
from kubeverdict.validators.common.labels import check_annotations, check_labels
from kubeverdict.validators.common.metadata import (
    check_metadata,
    check_metadata_update,
    check_names,
)
from kubeverdict.validators.common.release import Release
from kubeverdict.validators.common.strategy import Scope, Strategy
from kubeverdict.validators.dra.claim_spec import check_device_claim
from kubeverdict.validators.dra.defaults import default_claim_template
from kubeverdict.validators.dra.gates import claim_template_uses, drop_gated_fields
from kubeverdict.validators.dra.warnings import warn_about_claim

METADATA_FORBIDDEN = Rule(
    "claim_template.metadata.forbidden",
    FORBIDDEN,
    "cannot be set for the claims of a template; keep only labels and annotations here",
    "The metadata that a template gives its claims has only labels and annotations.",
)


def _validate(template: ResourceClaimTemplate, release: Release) -> Iterator[Violation]:
    yield from check_metadata(template.metadata, namespaced=True)
    yield from _check_spec(template.spec, release, stored=False)


def _validate_update(
    template: ResourceClaimTemplate, old: ResourceClaimTemplate, release: Release
) -> Iterator[Violation]:
    yield from check_names(template.metadata, namespaced=True)
    yield from check_metadata_update(template.metadata, old.metadata)
    yield from check_immutable(template.spec, old.spec, "spec")
    yield from _check_spec(template.spec, release, stored=True)


def _check_spec(
    spec: ResourceClaimTemplateSpec, release: Release, *, stored: bool
) -> Iterator[Violation]:
    if spec.HasField("metadata"):
        for violation in _check_claim_metadata(spec.metadata):
            yield violation.under("spec", "metadata")
    for violation in check_device_claim(spec.spec.devices, release, stored=stored):
        yield violation.under("spec", "spec", "devices")


def _check_claim_metadata(metadata: ObjectMeta) -> Iterator[Violation]:
    for field, value in metadata.ListFields():
        match field.json_name:
            case "labels":
                yield from check_labels(value, "labels")
            case "annotations":
                yield from check_annotations(value, "annotations")
            case "creationTimestamp" if not value.ByteSize():
                pass  # Go writes this one even when it is unset.
            case "uid":
                yield METADATA_FORBIDDEN.at(renamed("uID", "uid"))
            case name:
                yield METADATA_FORBIDDEN.at(name)


def _warn(
    template: ResourceClaimTemplate, old: ResourceClaimTemplate | None, release: Release
) -> Iterator[Violation]:
    devices = template.spec.spec.devices
    for warning in warn_about_claim(devices, template.metadata, release, created=old is None):
        yield warning.under("spec", "spec", "devices")


CLAIM_TEMPLATE = Strategy(
    scope=Scope.NAMESPACED,
    default=default_claim_template,
    prepare=partial(drop_gated_fields, claim_template_uses),
    validate=_validate,
    validate_update=_validate_update,
    warn=_warn,
)
