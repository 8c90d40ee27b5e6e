"""The files of `serve --cluster`, which are read once, as the server starts."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import FileIO
from pathlib import Path

from kubeverdict.engine import (
    Cluster,
    ClusterReader,
    ExportError,
    Limits,
    Parsed,
    RequestError,
    Subjects,
    documents_in_pieces,
    text_in,
)
from kubeverdict.server.errors import UsageError


def read_cluster(paths: Sequence[Path], limits: Limits) -> Cluster:
    """Raises UsageError."""
    limits = replace(limits, snapshot_objects=sys.maxsize)  # That limit is for requests.
    documents = (each for path in paths for each in _documents_at(path, limits))
    try:
        return ClusterReader("default", limits, subjects=Subjects(everything=True)).read(documents)
    except OSError as error:
        raise UsageError(f"--cluster: {error.filename} cannot be read: {error.strerror}") from None
    except RequestError as error:
        raise UsageError(
            f"--cluster: {error}" if type(error) is ExportError else f"--{error}"
        ) from None


def _documents_at(path: Path, limits: Limits) -> Iterator[Parsed]:
    is_empty = True
    for file in _files_in(path) if path.is_dir() else [path]:
        try:
            with FileIO(file) as stream:
                for parsed in documents_in_pieces(text_in(stream.fileno()), str(file), limits):
                    is_empty = False
                    yield parsed
        except OSError as error:
            raise UsageError(f"--cluster: {file} cannot be read: {error.strerror}") from None
    if is_empty:
        raise UsageError(f"--cluster: {path} has no object, in any .yaml, .yml or .json file")


def _files_in(folder: Path) -> Iterator[Path]:
    """A mounted ConfigMap has a second copy of each file, in a hidden folder."""
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.suffix.lower() in (".yaml", ".yml", ".json") and file.is_file() and not is_hidden:
            yield file
