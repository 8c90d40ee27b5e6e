"""What to say of an apiVersion and kind that are not in the table: a typo, or not judged."""

from collections.abc import Iterator, Sequence
from typing import Any

from kubeverdict.decoding.advice import CURRENT_CLAIM
from kubeverdict.decoding.problems import wrong_type
from kubeverdict.decoding.rules import KIND_MISSING, KIND_MISSPELT, NOT_SERVED
from kubeverdict.engine.kinds import FRAGMENTS, KIND_NAMES, OBJECTS, Kind
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import renamed
from kubeverdict.findings.wording import either, nearest, quote
from kubeverdict.releases import Release
from kubeverdict.releases.apis import ALPHA, STABLE, gate_of, served
from kubeverdict.releases.versions import since

_NO_SUCCESSOR = "It has no successor, since the scheduler now allocates by itself."
_SUCCESSORS = {
    "ResourceClaim": f"Migrate to {STABLE}, where the spec reads {CURRENT_CLAIM}.",
    "ResourceClaimTemplate": f"Migrate to {STABLE}, where spec.spec reads {CURRENT_CLAIM}.",
    "ResourceClass": f"Migrate to a DeviceClass of {STABLE}.",
    "ResourceClassParameters": f"Migrate to spec.config in a DeviceClass of {STABLE}.",
    "ResourceClaimParameters": f"Migrate to spec.devices in a ResourceClaim of {STABLE}.",
    "PodScheduling": _NO_SUCCESSOR,
    "PodSchedulingContext": _NO_SUCCESSOR,
}
# Types of Kubernetes that look like a misspelt fragment, and are not.
_LOOKALIKES = ("PodAffinity", "NodeSelectorTerm", "NodeSpec", "PodTemplate", "JobTemplateSpec")
_JUDGED = "; ".join(
    f"{version} {', '.join(name for each, name in OBJECTS if each == version)}"
    for version in (STABLE, ALPHA, "v1", "apps/v1", "batch/v1")
)


def check_header(manifest: Any) -> Iterator[Violation]:
    """The faults of a manifest whose apiVersion and kind name no row."""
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
        yield from _check_spelling(api_version, name)


def check_served(manifest: Any, release: Release) -> Sequence[Violation]:
    """For a built-in kind in an apiVersion that the release has removed, or does not have yet."""
    match manifest:
        case {"apiVersion": str(api_version), "kind": str(name)}:
            if advice := _why_not_served(api_version, name, release):
                facts = {"version": release.version, "kind": name, "value": api_version}
                return [NOT_SERVED.at("apiVersion", advice=advice.removesuffix("."), **facts)]
    return ()


def _why_not_served(api_version: str, name: str, release: Release) -> str:
    versions, successor = served(api_version, name)
    if release.version in versions:
        gate = gate_of(name, release.version)
        is_closed = gate and gate not in release.gates and (api_version, name) in OBJECTS
        return f"it needs the feature gate {gate}." if is_closed else ""
    if release.version in since(versions.first):
        return f"it was last served in {versions.last}. {_migration(name, successor)}"
    return f"it exists from {versions.first}; use an older apiVersion, or set kubernetes_version."


def _migration(name: str, successor: str) -> str:
    if successor == STABLE or name.startswith("PodScheduling"):
        return _SUCCESSORS.get(name, f"Migrate to {successor}.")
    return f"Migrate to {successor}." if successor else "It has no successor."


def check_fragment_kind(name: str) -> Iterator[Violation]:
    if not name:
        yield KIND_MISSING.at("kind", advice=f"set the fragment's kind to {either(FRAGMENTS)}")
    elif (meant := nearest(name, [*FRAGMENTS, *_LOOKALIKES])) in FRAGMENTS:
        yield KIND_MISSPELT.at("kind", value=name, context=" as a fragment", meant=meant)


def why_not_judged(api_version: str, name: str) -> str:
    opening = f"{quote(name)} of {quote(api_version)} is not judged."
    known_in = [version for version, known in OBJECTS if known == name]
    if name.endswith("List"):
        return f"{opening} Send the items of a list one by one, or through ValidateBatch."
    if name == "Node":
        return "A Node is not judged; it is for the nodes of RankNodes."
    if name in FRAGMENTS:
        return f"{opening} Send a {name} as a fragment, without apiVersion and kind."
    judged = f"{name} is judged in {either(known_in)}." if known_in else f"Judged are: {_JUDGED}."
    successor = _SUCCESSORS.get(name, "") if _group(api_version) == _group(STABLE) else ""
    return " ".join(filter(None, (opening, successor, judged)))


def why_not_in(release: Release, kind: Kind) -> str:
    if (version := release.version) in kind.versions:
        return f"{kind} needs the feature gate {gate_of(kind.name, version)} in {version}."
    opening = f"{kind} is judged as in Kubernetes {either(kind.versions)}, not {version}."
    successor = _SUCCESSORS.get(kind.name, "") if kind.api_version == ALPHA else ""
    return f"{opening} {successor}".rstrip()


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


def _check_spelling(api_version: str, name: str) -> Iterator[Violation]:
    siblings = [known for version, known in OBJECTS if version == api_version]
    known_in = [version for version, known in OBJECTS if known == name]
    if name not in KIND_NAMES:
        spellings = [*siblings, "List"] if api_version == "v1" else siblings
        if not name.endswith(("List", "Parameters")) and (meant := nearest(name, spellings)):
            yield KIND_MISSPELT.at("kind", value=name, context=f" in {api_version}", meant=meant)
    elif known_in and (meant := _meant_version(api_version, known_in, is_ours=bool(siblings))):
        yield KIND_MISSPELT.at(
            "apiVersion", value=api_version, context=f" for a {name}", meant=meant
        )


def _meant_version(api_version: str, known_in: list[str], *, is_ours: bool) -> str | None:
    """Another version of the right group is no typo, nor is somebody else's kind of that name."""
    if _group(api_version) == _group(known_in[0]):
        tidied = api_version.lower().strip()
        return tidied if tidied in known_in else None
    return known_in[0] if is_ours else nearest(api_version, known_in)


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]
