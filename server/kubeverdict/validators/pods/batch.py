"""Jobs and CronJobs."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import key, renamed
from kubeverdict.findings.reasons import INVALID
from kubeverdict.k8s.batch.v1.batch_pb2 import CronJob, Job
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.labels import check_labels
from kubeverdict.validators.common.metadata import check_metadata
from kubeverdict.validators.common.names import DNS_LABEL, LABEL_VALUE
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.template import check_template
from kubeverdict.values.strings import byte_length

MAX_CRON_JOB_NAME = 52

NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")

NAME_AS_LABEL = Rule(
    "job.name.label",
    INVALID,
    "the Job's name becomes the label job-name, but {name!r} {fault}; "
    f"use {LABEL_VALUE.advice}",
    "A Job's name is a label value, unless it sets manualSelector.",
)
NAME_AS_HOST = Rule(
    "job.name.hostname",
    INVALID,
    "an Indexed Job's Pods get host names up to {host!r}, which {fault}; "
    f"rename the Job so that each has {DNS_LABEL.advice}",
    "An Indexed Job's name, with its last index, is a DNS label.",
)
LABEL_RESERVED = Rule(
    "job.label.reserved",
    INVALID,
    "is set to the Job's {source} by the API server, and cannot be {value!r}; remove the label",
    "A new Job's template leaves the job-name and controller-uid labels to the API server.",
)
LABELS_MISMATCH = Rule(
    "job.labels.mismatch",
    INVALID,
    f"cannot match the selector that is made from the new Job's uid; remove {UID_LABELS[0]}",
    "A new Job's template matches the selector that the API server generates.",
)
CRON_JOB_NAME_LENGTH = Rule(
    "cron_job.name.length",
    INVALID,
    f"is {{length}} bytes long; shorten it to {MAX_CRON_JOB_NAME}, "
    "so that its Jobs' names have room for a suffix",
    f"A CronJob's name has at most {MAX_CRON_JOB_NAME} bytes.",
)

_TEMPLATE_LABELS = ("spec", "template", "metadata", "labels")


def default_job(job: Job) -> None:
    """A Job without labels shares its template's, but gets only a copy if its name is generated."""
    meta = job.metadata
    if meta.generate_name and not meta.name and not meta.labels:
        meta.labels.MergeFrom(job.spec.template.metadata.labels)


def check_job(job: Job, context: Context) -> Iterator[Violation]:
    yield from check_stored_job(job, context)
    spec = job.spec
    if not job.metadata.labels:  # It takes its template's labels, faults and all.
        labels = spec.template.metadata.labels
        yield from check_labels(labels, renamed("metadata.labels", *_TEMPLATE_LABELS))
    if not spec.manual_selector:
        yield from _check_generated_labels(job)


def check_stored_job(job: Job, context: Context) -> Iterator[Violation]:
    """Leaves out the labels that a Job gets on its creation, and has ever after."""
    meta, spec = job.metadata, job.spec
    yield from check_metadata(meta, namespaced=True)
    if spec.completion_mode == "Indexed":
        completions = spec.completions if spec.HasField("completions") else 1
        host = f"{meta.name}-{completions - 1}"
        if completions > 0 and not DNS_LABEL.matches(host):
            yield NAME_AS_HOST.at("metadata", "name", host=host, fault=DNS_LABEL.fault(host))
    for violation in check_template(spec.template, PodContext.of(context)):
        yield violation.under("spec", "template")


def _check_generated_labels(job: Job) -> Iterator[Violation]:
    name, labels = job.metadata.name, job.spec.template.metadata.labels
    if not LABEL_VALUE.matches(name) and not all(label in labels for label in NAME_LABELS):
        facts = {"name": name, "fault": LABEL_VALUE.fault(name)}
        yield NAME_AS_LABEL.at(renamed("spec.template.labels", "metadata", "name"), **facts)
        if labels and not job.metadata.labels:
            yield NAME_AS_LABEL.at(renamed("metadata.labels", "metadata", "name"), **facts)
    for label in NAME_LABELS:
        if (value := labels.get(label, name)) != name:
            yield LABEL_RESERVED.at(*_TEMPLATE_LABELS, key(label), source="name", value=value)
    for label in UID_LABELS:  # No value can be right: the uid is yet to be drawn.
        if label in labels:
            yield LABEL_RESERVED.at(
                *_TEMPLATE_LABELS, key(label), source="uid", value=labels[label]
            )
    if UID_LABELS[0] in labels:
        yield LABELS_MISMATCH.at(*_TEMPLATE_LABELS)


def check_cron_job(cron_job: CronJob, context: Context) -> Iterator[Violation]:
    meta = cron_job.metadata
    yield from check_metadata(meta, namespaced=True)
    if (length := byte_length(meta.name)) > MAX_CRON_JOB_NAME:
        yield CRON_JOB_NAME_LENGTH.at("metadata", "name", length=length)
    for violation in check_template(
        cron_job.spec.job_template.spec.template, PodContext.of(context)
    ):
        yield violation.under("spec", "jobTemplate", "spec", "template")
