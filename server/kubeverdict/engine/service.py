"""The calls of the API, as plain functions from a request to its response."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import inf

from kubeverdict.budget import Budget, Checkpoint, never_cancel, prices
from kubeverdict.cluster import Cluster
from kubeverdict.engine.applied import check_apply_options
from kubeverdict.engine.clusters import ClusterReader
from kubeverdict.engine.cross_check import drop_reference_warnings
from kubeverdict.engine.errors import RequestError, record_failure, within_budget
from kubeverdict.engine.exports import ExportError
from kubeverdict.engine.kinds import DEFINITION
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.old_objects import OldObjects
from kubeverdict.engine.opening import Opener, objects_in
from kubeverdict.engine.pipeline import Observers, Pipeline
from kubeverdict.engine.review import Result, Review, Reviewer
from kubeverdict.engine.settings import Settings, minor_version, namespace_in
from kubeverdict.engine.shares import Spread, in_one_share
from kubeverdict.engine.sources import Parsed
from kubeverdict.engine.subjects import Subjects
from kubeverdict.engine.updates import check_subresource
from kubeverdict.findings.wording import shorten
from kubeverdict.v1 import service_pb2 as api

_OnCluster = (
    api.ValidateRequest
    | api.ValidateUpdateRequest
    | api.ValidateBatchRequest
    | api.FitRequest
    | api.ReviewRequest
)
_LONGEST_NAME = 317


class Engine:
    """Safe to share between threads. Each call raises RequestError for a faulty request."""

    def __init__(
        self,
        limits: Limits | None = None,
        *,
        kubernetes_version: str = "",
        observers: Observers | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        """Every request's own cluster is a layer over `cluster`."""
        self._held = cluster or Cluster()
        if self._held.objects("Pod") and not self._held.kept_room:
            from kubeverdict.scheduling.kept_room import KeptRoom

            self._held.kept_room = KeptRoom()
        for known in self._held.objects(DEFINITION.name).values():
            known.is_held = True
        self._limits, self._observers = limits or Limits(), observers or Observers()
        self._version = kubernetes_version and minor_version(kubernetes_version)
        self._plain_settings = Settings.of(api.Options(), self._version, cluster)

    def validate(
        self, request: api.ValidateRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.ValidateResponse:
        response = api.ValidateResponse()
        self._begin(request, checkpoint).judge(response.verdict, request.object)
        return response

    def validate_update(
        self, request: api.ValidateUpdateRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.ValidateUpdateResponse:
        response, pipeline = api.ValidateUpdateResponse(), self._begin(request, checkpoint)
        pipeline.judge(response.verdict, request.object, request.old_object, request.subresource)
        return response

    def validate_batch(
        self, request: api.ValidateBatchRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.ValidateBatchResponse:
        if (count := len(request.items)) > (limit := self._limits.batch_items):
            raise RequestError("items", f"has {count:,}, over the limit of {limit:,}")
        response, pipeline = api.ValidateBatchResponse(), self._begin(request, checkpoint)
        for item in request.items:
            result = response.results.add()
            old = item.old_object if item.HasField("old_object") else None
            try:
                pipeline.judge(result.verdict, item.object, old, item.subresource)
            except Exception as error:
                if not record_failure(result.failure, error, self._observers.on_bug):
                    raise
        return response

    @within_budget()
    def rank_nodes(
        self, request: api.RankNodesRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.RankNodesResponse:
        response, budget = api.RankNodesResponse(), Budget(checkpoint, self._limits.request_steps)
        reader = ClusterReader(namespace_in(request.options), self._limits, budget)
        cluster = reader.read_nodes(Opener(self._limits, budget).documents(request.nodes, "nodes"))
        self._pipeline(request.options, budget, cluster).rank(response, request.object)
        return response

    def fit(
        self, request: api.FitRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.FitResponse:
        response = api.FitResponse()
        self._begin(request, checkpoint).fit(response, request.object, request.replicas)
        return response

    @within_budget()
    def review(
        self, request: api.ReviewRequest, checkpoint: Checkpoint = never_cancel
    ) -> api.ReviewResponse:
        _check_question(request)
        subjects = Subjects(stuck=request.HasField("why"), drained=frozenset(request.drain))
        options, pipeline = request.options, self._begin(request, checkpoint, subjects)
        budget = pipeline.budget
        opener = Opener(self._limits, budget)
        stored = opener.documents(request.old_objects, "old_objects")
        old = OldObjects(stored, namespace_in(options), budget)
        for flaw in old.flaws:
            raise ExportError(flaw)
        response, objects = api.ReviewResponse(), []
        if subjects.stuck:
            response.why.CopyFrom(_why(request.why.subject, options, pipeline))
        for document in opener.documents(request.objects, "objects", for_kubectl=True):
            for parsed in objects_in(document):
                budget.spend(prices.OBJECT + parsed.size // prices.BYTES_SKIMMED)
                objects.append(parsed)
                _introduce(response.results.add(), parsed)
        review = Review(
            objects=objects,
            options=options,
            cluster=pipeline.cluster,
            old=old,
            apply=request.apply,
            apply_options=request.apply_options,
            subresource=request.subresource,
            fit=request.fit,
            replicas=request.replicas,
            alone=request.alone,
            drain=request.drain,
            drained=response.drain,
        )
        answers = Reviewer(review, partial(self._pipeline, options, budget)).results()
        for result, answer in zip(response.results, answers, strict=True):
            result.MergeFrom(answer)
        return response

    def review_parsed(self, review: Review, spread: Spread = in_one_share) -> Iterator[Result]:
        """For the command, which has parsed its files. They may be many, so no limit is for all."""
        pipeline_on = partial(self._pipeline, review.options, Budget())
        limit = self._limits.request_steps if review.fit else inf
        return Reviewer(review, pipeline_on, partial(Budget, limit=limit), spread).results()

    def cross_check(self, review: Review, results: Sequence[Result]) -> None:
        """For the command, where a server gave the results and saw only parts of the release."""
        for result in results:
            drop_reference_warnings(result.verdict)
        Reviewer(review, partial(self._pipeline, review.options, Budget())).cross_check(results)

    @within_budget()
    def why_parsed(self, subject: str, cluster: Cluster, options: api.Options) -> api.WhyAnswer:
        return _why(subject, options, self._pipeline(options, Budget(), cluster))

    def rank_parsed(
        self, parsed: Parsed, nodes: Cluster, options: api.Options
    ) -> api.RankNodesResponse:
        response, budget = api.RankNodesResponse(), Budget(limit=self._limits.request_steps)
        self._pipeline(options, budget, nodes).rank(response, parsed)
        return response

    def _begin(
        self, request: _OnCluster, checkpoint: Checkpoint, subjects: Subjects | None = None
    ) -> Pipeline:
        limits, options, cluster = self._limits, request.options, self._held
        budget = Budget(checkpoint, limits.request_steps)
        if request.cluster:
            with within_budget():
                documents = Opener(limits, budget).documents(request.cluster, "cluster")
                reader = ClusterReader(namespace_in(options), limits, budget, cluster, subjects)
                cluster = reader.read(documents)
        return self._pipeline(options, budget, cluster)

    def _pipeline(self, options: api.Options, budget: Budget, cluster: Cluster) -> Pipeline:
        settings = self._plain_settings
        if (nodes := cluster.objects("Node")) and nodes is not self._held.objects("Node"):
            settings = Settings.of(options, self._version, cluster)
        elif options.ByteSize():
            settings = Settings.of(options, settings.release.version)
        return Pipeline(settings, cluster, self._limits, budget, self._observers)


def _why(subject: str, options: api.Options, pipeline: Pipeline) -> api.WhyAnswer:
    from kubeverdict.engine.why import answer_why  # It loads the filters.

    return answer_why(subject, options.namespace, pipeline)


def _check_question(request: api.ReviewRequest) -> None:
    check_subresource(request.subresource)
    check_apply_options(request.apply_options, apply=request.apply)
    if request.subresource and (request.apply or request.fit):
        raise RequestError("subresource", "does not go with apply or fit; ask about it apart")
    if request.replicas < 0 or (request.replicas and not request.fit):
        raise RequestError("replicas", f"must be 0, or more with fit, not {request.replicas:,}")


def _introduce(result: Result, parsed: Parsed) -> None:
    namespace, name, _ = parsed.names()
    texts = parsed.header()[0], parsed.kind, namespace, name
    short = (shorten(text, _LONGEST_NAME) for text in texts)
    result.api_version, result.kind, result.namespace, result.name = short
    result.origin = parsed.field
