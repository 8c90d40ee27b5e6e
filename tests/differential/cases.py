"""Turns a seed into a round of cases about one subject."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from tests.apiserver import Json
from tests.conformance.forms import FORMS
from tests.differential import meta
from tests.differential.cluster import Cluster, Old
from tests.differential.subjects import SUBJECTS, Subject, as_of

ROUND = 10
"""Cases in a round. Its updates share an old object, since storing one is slow."""
_CHANGES = (0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6)
_RICHNESS = (0.15, 0.35, 0.6)
_STATUS_STAGES = ("allocation", "reservedFor", "devices")


@dataclass(frozen=True)
class Case:
    subject: Subject
    form: str
    new: Json
    old: Old | None = None
    subresource: str = ""

    @property
    def operation(self):
        return self.subresource or ("update" if self.old else "create")


def round_of_cases(rng: Random, cluster: Cluster) -> Iterator[Case]:
    subjects = as_of(cluster.version, SUBJECTS)
    (subject,) = rng.choices(subjects, [subject.weight for subject in subjects])
    if subject.stored and rng.random() < subject.updates:
        of_status = "status" in subject.fresh.fields and rng.random() < 0.8
        return _updates(rng, subject, cluster, "status" if of_status else "")
    return (_create(rng, subject) for _ in range(ROUND))


def _create(rng, subject):
    new = subject.fresh.make(rng, rng.choice(_RICHNESS))
    if rng.random() < 0.95:
        new.pop("status", None)
    if "metadata" in subject.fresh.fields and rng.random() < 0.05:
        del new["metadata"]["name"]
        new["metadata"]["generateName"] = meta.PREFIX.change(rng, None)
    return Case(subject, rng.choice(list(FORMS)), _changed(rng, subject.fresh, new, "spec"))


def _updates(rng, subject, cluster, subresource):
    stored = None
    while not stored:
        whole = subject.fresh.make(rng, rng.choice(_RICHNESS))
        old = Old(_past(rng, subject, whole), with_all_gates=rng.random() < 0.5)
        stored = cluster.hold(old)
    for _ in range(ROUND):
        new = stored
        if subresource:
            status = whole["status"] | stored["status"]
            new = new | {"status": {key: status[key] for key in status if rng.random() < 0.85}}
        new = _changed(rng, subject.stored, new, subresource or "spec")
        yield Case(subject, rng.choice(list(FORMS)), new, old, subresource)


def _past(rng, subject, whole):
    """The object at some point of its life."""
    old = dict(whole)
    if "status" in whole:
        stages = _STATUS_STAGES[: rng.choice((0, 0, 0, 1, 2, 3))]
        old["status"] = {stage: whole["status"][stage] for stage in stages}
    if rng.random() < 0.15:
        old = being_deleted(old)
    while rng.random() < 0.4:
        old = subject.stored.change(rng, old)
    return old


def being_deleted(manifest: Json) -> Json:
    deleting = {"deletionTimestamp": "2025-01-02T03:04:05Z", "finalizers": ["example.com/f0"]}
    return manifest | {"metadata": manifest["metadata"] | deleting}


def _changed(rng, shape, value, focus):
    parts = list(shape.fields)
    weights = [12 if part == focus else 3 if part == "metadata" else 1 for part in parts]
    for part in rng.choices(parts, weights, k=rng.choice(_CHANGES)):
        value = shape.change_field(rng, value, part)
    return value
