"""What the Pod names and we cannot see. Where there is room, each leaves the answer undecided."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import INTERNAL
from kubeverdict.matching.labels import requirements_of
from kubeverdict.models.core_v1 import PodSpec
from kubeverdict.releases.apis import APIS, DRA_GROUP
from kubeverdict.scheduling.filters import Problem
from kubeverdict.scheduling.phrases import some_names
from kubeverdict.validators.pods.label_keys import Term

RUNTIME_CLASS = Rule(
    "fit.undecided.runtime_class",
    INTERNAL,
    "the RuntimeClass {name!r} may add overhead, a nodeSelector and tolerations; add it to the "
    "snapshot",
    "A new Pod's RuntimeClass is in the snapshot, unless the Pod has its overhead.",
)
GATED = Rule(
    "fit.undecided.scheduling_gates",
    INTERNAL,
    "the Pod is not scheduled until {gates} is removed, and may be changed until then; "
    "ask without schedulingGates for where it could run afterwards",
    "A Pod with scheduling gates waits for whoever removes them.",
)
SCHEDULER = Rule(
    "fit.undecided.scheduler",
    INTERNAL,
    "{name!r} places this Pod, by its own rules; ask without schedulerName for the default "
    "scheduler's answer",
    "A Pod that names another scheduler is not kube-scheduler's to place.",
)
POD_GROUP = Rule(
    "fit.undecided.pod_group",
    INTERNAL,
    "the Pod waits until its group exists, and in a gang until enough of the others find room; "
    "ask without this field for where it could run alone",
    "Whether a Pod of a scheduling group is placed hangs on that group.",
)
EVICTED = Rule(
    "fit.undecided.evicted",
    INTERNAL,
    "{pods} of it would be evicted by {by}, which is placed later with a higher priority; fit it "
    "again once that runs",
    "No Pod that has found a node is evicted by a workload of the same release that waited.",
)
NAMESPACES = Rule(
    "fit.undecided.namespace_labels",
    INTERNAL,
    "a namespaceSelector tests the labels of {names}, which the snapshot lacks; add its Namespaces",
    "The snapshot has each Namespace whose labels a required pod affinity term tests.",
)
REPLICA_LABELS = Rule(
    "fit.undecided.replica_labels",
    INTERNAL,
    "selects Pods by {keys}, which differs from one replica to the next; ask about each Pod, "
    "with its own labels",
    "Replicas are fitted as alike, so no required term selects by a label of a single one.",
)
UNREAD = Rule(
    "fit.undecided.api_version",
    INTERNAL,
    "needs devices, but the snapshot has objects that are not read, {kinds}; export them as "
    "resource.k8s.io/v1, v1beta2 or v1beta1",
    "Where a Pod needs devices, the snapshot has no DRA object in an apiVersion that is not read.",
)
NOT_ALLOWED = Rule(
    "fit.undecided.forbidden",
    INTERNAL,
    "needs devices, but whoever read the cluster may not list {kinds}; grant that right",
    "Where a Pod needs devices, the reader of the cluster may list every DRA kind.",
)

_OF_DEVICES = {api.kind for api in APIS.values() if api.group == DRA_GROUP}
"""An object of these that is absent counts as missing, whether or not its kind is listed."""
_OF_ONE_REPLICA = {
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    "statefulset.kubernetes.io/pod-name",
}


def of(problem: Problem) -> Iterator[Violation]:
    workload = problem.workload
    spec, path = workload.pod.spec, workload.path
    name = spec.runtime_class_name or ""
    is_seen = ("", name) in problem.snapshot.runtime_classes
    if name and not (is_seen or spec.overhead or workload.is_stored_pod):
        yield RUNTIME_CLASS.at(*path, "runtimeClassName", name=name)
    if gates := [gate.name for gate in spec.scheduling_gates]:
        yield GATED.at(*path, "schedulingGates", gates=some_names(gates))
    if spec.scheduler_name not in ("", "default-scheduler") and not spec.node_name:
        yield SCHEDULER.at(*path, "schedulerName", name=spec.scheduler_name)
    if (spec.scheduling_group or spec.workload_ref) and not spec.node_name:
        yield POD_GROUP.at(*path, "workloadRef" if spec.workload_ref else "schedulingGroup")
    if spec.resource_claims or workload.claim is not None:
        if forbidden := problem.snapshot.cluster.forbidden & _OF_DEVICES:
            yield NOT_ALLOWED.at(*path, kinds=some_names(sorted(forbidden)))
        elif unread := problem.snapshot.unread:
            yield UNREAD.at(*path, kinds=some_names(sorted(map(" ".join, unread))))
    if problem.guessed_namespaces:
        yield NAMESPACES.at(*path, names=some_names(sorted(problem.guessed_namespaces)))
    if workload.pod is not workload.source and (keys := _OF_ONE_REPLICA & set(_label_keys(spec))):
        yield REPLICA_LABELS.at(*path, keys=some_names(sorted(keys)))


def _label_keys(spec: PodSpec) -> Iterator[str]:
    """Those by which its required terms and its constraints select Pods."""
    terms: list[Term] = [
        each
        for each in spec.topology_spread_constraints
        if each.when_unsatisfiable == "DoNotSchedule"
    ]
    for side in (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity):
        for each in side.required_during_scheduling_ignored_during_execution:
            terms.append(each)
            yield from each.mismatch_label_keys
    for term in terms:
        yield from term.match_label_keys
        yield from (each.key for each in requirements_of(term.label_selector))
