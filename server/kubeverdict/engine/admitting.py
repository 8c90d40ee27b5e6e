"""Sets admission up for one object. The plugins are loaded on first use."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from kubeverdict.admission.ledger import Ledger
from kubeverdict.admission.relevance import KINDS_READ, NOT_RUN, may_be_refused
from kubeverdict.cluster import Cluster
from kubeverdict.decoding.document import Document
from kubeverdict.engine.custom_kinds import CustomKind, may_be_custom
from kubeverdict.engine.kinds import DEFINITION
from kubeverdict.engine.reading import Reading
from kubeverdict.engine.settings import Settings
from kubeverdict.models.core_v1 import Pod
from kubeverdict.releases.apis import Api
from kubeverdict.releases.versions import ALWAYS
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.metadata import was_stored

if TYPE_CHECKING:
    from kubeverdict.admission.chain import Admission


def is_needed(
    new: Reading,
    old: Reading | None,
    operation: str,
    settings: Settings,
    cluster: Cluster,
    context: Context,
) -> bool:
    kind = new.kind
    assert kind
    if kind.pod_spec is None:
        is_met = cluster.tells_of(KINDS_READ) or kind.name == "Namespace"
        return is_met and operation != "status" and bool(kind.api_version)
    if operation in ("rank", "fit"):  # A stored Pod has been through it.
        return not (kind.name == "Pod" and was_stored(new.model.metadata))
    if old or settings.pod_security or cluster.tells_of(KINDS_READ):
        return True
    return may_be_refused(new.model, context)


def hidden_kinds(new: Reading, settings: Settings, cluster: Cluster) -> list[str]:
    """Those that could change its verdict, and that the reader of the cluster may not list."""
    if not (kind := new.kind):
        is_custom = isinstance(new.sent, Document) and may_be_custom(new.sent.header()[0])
        return cluster.hidden([DEFINITION.name] if is_custom else ())
    has_pods, kinds = kind.pod_spec is not None, list[str]()
    if kind.api_version or has_pods:
        kinds += NOT_RUN
    if has_pods or (kind.api_version and kind.is_namespaced):
        kinds += "Namespace", "ResourceQuota"
    if has_pods:
        kinds += "LimitRange", "PriorityClass", "RuntimeClass", "ServiceAccount"
    elif kind.name == "PersistentVolumeClaim":
        kinds += "LimitRange", "StorageClass"
    return cluster.hidden(kinds, new.identity(settings.namespace)[0] or settings.namespace)


def admission_of(
    new: Reading,
    old: Reading | None,
    replicas: int,
    settings: Settings,
    cluster: Cluster,
    ledger: Ledger | None,
    context: Context,
) -> Admission:
    from kubeverdict.admission.chain import Admission
    from kubeverdict.admission.request import Request

    kind = new.kind
    assert kind
    api, obj, namespace, holder = kind.api, new.model, settings.namespace, object()
    if isinstance(kind, CustomKind):
        plural = kind.known.name.partition(".")[0]
        api = Api(kind.api_version, kind.name, plural, kind.is_namespaced, ALWAYS)
    if api:
        namespace = obj.metadata.namespace or namespace if api.is_namespaced else ""
        holder = (api.group, api.kind, obj.metadata.name or holder)
    request = Request(
        obj=obj,
        old=old.model if old and api else None,
        api=api,
        namespace=namespace,
        holder=holder,
        cluster=cluster,
        context=context,
        ledger=ledger,
        pod_security=settings.pod_security,
        resource=settings.resource,
    )
    return Admission(request, replicas, partial(_count_nodes, obj, cluster, context))


def _count_nodes(daemon_set: Any, cluster: Cluster, context: Context, pod: Pod) -> int:
    from kubeverdict.engine.questions import count_nodes

    return count_nodes(daemon_set, cluster, context, pod)
