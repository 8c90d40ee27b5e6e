"""The versions in which each apiVersion is served."""

from kubeverdict.releases.versions import VERSIONS, Span, since

ALPHA = "resource.k8s.io/v1alpha1"
BETA_1 = "resource.k8s.io/v1beta1"
BETA_2 = "resource.k8s.io/v1beta2"
STABLE = "resource.k8s.io/v1"

# 1.26 is judged for these alone. All else is judged in every later version that serves it.
_CURRENT = since("1.32")
_SPANS = {ALPHA: Span("1.26", "1.26"), "Placement": Span()}


def versions_with(api_version: str, kind: str) -> tuple[str, ...]:
    """The versions in which a kind is judged, oldest first. A fragment has no apiVersion."""
    span = _SPANS.get(api_version or kind, _CURRENT)
    return tuple(version for version in VERSIONS if version in span)
