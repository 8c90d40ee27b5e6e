"""Answers `why`: finds what was named, has each stuck workload examined, and writes the reply."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator

from kubeverdict.admission.request import Request
from kubeverdict.budget import Budget, prices
from kubeverdict.cluster import Cluster, Key
from kubeverdict.engine.clusters import STORED_AS
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.pipeline import Pipeline
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import place_of, pointer_to
from kubeverdict.findings.rule import StopsPodsRule
from kubeverdict.findings.wording import about_hidden, either, nearest, quote, shorten
from kubeverdict.models.core_v1 import Pod
from kubeverdict.scheduling.phrases import some_of
from kubeverdict.scheduling.room import Room
from kubeverdict.scheduling.trials import Trials
from kubeverdict.scheduling.why.causes import Cause, NearNode
from kubeverdict.scheduling.why.census import WORKLOAD_KINDS, Census, Stuck
from kubeverdict.scheduling.why.lineage import Name
from kubeverdict.scheduling.why.missing import Lack, why_missing
from kubeverdict.scheduling.why.pending import shape_of, why_pending
from kubeverdict.scheduling.why.rules import IN_ORDER
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.context import Context

_SHORT_NAMES = {
    "cj": "cronjob",
    "deploy": "deployment",
    "ds": "daemonset",
    "po": "pod",
    "rc": "replicationcontroller",
    "rs": "replicaset",
    "sts": "statefulset",
}
_OF_NO_POD = {"ClusterRole", "Role", "Service"}
_MOST_CAUSES = 5
"""Of one workload, of each sort. Each Pod of a DaemonSet could have its own."""
_MOST_COMPARED = 10_000
_MOST_PODS = 2**31 - 1
_LONGEST_TEXT = 2000


def answer_why(subject: str, namespace: str, pipeline: Pipeline) -> api.WhyAnswer:
    """`namespace` is empty for all. Raises RequestError and OverBudget."""
    cluster, budget, trials = (
        pipeline.cluster,
        pipeline.budget,
        trials_on(pipeline.cluster, pipeline),
    )
    census = Census(cluster, namespace, budget)
    if namespace and not census.names and cluster.lacks("Namespace", ("", namespace)):
        advice = meant_instead(namespace, cluster.within("Namespace", ""), budget)
        raise RequestError("options.namespace", f"the cluster has no {quote(namespace)}{advice}")
    are_all = cluster.lost.isdisjoint(WORKLOAD_KINDS)
    named = _find(subject, census.names, namespace, budget, are_all=are_all) if subject else None
    answer = api.WhyAnswer(nodes=len(cluster.objects("Node")), not_considered=_not_in(cluster))
    is_read = named and all(each[:2] in cluster.objects(each.kind) for each in named)
    answer.partial = not (is_read or are_all)
    for name, stuck in census.stuck(named).items():
        budget.spend(prices.OBJECT)
        missing = min(sum(lack.missing for lack in stuck.lacks), _MOST_PODS)
        entry = answer.stuck.add(**name._asdict(), pending=len(stuck.pending), missing=missing)
        has = max(census.pods_of[name], sum(lack.has for lack in stuck.lacks))
        entry.pods = min(has + missing, _MOST_PODS)
        for cause in _causes(stuck, pipeline, trials, in_detail=bool(subject)):
            _describe(cause, entry.causes.add(), budget)
    return answer


def trials_on(cluster: Cluster, pipeline: Pipeline) -> Trials:
    settings, budget, steps = pipeline.settings, pipeline.budget, pipeline.limits.search_steps
    return Trials(Room(cluster, budget), settings.release, budget, steps, settings.gates)


def describe_reason(reason: Violation, entry: api.Violation) -> None:
    """About an object of the cluster, whose text is not kept."""
    entry.rule, entry.reason, entry.message = reason.rule.id, reason.rule.reason, reason.message
    entry.field = shorten(reason.field, _LONGEST_TEXT)
    entry.pointer = shorten(pointer_to(place_of(reason.path)), _LONGEST_TEXT)
    entry.stops_pods = isinstance(reason.rule, StopsPodsRule)


def meant_instead(name: str, known: Collection[str], budget: Budget) -> str:
    """The end of a message, or nothing."""
    meant = _nearest_name(name, known, budget)
    return f"; did you mean {quote(meant)}?" if meant else ""


def _nearest_name(name: str, known: Collection[str], budget: Budget) -> str | None:
    compared = sorted(known)[:_MOST_COMPARED]
    budget.spend(prices.RECORD * len(compared))
    return nearest(name, compared, likeness=0.4)


def _find(
    subject: str, known: set[Name], namespace: str, budget: Budget, *, are_all: bool
) -> set[Name]:
    word, _, name = subject.rpartition("/")
    kind = word.lower().partition(".")[0]
    kind = _SHORT_NAMES.get(kind, kind)
    of_kind = {each for each in known if kind in ("", each.kind.lower(), f"{each.kind.lower()}s")}
    if found := {each for each in of_kind if each.name == name}:
        return found
    others = {each for each in known if each.name == name} or of_kind or known
    closest = _nearest_name(name, {each.name for each in others}, budget)
    meant = sorted({f"{e.kind.lower()}/{e.name}" for e in others if e.name == closest})
    where = f"the namespace {quote(namespace)}" if namespace else "the snapshot"
    advice = f"; did you mean {either(map(quote, meant[:3]))}?" if meant else ""
    doubt = "" if are_all else " that could be read"
    raise RequestError("why.subject", f"{where} has no {quote(subject)}{doubt}{advice}")


def _causes(stuck: Stuck, pipeline: Pipeline, trials: Trials, *, in_detail: bool) -> list[Cause]:
    shapes: defaultdict[Hashable, dict[Key, Pod]] = defaultdict(dict)
    for key, pod in pipeline.budget.over(stuck.pending.items(), prices.OBJECT):
        shapes[shape_of(pod)][key] = pod
    commonest = sorted(shapes.values(), key=len, reverse=True)[:_MOST_CAUSES]
    pending = [why_pending(pods, trials, in_detail=in_detail) for pods in commonest]
    missing = [cause for lack in stuck.lacks for cause in _why_missing(lack, pipeline)]
    # Those that wait for a Pending Pod have no cause of their own.
    own = [each for each in missing if not (pending and each.reason.rule is IN_ORDER)]
    return pending + own[:_MOST_CAUSES]


def _why_missing(lack: Lack, pipeline: Pipeline) -> list[Cause]:
    settings, (namespace, _, kind) = pipeline.settings, lack.name
    pipeline.budget.spend(prices.TABLE)
    request = Request(
        obj=lack.controller,
        api=STORED_AS[kind].api,
        namespace=namespace,
        holder=lack.name,
        cluster=pipeline.cluster,
        context=Context(settings.release, pipeline.budget),
        ledger=None,
        pod_security=settings.pod_security,
    )
    return why_missing(request, lack)


def _describe(cause: Cause, entry: api.WhyAnswer.Cause, budget: Budget) -> None:
    names = [*cause.pods, *cause.nodes]
    budget.spend(prices.MESSAGE + len(names) + sum(map(len, names)) // prices.BYTES_READ)
    entry.MergeFrom(
        api.WhyAnswer.Cause(
            pods=cause.pods,
            nodes=cause.nodes,
            reported=shorten(cause.reported, _LONGEST_TEXT),
            funnel=[api.WhyAnswer.Step(**each._asdict()) for each in cause.funnel],
            nearest=map(_near_node, cause.nearest),
            remedies=[api.WhyAnswer.Remedy(**each._asdict()) for each in cause.remedies],
            notes=cause.notes,
        )
    )
    describe_reason(cause.reason, entry.reason)


def _near_node(node: NearNode) -> api.WhyAnswer.NearNode:
    free = [api.WhyAnswer.Amount(resource=name, quantity=node.free[name]) for name in node.free]
    return api.WhyAnswer.NearNode(name=node.name, free=free, obstacles=node.obstacles)


def _not_in(cluster: Cluster) -> Iterator[str]:
    yield from about_hidden(cluster.hidden(STORED_AS.keys() - _OF_NO_POD))
    if lost := [f"{kind}s" for kind in WORKLOAD_KINDS if kind in cluster.lost]:
        yield f"Some {some_of(lost)}, which could not be read, or whose list lacks a page."
    elif not cluster.tells_of(frozenset(WORKLOAD_KINDS)):
        yield "Pods that were never created, since the snapshot has no workloads."
