"""What to say of an apiVersion and kind that are not in the table: a mistake, or not judged."""

from collections.abc import Iterator
from typing import Any

from kubeverdict.decoding.problems import wrong_type
from kubeverdict.decoding.rules import KIND_MISSING, KIND_MISSPELT, KIND_UNKNOWN
from kubeverdict.engine.kinds import FRAGMENTS, Kind
from kubeverdict.engine.serving import after_removal
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import renamed
from kubeverdict.findings.wording import either, nearest, quote
from kubeverdict.releases import Release
from kubeverdict.releases.apis import APIS, Api, apis_of, group_of

_API_VERSIONS = {api.api_version for api in APIS.values()}
_GROUPS = {api.group for api in APIS.values()}
# Kubernetes knows these, but serves no resource of their kind. A Config is a kubeconfig.
_NOT_OBJECTS = {
    ("v1", "Config"),
    ("v1", "Status"),
    ("authentication.k8s.io/v1", "TokenRequest"),
    ("autoscaling/v1", "Scale"),
    ("policy/v1", "Eviction"),
}
# Enough for networking.k8s.com, and not for migration.k8s.io, which is somebody else's.
_LIKENESS_OF_GROUPS = 0.9
# Types of Kubernetes that look like a misspelt fragment, and are not.
_LOOKALIKES = ("PodAffinity", "NodeSelectorTerm", "NodeSpec", "PodTemplate", "JobTemplateSpec")


def check_header(manifest: Any) -> Iterator[Violation]:
    """The faults that a manifest's apiVersion and kind have in any version of Kubernetes."""
    if not isinstance(manifest, dict):
        yield wrong_type("a map with apiVersion and kind", manifest)
        return
    for field in ("apiVersion", "kind"):
        if manifest.get(field) in (None, ""):
            yield _missing(field, manifest)
        elif not isinstance(manifest[field], str):
            yield wrong_type("a string", manifest[field]).under(field)
    api_version, name = manifest.get("apiVersion"), manifest.get("kind")
    if api_version and name and isinstance(api_version, str) and isinstance(name, str):
        yield from _check_names(api_version, name)


def check_fragment_kind(name: str) -> Iterator[Violation]:
    if not name:
        yield KIND_MISSING.at("kind", advice=f"set the fragment's kind to {either(FRAGMENTS)}")
    elif (meant := nearest(name, [*FRAGMENTS, *_LOOKALIKES])) in FRAGMENTS:
        yield KIND_MISSPELT.at("kind", value=name, context=" as a fragment", meant=meant)


def why_not_judged(api_version: str, name: str) -> str:
    opening = f"{quote(name)} of {quote(api_version)} is not judged."
    if name.endswith("List"):
        return f"{opening} Send a list to Review, or its items one by one."
    if name in FRAGMENTS:
        return f"{opening} Send the {name} as a fragment, without apiVersion and kind."
    return f"{opening} Judged are the kinds that Kubernetes serves, and those of a CRD at hand."


def why_not_in(release: Release, kind: Kind) -> str:
    return f"{kind} is judged as in Kubernetes {either(kind.versions)}, not {release.version}."


def why_no_fragment(name: str) -> str:
    return (
        f"The fragment {quote(name)} is not judged. Send a {either(FRAGMENTS)}, or a whole object."
    )


def _missing(field: str, manifest: dict[str, Any]) -> Violation:
    for key in manifest:
        if key != field and key.lower() == field.lower():
            return KIND_MISSING.at(renamed(field, key), advice=f"spell {quote(key)} as {field}")
    advice = "a manifest needs apiVersion and kind, and a piece of one is sent as a fragment"
    return KIND_MISSING.at(field, advice=advice)


def _check_names(api_version: str, name: str) -> Iterator[Violation]:
    if (api_version, name) in APIS or (api_version, name) in _NOT_OBJECTS or name.endswith("List"):
        return
    if apis := apis_of(name):
        if _is_meant_for_kubernetes(group_of(api_version), apis[0].group):
            yield _wrong_api_version(api_version, apis[0])
    elif group_of(api_version) in _GROUPS:
        yield from _check_unknown_kind(api_version, name)


def _is_meant_for_kubernetes(group: str, right_group: str) -> bool:
    """Or else it is somebody else's, who has a kind of the same name."""
    if group in _GROUPS or "." not in group:  # A CRD's group has a dot.
        return True
    if group == f"{right_group.partition('.')[0] or 'core'}.k8s.io":  # Such as apps.k8s.io.
        return True
    is_subproject = group.endswith(".x-k8s.io")
    return not is_subproject and bool(nearest(group, [right_group], _LIKENESS_OF_GROUPS))


def _wrong_api_version(api_version: str, best: Api) -> Violation:
    context, tidied = f" for the kind {best.kind}", api_version.lower().strip()
    if (tidied, best.kind) in APIS:
        return _misspelt("apiVersion", api_version, context, tidied)
    if best.served.last:
        advice = after_removal(best)
        return KIND_UNKNOWN.at("kind", value=best.kind, api_version=api_version, advice=advice)
    return _misspelt("apiVersion", api_version, context, best.api_version)


def _check_unknown_kind(api_version: str, name: str) -> Iterator[Violation]:
    group = group_of(api_version)
    siblings = [api.kind for api in APIS.values() if api.group == group]
    if meant := nearest(name, siblings if group else [*siblings, "List"]):
        yield _misspelt("kind", name, f" in {api_version}", meant)
    elif api_version in _API_VERSIONS:  # Other tools' files say v2 or v1alpha1, with no group.
        yield KIND_UNKNOWN.at("kind", value=name, api_version=api_version, advice=_advice(name))


def _advice(name: str) -> str:
    if name in FRAGMENTS:
        return f"send the {name} as a fragment, without apiVersion and kind"
    if meant := nearest(name, (api.kind for api in APIS.values())):
        return f"did you mean {meant} of {apis_of(meant)[0].api_version}?"
    return "a custom resource takes the apiVersion of its CustomResourceDefinition"


def _misspelt(field: str, value: str, context: str, meant: str) -> Violation:
    return KIND_MISSPELT.at(field, value=value, context=context, meant=meant)
