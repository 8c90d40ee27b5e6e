"""What `check` says of an object that is not judged: a note, or a finding if that is asked for."""

from collections.abc import Callable, Collection, Iterable, Iterator

from kubeverdict.cli.files import Note
from kubeverdict.cli.manifests import Manifest
from kubeverdict.cli.results import Result
from kubeverdict.engine import Cluster, definition_for, kinds_in_group, may_be_custom
from kubeverdict.findings import Rule
from kubeverdict.findings.reasons import NOT_SUPPORTED
from kubeverdict.v1 import service_pb2 as api

SKIPPED = Rule(
    "check.skipped",
    NOT_SUPPORTED,
    "{kind!r} of {api_version!r} is not judged; name it in --allow-skipped to let it pass",
    "With --fail-on-skipped, every object is of a kind and version that is judged.",
)
NOT_SERVED = Rule(
    "check.not_served",
    NOT_SUPPORTED,
    "the cluster does not serve {kind!r} of {api_version!r}; install its CRD first, or add that "
    "to these files",
    "With --live, the cluster serves each custom kind whose CRD is not among the files.",
)


class SkipNotes:
    """Who gives a group's CRDs expects verdicts, and so is told once why a kind gets none."""

    def __init__(self, definitions: Cluster, allowed: Collection[str]) -> None:
        self._definitions, self._allowed = definitions, allowed
        self._seen: set[tuple[str, str]] = set()

    def on(self, manifest: Manifest, verdict: api.Verdict) -> Iterator[Note]:
        if verdict.outcome != api.OUTCOME_UNSUPPORTED or manifest.kind in self._allowed:
            return
        if (header := manifest.parsed.header()) not in self._seen:
            self._seen.add(header)
            if kinds_in_group(manifest.api_version, self._definitions):
                why = f"{manifest.title} is skipped. {verdict.condition.message}"
                yield Note(manifest.source.name, why, *manifest.start)


def refuse_unserved(
    manifests: Iterable[Manifest],
    is_served: Callable[[str, str], object],
    definitions: Cluster,
    allowed: Collection[str],
) -> None:
    """kubectl would not know where to send it. An aggregated API serves kinds without a CRD."""
    for manifest in manifests:
        api_version, kind = (parsed := manifest.parsed).header()
        is_open = kind and kind not in allowed and not parsed.refusal
        lacks_crd = may_be_custom(api_version) and not definition_for(parsed, definitions)
        if is_open and lacks_crd and not is_served(api_version, kind):
            fault = NOT_SERVED.at("kind", kind=kind, api_version=api_version)
            manifest.parsed = parsed.refused(fault)


def flag_if_skipped(result: Result, allowed: Collection[str]) -> None:
    """Its outcome stays as it is, since Kubernetes may well accept it."""
    manifest = result.manifest
    if result.verdict.outcome == api.OUTCOME_UNSUPPORTED and manifest.kind not in allowed:
        line, column = manifest.parsed.position(("kind",))
        result.verdict.violations.add(
            rule=SKIPPED.id,
            reason=SKIPPED.reason,
            field="kind",
            pointer="/kind",
            message=SKIPPED.at(kind=manifest.kind, api_version=manifest.api_version).message,
            line=line,
            column=column,
        )
