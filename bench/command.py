"""`kubeverdict check`, from start to end, beside Python itself and PyYAML's fastest loader."""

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


def run(rounds: int) -> Iterator[table.Target]:
    with tempfile.TemporaryDirectory() as folder:
        one, many = Path(folder, "one.yaml"), Path(folder, "many.yaml")
        one.write_text(yaml.safe_dump(objects.claim()))
        claims = (objects.claim(f"claim-{n}") for n in range(10_000))
        many.write_text(yaml.dump_all(claims, Dumper=yaml.CSafeDumper))
        single = _race([*_CHECK, str(one)], [sys.executable, "-c", ""], 2 * rounds)
        bulk = _race([*_CHECK, str(many)], [sys.executable, "-c", _LOAD, str(many)], rounds)
    rows = [
        ["One claim", "Python, doing nothing", *single],
        ["10,000 claims", "CSafeLoader", *bulk],
    ]
    table.show("kubeverdict check", ["YAML file", "Peer", "Seconds", "Peer's", "Ratio"], rows)
    yield table.at_most("Seconds to check one file", single[0], _ABOUT_A_THIRD_OF_A_SECOND)
    yield table.at_most("Checking 10,000 objects over loading them", bulk[2], 1)


def _race(ours: Sequence[str], peer: Sequence[str], rounds: int) -> tuple[float, float, float]:
    turns = [(_seconds(ours), _seconds(peer)) for _ in range(rounds)]
    mine, theirs = map(median, zip(*turns, strict=True))
    return mine, theirs, median(a / b for a, b in turns)


def _seconds(command: Sequence[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
