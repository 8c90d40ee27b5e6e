"""The files of `--cluster` and `--nodes`, read in pieces. Any fault in them ends the run."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from kubeverdict.cli.exits import UsageError
from kubeverdict.cli.files import STDIN, File, OpenFile, Problem, open_files, unreadable
from kubeverdict.cli.manifests import Reader, only_manifests
from kubeverdict.cli.terminal import ByteProgress, Progress
from kubeverdict.engine import Cluster, ExportError, Flaw, Parsed, RequestError, text_in

SNAPSHOT_COMMAND = (
    "kubectl get -A -o json "
    "nodes,pods,namespaces,deployments,statefulsets,daemonsets,poddisruptionbudgets,"
    "resourcequotas,limitranges,serviceaccounts,priorityclasses,runtimeclasses,"
    "pvc,pv,storageclasses,csinodes,csidrivers,csistoragecapacities,volumeattachments,"
    "deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates"
)
ADVICE = f"take a snapshot with: {SNAPSHOT_COMMAND}"
WHY_COMMAND = f"{SNAPSHOT_COMMAND},replicasets,jobs,cronjobs"

_OPENING = 2**20
"""So many characters tell whether a file in a folder is of another tool."""


def read_snapshot(
    paths: list[str],
    read: Callable[[Iterable[Parsed]], Cluster],
    depth: int,
    below: Iterable[Parsed] = (),
) -> Cluster:
    """The files come after the documents `below`, and so replace their objects."""
    with Progress("Pages read") as pages, ByteProgress("Snapshot read", _size_of(paths)) as data:
        files = (
            _begun(file, data) if isinstance(file, OpenFile) else file for file in open_files(paths)
        )
        manifests = only_manifests(Reader(is_export=True, depth=depth).read(files))
        try:
            return read(chain(pages.over(below), (each.parsed for each in manifests)))
        except ExportError as error:
            raise UsageError(str(problem_of(error.flaw))) from None
        except RequestError as error:
            raise UsageError(f"--{error}") from None


def problem_of(flaw: Flaw) -> Problem:
    return Problem(flaw.parsed.origin, flaw.message, *flaw.parsed.position(flaw.place))


def _begun(file: OpenFile, progress: Progress) -> File | Problem:
    chunks, opening = _chunks_of(file, progress), ""
    for chunk in chunks:
        if len(opening := opening + chunk) >= _OPENING:
            break
    if not opening or opening.isspace():
        return Problem(file.name, f"is empty, as a failed export leaves it; {ADVICE}")
    return File(file.name, opening, file.named, rest=chunks)


def _chunks_of(file: OpenFile, progress: Progress) -> Iterator[str]:
    try:
        yield from text_in(file.descriptor, progress.advance)
    except OSError as error:
        raise UsageError(str(unreadable(file.name, error))) from None


def _size_of(paths: list[str]) -> int:
    """0 unless they are all plain files."""
    files = list(map(Path, paths))
    try:
        is_known = STDIN not in paths and all(file.is_file() for file in files)
        return sum(file.stat().st_size for file in files) if is_known else 0
    except OSError:  # Reading it will tell.
        return 0
