"""What could change the answer and was not looked at. Each is named only where it applies."""

from collections.abc import Collection, Iterator

from kubeverdict.findings.wording import escape, quote, shorten
from kubeverdict.k8s.apps.v1.apps_pb2 import StatefulSet
from kubeverdict.k8s.core.v1.pod_pb2 import Pod
from kubeverdict.matching.labels import Requirement, requirements_of
from kubeverdict.releases.gates import EXTENDED_RESOURCE
from kubeverdict.scheduling.filters import Exclusion, Problem
from kubeverdict.scheduling.phrases import about_defect, counted, some_of
from kubeverdict.scheduling.requests import quantities_in
from kubeverdict.scheduling.snapshot import FINISHED, NodeInfo, is_terminating
from kubeverdict.scheduling.workload import Workload, is_stored
from kubeverdict.v1.placement_pb2 import Placement

CHOICES = (
    "The scheduler's choices: where one replica goes limits the next in more than one way, so "
    "another order could place more or fewer."
)
EVERY_NAMESPACE = "takes a namespaceSelector of only NotIn and DoesNotExist for every namespace"
UNLISTED_HUGE_PAGES = "passes a node that lists no such hugepages, under DRAExtendedResource"
_OF_ONE_REPLICA = ("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")


def of(
    problem: Problem, selected: Collection[NodeInfo], crowded: Collection[NodeInfo], *, fits: bool
) -> Iterator[str]:
    """The Pod selects and tolerates the `selected` nodes. On the `crowded`, Pods are in its way."""
    yield from _of_the_snapshot(problem, fits)
    yield from _of_the_pod(problem.workload)
    if not fits:
        yield from _of_making_way(problem, selected, crowded)
    yield from _of_the_owner(problem)
    for defect in _defects(problem):
        yield about_defect(problem.release.version, defect)


def beyond_the_filters(abort: Exclusion) -> str:
    return (
        "Claims on the nodes that are refused already. Once the Pod passes the other filters of "
        f"{_names(list(abort.nodes))}, {abort.reason.message}"
    )


def _of_the_snapshot(problem: Problem, fits: bool) -> Iterator[str]:
    snapshot, workload = problem.snapshot, problem.workload
    if not snapshot.nodes:
        yield "Nodes: the snapshot has none."
    elif not snapshot.pods:
        yield "Other Pods: the snapshot has none, so every node counts as empty."
    if snapshot.unread:
        kinds = sorted(map(" ".join, snapshot.unread))
        yield f"Objects in an apiVersion that is not read: {_names(kinds)}."
    if fits and len(problem.pods) < len(snapshot.pods):
        pods = problem.budget.over(snapshot.pods.items(), 1)
        if waiting := sum(_is_waiting(pod) for key, pod in pods if key not in workload.replaced):
            yield f"Pending Pods: {waiting:,} in the snapshot, with no node yet, could go first."
    by_labels = any(_namespace_selectors(workload.pod))
    used = {namespace for namespace, _ in snapshot.pods} if by_labels else ()
    if missing := sorted(name for name in used if ("", name) not in snapshot.namespaces):
        yield f"The labels of the namespaces that the snapshot lacks: {_names(missing)}."


def _of_the_pod(workload: Workload) -> Iterator[str]:
    spec = workload.pod.spec
    claimed = [
        volume.name
        for volume in spec.volumes
        if volume.volume_source.HasField("persistent_volume_claim")
        or volume.volume_source.HasField("ephemeral")
    ]
    if claimed:
        yield f"Volume claims: {_names(claimed)} must be bound, and can tie a Pod to some nodes."
    if spec.node_name:
        yield "The nodeName: such a Pod skips the scheduler, and only its kubelet can refuse it."
    elif spec.scheduler_name not in ("", "default-scheduler"):
        yield f"The schedulerName {quote(spec.scheduler_name)}: this is the default one's answer."
    if gates := [gate.name for gate in spec.scheduling_gates]:
        yield f"The schedulingGates: the Pod waits until they are removed: {_names(gates)}."
    if spec.runtime_class_name and not is_stored(workload.source):
        name = quote(spec.runtime_class_name)
        yield f"The RuntimeClass {name}, which may add overhead, a nodeSelector and tolerations."
    if workload.is_stand_in and spec.tolerations:
        keys = _names([each.key for each in spec.tolerations])
        yield f"The taints of nodes, which a real Pod would have to tolerate: {keys}."


def _of_making_way(
    problem: Problem, selected: Collection[NodeInfo], crowded: Collection[NodeInfo]
) -> Iterator[str]:
    placed = problem.budget.over(problem.pods if selected else (), 1)
    if leaving := sum(is_terminating(each.pod) for each in placed):
        yield f"Terminating Pods: the room of {leaving:,} is still held, and will come free."
    spec = problem.workload.pod.spec
    has_priority = spec.priority > 0 if spec.HasField("priority") else spec.priority_class_name
    may_evict = has_priority and spec.preemption_policy != "Never"
    if may_evict and any(each.node in crowded for each in problem.budget.over(problem.pods, 1)):
        yield "Preemption: with its priority, the Pod might evict others to make room."


def _of_the_owner(problem: Problem) -> Iterator[str]:
    workload = problem.workload
    source, spec = workload.source, workload.pod.spec
    if workload.replaced and not isinstance(source, Pod):
        own = counted(len(workload.replaced), "Pod")
        yield f"The rollout: its own {own} in the snapshot made way, but old and new may overlap."
    if isinstance(source, StatefulSet):
        rules = [spec.affinity, *spec.topology_spread_constraints]
        text = b"".join(each.SerializeToString() for each in rules)
        if named := [key for key in _OF_ONE_REPLICA if key.encode() in text]:
            yield f"The labels that differ from one replica to the next: {_names(named)}."
    if isinstance(source, Placement):
        if any(rule.when_unsatisfiable != "DoNotSchedule" for rule in source.spread):
            yield "The ScheduleAnyway rules, which never keep a Pod from a node."
        if source.spread and problem.snapshot.pods:
            yield "Pods that run already: a Placement has no selector, so only new ones are spread."


def _defects(problem: Problem) -> Iterator[str]:
    release, pod = problem.release, problem.workload.pod
    if release.defect_negated_namespaces and any(
        all(each.admits(None) for each in requirements)
        for requirements in _namespace_selectors(pod)
    ):
        yield EVERY_NAMESPACE
    if release.defect_unlisted_huge_pages and EXTENDED_RESOURCE in release.gates:
        names = {name for _, quantities in quantities_in(pod.spec) for name in quantities}
        sizes = [name for name in names if name.startswith("hugepages-")]
        nodes = problem.budget.over(problem.nodes if sizes else (), len(sizes))
        if any(size not in node.allocatable for node in nodes for size in sizes):
            yield UNLISTED_HUGE_PAGES


def _namespace_selectors(pod: Pod) -> Iterator[list[Requirement]]:
    """Those of its required terms that test a label."""
    for side in (pod.spec.affinity.pod_affinity, pod.spec.affinity.pod_anti_affinity):
        for term in side.required_during_scheduling_ignored_during_execution:
            if requirements := list(requirements_of(term.namespace_selector)):
                yield requirements


def _is_waiting(pod: Pod) -> bool:
    return not pod.spec.node_name and pod.status.phase not in FINISHED


def _names(names: list[str]) -> str:
    return some_of([escape(shorten(name, 80)) for name in names])
