"""The known differences, each told by its cause, and the rules that no case can reach.

docs/differences.md explains the differences.
"""

import json
import re
from dataclasses import replace

from tests.differential.cluster import Cluster
from tests.differential.comparison import Comparison, compare
from tests.differential.workloads import empties

UNREACHABLE = {
    "decode.api_version.served": "kube-apiserver takes the version from the URL",
    "decode.documents": "every case is one document",
    "decode.empty": "every case is one document",
    "decode.field.repeated": "cases are values, which cannot repeat a key",
    "decode.kind.missing": "kube-apiserver takes the kind from the URL",
    "decode.kind.misspelt": "kube-apiserver takes the kind from the URL",
    "decode.kind.unknown": "kube-apiserver takes the kind from the URL",
    "decode.limit.aliases": "cases are values, which have no aliases",
    "decode.limit.size": "no case is so large",
    "decode.protobuf": "cases are values, so their encoding is sound",
    "decode.syntax": "cases are values, so their encoding is sound",
    "decode.template": "cases are values, so their encoding is sound",
    "endpoint_slice.ports.limit": "no case is so large",
    "metadata.namespace.required": "the URL always has a namespace",
    "opaque.json.syntax": "cases are values, so their encoding is sound",
}
"""Why each rule cannot fire here."""

_CRASHES = ("capacity.step.zero", "selector.cel.")
"""Only an expression's first fault is reported, so any may stand before the one that crashes."""
_OF_THE_CLUSTER = re.compile(
    r'failed to allocate IP|critical" already exists|"None", ?"[^"]+".: may not change'
)
_IDENTITY = {"metadata.name", "metadata.namespace", "metadata.uid"}


def known_difference(found: Comparison, cluster: Cluster) -> str | None:
    code, violations = found.theirs["code"], found.ours.violations
    rules = {violation.rule for violation in violations}
    changed = {v.field for v in violations if v.rule == "metadata.immutable"}
    foreseen = rules or any(each.rule.startswith("template.") for each in found.ours.warnings)
    may_crash = any(rule.startswith(_CRASHES) for rule in rules)
    if code >= 500 and (may_crash if found.case.subject.is_dra else foreseen):
        return "kube-apiserver crashes"
    if found.ours.truncated:
        return "a cut list of findings"
    inner = {field for field, reason in found.theirs["causes"] if reason == "InternalError"}
    if all(field in inner for _, field, _ in found.differences) and rules:
        return "kube-apiserver crashes"
    if _OF_THE_CLUSTER.search(found.theirs.get("message", "")):
        return "the cluster's own addresses and classes"
    if code in (400, 409) and changed & _IDENTITY:
        return "an update names another object"
    if "could not retrieve namespace" in found.theirs.get("message", "") and all(
        field.endswith(".adminAccess") for _, field, _ in found.differences
    ):
        return "admin access in a namespace that cannot exist"
    if any("too large for kubeverdict to check" in each.message for each in violations):
        return "the bound on CEL work"
    if all(
        who == "kube-apiserver" and field.startswith("metadata.managedFields[")
        for who, field, _ in found.differences
    ):
        return "managedFields"
    if found.case.subject.fragment and all(
        (who, field) == ("kube-apiserver", "metadata.annotations")
        for who, field, _ in found.differences
    ):
        return "a cause outside the fragment"
    if all(_is_beside_its_replacement(found, field) for _, field, _ in found.differences):
        return "a deprecated node label beside its replacement"
    for name, without_cause in CURES.items():
        cured = replace(found.case, new=without_cause(found.case.new))
        if cured != found.case and not compare(cured, cluster).differences:
            return name
    return None


def _is_beside_its_replacement(found, field):
    pattern = f'(?m)^{re.escape(field)}: .*deprecated since.* use ("[^"]+") instead'
    match = re.search(pattern, "\n".join(found.theirs.get("warnings", ())))
    return match and match[1] in json.dumps(found.case.new)


def _in_whole_seconds(new):
    return json.loads(re.sub(r'(T\d\d:\d\d:\d\d)[.,]\d+(?=Z")', r"\1", json.dumps(new)))


def _without_telling_empties(new):
    """Drops the few empty lists and zero times that kube-apiserver tells from absent ones."""
    new = empties.without_telling_empties(new)
    match new:
        case {"kind": "ResourceClaimTemplate", "spec": {"metadata": dict(metadata)}}:
            _drop_empty(metadata, "finalizers", "ownerReferences", "managedFields")
    match new:
        case {
            "apiVersion": "resource.k8s.io/v1beta1",
            "spec": {"devices": {"requests": [*requests]}}
            | {"spec": {"devices": {"requests": [*requests]}}},
        }:
            for request in filter(None, requests):
                _drop_empty(request, "selectors", "tolerations")
    return new


def _drop_empty(holder, *fields):
    for field in fields:
        if isinstance(holder, dict) and holder.get(field) == []:
            del holder[field]


CURES = {
    "an empty value is unset": _without_telling_empties,
    "times count in whole seconds": _in_whole_seconds,
}
"""A difference has one of these causes if it goes away with the cause."""
