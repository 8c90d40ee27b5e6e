"""The steps of each kind and fragment."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kubeverdict.k8s.apps.v1.apps_pb2 import DaemonSet, Deployment, ReplicaSet, StatefulSet
from kubeverdict.k8s.batch.v1.batch_pb2 import CronJob, Job
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec, PodTemplateSpec
from kubeverdict.k8s.core.v1.scheduling_pb2 import Affinity, NodeAffinity, NodeSelector
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.node_selector import check_node_selector
from kubeverdict.validators.common.strategy import Findings, Scope, Strategy
from kubeverdict.validators.pods.affinity import check_affinity, check_node_affinity
from kubeverdict.validators.pods.apps import (
    check_stateful_set_update,
    check_workload,
    check_workload_update,
)
from kubeverdict.validators.pods.batch import (
    check_cron_job,
    check_job,
    check_stored_job,
    default_job,
)
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.pod import check_pod, check_pod_update
from kubeverdict.validators.pods.spec import check_new_pod_spec
from kubeverdict.validators.pods.template import check_template
from kubeverdict.validators.pods.warnings.kinds import warn_fragment, warn_pod, warn_templated


def _reset_generation(new: Any, old: Any, context: Context) -> Findings:
    """Storage counts generations itself, so one that is sent cannot be at fault."""
    new.metadata.generation = 1
    return ()


def _kind(
    validate: Callable[[Any, Context], Findings],
    validate_update: Callable[[Any, Any, Context], Findings] | None,
    warn: Callable[[Any, Any, Context], Findings] = warn_templated,
) -> Strategy[Any]:
    return Strategy(
        scope=Scope.NAMESPACED,
        partial=True,
        prepare=_reset_generation,
        validate=validate,
        validate_update=validate_update,
        warn=warn,
    )


POD: Strategy[Pod] = _kind(check_pod, check_pod_update, warn_pod)
DEPLOYMENT: Strategy[Deployment] = _kind(check_workload, check_workload_update)
REPLICA_SET: Strategy[ReplicaSet] = _kind(check_workload, check_workload_update)
DAEMON_SET: Strategy[DaemonSet] = _kind(check_workload, check_workload_update)
STATEFUL_SET: Strategy[StatefulSet] = _kind(check_workload, check_stateful_set_update)
JOB: Strategy[Job] = replace(
    _kind(check_job, lambda job, _, context: check_stored_job(job, context)), default=default_job
)
CRON_JOB: Strategy[CronJob] = _kind(check_cron_job, None)

NODE_SELECTOR = Strategy[NodeSelector](
    scope=Scope.FRAGMENT,
    validate=lambda selector, _: check_node_selector(selector, label_values=True),
    warn=warn_fragment,
)
NODE_AFFINITY = Strategy[NodeAffinity](
    scope=Scope.FRAGMENT,
    validate=lambda affinity, _: check_node_affinity(affinity),
    warn=warn_fragment,
)
AFFINITY = Strategy[Affinity](
    scope=Scope.FRAGMENT,
    validate=lambda affinity, context: check_affinity(affinity, PodContext.of(context)),
    warn=warn_fragment,
)
POD_SPEC = Strategy[PodSpec](
    scope=Scope.FRAGMENT,
    partial=True,
    validate=lambda spec, context: check_new_pod_spec(spec, PodContext.of(context)),
    warn=warn_fragment,
)
POD_TEMPLATE_SPEC = Strategy[PodTemplateSpec](
    scope=Scope.FRAGMENT,
    partial=True,
    validate=lambda template, context: check_template(template, PodContext.of(context)),
    warn=warn_templated,
)
