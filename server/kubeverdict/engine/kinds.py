"""The table of kinds. A new kind is a mirror, a file of rules and one row here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import Message

from kubeverdict.findings.paths import Place
from kubeverdict.v1.service_pb2 import KubeObject
from kubeverdict.validators import classic, dra, placement, pods
from kubeverdict.validators.common.strategy import Strategy
from kubeverdict.validators.dra import v1beta1

ALPHA = "resource.k8s.io/v1alpha1"
BETA_1 = "resource.k8s.io/v1beta1"
BETA_2 = "resource.k8s.io/v1beta2"
STABLE = "resource.k8s.io/v1"
FRAGMENT = ""


@dataclass(slots=True)
class Kind:
    api_version: str
    name: str
    strategy: Strategy[Any]
    versions: tuple[str, ...] = ("1.34",)
    """The Kubernetes versions in which it is judged, oldest first."""
    convert: Callable[[Any], Message] | None = None
    """From its own mirror to the one that the strategy reads."""
    place_as_sent: Callable[[Place], Place] | None = None
    """The way back, for a place in the converted object."""
    rankable: bool = False
    form: str = field(init=False)
    """Its field in KubeObject."""
    mirror: type[Message] = field(init=False)

    def __post_init__(self) -> None:
        version = self.api_version.rpartition("/")[2]
        self.form = re.sub(r"(?<=.)(?=[A-Z])", "_", self.name).lower()
        self.form += "" if version in ("v1", FRAGMENT) else f"_{version}"
        self.mirror = type(getattr(KubeObject(), self.form))

    def __str__(self) -> str:
        return f"{self.api_version} {self.name}".lstrip()


def _beta_1(name: str, strategy: Strategy[Any], convert: Callable[[Any], Message]) -> Kind:
    return Kind(BETA_1, name, strategy, convert=convert, place_as_sent=v1beta1.place_as_sent)


KINDS = (
    Kind(STABLE, "ResourceClaim", dra.CLAIM),
    Kind(STABLE, "ResourceClaimTemplate", dra.CLAIM_TEMPLATE),
    Kind(STABLE, "DeviceClass", dra.DEVICE_CLASS),
    Kind(STABLE, "ResourceSlice", dra.SLICE),
    Kind(BETA_2, "ResourceClaim", dra.CLAIM),
    Kind(BETA_2, "ResourceClaimTemplate", dra.CLAIM_TEMPLATE),
    Kind(BETA_2, "DeviceClass", dra.DEVICE_CLASS),
    Kind(BETA_2, "ResourceSlice", dra.SLICE),
    _beta_1("ResourceClaim", dra.CLAIM, v1beta1.convert_claim),
    _beta_1("ResourceClaimTemplate", dra.CLAIM_TEMPLATE, v1beta1.convert_claim_template),
    Kind(BETA_1, "DeviceClass", dra.DEVICE_CLASS),
    _beta_1("ResourceSlice", dra.SLICE, v1beta1.convert_slice),
    Kind(ALPHA, "ResourceClaim", classic.CLAIM, ("1.26",)),
    Kind(ALPHA, "ResourceClaimTemplate", classic.CLAIM_TEMPLATE, ("1.26",)),
    Kind(ALPHA, "ResourceClass", classic.RESOURCE_CLASS, ("1.26",)),
    Kind(ALPHA, "PodScheduling", classic.POD_SCHEDULING, ("1.26",)),
    Kind("v1", "Pod", pods.POD, rankable=True),
    Kind("apps/v1", "Deployment", pods.DEPLOYMENT, rankable=True),
    Kind("apps/v1", "StatefulSet", pods.STATEFUL_SET, rankable=True),
    Kind("apps/v1", "DaemonSet", pods.DAEMON_SET, rankable=True),
    Kind("apps/v1", "ReplicaSet", pods.REPLICA_SET, rankable=True),
    Kind("batch/v1", "Job", pods.JOB, rankable=True),
    Kind("batch/v1", "CronJob", pods.CRON_JOB, rankable=True),
    Kind(FRAGMENT, "Placement", placement.PLACEMENT, ("1.26", "1.34")),
    Kind(FRAGMENT, "NodeAffinity", pods.NODE_AFFINITY, rankable=True),
    Kind(FRAGMENT, "NodeSelector", pods.NODE_SELECTOR),
    Kind(FRAGMENT, "Affinity", pods.AFFINITY, rankable=True),
    Kind(FRAGMENT, "PodSpec", pods.POD_SPEC, rankable=True),
    Kind(FRAGMENT, "PodTemplateSpec", pods.POD_TEMPLATE_SPEC, rankable=True),
)

KIND_NAMES = tuple(dict.fromkeys(kind.name for kind in KINDS))
OBJECTS = {(kind.api_version, kind.name): kind for kind in KINDS if kind.api_version}
FRAGMENTS = {kind.name: kind for kind in KINDS if not kind.api_version}
FORMS = {kind.form: kind for kind in KINDS}
