"""The objects of one Review share the room: each meets the Pods of those before it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager

from kubeverdict.budget import Budget
from kubeverdict.cluster import Cluster
from kubeverdict.engine.questions import Question
from kubeverdict.models.batch_v1 import CronJob
from kubeverdict.models.core_v1 import PodTemplate
from kubeverdict.scheduling.kept_room import borrow_room
from kubeverdict.scheduling.phrases import some_names
from kubeverdict.scheduling.room import Room
from kubeverdict.scheduling.settling import settle
from kubeverdict.scheduling.snapshot import Key, priority_of
from kubeverdict.scheduling.workload import Workload

Guard = Callable[[Question], AbstractContextManager[None]]
"""Stands around the work on one question, whose failure must not end the others."""

ORDER = "Another order: the Pods of {} were placed first. Fit it alone for its own answer."


def answer_alone(
    questions: Sequence[Question], cluster: Cluster, budget: Budget, guarded: Guard
) -> None:
    with borrow_room(cluster, budget) as room:
        for question in questions:
            with guarded(question):
                question.answer(question.attempt(room)[1])


def answer_together(
    questions: Sequence[Question], cluster: Cluster, budget: Budget, guarded: Guard
) -> None:
    """One that another may yet help is tried again, as kube-scheduler does with a Pending Pod."""
    room = Room(cluster, budget)
    room.is_shared = True
    waiting, placed = sorted(questions, key=lambda each: _turn(each.workload)), list[str]()
    may_wait, owners = True, dict[Key, Question]()
    while waiting:
        later: list[Question] = []
        making_way = {each for each in waiting if each.workload.replaced}
        for question in waiting:
            workload = question.workload
            with guarded(question):
                problem, fit = question.attempt(room)
                is_short = fit.changes.replicas < min(fit.replicas, workload.created)
                others_make_way = len(making_way) > (question in making_way)
                if is_short and may_wait and (others_make_way or _needs_others(workload)):
                    later.append(question)
                    continue
                if is_short and placed:
                    fit.not_considered.append(ORDER.format(some_names(placed)))
                question.answer(fit)
                # The old Pods of one whose new Pods are refused stay where they are.
                if _keeps_room(workload) and (workload.created or not fit.replicas):
                    _tell_of_evictions(fit.changes.victims, owners, question.name)
                    owners |= dict.fromkeys(settle(problem, fit.changes, question.name), question)
                    placed += [question.name] * bool(fit.changes.placed)
        waiting, may_wait = later, 1 < len(later) < len(waiting)


def _tell_of_evictions(victims: Iterable[Key], owners: Mapping[Key, Question], by: str) -> None:
    for owner, pods in Counter(owners[key] for key in victims if key in owners).items():
        owner.note_evicted(pods, by)


def _turn(workload: Workload) -> tuple[int, int, bool]:
    """By priority, as in the scheduler's queue. A DaemonSet's Pods have no other node to go to."""
    stage = 0 if workload.is_stand_in else 1 if _keeps_room(workload) else 2
    return stage, -priority_of(workload.pod), not workload.one_for_each_node


def _keeps_room(workload: Workload) -> bool:
    """The others have no Pods now, and need not all have them at once."""
    return not (workload.is_stand_in or isinstance(workload.source, CronJob | PodTemplate))


def _needs_others(workload: Workload) -> bool:
    spec = workload.pod.spec
    terms = spec.affinity.pod_affinity.required_during_scheduling_ignored_during_execution
    return bool(terms or spec.topology_spread_constraints)
