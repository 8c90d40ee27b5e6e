"""Measures kubeverdict against its peers, and exits with 1 if a target does not hold."""

import argparse
import sys
from pathlib import Path

from bench import charts, command, doors, fit, scaling, service, snapshot, table, watching
from bench.mistakes import comparison

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument(
    "--part",
    choices=(
        "service",
        "admission",
        "scaling",
        "command",
        "crds",
        "fit",
        "snapshot",
        "watch",
        "charts",
        "doors",
        "mistakes",
    ),
)
parser.add_argument("--manifests", type=Path, help="a folder of rendered charts, a YAML file each")
parser.add_argument("--only", default="", help="the service workloads whose name holds this text")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--watched-nodes", type=int, default=5000, help="each has 30 Pods")
parser.add_argument(
    "--snapshot-nodes", type=int, nargs="+", default=[1000, 5000], help="5,000 need 9 GiB of memory"
)
arguments = parser.parse_args()
if not (rendered := charts.load(arguments.manifests)):
    parser.error(f"--manifests: found no .yaml file in {arguments.manifests}")
parts = {
    "service": service.run(arguments.rounds, arguments.only),
    "admission": service.with_admission(arguments.rounds),
    "scaling": scaling.run(arguments.rounds),
    "command": command.run(arguments.rounds, rendered),
    "charts": service.on_charts(rendered),
    "doors": doors.run(rendered),
    "crds": command.beside_crds(arguments.rounds),
    "fit": fit.run(arguments.rounds),
    "snapshot": snapshot.run(arguments.rounds, arguments.snapshot_nodes),
    "watch": watching.run(arguments.rounds, arguments.watched_nodes),
    "mistakes": comparison.run(),
}
targets = [target for name in parts if arguments.part in (None, name) for target in parts[name]]
rows = [(*target[:3], "yes" if target.holds else "NO") for target in targets]
table.show("Targets", ["Figure", "Measured", "Target", "Holds"], rows)
sys.exit(not all(target.holds for target in targets))
