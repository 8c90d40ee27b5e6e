"""The versions in which each built-in kind is served, where that is not all of them."""

from typing import NamedTuple

from kubeverdict.releases.gates import DEVICE_TAINTS, TAINT_RULES, Gate
from kubeverdict.releases.versions import ALWAYS, CLASSIC_VERSION, VERSIONS, Span, since, until

ALPHA = "resource.k8s.io/v1alpha1"
ALPHA_3 = "resource.k8s.io/v1alpha3"
BETA_1 = "resource.k8s.io/v1beta1"
BETA_2 = "resource.k8s.io/v1beta2"
STABLE = "resource.k8s.io/v1"


class Served(NamedTuple):
    versions: Span = ALWAYS
    successor: str = ""
    """The apiVersion to move to, if there is one."""


_DRA = "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"
_CLASSIC = "ResourceClaim ResourceClaimTemplate ResourceClass"
_APPS = "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
_POLICIES = "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"
_REVIEWS = (
    "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"
)
_FLOWS = "FlowSchema PriorityLevelConfiguration"
_RBAC = "ClusterRole ClusterRoleBinding Role RoleBinding"

# An apiVersion, its kinds, the versions that serve them, and the successor. A successor that is a
# version alone is in the same group.
_ROWS = (
    (STABLE, _DRA, since("1.34"), ""),
    (STABLE, "DeviceTaintRule", since("1.37"), ""),
    (BETA_2, "DeviceTaintRule", since("1.36"), "v1"),
    (ALPHA_3, "DeviceTaintRule", since("1.33"), "v1"),
    (BETA_2, _DRA, since("1.33"), "v1"),
    (BETA_1, _DRA, Span("1.32", "1.37"), "v1"),
    (ALPHA_3, _DRA, Span("1.31", "1.33"), "v1"),
    (ALPHA_3, "PodSchedulingContext", Span("1.31", "1.31"), ""),
    ("resource.k8s.io/v1alpha2", f"{_CLASSIC} ResourceSlice", Span("1.27", "1.30"), "v1"),
    ("resource.k8s.io/v1alpha2", "ResourceClaimParameters", Span("1.30", "1.30"), "v1"),
    ("resource.k8s.io/v1alpha2", "ResourceClassParameters", Span("1.30", "1.30"), "v1"),
    ("resource.k8s.io/v1alpha2", "PodSchedulingContext", Span("1.27", "1.30"), ""),
    (ALPHA, _CLASSIC, Span("1.26", "1.26"), "v1"),
    (ALPHA, "PodScheduling", Span("1.26", "1.26"), ""),
    ("admissionregistration.k8s.io/v1beta1", _WEBHOOKS, until("1.21"), "v1"),
    ("admissionregistration.k8s.io/v1beta1", _POLICIES, Span("1.28", "1.33"), "v1"),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", until("1.21"), "v1"),
    ("apiregistration.k8s.io/v1beta1", "APIService", until("1.21"), "v1"),
    ("apps/v1beta1", "ControllerRevision Deployment StatefulSet", until("1.15"), "v1"),
    ("apps/v1beta2", _APPS, until("1.15"), "v1"),
    ("authentication.k8s.io/v1beta1", "TokenReview", until("1.21"), "v1"),
    ("authorization.k8s.io/v1beta1", _REVIEWS, until("1.21"), "v1"),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler", until("1.24"), "v2"),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler", until("1.25"), "v2"),
    ("batch/v1beta1", "CronJob", until("1.24"), "v1"),
    ("batch/v2alpha1", "CronJob", until("1.20"), "v1"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", until("1.21"), "v1"),
    ("coordination.k8s.io/v1beta1", "Lease", until("1.21"), "v1"),
    ("discovery.k8s.io/v1beta1", "EndpointSlice", until("1.24"), "v1"),
    ("events.k8s.io/v1beta1", "Event", until("1.24"), "v1"),
    ("extensions/v1beta1", "DaemonSet Deployment ReplicaSet", until("1.15"), "apps/v1"),
    ("extensions/v1beta1", "Ingress", until("1.21"), "networking.k8s.io/v1"),
    ("extensions/v1beta1", "NetworkPolicy", until("1.15"), "networking.k8s.io/v1"),
    ("extensions/v1beta1", "PodSecurityPolicy", until("1.15"), ""),
    ("flowcontrol.apiserver.k8s.io/v1beta1", _FLOWS, until("1.25"), "v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", _FLOWS, until("1.28"), "v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", _FLOWS, until("1.31"), "v1"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass", until("1.21"), "v1"),
    ("node.k8s.io/v1beta1", "RuntimeClass", until("1.24"), "v1"),
    ("policy/v1beta1", "PodDisruptionBudget", until("1.24"), "v1"),
    ("policy/v1beta1", "PodSecurityPolicy", until("1.24"), ""),
    ("rbac.authorization.k8s.io/v1alpha1", _RBAC, until("1.22"), "v1"),
    ("rbac.authorization.k8s.io/v1beta1", _RBAC, until("1.21"), "v1"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", until("1.21"), "v1"),
    (
        "storage.k8s.io/v1beta1",
        "CSIDriver CSINode StorageClass VolumeAttachment",
        until("1.21"),
        "v1",
    ),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", until("1.26"), "v1"),
)


def _in_full(successor: str, api_version: str) -> str:
    is_bare = successor and "/" not in successor
    return f"{api_version.rpartition('/')[0]}/{successor}" if is_bare else successor


_SERVED = {
    (api_version, kind): Served(versions, _in_full(successor, api_version))
    for api_version, kinds, versions, successor in _ROWS
    for kind in kinds.split()
}


def served(api_version: str, kind: str) -> Served:
    return _SERVED.get((api_version, kind), Served())


def depends_on_version(api_version: str, kind: str) -> bool:
    """Whether it is a built-in kind that some version of Kubernetes does not serve."""
    return (api_version, kind) in _SERVED


def versions_with(api_version: str, kind: str) -> tuple[str, ...]:
    """The versions in which a kind is judged, oldest first. A fragment has no apiVersion."""
    is_classic = api_version == ALPHA or kind == "Placement"
    judged = [version for version in VERSIONS if is_classic or version != CLASSIC_VERSION]
    return tuple(version for version in judged if version in served(api_version, kind).versions)


def gate_of(kind: str, version: str) -> Gate | None:
    """The gate without which the kind is not served."""
    if kind != "DeviceTaintRule":
        return None
    return TAINT_RULES if TAINT_RULES.exists_in(version) else DEVICE_TAINTS
