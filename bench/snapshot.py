"""`kubeverdict fit` on a large snapshot as kubectl prints it, beside Python's `json.load`."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import msgspec

from bench import clusters, table
from bench.processes import KUBEVERDICT, run_measured

_LOAD = "import json, os, sys; loaded = json.load(open(sys.argv[1])); os._exit(0)"
"""It is not charged for freeing what it has loaded."""
_INDENT = b"\n" + b" " * 8


def run(rounds: int, sizes: Sequence[int]) -> Iterator[table.Target]:
    rows, targets = [], []
    for nodes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            asked, snapshot = Path(folder, "pod.json"), Path(folder, "cluster.json")
            asked.write_text(json.dumps(clusters.spread_pod("asked")))
            _print(nodes, snapshot)
            size = snapshot.stat().st_size / 2**20
            fit = [KUBEVERDICT, "fit", str(asked), "--cluster", str(snapshot)]
            load = [sys.executable, "-c", _LOAD, str(snapshot)]
            turns = [(*run_measured(fit), *run_measured(load)) for _ in range(rounds)]
        seconds, peak, their_seconds, their_peak = map(median, zip(*turns, strict=True))
        rows.append([f"{nodes:,}", size, seconds, their_seconds, peak, their_peak])
        name = f"fit on a printed snapshot of {nodes:,} nodes"
        targets += [
            table.at_most(f"{name}, its CPU over json.load's", seconds / their_seconds, 1),
            table.at_most(f"{name}, its peak memory over the file's size", peak / size, 1 / 2),
        ]
    heads = ["Nodes", "File MiB", "CPU s", "json.load's", "Peak MiB", "json.load's"]
    table.show("kubeverdict fit, on a printed snapshot", heads, rows)
    yield from targets


def _print(nodes: int, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b'{\n    "apiVersion": "v1",\n    "items": [')
        for number, item in enumerate(clusters.realistic(nodes)):
            text = msgspec.json.format(msgspec.json.encode(item, order="sorted"), indent=4)
            file.write(b"," * (number > 0) + _INDENT + text.replace(b"\n", _INDENT))
        file.write(b'\n    ],\n    "kind": "List",\n    "metadata": {}\n}\n')
