"""resource.k8s.io/v1alpha1, the "classic" DRA of Kubernetes 1.26. Private."""

from kubeverdict.validators.classic.claims import CLAIM, CLAIM_TEMPLATE
from kubeverdict.validators.classic.classes import RESOURCE_CLASS
from kubeverdict.validators.classic.scheduling import POD_SCHEDULING

__all__ = ["CLAIM", "CLAIM_TEMPLATE", "POD_SCHEDULING", "RESOURCE_CLASS"]
