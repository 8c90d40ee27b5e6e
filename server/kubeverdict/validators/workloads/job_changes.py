"""What an update may change in a Job's spec."""

from collections.abc import Iterator
from copy import deepcopy

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, place_of, pointer_only, spell
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.batch.v1.batch_pb2 import Job
from kubeverdict.k8s.core.v1.pod_pb2 import PodTemplateSpec
from kubeverdict.validators.common.equality import check_fields_immutable, difference

_CHANGED = "{changed} differs from the old Job's, and {why}; restore it, or create a new Job"

TEMPLATE_FIXED = Rule(
    "job.update.template",
    INVALID,
    _CHANGED,
    "An update keeps a Job's template, but for where a suspended Job that never started will run.",
)
TEMPLATE_CHANGED = WarningRule(
    "job.update.scheduling",
    INVALID,
    f"kube-apiserver will refuse this: {_CHANGED}",
    "Without the option whole, an update changes a scheduling field of a Job that may not change.",
)
COMPLETIONS_ELASTIC = Rule(
    "job.update.completions",
    INVALID,
    "can change only together with parallelism, which is {parallelism}; make the two equal",
    "An update changes an Indexed Job's completions only to its parallelism.",
)

_FIXED = "selector completionMode podFailurePolicy backoffLimitPerIndex managedBy successPolicy"


def check_job_changes(job: Job, old: Job) -> Iterator[Violation]:
    spec, old_spec = job.spec, old.spec
    is_indexed = spec.completion_mode == "Indexed"
    fixed = _FIXED if is_indexed else f"{_FIXED} completions"
    yield from check_fields_immutable(spec, old_spec, fixed.split(), "spec")
    before = old_spec.completions if old_spec.HasField("completions") else None
    if (
        is_indexed
        and spec.HasField("completions")
        and spec.completions not in (before, spec.parallelism)
    ):
        yield COMPLETIONS_ELASTIC.at("spec", "completions", parallelism=spec.parallelism)
    yield from _check_template_kept(TEMPLATE_FIXED, spec.template, old_spec.template, old)


def warn_job_changes(job: Job, old: Job) -> Iterator[Violation]:
    """Labels are left out, since a Job that was read from a cluster has gained some."""
    template, old_template = (PodTemplateSpec(spec=each.spec.template.spec) for each in (job, old))
    return _check_template_kept(TEMPLATE_CHANGED, template, old_template, old)


def _check_template_kept(
    rule: Rule, template: PodTemplateSpec, old_template: PodTemplateSpec, old: Job
) -> Iterator[Violation]:
    if (changed := difference(template, old_template)) is None:
        return
    if (fixed := difference(_fixed_part(template), _fixed_part(old_template))) is not None:
        changed, why = fixed, "never changes in a Job"
    elif old.spec.suspend and not old.status.HasField("start_time"):
        return
    else:
        why = "can change only while a Job is suspended and has never started"
    path: Path = ("spec", "template")
    yield rule.at(*path, pointer_only(*place_of(changed)), changed=spell(path + changed), why=why)


def _fixed_part(template: PodTemplateSpec) -> PodTemplateSpec:
    """Without what a queue may change before it lets the Job start."""
    rest = deepcopy(template)
    rest.metadata.ClearField("labels")
    rest.metadata.ClearField("annotations")
    for field in ("node_selector", "tolerations", "scheduling_gates"):
        rest.spec.ClearField(field)
    rest.spec.affinity.ClearField("node_affinity")
    if not rest.spec.affinity.ListFields():
        rest.spec.ClearField("affinity")
    return rest
