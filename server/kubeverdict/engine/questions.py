"""Puts an object to the scheduling, and fills in the reply.

It is loaded on first use, since `check` should not wait for the filters.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from kubeverdict.admission.controllers import pod_of
from kubeverdict.admission.creation import Pods
from kubeverdict.admission.wording import with_origin
from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading
from kubeverdict.engine.report import Describer
from kubeverdict.engine.settings import Settings
from kubeverdict.findings.paths import Place, place_of
from kubeverdict.findings.wording import counted
from kubeverdict.models.core_v1 import Pod
from kubeverdict.scheduling.doubts import EVICTED, NOT_ALLOWED
from kubeverdict.scheduling.filters import MAX_REASONS, AbortError, Exclusion, Problem
from kubeverdict.scheduling.fitting import Fit
from kubeverdict.scheduling.fitting import fit as fit_pods
from kubeverdict.scheduling.kept_room import borrow_room
from kubeverdict.scheduling.preemption import Preemption
from kubeverdict.scheduling.ranking import rank
from kubeverdict.scheduling.room import Room
from kubeverdict.scheduling.snapshot import Snapshot
from kubeverdict.scheduling.workload import Workload, workload_of
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.context import Context


def rank_nodes(
    response: api.RankNodesResponse,
    reading: Reading,
    pods: Pods | None,
    cluster: Cluster,
    settings: Settings,
    budget: Budget,
) -> None:
    """For an object that was judged valid."""
    describer = Describer(reading, settings.field_prefix)
    assert reading.release
    workload = _workload(reading, pods, cluster, settings, budget)
    problem = Problem(workload, Room(cluster, budget), reading.release, budget)
    for name, score, matched_terms, reasons in rank(problem):
        budget.spend(prices.RECORD * (1 + len(reasons)) + len(matched_terms) // 10)
        if reasons:
            excluded = response.excluded.add(name=name)
            for reason in reasons:
                describer.describe(reason, excluded.reasons.add())
        else:
            response.feasible.add(name=name, score=score, matched_terms=matched_terms)
    response.feasible.sort(key=lambda node: -node.score)


class Question:
    """For the Pods of an object that was judged valid. Each method raises RequestError."""

    def __init__(
        self,
        response: api.FitResponse,
        reading: Reading,
        pods: Pods | None,
        cluster: Cluster,
        replicas: int,
        settings: Settings,
        limits: Limits,
        budget: Budget,
    ) -> None:
        if replicas < 0:
            raise RequestError("replicas", f"must be 0 or more, not {replicas:,}")
        self.response, self._reading, self._cluster = response, reading, cluster
        self._settings, self._limits, self._budget = settings, limits, budget
        self.name = reading.identity("")[1] or "a fragment"
        self._describer = describer = Describer(reading, settings.field_prefix)
        self._added = added = pods.added if pods else {}
        self.workload = workload = _workload(reading, pods, cluster, settings, budget)
        workload.replicas = replicas or workload.replicas
        workload.was_written = lambda path: place_of(path) in added or describer.was_sent(path)
        if workload.replicas > limits.replicas:
            excess = f"asks for {workload.replicas:,} Pods, over the limit of {limits.replicas:,}"
            raise RequestError("replicas" if replicas else "object", excess)
        self._refusals = [warning for warning in response.verdict.warnings if warning.stops_pods]
        if self._refusals:  # Only Pods that exist are placed.
            is_quota = all(each.rule.startswith("admission.quota.") for each in self._refusals)
            workload.created = (pods.within_quota or 0) if pods and is_quota else 0

    def attempt(self, room: Room) -> tuple[Problem, Fit]:
        """It changes nothing, so it can be made again."""
        assert self._reading.release
        problem = Problem(self.workload, room, self._reading.release, self._budget)
        problem.max_search_steps = self._limits.search_steps
        problem.named_gates = self._settings.gates
        fit, workload = fit_pods(problem), self.workload
        if workload.one_for_each_node and any("nodeSelector" in place for place in self._added):
            # Its controller picks the nodes before admission narrows them.
            sent = pod_of(workload.source, workload.pod.metadata.namespace)
            context = Context(problem.release, self._budget)
            picked = count_nodes(workload.source, self._cluster, context, sent)
            fit.replicas = max(fit.replicas, picked) if problem.nodes else 0
        if fit.replicas and not workload.created:
            fit = Fit(fit.replicas, exclusions=fit.exclusions)
        return problem, fit

    def answer_on(self, cluster: Cluster) -> None:
        with borrow_room(cluster, self._budget) as room:
            self.answer(self.attempt(room)[1])

    def answer(self, fit: Fit) -> None:
        response, workload, refusals = self.response, self.workload, self._refusals
        added, describer, budget = self._added, self._describer, self._budget
        if workload.created < fit.replicas and not fit.halt:
            causes = response.blockers if fit.placement else response.exclusions
            for refusal in refusals[:MAX_REASONS]:
                causes.add(reason=refusal, nodes=sorted(self._cluster.within("Node", "")))
        if isinstance(fit.halt, AbortError):
            response.outcome = api.FIT_OUTCOME_ERROR
        elif fit.replicas and any(doubt.rule is NOT_ALLOWED for doubt in fit.doubts):
            response.outcome = api.FIT_OUTCOME_UNDECIDED  # What seems to be missing may be there.
        elif fit.placement.total() < fit.replicas and not fit.halt:
            response.outcome = api.FIT_OUTCOME_DOES_NOT_FIT
        elif fit.halt or (fit.doubts and fit.replicas):
            response.outcome = api.FIT_OUTCOME_UNDECIDED
        else:
            response.outcome = api.FIT_OUTCOME_FITS
        for node in budget.over(fit.feasible, 2):
            entry = response.feasible.add(name=node.name, score=node.score)
            for device in node.devices:
                # For the memory of the reply, which can repeat one long name for every node.
                budget.spend(2 + sum(map(len, device)) // prices.BYTES_READ)
                entry.devices.add(**device._asdict())
        _describe(fit.exclusions, response.exclusions, added, describer, budget)
        _describe(fit.blockers, response.blockers, added, describer, budget)
        for doubt in fit.doubts:
            describer.describe(doubt, response.doubts.add())
        response.replicas, response.placed = fit.replicas, fit.placement.total()
        response.placement.update(fit.placement)
        _list_victims(fit.preemptions, response.preemptions, budget)
        _list_victims(fit.changes.evictions, response.evictions, budget)
        response.kept, response.rollout_steps = len(fit.changes.kept), fit.rollout_steps
        response.why_no_preemption = fit.why_no_preemption
        response.not_considered.extend([*response.verdict.not_considered, *fit.not_considered])

    def note_evicted(self, pods: int, by: str) -> None:
        """After its answer, which counted them as placed."""
        doubt = EVICTED.at(*self.workload.path, pods=counted(pods, "Pod"), by=by)
        self._describer.describe(doubt, self.response.doubts.add())
        if self.response.outcome == api.FIT_OUTCOME_FITS:
            self.response.outcome = api.FIT_OUTCOME_UNDECIDED


def count_nodes(daemon_set: Any, cluster: Cluster, context: Context, pod: Pod) -> int:
    """Those that it selects and tolerates. With none in sight, there is at least one."""
    nodes = Cluster()
    for key, node in context.budget.over(cluster.objects("Node").items(), 1):
        nodes.add("Node", key, node)
    room = Room(nodes, context.budget)
    problem = Problem(Workload(daemon_set, pod), room, context.release, context.budget)
    return sum(not node.reasons for node in rank(problem)) if room.nodes else 1


def _workload(
    reading: Reading, pods: Pods | None, cluster: Cluster, settings: Settings, budget: Budget
) -> Workload:
    pod = pods.first if pods else None
    return workload_of(reading.model, pod, settings.namespace, Snapshot(cluster), budget)


def _describe(
    exclusions: Iterable[Exclusion],
    entries: Any,
    added: Mapping[Place, str],
    describer: Describer,
    budget: Budget,
) -> None:
    for reason, nodes in exclusions:
        budget.spend(prices.OBJECT + len(nodes) + sum(map(len, nodes)) // prices.BYTES_READ)
        describer.describe(with_origin(reason, added), entries.add(nodes=nodes).reason)


def _list_victims(preemptions: Iterable[Preemption], entries: Any, budget: Budget) -> None:
    for node, pods, budgets in preemptions:
        victims, broken = ["/".join(each.key) for each in pods], list(map("/".join, budgets))
        budget.spend(prices.RECORD + sum(map(len, victims + broken)) // prices.BYTES_READ)
        entries.add(node=node.name, victims=victims, broken_budgets=broken)
