"""What kube-apiserver fills into a pod spec, a volume claim or a PersistentVolume."""

from decimal import Decimal

from kubeverdict.models import core_v1
from kubeverdict.models.base import Quantity
from kubeverdict.models.core_v1 import Container, PodSpec, ResourceRequirements
from kubeverdict.models.search import FieldSearch
from kubeverdict.releases import Release
from kubeverdict.releases.gates import (
    HTTP2_PROBES,
    IMAGE_VOLUME,
    POD_LEVEL_DEFAULTS,
    POD_LEVEL_RESOURCES,
)
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.defaults import Defaults
from kubeverdict.validators.common.resources import rounded
from kubeverdict.validators.pods.resource_totals import (
    is_pod_level,
    total_of,
)
from kubeverdict.values.images import pulls_latest
from kubeverdict.values.names import HUGE_PAGES
from kubeverdict.values.quantities import amount_of


def _pull_policy(image: str) -> str:
    return "Always" if pulls_latest(image) else "IfNotPresent"


def _default_resources(
    resources: ResourceRequirements | core_v1.VolumeResourceRequirements,
) -> None:
    resources.limits, resources.requests = rounded(resources.limits), rounded(resources.requests)


def _default_claim_status(status: core_v1.PersistentVolumeClaimStatus) -> None:
    status.capacity = rounded(status.capacity)
    status.allocated_resources = rounded(status.allocated_resources)


def _complete_spec(spec: PodSpec) -> None:
    spec.security_context = spec.security_context or core_v1.PodSecurityContext()
    spec.service_account = spec.service_account_name = (
        spec.service_account_name or spec.service_account
    )
    if spec.overhead:
        spec.overhead = rounded(spec.overhead)


def _default_container(container: Container) -> None:
    container.image_pull_policy = container.image_pull_policy or _pull_policy(container.image)


def _default_volume(volume: core_v1.Volume) -> None:
    if volume == core_v1.Volume(name=volume.name):  # It has no source.
        volume.empty_dir = core_v1.EmptyDirVolumeSource()


_http_actions = FieldSearch(lambda field: field.name == "http_get")
_READABLE = 0o644
POD_SPEC_DEFAULTS = Defaults(
    constants=[
        PodSpec(
            dns_policy="ClusterFirst",
            restart_policy="Always",
            scheduler_name="default-scheduler",
            termination_grace_period_seconds=30,
        ),
        Container(
            termination_message_path="/dev/termination-log", termination_message_policy="File"
        ),
        core_v1.ContainerPort(protocol="TCP"),
        core_v1.Probe(
            timeout_seconds=1, period_seconds=10, success_threshold=1, failure_threshold=3
        ),
        core_v1.HTTPGetAction(path="/", scheme="HTTP"),
        core_v1.GRPCAction(service=""),
        core_v1.FileKeySelector(optional=False),
        core_v1.ObjectFieldSelector(api_version="v1"),
        core_v1.HostPathVolumeSource(type=""),
        core_v1.PersistentVolumeClaimSpec(volume_mode="Filesystem"),
        core_v1.SecretVolumeSource(default_mode=_READABLE),
        core_v1.ConfigMapVolumeSource(default_mode=_READABLE),
        core_v1.DownwardAPIVolumeSource(default_mode=_READABLE),
        core_v1.ProjectedVolumeSource(default_mode=_READABLE),
        core_v1.ServiceAccountTokenProjection(expiration_seconds=3600),
        core_v1.ISCSIVolumeSource(iscsi_interface="default"),
        core_v1.RBDVolumeSource(pool="rbd", user="admin", keyring="/etc/ceph/keyring"),
        core_v1.ScaleIOVolumeSource(storage_mode="ThinProvisioned", fs_type="xfs"),
        core_v1.ISCSIPersistentVolumeSource(iscsi_interface="default"),
        core_v1.RBDPersistentVolumeSource(pool="rbd", user="admin", keyring="/etc/ceph/keyring"),
        core_v1.ScaleIOPersistentVolumeSource(storage_mode="ThinProvisioned", fs_type="xfs"),
        core_v1.PersistentVolumeSpec(
            persistent_volume_reclaim_policy="Retain", volume_mode="Filesystem"
        ),
        core_v1.AzureDiskVolumeSource(
            caching_mode="ReadWrite", kind="Shared", fs_type="ext4", read_only=False
        ),
    ],
    computed={
        PodSpec: _complete_spec,
        Container: _default_container,
        ResourceRequirements: _default_resources,
        core_v1.VolumeResourceRequirements: _default_resources,
        core_v1.PersistentVolumeClaimStatus: _default_claim_status,
        core_v1.Volume: _default_volume,
    },
)


def default_spec(spec: PodSpec, context: Context) -> None:
    POD_SPEC_DEFAULTS.fill(spec)
    for volume in spec.volumes if IMAGE_VOLUME in context.release.gates else ():
        if volume.image:
            source = volume.image
            source.pull_policy = source.pull_policy or _pull_policy(source.reference)


def default_as_pod(spec: PodSpec, context: Context, *, is_new: bool = True) -> None:
    """What a Pod gets, and its template does not."""
    open_gates = context.release.gates
    if spec.enable_service_links is None:
        spec.enable_service_links = True
    if (spec.termination_grace_period_seconds or 0) < 0:
        spec.termination_grace_period_seconds = 1
    for container in (*spec.containers, *spec.init_containers):
        resources = container.resources
        resources.requests = {**resources.limits, **resources.requests}
        for port in container.ports if spec.host_network else ():
            port.host_port = port.host_port or port.container_port
    for action in _http_actions(spec) if HTTP2_PROBES in open_gates else ():
        action.value.protocol = action.value.protocol or "HTTP1"
    has_own = spec.resources and POD_LEVEL_RESOURCES in open_gates
    if has_own and (is_new or POD_LEVEL_DEFAULTS not in open_gates):
        _default_pod_level(spec, context.release)


def _default_pod_level(spec: PodSpec, release: Release) -> None:
    is_revised = POD_LEVEL_DEFAULTS in release.gates
    limits, requests = dict(spec.resources.limits), dict(spec.resources.requests)
    if not (limits or requests):
        return
    total_limits = total_of(spec, "limits")
    for name, total in total_limits.items() if release.pod_level_huge_pages else ():
        is_requested = name in requests and release.pod_level_pages_covered
        if name.startswith(HUGE_PAGES) and name not in limits and not is_requested:
            limits[name] = _as_quantity(total)
    if limits or is_revised:
        for name, total in total_of(spec, "requests").items():
            if name in ("cpu", "memory") and name not in requests:
                requests[name] = _as_quantity(total)
        requests = {name: limits[name] for name in limits if is_pod_level(name, release)} | requests
    containers = (*spec.containers, *spec.init_containers)
    for name in set(requests).intersection(total_limits).difference(limits) if is_revised else ():
        if all(name in container.resources.limits for container in containers):
            limit = max(total_limits[name], amount_of(requests[name]))
            limits[name] = _as_quantity(limit)
    spec.resources.limits, spec.resources.requests = limits, requests


def _as_quantity(amount: Decimal) -> Quantity:
    return Quantity(str(amount).lower())
