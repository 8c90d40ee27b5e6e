"""What an object asks of a node, wherever its kind keeps that."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from google.protobuf.message import Message

from kubeverdict.findings.paths import Path
from kubeverdict.k8s.apps.v1.apps_pb2 import DaemonSet
from kubeverdict.k8s.core.v1.pod_pb2 import PodSpec
from kubeverdict.k8s.core.v1.scheduling_pb2 import Affinity, NodeAffinity, Toleration
from kubeverdict.matching.tolerations import Tolerations
from kubeverdict.validators.pods.controllers import DAEMON_TOLERATIONS, Templated, spec_of


class Demands(NamedTuple):
    affinity: NodeAffinity
    affinity_path: Path
    spec: PodSpec = PodSpec()
    path: Path = ()
    tolerations: Tolerations | None = None
    """None for an affinity alone. It cannot state any, so taints do not count against it."""


def demands_of(obj: Message) -> Demands:
    if isinstance(obj, NodeAffinity):
        return Demands(obj, ())
    if isinstance(obj, Affinity):
        return Demands(obj.node_affinity, ("nodeAffinity",))
    spec, path = spec_of(cast(Templated, obj))
    added = DAEMON_TOLERATIONS if isinstance(obj, DaemonSet) else ()
    return demands_in(spec, path, added)


def demands_in(spec: PodSpec, path: Path, added: Iterable[Toleration] = ()) -> Demands:
    affinity_path = (*path, "affinity", "nodeAffinity")
    tolerations = Tolerations([*spec.tolerations, *added])
    return Demands(spec.affinity.node_affinity, affinity_path, spec, path, tolerations)


def steps_to_read(term: Message) -> int:
    return 10 + term.ByteSize() // 5
