"""From paths to the text of files."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from io import BytesIO, FileIO, TextIOWrapper
from json import detect_encoding
from pathlib import Path

from kubeverdict.cli.exits import UsageError

STDIN = "-"
STDIN_NAME = "<stdin>"
LARGEST_FILE = 2**30

_EXTENSIONS = (".yaml", ".yml", ".json")
_CHUNK = 2**16


@dataclass(frozen=True, slots=True)
class File:
    name: str
    text: str
    named: bool
    """By the caller, and not found in a folder."""
    rest: Iterable[str] | None = None
    """Of a snapshot, whose `text` is only how it begins."""


@dataclass(frozen=True, slots=True)
class OpenFile:
    name: str
    descriptor: int
    named: bool


@dataclass(frozen=True, slots=True)
class Remark:
    file: str
    message: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        position = f":{self.line}:{self.column}" if self.line else ""
        return f"{self.file}{position}: {self.message}"


class Problem(Remark):
    """Why something got no verdict. The run goes on, and ends as for wrong usage."""


class Note(Remark):
    """Why the run may not ask what the caller meant. It changes no verdict or exit code."""


def name_of(path: str) -> str:
    return STDIN_NAME if path == STDIN else path


def refuse_stdin_twice(*paths: str) -> None:
    if paths.count(STDIN) > 1:
        raise UsageError("standard input can be read only once; put the other input in a file")


def read_files(
    paths: Iterable[str], exclude: Sequence[str] = (), largest: int = LARGEST_FILE
) -> Iterator[File | Problem]:
    for file in open_files(paths, exclude):
        if isinstance(file, Problem):
            yield file
            continue
        try:
            yield File(file.name, _read_text(file.descriptor, largest), file.named)
        except OSError as error:
            yield unreadable(file.name, error)


def open_files(paths: Iterable[str], exclude: Sequence[str] = ()) -> Iterator[OpenFile | Problem]:
    """In the order given, and by name within a folder. Each file once, whatever links to it.

    A file stays open until the next is asked for.
    """
    pending = [(path, True) for path in paths][::-1]
    seen: set[tuple[int, int]] = set()
    while pending:
        path, named = pending.pop()
        try:
            if path == STDIN:
                if sys.stdin is None:
                    raise OSError("it is closed")
                yield OpenFile(STDIN_NAME, sys.stdin.fileno(), named)
                continue
            if _is_excluded(path, exclude):
                continue
            status = os.stat(path)  # noqa: PTH116 (a Path would take "" for ".")
            if status.st_ino and (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            if stat.S_ISDIR(status.st_mode):
                pending += [(child, False) for child in sorted(_children(path), reverse=True)]
            elif named or stat.S_ISREG(status.st_mode):  # A pipe in a folder may never end.
                with FileIO(path) as stream:
                    yield OpenFile(path, stream.fileno(), named)
        except OSError as error:
            yield unreadable(name_of(path), error)


def unreadable(name: str, error: OSError) -> Problem:
    cause = error.strerror or str(error)
    return Problem(name, f"cannot be read: {cause[:1].lower()}{cause[1:]}")


def _children(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            hidden = entry.name.startswith(".") or entry.name == "node_modules"
            # Unlike the entry's own is_dir, this one takes a loop of links for no folder.
            if not hidden and (entry.name.lower().endswith(_EXTENSIONS) or Path(entry).is_dir()):
                yield entry.path.removeprefix(f".{os.sep}") if entry.name != STDIN else entry.path


def _is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """A pattern matches whole names anywhere in the path: `charts`, `*.json`, `a/*/b.yaml`."""
    if not patterns:
        return False
    enclosed = f"/{Path(path).as_posix()}/"
    globs = (f"*/{Path(pattern).as_posix()}/*" for pattern in patterns)
    # As in .gitignore, `**/` also stands for no folder at all.
    return any(
        fnmatchcase(enclosed, glob) or fnmatchcase(enclosed, glob.replace("/**/", "/"))
        for glob in globs
    )


def _read_text(descriptor: int, largest: int) -> str:
    limit = f"over the limit of {largest:,} bytes"
    if (size := os.fstat(descriptor).st_size) > largest:
        raise OSError(f"it has {size:,} bytes, {limit}; split it")
    buffer = BytesIO()
    while chunk := os.read(descriptor, _CHUNK):
        buffer.write(chunk)
        if buffer.tell() > largest:  # A pipe has no size, and may have no end.
            raise OSError(f"it has {buffer.tell():,} bytes or more, {limit}; split it")
    buffer.seek(0)
    # Like kubectl, this replaces a byte that is no character.
    return TextIOWrapper(buffer, detect_encoding(buffer.getvalue()), "replace").read()
