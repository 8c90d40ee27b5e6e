"""`kubeverdict check`, from start to end, beside kubeconform and kubectl."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import charts, custom, kubeconform, objects, table
from bench.processes import KUBEVERDICT, run_timed
from tests import apiserver

_CHECK = [KUBEVERDICT, "check"]
_OBJECTS, _IN_A_FILE = 4000, 10
_CRDS = 100
_READ = """
import pathlib, sys
from kubeverdict.engine import read_part
for file in pathlib.Path(sys.argv[1]).iterdir():
    (document,) = read_part(file.read_text(), 1, 0, 128)
    assert document.value
"""
"""With our own reader, which is faster than PyYAML's."""
_ABOUT_A_THIRD_OF_A_SECOND = 0.35
_HEADS = ("YAML", "CPU ratio", "CPU s", "Peer's", "Wall ratio", "Wall s", "Peer's")


def run(rounds: int, rendered: list[charts.Chart]) -> Iterator[table.Target]:
    workloads = list(map(objects.varied_manifest, range(_OBJECTS)))
    inputs = {
        "one": [[objects.varied_deployment(0)]],
        "chart": [max(rendered, key=len)],
        "workloads": [workloads[n : n + _IN_A_FILE] for n in range(0, _OBJECTS, _IN_A_FILE)],
        "charts": list(charts.copies(rendered, _OBJECTS)),
    }
    with tempfile.TemporaryDirectory() as top:
        folder = Path(top)
        for name, files in inputs.items():
            (folder / name).mkdir()
            for number, chart in enumerate(files):
                (folder / name / f"{number}.yaml").write_text(charts.as_yaml(chart))
        with apiserver.start() as server:
            peer = kubeconform.install(folder, server, chain(workloads, *rendered))
            config = apiserver.write_kubeconfig(server, folder)
            kubectl = ["kubectl", f"--kubeconfig={config}", "apply", "--dry-run=server", "-f"]
            chart_row = _race([*_CHECK, "--fail-on-skipped"], kubectl, folder / "chart", rounds)
        one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        every_kind = f"{sum(map(len, inputs['charts'])):,} chart objects"
        large = {f"{_OBJECTS:,} workloads and claims": "workloads", every_kind: "charts"}
        rows = {"One Deployment": _race(_CHECK, peer, folder / "one", 2 * rounds)}
        for title, name in large.items():
            rows[title] = _race(_CHECK, peer, folder / name, rounds)
            pinned = [*one_core, *_CHECK], [*one_core, *peer]
            rows[f"{title}, on one core"] = _race(*pinned, folder / name, rounds)
    table.show("check beside kubeconform", _HEADS, [(name, *row) for name, row in rows.items()])
    title = f"A chart of {len(inputs['chart'][0])} objects"
    table.show("check beside kubectl's dry run", _HEADS, [(title, *chart_row)])
    seconds = rows["One Deployment"].cpu
    yield table.at_most("CPU seconds to check one file", seconds, _ABOUT_A_THIRD_OF_A_SECOND)
    for name in large:
        yield table.at_most(f"Our CPU over kubeconform's: {name}", rows[name].cpu_ratio, 1)
    yield table.at_most(f"Our wall time over kubectl's: {title}", chart_row.wall_ratio, 1 / 3)


def beside_crds(rounds: int) -> Iterator[table.Target]:
    """One resource, and a folder of large CRDs: as the cluster's, and as files to judge too."""
    with tempfile.TemporaryDirectory() as top:
        one, folder = Path(top, "one.yaml"), Path(top, "crds")
        folder.mkdir()
        one.write_text(
            charts.as_yaml([objects.manifest("example.com/v1", "Cluster0", {}, name="a")])
        )
        text = charts.as_yaml([custom.large_crd(0)], width=80)  # As generators fold them.
        for number in range(_CRDS):
            (folder / f"{number}.yaml").write_text(text.replace("luster0", f"luster{number}"))
        commands = {
            "Reading the YAML": [sys.executable, "-c", _READ, str(folder)],
            "check, with them as --cluster": [*_CHECK, str(one), "--cluster", str(folder)],
            "check, which judges them too": [*_CHECK, str(one), str(folder)],
        }
        turns = [[run_timed(each, folder).cpu for each in commands.values()] for _ in range(rounds)]
    seconds = dict(zip(commands, map(median, zip(*turns, strict=True)), strict=True))
    table.show(f"{_CRDS} CRDs of {len(text) / 1e6:.1f} MB", ["Work", "CPU s"], seconds.items())
    reading = seconds.pop("Reading the YAML")
    for name, spent in seconds.items():
        yield table.at_most(f"Over reading the CRDs: {name}", spent / reading, 2)


class _Race(NamedTuple):
    cpu_ratio: float
    cpu: float
    peers_cpu: float
    wall_ratio: float
    wall: float
    peers_wall: float


def _race(ours: Sequence[str], peer: Sequence[str], path: Path, rounds: int) -> _Race:
    """Medians, after a turn that fills caches. Both exit with 0 only if every object is valid."""
    turns = []
    for _ in range(1 + rounds):
        a, b = (run_timed([*command, path.name], path.parent) for command in (ours, peer))
        turns.append((a.cpu / b.cpu, a.cpu, b.cpu, a.wall / b.wall, a.wall, b.wall))
    return _Race(*map(median, zip(*turns[1:], strict=True)))
