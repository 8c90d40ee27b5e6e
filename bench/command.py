"""`kubeverdict check`, from start to end, beside Python itself and PyYAML's fastest loader."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import yaml

from bench import objects, table

_CHECK = [str(Path(sys.executable).with_name("kubeverdict")), "check"]
_LOAD = "import sys, yaml\nfor _ in yaml.load_all(open(sys.argv[1]), yaml.CSafeLoader): pass"
_ABOUT_A_THIRD_OF_A_SECOND = 0.35
_WITH_BYTECODE = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # As in an installed wheel.


def run(rounds: int) -> Iterator[table.Target]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "objects.yaml")
        check, load = [*_CHECK, str(file)], [sys.executable, "-c", _LOAD, str(file)]
        file.write_text(yaml.safe_dump(objects.claim()))
        one = _race(check, [sys.executable, "-c", ""], 2 * rounds)
        rows = [["One claim", "Python, doing nothing", *one]]
        targets = [table.at_most("Seconds to check one file", one[0], _ABOUT_A_THIRD_OF_A_SECOND)]
        for name, make in {"claims": objects.claim, "ten-line Pods": objects.bare_pod}.items():
            many = (make(f"object-{n}") for n in range(10_000))
            file.write_text(yaml.dump_all(many, Dumper=yaml.CSafeDumper))
            bulk = _race(check, load, rounds)
            rows.append([f"10,000 {name}", "CSafeLoader", *bulk])
            targets.append(table.at_most(f"Checking 10,000 {name} over loading them", bulk[2], 1))
    table.show("kubeverdict check", ["YAML file", "Peer", "Seconds", "Peer's", "Ratio"], rows)
    yield from targets


def _race(ours: Sequence[str], peer: Sequence[str], rounds: int) -> tuple[float, float, float]:
    turns = [(_seconds(ours), _seconds(peer)) for _ in range(rounds)]
    mine, theirs = map(median, zip(*turns, strict=True))
    return mine, theirs, median(a / b for a, b in turns)


def _seconds(command: Sequence[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=_WITH_BYTECODE)
    return time.perf_counter() - start
