"""The sound release, and each change to it that `changes.yaml` lists."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

FOLDER = Path(__file__).parent
HARMLESS = "Harmless"
RELEASE = "---\n".join((FOLDER / name).read_text() for name in ("new.yaml", "stored.yaml"))


class Change(NamedTuple):
    sort: str
    name: str
    release: str


def changes() -> Iterator[Change]:
    for sort, edits in yaml.safe_load((FOLDER / "changes.yaml").read_text()).items():
        for name, edit in edits.items():
            yield Change(sort, name, _edited(edit))


def _edited(edit: str | list[str]) -> str:
    if isinstance(edit, str):
        return f"{RELEASE}---\n{edit}"
    old, new = edit
    if RELEASE.count(old) != 1:
        raise ValueError(f"the release has {old!r} {RELEASE.count(old)} times, and not once")
    return RELEASE.replace(old, new)
