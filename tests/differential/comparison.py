"""Puts one case to kubeverdict and to kube-apiserver, and says how their answers differ."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import getitem

from kubeverdict.engine import RequestError
from kubeverdict.v1 import service_pb2 as api
from tests.apiserver import GATES, Json
from tests.conformance.forms import FORMS, as_json
from tests.differential.cases import Case
from tests.differential.cluster import Cluster
from tests.differential.templates import pod_from
from tests.support import judge

_UNREADABLE = ("", "cannot be decoded")
"""kube-apiserver gives no causes for such an object."""


@dataclass(frozen=True)
class Comparison:
    case: Case
    stored: Json | None
    ours: api.Verdict
    theirs: Json
    pod: Json | None
    """kube-apiserver's verdict on the Pod made from an accepted template."""

    @property
    def differences(self) -> set[tuple[str, str, str]]:
        """Each is (who alone says it, field, reason)."""
        ours, theirs = _our_causes(self.ours), _their_causes(self.theirs)
        found = {("kubeverdict", *cause) for cause in ours - theirs}
        found |= {("kube-apiserver", *cause) for cause in theirs - ours}
        if self.pod and not found:
            warned = any(warning.rule.startswith("template.") for warning in self.ours.warnings)
            if warned == self.pod["valid"]:
                found.add(
                    ("kubeverdict" if warned else "kube-apiserver", "", "its Pods are refused")
                )
        return found

    @property
    def signature(self) -> frozenset[tuple[str, ...]]:
        """The same for disagreements that probably have one cause."""
        return frozenset(
            (who, re.sub(r"\[[^]]*]", "[]", field), reason)
            for who, field, reason in self.differences
        )


def compare(case: Case, cluster: Cluster) -> Comparison | None:
    """None if the old object cannot be stored."""
    stored = cluster.hold(case.old)
    if case.old and not stored:
        return None
    theirs = cluster.update(case.new, case.subresource) if stored else cluster.create(case.new)
    pod = pod_from(case.new) if theirs["valid"] else None
    ours = _our_verdict(case, stored, cluster.gates)
    return Comparison(case, stored, ours, theirs, pod and cluster.create(pod))


def _our_verdict(case, stored, gates):
    subject = case.subject
    try:
        return judge(
            _in_form(reduce(getitem, subject.path, case.new), case.form, subject.fragment),
            stored and _in_form(stored, case.form, None),
            subresource=case.subresource,
            feature_gates={gate: gate in gates for gate in GATES},
            namespace=stored and stored["metadata"].get("namespace"),
            field_prefix=".".join(subject.path),
        )
    except RequestError as error:
        return api.Verdict(violations=[{"reason": "RequestError", "message": str(error)}])


def _in_form(value, form, fragment):
    """As JSON where the form has no way to say it."""
    if form in ("yaml", "struct") and _has_fragile_number(value):
        form = "json"
    return FORMS[form](value, fragment) or as_json(value, fragment)


def _has_fragile_number(value):
    """A Struct holds doubles, and kubectl reads YAML's 2.0 as 2."""
    if isinstance(value, dict | list):
        return any(map(_has_fragile_number, value.values() if isinstance(value, dict) else value))
    if isinstance(value, float):
        return value.is_integer()
    return isinstance(value, int) and abs(value) > 2**53


def _our_causes(verdict):
    assert (verdict.outcome == api.OUTCOME_VALID) == (not verdict.violations)
    if any(violation.rule.startswith("decode.") for violation in verdict.violations):
        return {_UNREADABLE}
    return {(violation.field, violation.reason) for violation in verdict.violations}


def _their_causes(verdict):
    if verdict["valid"] or verdict["causes"]:
        return set(verdict["causes"])
    undecoded = verdict["code"] == 400 and "cannot be handled as" in verdict["message"]
    return {_UNREADABLE if undecoded else ("", f"HTTP {verdict['code']}")}
