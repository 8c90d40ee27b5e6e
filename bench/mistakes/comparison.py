"""Plants one mistake at a time in a sound release, and counts those that each tool catches."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from bench import table
from bench.mistakes import cluster, tools
from bench.mistakes.changes import HARMLESS, RELEASE, Change, changes

_KINDS_THAT_CHANGES_ADD = [
    {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy"}
]
Results = dict[Change, list[bool]]
"""Whether each tool objects."""


def run() -> Iterator[table.Target]:
    with tempfile.TemporaryDirectory() as top, cluster.start(Path(top)) as api:
        objects = [*yaml.safe_load_all(RELEASE), *_KINDS_THAT_CHANGES_ADD]
        compared = tools.installed(api, Path(top), objects)
        file = Path(top, "release.yaml")

        def objections(release: str) -> list[str]:
            file.write_text(release)
            return [tool.objection(file) for tool in compared]

        if any(said := objections(RELEASE)):
            raise RuntimeError("a tool refuses the sound release:\n" + "".join(said))
        results = {each: list(map(bool, objections(each.release))) for each in changes()}
    names = [tool.name for tool in compared]
    mistakes = {each: said for each, said in results.items() if each.sort != HARMLESS}
    _show(names, results, mistakes)
    ours, *others = _counts(mistakes)
    yield table.at_least("Planted mistakes caught, over the next best", ours / max(others), 1)


def _show(names: Sequence[str], results: Results, mistakes: Results) -> None:
    marks = (
        (each.sort, each.name, *("fails" if fails else "" for fails in said))
        for each, said in results.items()
    )
    table.show("Each change", ["Sort", "Change", *names], marks)
    sorts: dict[str, Results] = {}
    for each, said in results.items():
        sorts.setdefault(each.sort, {})[each] = said
    harmless = sorts.pop(HARMLESS)
    sorts |= {"All mistakes": mistakes, "False alarms on harmless changes": harmless}
    rows = ((sort, len(part), *_counts(part)) for sort, part in sorts.items())
    table.show("Mistakes that are caught", ["Mistake", "Planted", *names], rows)


def _counts(results: Results) -> list[int]:
    return [sum(column) for column in zip(*results.values(), strict=True)]
