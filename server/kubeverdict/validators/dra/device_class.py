"""DeviceClass."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import INVALID
from kubeverdict.k8s.resource.v1.claim_pb2 import DeviceClass, DeviceClassSpec
from kubeverdict.validators.common.metadata import (
    check_metadata,
    check_metadata_update,
    check_names,
)
from kubeverdict.validators.common.names import QUALIFIED_NAME
from kubeverdict.validators.common.release import Release
from kubeverdict.validators.common.strategy import Findings, Scope, Strategy
from kubeverdict.validators.common.walking import within
from kubeverdict.validators.dra.config import check_class_config
from kubeverdict.validators.dra.gates import class_uses, drop_gated_fields
from kubeverdict.validators.dra.selectors import check_selectors
from kubeverdict.validators.dra.warnings import warn_about_config, warn_about_selectors

EXTENDED_RESOURCE_FORMAT = Rule(
    "device_class.extended_resource.format",
    INVALID,
    "must be a name such as example.com/gpu, not {value!r}; use a lower-case domain of up to 244 "
    "characters that neither ends with kubernetes.io nor starts with 'requests.', then '/' and "
    "up to 63 letters, digits, '-', '_' and '.'",
    "An extendedResourceName is a qualified name, with a domain outside kubernetes.io.",
)

_QUOTA_PREFIX = "requests."


def _prepare(device_class: DeviceClass, old: DeviceClass | None, release: Release) -> Findings:
    device_class.metadata.generation = 1  # Storage counts it, so what was sent is not judged.
    return drop_gated_fields(class_uses, device_class, old, release)


def _validate(device_class: DeviceClass, release: Release) -> Iterator[Violation]:
    yield from check_metadata(device_class.metadata, namespaced=False)
    yield from within("spec", _check_spec(device_class.spec, release, stored=False))


def _validate_update(
    device_class: DeviceClass, old: DeviceClass, release: Release
) -> Iterator[Violation]:
    yield from check_names(device_class.metadata, namespaced=False)
    yield from check_metadata_update(device_class.metadata, old.metadata)
    stored = device_class.spec.selectors == old.spec.selectors
    yield from within("spec", _check_spec(device_class.spec, release, stored=stored))


def _check_spec(spec: DeviceClassSpec, release: Release, *, stored: bool) -> Iterator[Violation]:
    yield from check_selectors(spec.selectors, release, stored)
    if config := spec.config:
        yield from check_class_config(config)
    if spec.HasField("extended_resource_name"):
        name = spec.extended_resource_name
        if not _is_extended_resource(name):
            yield EXTENDED_RESOURCE_FORMAT.at("extendedResourceName", value=name)


def _is_extended_resource(name: str) -> bool:
    """It must still be a qualified name with the prefix that a ResourceQuota gives it."""
    if "/" not in name or "kubernetes.io/" in name or name.startswith(_QUOTA_PREFIX):
        return False
    return bool(QUALIFIED_NAME.matches(_QUOTA_PREFIX + name))


def _warn(
    device_class: DeviceClass, _: DeviceClass | None, release: Release
) -> Iterator[Violation]:
    spec = device_class.spec
    yield from within("spec", warn_about_selectors(spec.selectors, release))
    yield from within("spec", warn_about_config(spec.config))


DEVICE_CLASS = Strategy(
    scope=Scope.CLUSTER,
    prepare=_prepare,
    validate=_validate,
    validate_update=_validate_update,
    warn=_warn,
)
