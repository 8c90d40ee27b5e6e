"""The whole question: what would happen if these objects were applied together to this cluster?"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct, field
from msgspec.structs import replace

from kubeverdict.admission.ledger import Ledger, Page
from kubeverdict.admission.relevance import KINDS_MET
from kubeverdict.budget import Budget, OverBudget
from kubeverdict.cluster import Cluster
from kubeverdict.custom.templates import PodTemplate
from kubeverdict.decoding.document import Document
from kubeverdict.engine import pod_templates
from kubeverdict.engine.applied import as_applied
from kubeverdict.engine.clusters import ClusterReader, joins_cluster, turn_of
from kubeverdict.engine.cross_check import CrossCheck
from kubeverdict.engine.custom_kinds import definition_for, definition_in, is_definition
from kubeverdict.engine.errors import RequestError, record_failure, too_much_work
from kubeverdict.engine.kinds import CLAIM_FIELDS, FIT_KIND_NAMES
from kubeverdict.engine.old_objects import OldObjects
from kubeverdict.engine.pipeline import Pipeline
from kubeverdict.engine.reading import Reading
from kubeverdict.engine.shares import Spread, in_one_share, inseparable, weight_of
from kubeverdict.engine.sizes import check_size
from kubeverdict.engine.sources import Parsed
from kubeverdict.findings.wording import escape
from kubeverdict.v1 import service_pb2 as api

if TYPE_CHECKING:
    from kubeverdict.engine.questions import Question

Result: TypeAlias = api.ReviewResponse.Result
_Step: TypeAlias = Callable[[Pipeline, Result, Parsed, Parsed | None], None]

_CONTROLLER = "What the resource's controller adds, and any queue or gang."
_MOST_REPLICAS = 2**31 - 1


class Review(Struct, kw_only=True):
    """A ReviewRequest whose lists are open."""

    objects: list[Parsed]
    options: api.Options
    cluster: Cluster = field(default_factory=Cluster)
    old: OldObjects = field(default_factory=lambda: OldObjects((), ""))
    apply: bool = False
    apply_options: api.ApplyOptions = field(default_factory=api.ApplyOptions)
    subresource: str = ""
    fit: bool = False
    replicas: int = 0
    alone: bool = False
    drain: Sequence[str] = ()
    drained: api.DrainAnswer = field(default_factory=api.DrainAnswer)
    """Filled in, where there are nodes to `drain`."""


class _Fitting(Struct):
    """An object or a pod template that has its verdict, and waits for the others."""

    result: Result
    response: api.FitResponse
    pipeline: Pipeline
    reading: Reading
    question: "Question | None"
    template: PodTemplate | None = None


class Reviewer:
    def __init__(
        self,
        review: Review,
        pipeline_on: Callable[[Cluster], Pipeline],
        new_budget: Callable[[], Budget] | None = None,
        spread: Spread = in_one_share,
    ) -> None:
        """With `new_budget`, each object counts as a request of its own."""
        self._review, self._pipeline_on, self._new_budget = review, pipeline_on, new_budget
        self._pipeline = pipeline = pipeline_on(review.cluster)
        namespace, budget = pipeline.settings.namespace, pipeline.budget
        self._accepted = ClusterReader(namespace, pipeline.limits, budget, below=review.cluster)
        self._unless_left = budget.unless_left
        self._spread, self._ledger = spread, Ledger(review.cluster)
        self._fittings: list[_Fitting] = []
        self._used_claims: set[tuple[str, str, str]] = set()
        """The kind, namespace and name of each that the Pods name."""

    def results(self) -> Iterator[Result]:
        review, objects, ledger = self._review, self._review.objects, self._ledger
        self._pipeline = replace(self._pipeline, cluster=self._accepted.cluster, ledger=ledger)
        definitions = [
            i for i, each in enumerate(self._unless_left(objects)) if is_definition(each)
        ]
        results = self._judge_apart(definitions)
        for index, result in results.items():
            self._define(objects[index], result)
        joining = {
            i: each for i, each in enumerate(self._unless_left(objects)) if joins_cluster(each)
        }
        turns = {index: turn_of(objects[index]) for index in self._unless_left(joining)}
        for index in sorted(turns, key=turns.__getitem__):
            if review.fit or review.drain or objects[index].kind in KINDS_MET:
                results[index] = self._result(objects[index], self._join)
        if review.fit:  # A Node that has joined may tell the version.
            self._pipeline = replace(self._pipeline_on(self._accepted.cluster), ledger=ledger)
        if review.drain:
            self._drain()
        others = [index for index in range(len(objects)) if index not in results]
        if review.fit:
            results |= {index: self._result(objects[index], self._fit) for index in others}
        else:
            # As in a fit, what could join has the first call on a quota.
            others.sort(key=lambda index: index not in joining)
            results |= self._judge_apart(self._by_definition(others))
        if ledger.has_refunds():
            self._retry_short_of_quota(results, self._fit if review.fit else self._judge)
        for index, each in joining.items():
            if review.fit and _is_accepted(results[index]) and self._is_unused_claim(each):
                results[index] = self._result(each, self._fit)
        if self._fittings:
            self._finish_fits()
        in_order = [results[index] for index in range(len(objects))]
        self.cross_check(in_order)
        return iter(in_order)

    def _by_definition(self, indices: list[int]) -> list[int]:
        """The resources of a CRD follow its first, since the cache may not hold every CRD."""
        groups: dict[object, list[int]] = {}
        for index in self._unless_left(indices):
            known = definition_for(self._review.objects[index], self._accepted.cluster)
            groups.setdefault(known.key if known else index, []).append(index)
        return [index for group in groups.values() for index in group]

    def _judge_apart(self, indices: list[int]) -> dict[int, Result]:
        """For objects that meet each other only in the ledger. They take from it in this order."""
        objects, pages = [self._review.objects[index] for index in indices], self._ledger.pages
        groups = inseparable(objects, self._pipeline.cluster, self._pipeline.settings.namespace)

        def judge(keys: Sequence[str | int]) -> tuple[dict[int, Result], dict[str, Page]]:
            positions = sorted(position for key in keys for position in groups[key])
            judged = {each: self._result(objects[each], self._judge) for each in positions}
            return judged, {key: pages[key] for key in keys if isinstance(key, str)}

        shares = self._unless_left(groups.values())
        weights = [sum(weight_of(objects[each]) for each in group) for group in shares]
        results: dict[int, Result] = {}
        for judged, written in self._spread(judge, list(groups), weights):
            results |= judged
            pages |= written
        return {index: results[position] for position, index in enumerate(indices)}

    def cross_check(self, results: Sequence[Result]) -> None:
        """Adds the warnings on references. Raises OverBudget."""
        review, pipeline = self._review, self._pipeline
        is_spent = pipeline.budget.spent > pipeline.budget.limit  # A result has said so.
        if review.subresource or not pipeline.settings.whole or is_spent:
            return
        judged = (
            (self._as_stored(each, result), result.verdict)
            for each, result in zip(review.objects, results, strict=True)
        )
        CrossCheck(review.cluster, pipeline.settings, pipeline.limits, pipeline.budget).warn(judged)

    def _retry_short_of_quota(self, results: dict[int, Result], step: _Step) -> None:
        """A controller tries again, and so gets what later workloads have given back."""
        objects = self._review.objects
        # The ledger knows a holder by its name.
        short = [i for i in results if _is_short_of_quota(results[i]) and objects[i].names().name]
        outdated = {id(results[index]) for index in short}
        self._fittings = [each for each in self._fittings if id(each.result) not in outdated]
        results |= {index: self._result(objects[index], step) for index in short}

    def _drain(self) -> None:
        from kubeverdict.engine.draining import answer_drain  # It loads the filters.

        review = self._review
        cluster = answer_drain(review.drained, review.drain, self._pipeline)
        if review.fit:
            self._pipeline = replace(self._pipeline, cluster=cluster)

    def _as_stored(self, new: Parsed, result: Result) -> Parsed:
        """`kubectl apply` keeps the keys, ports and labels that others have added."""
        review, pipeline = self._review, self._pipeline
        is_valid = result.verdict.outcome == api.OUTCOME_VALID
        if not (review.apply and is_valid and (old := review.old.partner_of(new, ""))):
            return new
        return as_applied(new, old, review.apply_options, pipeline).new

    def _result(self, new: Parsed, step: _Step) -> Result:
        review, pipeline, old = self._review, self._pipeline, None
        if self._new_budget:
            pipeline = replace(pipeline, budget=self._new_budget())
        known = definition_for(new, pipeline.cluster)
        is_namespaced = known.is_namespaced if known else None
        result = Result(operation="create", note=review.old.note_on(new, is_namespaced))
        try:
            if old := review.old.partner_of(new, review.subresource, is_namespaced):
                result.operation = review.subresource or "update"
            if review.apply:
                new, old, note = as_applied(new, old, review.apply_options, pipeline)
                result.note = result.note or note
            step(pipeline, result, new, old)
        except Exception as error:
            if not self._record(result, error, old):
                raise
        return result

    @contextmanager
    def _failing(self, result: Result) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._record(result, error):
                raise

    def _record(self, result: Result, error: Exception, old: Parsed | None = None) -> bool:
        """What goes wrong with one object becomes its failure. False if it ends the others too."""
        error = too_much_work(error) if isinstance(error, OverBudget) else error
        result.ClearField("fits")
        if not record_failure(result.failure, error, self._pipeline.observers.on_bug):
            return False
        if isinstance(error, RequestError):
            is_old = error.field == "old_object"
            subject = f"the old object in {escape(old.origin)} " if old and is_old else ""
            result.failure.message = subject + error.problem
        return True

    def _judge(self, pipeline: Pipeline, result: Result, new: Parsed, old: Parsed | None) -> None:
        pipeline.judge(result.verdict, new, old, self._review.subresource if old else "")

    def _join(self, pipeline: Pipeline, result: Result, new: Parsed, old: Parsed | None) -> None:
        self._judge(pipeline, result, new, old)
        is_valid = result.verdict.outcome == api.OUTCOME_VALID
        # The filters also read what is not judged.
        if is_valid or (self._review.fit and _is_accepted(result)):
            self._accepted.join(new)

    def _define(self, crd: Parsed, result: Result) -> None:
        """Its resources meet it, or learn that it is refused."""
        outcome = result.verdict.outcome
        # An update may keep what a new CRD must not have, and has been judged as such.
        is_stored = outcome == api.OUTCOME_VALID and result.operation == "update"
        if known := definition_in(crd, is_stored=is_stored):
            known.text = b"" if outcome == api.OUTCOME_INVALID else known.text
            self._accepted.define(known)

    def _fit(self, pipeline: Pipeline, result: Result, new: Parsed, old: Parsed | None) -> None:
        resource, settings = new.content, pipeline.settings
        is_closed = (
            new.fragment or new.refusal or check_size(resource, pipeline.limits.object_bytes)
        )
        if definition_for(new, pipeline.cluster):
            kind = pipeline.judge(result.verdict, new, old).kind
            if result.verdict.outcome == api.OUTCOME_VALID and isinstance(resource, Document):
                templates = pod_templates.templates_in(resource, settings, pipeline.budget, kind)
                self._fit_templates(pipeline, result, resource, templates)
        elif (
            not is_closed
            and isinstance(resource, Document)
            and (templates := pod_templates.templates_in(resource, settings, pipeline.budget))
        ):
            self._fit_templates(pipeline, result, resource, templates)
            verdicts = [deepcopy(fit.response.verdict) for fit in result.fits]
            for template, verdict in zip(templates, verdicts, strict=True):
                pod_templates.point_into_resource(template, verdict)
            most = pipeline.limits.findings
            pod_templates.join_verdicts(result.verdict, verdicts, templates, resource, most)
        elif new.fragment or new.kind in FIT_KIND_NAMES:
            response = result.fits.add().response
            reading, question = pipeline.begin_fit(response, new, self._review.replicas, old)
            self._fittings.append(_Fitting(result, response, pipeline, reading, question))
            self._note_claims(reading, new.names().namespace or pipeline.settings.namespace)
            result.verdict.CopyFrom(response.verdict)
        else:
            self._judge(pipeline, result, new, old)

    def _fit_templates(
        self, pipeline: Pipeline, result: Result, resource: Document, templates: list[PodTemplate]
    ) -> None:
        for template in templates:
            inner, fragment = pipeline.within(template, resource)
            response = result.fits.add(pod_template=pod_templates.field_of(template)).response
            pods = self._review.replicas or min(max(template.pods, 1), _MOST_REPLICAS)
            reading, question = inner.begin_fit(response, fragment, pods)
            if question:
                question.name = resource.names().name or question.name
            self._fittings.append(_Fitting(result, response, inner, reading, question, template))
            self._note_claims(reading, inner.settings.namespace)

    def _finish_fits(self) -> None:
        """Raises OverBudget."""
        from kubeverdict.engine import together

        fittings = [each for each in self._fittings if not each.result.HasField("failure")]
        asking = {each.question: each for each in fittings if each.question}
        is_alone = self._review.alone or len(asking) < 2
        answer = together.answer_alone if is_alone else together.answer_together
        cluster, budget = self._pipeline.cluster, self._pipeline.budget
        answer(list(asking), cluster, budget, lambda each: self._failing(asking[each].result))
        for each in fittings:
            if each.result.HasField("failure"):
                continue
            each.pipeline.end_fit(each.response, each.reading)
            if each.template:
                pod_templates.point_into_resource(each.template, each.response)
                if each.response.outcome:
                    each.response.not_considered.append(_CONTROLLER)

    def _note_claims(self, reading: Reading, namespace: str) -> None:
        model = reading.decoded.model if reading.decoded else None  # Even of an invalid object.
        if model is not None and reading.kind and reading.kind.pod_spec is not None:
            for claim in reading.kind.pod_spec_of(model).resource_claims:
                for kind, name in CLAIM_FIELDS.items():
                    self._used_claims.add((kind, namespace, getattr(claim, name)))

    def _is_unused_claim(self, parsed: Parsed) -> bool:
        """It is fitted as if one Pod used it."""
        namespace, name, _ = parsed.names()
        key = parsed.kind, namespace or self._pipeline.settings.namespace, name
        return parsed.kind in CLAIM_FIELDS and not (name and key in self._used_claims)


def _is_short_of_quota(result: Result) -> bool:
    warnings = result.verdict.warnings
    return any(each.stops_pods and each.rule.startswith("admission.quota.") for each in warnings)


def _is_accepted(result: Result) -> bool:
    return result.HasField("verdict") and result.verdict.outcome != api.OUTCOME_INVALID
