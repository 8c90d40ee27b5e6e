"""What could change the answer and was not looked at. Each is named only where it applies."""

from collections.abc import Iterator

from kubeverdict.cluster.templates import ROLLED_KINDS
from kubeverdict.findings.wording import about_hidden, counted, quote
from kubeverdict.models.kubeverdict_v1 import Placement
from kubeverdict.releases.gates import EXTENDED_RESOURCE
from kubeverdict.scheduling.filters import Exclusion, Problem
from kubeverdict.scheduling.filters.pod_affinity import Affinity, AntiAffinity
from kubeverdict.scheduling.filters.spread import TopologySpread
from kubeverdict.scheduling.filters.table import Stage
from kubeverdict.scheduling.filters.volume_claims import VolumeClaims
from kubeverdict.scheduling.phrases import about_defect, some_names
from kubeverdict.scheduling.preemption import ALL_COMPARED, has_unknown_priority
from kubeverdict.scheduling.requests import quantities_in
from kubeverdict.scheduling.rollouts import Rollout
from kubeverdict.scheduling.snapshot import is_terminating
from kubeverdict.scheduling.survey import Survey
from kubeverdict.scheduling.workload import Workload

CHOICES = (
    "The scheduler's choices: where one replica goes limits the next in more than one way, so "
    "another order could place more or fewer."
)
ORDER_OF_STOPS = (
    "The order of the rollout: it could end otherwise if other old Pods stop first, or if the "
    "scheduler puts the added ones elsewhere."
)
SAMPLED = (
    f"The scheduler's sample: of over {ALL_COMPARED} nodes it compares only some, so it may evict "
    "on another."
)
UNLISTED_HUGE_PAGES = "passes a node that lists no such hugepages, under DRAExtendedResource"
_FOR_VOLUMES = (
    *("PersistentVolumeClaim", "PersistentVolume", "StorageClass", "VolumeAttachment"),
    *("CSIDriver", "CSINode", "CSIStorageCapacity"),
)


def of(problem: Problem, survey: Survey, *, fits: bool) -> Iterator[str]:
    """The `survey` is for the last Pod that was tried."""
    yield from _of_the_snapshot(problem, fits)
    yield from _of_the_pod(problem.workload)
    if not fits:
        yield from _of_making_way(problem, survey)
    yield from _of_the_owner(problem)
    if _meets_huge_pages_defect(problem):
        yield about_defect(problem.release.version, UNLISTED_HUGE_PAGES, is_followed=False)


def of_hidden_kinds(problem: Problem, *, evicts: bool) -> list[str]:
    """The verdict has those that admission reads."""
    kinds = ["PodDisruptionBudget"] if evicts else []
    if problem.prepared(VolumeClaims).claims.count:
        kinds += _FOR_VOLUMES
    namespace = problem.workload.pod.metadata.namespace
    return about_hidden(problem.snapshot.cluster.hidden(kinds, namespace))


def choices_matter(problem: Problem) -> bool:
    """Whether another order of placing could end with another count. Ask before any is placed."""
    keys = problem.prepared(TopologySpread).keys_between_replicas
    for key in problem.prepared(AntiAffinity).keys_between_replicas:
        domains = [node.labels[key] for node in problem.each(problem.nodes) if key in node.labels]
        if len(set(domains)) < len(domains):  # Otherwise it is one more limit on each node.
            keys.add(key)
    return problem.prepared(Affinity).starts_a_group or len(keys) > 1


def of_rollout(rollout: Rollout) -> Iterator[str]:
    yield from rollout.not_considered()
    if rollout.order_matters:
        yield ORDER_OF_STOPS


def beyond_the_filters(abort: Exclusion) -> str:
    return (
        "Claims on the nodes that are refused already. Once the Pod passes the other filters of "
        f"{some_names(list(abort.nodes))}, {abort.reason.message}"
    )


def _of_the_snapshot(problem: Problem, fits: bool) -> Iterator[str]:
    snapshot, workload = problem.snapshot, problem.workload
    if not snapshot.nodes:
        yield "Nodes: the snapshot has none."
    elif not snapshot.pods:
        yield "Other Pods: the snapshot has none, so every node counts as empty."
    if kinds := sorted(map(" ".join, snapshot.unread)):
        yield f"Objects in an apiVersion that is not read: {some_names(kinds)}."
    if fits and (waiting := len(problem.room.waiting.keys() - workload.replaced.keys())):
        yield f"Pending Pods: {waiting:,} in the snapshot, with no node yet, could go first."


def _of_the_pod(workload: Workload) -> Iterator[str]:
    spec = workload.pod.spec
    if spec.node_name:
        yield "The nodeName: such a Pod skips the scheduler, and only its kubelet can refuse it."
    if workload.is_stand_in and spec.tolerations:
        keys = some_names(each.key for each in spec.tolerations)
        yield f"The taints of nodes, which a real Pod would have to tolerate: {keys}."


def _of_making_way(problem: Problem, survey: Survey) -> Iterator[str]:
    placed = problem.each(problem.pods if survey.past(Stage.TAINTS) else ())
    if leaving := sum(is_terminating(each.pod) for each in placed):
        yield f"Terminating Pods: the room of {leaving:,} is still held, and will come free."
    pod, crowded = problem.workload.pod, survey.failing_at(Stage.ROOM)
    may_evict = has_unknown_priority(pod) and pod.spec.preemption_policy != "Never"
    if may_evict and any(each.node in crowded for each in problem.each(problem.pods)):
        name = quote(pod.spec.priority_class_name)
        yield f"Preemption: it might evict others, but the snapshot has no PriorityClass {name}."


def _of_the_owner(problem: Problem) -> Iterator[str]:
    workload, source = problem.workload, problem.workload.source
    if workload.replaced and type(source).__name__ not in ("Pod", *ROLLED_KINDS):
        own = counted(len(workload.replaced), "Pod")
        yield f"Its own Pods: the {own} in the snapshot made way, but old and new may overlap."
    if isinstance(source, Placement):
        if any(rule.when_unsatisfiable != "DoNotSchedule" for rule in source.spread):
            yield "The ScheduleAnyway rules, which never keep a Pod from a node."
        if source.spread and problem.snapshot.pods:
            yield "Pods that run already: a Placement has no selector, so only new ones are spread."


def _meets_huge_pages_defect(problem: Problem) -> bool:
    release, spec = problem.release, problem.workload.pod.spec
    if not (release.defect_unlisted_huge_pages and EXTENDED_RESOURCE in release.gates):
        return False
    names = {name for _, quantities in quantities_in(spec) for name in quantities}
    sizes = [name for name in names if name.startswith("hugepages-")]
    nodes = problem.each(problem.nodes, len(sizes))
    return any(size not in node.allocatable for node in nodes for size in sizes)
