"""The known differences, each told by its cause, and the rules that no case can reach.

docs/parity.md explains the differences.
"""

from tests.differential.comparison import Comparison

UNREACHABLE = {
    "decode.documents": "every case is one document",
    "decode.empty": "every case is one document",
    "decode.field.repeated": "cases are values, which cannot repeat a key",
    "decode.kind.missing": "kube-apiserver takes the kind from the URL",
    "decode.kind.misspelt": "kube-apiserver takes the kind from the URL",
    "decode.limit.aliases": "a limit of kubeverdict's own",
    "decode.limit.depth": "a limit of kubeverdict's own",
    "decode.limit.size": "a limit of kubeverdict's own",
    "decode.protobuf": "cases are values, so their encoding is sound",
    "decode.syntax": "cases are values, so their encoding is sound",
    "decode.template": "cases are values, so their encoding is sound",
    "metadata.namespace.required": "the URL always has a namespace",
    "opaque.json.syntax": "cases are values, so their encoding is sound",
    "selector.cel.too_complex": "a limit of kubeverdict's own",
}
"""Why each rule cannot fire here."""

_CRASHES = {"capacity.step.zero", "selector.cel.crash"}
_IDENTITY = {"metadata.name", "metadata.namespace", "metadata.uid"}


def known_difference(found: Comparison) -> str | None:
    code, violations = found.theirs["code"], found.ours.violations
    rules = {violation.rule for violation in violations}
    changed = {v.field for v in violations if v.rule == "metadata.immutable"}
    if code >= 500 and rules & _CRASHES:
        return "kube-apiserver crashes"
    if code in (400, 409) and changed & _IDENTITY:
        return "an update names another object"
    if "could not retrieve namespace" in found.theirs.get("message", "") and all(
        field.endswith(".adminAccess") for _, field, _ in found.differences
    ):
        return "admin access in a namespace that cannot exist"
    if "selector.cel.too_complex" in rules:
        return "the bound on CEL work"
    return None
