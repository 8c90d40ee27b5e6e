"""The steps that every call takes with one object: read, judge, report, and schedule."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from kubeverdict.admission.ledger import Ledger
from kubeverdict.budget import Budget, OverBudget, prices
from kubeverdict.cluster import Cluster
from kubeverdict.custom.templates import PodTemplate
from kubeverdict.decoding.document import Document
from kubeverdict.engine import admitting, fitting, pod_templates, sops
from kubeverdict.engine.custom_kinds import CustomKind, CustomKinds
from kubeverdict.engine.errors import too_much_work, within_budget, without_own_limits
from kubeverdict.engine.excuses import Excuses
from kubeverdict.engine.kinds import FIT_KIND_NAMES, KINDS
from kubeverdict.engine.lifecycle import Judgement, Lifecycle
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading, read
from kubeverdict.engine.report import report
from kubeverdict.engine.settings import Settings
from kubeverdict.engine.sources import Source
from kubeverdict.engine.updates import read_old
from kubeverdict.findings.paths import Path
from kubeverdict.findings.wording import about_hidden, either
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.gates import unjudged_fields

if TYPE_CHECKING:
    from kubeverdict.admission.chain import Admission
    from kubeverdict.admission.creation import Pods
    from kubeverdict.engine.questions import Question

OPERATIONS = ("create", "update", "status", "rank", "fit")

# A small batch can earn gigabytes of findings. Past this many bytes, its verdicts are kept short.
_LONG_VERDICT_BYTES = 8 * 1024 * 1024
_FEW_FINDINGS = 10
_RANKABLE = either(kind.name for kind in KINDS if kind.can_rank)


class Observers(Struct, frozen=True):
    on_verdict: Callable[[str, str, api.Verdict], None] | None = None
    """Gets one of KIND_LABELS, one of OPERATIONS, and the verdict."""
    on_refusal: Callable[[str, str, str, api.Verdict], None] | None = None
    """Gets the kind, namespace and name of an invalid object, and the verdict."""
    on_fit: Callable[[str, api.FitResponse], None] | None = None
    """Gets a kind's name and the answer, where the object was valid."""
    on_bug: Callable[[Exception], None] | None = None
    """Gets what one of many objects raised. Without it, that ends the call."""


