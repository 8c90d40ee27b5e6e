"""Volumes that are accepted, and will not mount as their authors meant."""

from collections.abc import Iterable, Iterator
from typing import Any

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path, renamed
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.k8s.core.v1.pod_pb2 import PodSpec
from kubeverdict.k8s.core.v1.volume_projection_pb2 import ProjectedVolumeSource
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.pods.volumes.projections import files_of
from kubeverdict.validators.pods.warnings.settings import IGNORED, warn_fractional_bytes

PLUGIN_GONE = WarningRule(
    "volume.plugin.removed",
    INVALID,
    "is {state}; use {successor}",
    "A volume uses a built-in plugin that is deprecated, or that kubelets no longer have.",
)
PATHS_OVERLAP = WarningRule(
    "volume.path.overlap",
    INVALID,
    "{path!r} is the same as {other!r}, or lies inside it, so one file is lost; move one of them",
    "Two files of a volume have the same path, or one's path is the other's folder.",
)

_REMOVED = "cephfs flocker glusterfs photonPersistentDisk quobyte rbd scaleIO storageos".split()


def warn_volumes(spec: PodSpec, context: Context) -> Iterator[Violation]:
    for index, volume in context.numbered(spec.volumes):
        for field, source in volume.volume_source.ListFields():
            for warning in _warn_source(field.json_name, source, context):
                step = (
                    renamed("storageOS", "storageos")
                    if field.name == "storageos"
                    else field.json_name
                )
                yield warning.under("volumes", index, step)


def _warn_source(name: str, source: Any, context: Context) -> Iterator[Violation]:
    if name in _REMOVED:
        yield PLUGIN_GONE.at(
            state="no longer in Kubernetes, so the Pod will not start", successor="a CSI driver"
        )
    elif name == "gitRepo":
        successor = "an init container that clones into an emptyDir"
        yield PLUGIN_GONE.at(state="deprecated, and off in newer kubelets", successor=successor)
    elif name in ("configMap", "secret", "downwardAPI"):
        yield from _warn_overlaps(
            (item.path, ("items", i, "path")) for i, item in context.numbered(source.items)
        )
    elif name == "projected":
        yield from _warn_projected(source, context)
    elif name == "ephemeral":
        for warning in warn_fractional_bytes(source.volume_claim_template.spec.resources):
            yield warning.under("volumeClaimTemplate", "spec", "resources")


def _warn_projected(projected: ProjectedVolumeSource, context: Context) -> Iterator[Violation]:
    files: list[tuple[str, Path]] = []
    for index, source in context.numbered(projected.sources):
        if not source.ListFields():
            yield IGNORED.at("sources", index, why="while it is empty", advice="remove it")
        files += [(path, ("sources", index, *steps)) for path, steps in files_of(source)]
        if path := source.service_account_token.path:
            files.append((path, ("sources", index, "serviceAccountToken", "path")))
    yield from _warn_overlaps(files)


def _warn_overlaps(files: Iterable[tuple[str, Path]]) -> Iterator[Violation]:
    # Sorted by their parts, a folder comes right before all that is inside it.
    holder: list[str] | None = None
    for parts, steps in sorted(
        ((path.rstrip("/").split("/"), steps) for path, steps in files), key=lambda each: each[0]
    ):
        if holder and parts[: len(holder)] == holder:
            yield PATHS_OVERLAP.at(*steps, path="/".join(parts), other="/".join(holder))
        else:
            holder = parts
