"""Compares kubeverdict with a real kube-apiserver on fresh cases."""

import argparse
import math
import secrets
import sys
from pathlib import Path

from tests.apiserver import NEWEST, VERSIONS
from tests.differential.cases import ROUND
from tests.differential.figures import FULL_RUN
from tests.differential.run import run
from tests.differential.saving import save


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--cases", type=int, default=FULL_RUN, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: any")
    parser.add_argument("--round", type=int, help="repeat only the round that a report names")
    parser.add_argument(
        "--whole", action="store_true", help="try every field of Pods and workloads"
    )
    parser.add_argument("--version", choices=VERSIONS, default=NEWEST, help="default: %(default)s")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="compare nothing, and write the cases with kube-apiserver's answers as .jsonl.gz",
    )
    arguments = parser.parse_args()
    if arguments.cases < 1:
        parser.error("--cases must be at least 1")
    rounds = range(math.ceil(arguments.cases / ROUND))
    if arguments.round is not None:
        rounds = [arguments.round]
    options = {"whole": arguments.whole, "version": arguments.version}
    print(f"Seed {arguments.seed}\n", flush=True)
    try:
        if arguments.save:
            print(save(arguments.save, arguments.seed, rounds, **options))
            return
        figures = run(arguments.seed, rounds, **options)
    except RuntimeError as error:
        sys.exit(str(error))
    print(figures)
    if failures := figures.failures():
        sys.exit(f"Failed: {'; '.join(failures)}")


main()