class Pipeline(Struct):
    """Serves one request. Each method fills in an empty message, or raises RequestError."""

    settings: Settings
    cluster: Cluster
    limits: Limits
    budget: Budget
    observers: Observers
    ledger: Ledger | None = None
    """Where the objects share their quotas."""
    long_verdict_bytes: int = 0

    def judge(
        self, verdict: api.Verdict, new: Source, old: Source | None = None, subresource: str = ""
    ) -> Reading:
        settings, limits, stored = self.settings, self.limits, None
        own = self._share(1 if old is None else 2)
        operation = subresource or ("create" if old is None else "update")
        try:
            reading = read(new, "object", settings, limits, own, custom := self.custom_kinds())
            if old is not None or subresource:
                stored = read_old(old, reading, subresource, settings, limits, own, custom)
            if not (
                reading.unsupported and not subresource and self._by_templates(verdict, reading)
            ):
                self._give_verdict(verdict, reading, stored, operation, own)
        except OverBudget as over:
            raise too_much_work(over, own) from None
        return reading

    def rank(self, response: api.RankNodesResponse, new: Source) -> None:
        with within_budget(own := self._share(2)):
            reading = read(new, "object", self.settings, self.limits, own, self.custom_kinds())
            if reading.kind and not reading.kind.can_rank:
                why = f"Nodes are ranked for a {_RANKABLE}, not the kind {reading.kind.name}."
                reading = replace(reading, model=None, unsupported=why)
            stored = fitting.as_stored(reading)
            pods = self._give_verdict(response.verdict, reading, stored, "rank", own)
            if response.verdict.outcome == api.OUTCOME_VALID:
                from kubeverdict.engine.questions import rank_nodes

                rank_nodes(response, reading, pods, self.cluster, self.settings, self.budget)

    def fit(self, response: api.FitResponse, new: Source, replicas: int) -> None:
        reading, question = self.begin_fit(response, new, replicas)
        if question:
            with within_budget():
                question.answer_on(self.cluster)
        self.end_fit(response, reading)

    def begin_fit(
        self, response: api.FitResponse, new: Source, replicas: int, old: Source | None = None
    ) -> tuple[Reading, Question | None]:
        """Gives the verdict and, if it is valid, the question that is left."""
        from kubeverdict.engine.questions import Question

        settings, limits = self.settings, self.limits
        with within_budget(own := self._share(2)):
            reading = read(new, "object", settings, limits, own, custom := self.custom_kinds())
            if pod_templates.templates_in(reading.sent, settings, own, reading.kind):
                why = "Only Review fits the pod templates of a custom resource."
                reading = replace(reading, model=None, unsupported=why)
            elif reading.kind and not reading.kind.can_fit:
                why = f"Fit takes a {either(FIT_KIND_NAMES)}, not the kind {reading.kind}."
                reading = replace(reading, model=None, unsupported=why)
            stored = read_old(old, reading, "", settings, limits, own, custom)
            if not stored:
                fitting.keep_scale(reading, self.cluster, settings.namespace)
            stored = stored or fitting.as_stored(reading)
            asked = max(replicas, 0) or fitting.replicas_in(reading)
            pods = self._give_verdict(response.verdict, reading, stored, "fit", own, asked)
            if response.verdict.outcome != api.OUTCOME_VALID:
                return reading, None
            return reading, Question(
                response, reading, pods, self.cluster, replicas, settings, limits, self.budget
            )

    def end_fit(self, response: api.FitResponse, reading: Reading) -> None:
        fitting.set_condition(response)
        if self.observers.on_fit and reading.kind and response.outcome:
            self.observers.on_fit(reading.kind.name, response)

    def within(self, template: PodTemplate, resource: Document) -> tuple[Pipeline, Source]:
        """For a pod template of a custom resource."""
        fragment, settings = pod_templates.as_fragment(
            template, resource, self.settings, self.budget
        )
        return replace(self, settings=settings), fragment

    def _by_templates(self, joint: api.Verdict, reading: Reading) -> bool:
        """False if it has none."""
        resource, verdicts = reading.sent, []
        templates = pod_templates.templates_in(resource, self.settings, self.budget)
        if reading.kind or not (templates and isinstance(resource, Document)):
            return False
        for template in templates:
            pipeline, fragment = self.within(template, resource)
            pipeline.judge(verdict := api.Verdict(), fragment)
            self.long_verdict_bytes = pipeline.long_verdict_bytes
            pod_templates.point_into_resource(template, verdict)
            verdicts.append(verdict)
        pod_templates.join_verdicts(joint, verdicts, templates, resource, self.limits.findings)
        return True

    def _warn_of_templates(
        self, verdict: api.Verdict, reading: Reading, most: int, budget: Budget
    ) -> None:
        """For a custom resource that its CRD accepts."""
        resource, unobserved = reading.sent, replace(self, observers=Observers())
        assert isinstance(resource, Document)
        templates = pod_templates.templates_in(resource, self.settings, budget, reading.kind)
        for template in budget.over(templates, prices.MESSAGE):
            pipeline, fragment = unobserved.within(template, resource)
            pipeline.judge(own := api.Verdict(), fragment)
            pod_templates.point_into_resource(template, own)
            if not pod_templates.add_as_warnings(verdict, own, template, most):
                break

    def _give_verdict(
        self,
        verdict: api.Verdict,
        new: Reading,
        old: Reading | None,
        operation: str,
        budget: Budget,
        replicas: int = 0,
    ) -> Pods | None:
        """Gives the Pods that admission has made of a valid object, if it was needed."""
        most = self.limits.findings
        if self.long_verdict_bytes >= _LONG_VERDICT_BYTES:
            most = min(most, _FEW_FINDINGS)
        generation = new.generation or (old.generation if old else 0)  # The rules may change it.
        judgement, unchecked, admission = self._apply_rules(
            new, old, operation, replicas, budget, most
        )
        if judgement.violations:
            violations = without_own_limits(judgement.violations, "object")
            judgement = Judgement(violations, judgement.warnings)
        report(verdict, new, judgement, unchecked, self.settings, most)
        if admission:
            verdict.not_considered.extend(admission.request.not_considered)
        if self.cluster.forbidden and verdict.outcome != api.OUTCOME_INVALID:
            hidden = admitting.hidden_kinds(new, self.settings, self.cluster)
            verdict.not_considered.extend(about_hidden(hidden))
        is_custom = type(new.kind) is CustomKind
        if is_custom and verdict.outcome == api.OUTCOME_VALID and operation != "status":
            self._warn_of_templates(verdict, new, most, budget)
        if generation > 0:
            verdict.condition.observed_generation = generation
        if judgement.violations or judgement.warnings or new.warnings or unchecked or is_custom:
            findings = len(verdict.violations) + len(verdict.warnings)
            budget.spend(prices.RECORD * findings)
            if findings + len(verdict.unchecked) > _FEW_FINDINGS:
                self.long_verdict_bytes += verdict.ByteSize()
        budget.settle()
        observers = self.observers
        if observers.on_verdict:
            observers.on_verdict(new.kind.label if new.kind else "unknown", operation, verdict)
        if observers.on_refusal and verdict.outcome == api.OUTCOME_INVALID:
            kind = new.kind.name if new.kind else "unknown"
            observers.on_refusal(kind, *new.identity(self.settings.namespace), verdict)
        return admission.pods if admission else None

    def _apply_rules(
        self,
        new: Reading,
        old: Reading | None,
        operation: str,
        replicas: int,
        budget: Budget,
        most: int,
    ) -> tuple[Judgement, list[Path], Admission | None]:
        """With the fields that it sets and that no rule looks at."""
        if (message := new.model) is None:
            return Judgement(new.faults), [], None
        assert new.kind and new.release and new.decoded
        settings, decoded = self.settings, new.decoded
        # It is sent once, but judged with each object of a batch.
        budget.spend(len(settings.namespace) // prices.BYTES_READ)
        context = Context(new.release, budget, decoded.unconverted, node_ports=settings.node_ports)
        excuses = None if settings.whole else Excuses(message, old.model if old else None, budget)
        cluster, admission = self.cluster, None
        if admitting.is_needed(new, old, operation, settings, cluster, context):
            admission = admitting.admission_of(
                new, old, replicas, settings, cluster, self.ledger, context
            )
        steps = Lifecycle(
            new.kind.strategy, context, settings.namespace, most + 1, excuses, admission
        )
        if old:
            judgement = steps.update(message, old.model, of_status=operation == "status")
        else:
            judgement = steps.create(message)
        unchecked = list((new.kind.strategy.unchecked or unjudged_fields)(message, context))
        if encrypted := new.encrypted or (old and old.encrypted):
            findings = judgement.violations, judgement.warnings
            judgement = Judgement(*map(sops.not_on_values, findings))
            unchecked += [path for path in encrypted if path not in unchecked]
        return judgement, unchecked, admission

    def custom_kinds(self) -> CustomKinds:
        return CustomKinds(self.cluster, self.limits.object_steps, self.budget)

    def _share(self, objects: int) -> Budget:
        """The part of the request's budget for reading and judging one object, or a change."""
        if (budget := self.budget).spent > budget.limit:  # The objects that are left fail at once.
            raise too_much_work(OverBudget(budget, budget.spent))
        return Budget(budget.spend, objects * self.limits.object_steps)
