"""What kube-apiserver fills into a pod spec."""

from decimal import Decimal
from typing import Any

from kubeverdict.decoding.search import FieldSearch
from kubeverdict.k8s.core.v1 import container_pb2, env_pb2, probe_pb2, reference_pb2, volume_pb2
from kubeverdict.k8s.core.v1 import volume_claim_pb2 as claims
from kubeverdict.k8s.core.v1 import volume_projection_pb2 as projections
from kubeverdict.k8s.core.v1 import volume_storage_pb2 as storage
from kubeverdict.k8s.core.v1.pod_pb2 import Container, PodSpec, ResourceRequirements
from kubeverdict.releases import Release
from kubeverdict.releases.gates import (
    HTTP2_PROBES,
    IMAGE_VOLUME,
    POD_LEVEL_DEFAULTS,
    POD_LEVEL_RESOURCES,
)
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.defaults import Defaults
from kubeverdict.validators.pods.resource_totals import HUGE_PAGES, is_pod_level, total_of
from kubeverdict.values.images import pulls_latest
from kubeverdict.values.quantities import amount_of, round_up_to_thousandths


def _pull_policy(image: str) -> str:
    return "Always" if pulls_latest(image) else "IfNotPresent"


def _round(quantities: Any) -> None:
    for quantity in quantities.values():
        quantity.value = round_up_to_thousandths(quantity.value)


def _default_resources(resources: ResourceRequirements | claims.VolumeResourceRequirements) -> None:
    _round(resources.limits)
    _round(resources.requests)


def _default_claim_status(status: claims.PersistentVolumeClaimStatus) -> None:
    _round(status.capacity)
    _round(status.allocated_resources)


def _complete_spec(spec: PodSpec) -> None:
    spec.security_context.SetInParent()
    spec.service_account = spec.service_account_name = (
        spec.service_account_name or spec.service_account
    )
    _round(spec.overhead)


def _default_container(container: Container) -> None:
    container.image_pull_policy = container.image_pull_policy or _pull_policy(container.image)


def _default_volume(volume: volume_pb2.Volume) -> None:
    if not volume.volume_source.ListFields():
        volume.volume_source.empty_dir.SetInParent()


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
        container_pb2.ContainerPort(protocol="TCP"),
        probe_pb2.Probe(
            timeout_seconds=1, period_seconds=10, success_threshold=1, failure_threshold=3
        ),
        probe_pb2.HTTPGetAction(path="/", scheme="HTTP"),
        probe_pb2.GRPCAction(service=""),
        env_pb2.FileKeySelector(optional=False),
        reference_pb2.ObjectFieldSelector(api_version="v1"),
        volume_pb2.HostPathVolumeSource(type=""),
        claims.PersistentVolumeClaimSpec(volume_mode="Filesystem"),
        projections.SecretVolumeSource(default_mode=_READABLE),
        projections.ConfigMapVolumeSource(default_mode=_READABLE),
        projections.DownwardAPIVolumeSource(default_mode=_READABLE),
        projections.ProjectedVolumeSource(default_mode=_READABLE),
        projections.ServiceAccountTokenProjection(expiration_seconds=3600),
        storage.ISCSIVolumeSource(iscsi_interface="default"),
        storage.RBDVolumeSource(pool="rbd", user="admin", keyring="/etc/ceph/keyring"),
        storage.ScaleIOVolumeSource(storage_mode="ThinProvisioned", fs_type="xfs"),
        storage.AzureDiskVolumeSource(
            caching_mode="ReadWrite", kind="Shared", fs_type="ext4", read_only=False
        ),
    ],
    computed={
        PodSpec: _complete_spec,
        Container: _default_container,
        ResourceRequirements: _default_resources,
        claims.VolumeResourceRequirements: _default_resources,
        claims.PersistentVolumeClaimStatus: _default_claim_status,
        volume_pb2.Volume: _default_volume,
    },
)


def default_spec(spec: PodSpec, context: Context) -> None:
    POD_SPEC_DEFAULTS.fill(spec, context.budget)
    for volume in spec.volumes if IMAGE_VOLUME in context.release.gates else ():
        if volume.volume_source.HasField("image"):
            source = volume.volume_source.image
            source.pull_policy = source.pull_policy or _pull_policy(source.reference)


def default_as_pod(spec: PodSpec, context: Context, *, is_new: bool = True) -> None:
    """What a Pod gets, and its template does not."""
    open_gates = context.release.gates
    if not spec.HasField("enable_service_links"):
        spec.enable_service_links = True
    if spec.termination_grace_period_seconds < 0:
        spec.termination_grace_period_seconds = 1
    for container in context.over((*spec.containers, *spec.init_containers)):
        _request_limits(container.resources, set(container.resources.limits))
        for port in container.ports if spec.host_network else ():
            port.host_port = port.host_port or port.container_port
    for action in _http_actions(spec, context.budget) if HTTP2_PROBES in open_gates else ():
        action.holder.http_get.protocol = action.holder.http_get.protocol or "HTTP1"
    if POD_LEVEL_RESOURCES in open_gates and (is_new or POD_LEVEL_DEFAULTS not in open_gates):
        _default_pod_level(spec, context.release)


def _default_pod_level(spec: PodSpec, release: Release) -> None:
    is_revised = POD_LEVEL_DEFAULTS in release.gates
    limits, requests = spec.resources.limits, spec.resources.requests
    if not (limits or requests):
        return
    total_limits = total_of(spec, "limits")
    for name, total in total_limits.items() if release.pod_level_huge_pages else ():
        is_requested = name in requests and release.pod_level_pages_covered
        if name.startswith(HUGE_PAGES) and name not in limits and not is_requested:
            limits[name].value = _as_quantity(total)
    if limits or is_revised:
        for name, total in total_of(spec, "requests").items():
            if name in ("cpu", "memory") and name not in requests:
                requests[name].value = _as_quantity(total)
        _request_limits(spec.resources, {name for name in limits if is_pod_level(name, release)})
    containers = (*spec.containers, *spec.init_containers)
    for name in set(requests).intersection(total_limits).difference(limits) if is_revised else ():
        if all(name in container.resources.limits for container in containers):
            limit = max(total_limits[name], amount_of(requests[name].value))
            limits[name].value = _as_quantity(limit)


def _request_limits(resources: ResourceRequirements, names: set[str]) -> None:
    for name in names.difference(resources.requests):
        resources.requests[name].value = resources.limits[name].value


def _as_quantity(amount: Decimal) -> str:
    return str(amount).lower()
