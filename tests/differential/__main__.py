"""Compares kubeverdict with a real kube-apiserver on fresh cases."""

import argparse
import math
import secrets
import sys

from tests.differential.cases import ROUND
from tests.differential.figures import FULL_RUN
from tests.differential.run import run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--cases", type=int, default=FULL_RUN, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: any")
    parser.add_argument("--round", type=int, help="repeat only the round that a report names")
    arguments = parser.parse_args()
    if arguments.cases < 1:
        parser.error("--cases must be at least 1")
    rounds = range(math.ceil(arguments.cases / ROUND))
    print(f"Seed {arguments.seed}\n", flush=True)
    try:
        figures = run(arguments.seed, rounds if arguments.round is None else [arguments.round])
    except RuntimeError as error:
        sys.exit(str(error))
    print(figures)
    if failures := figures.failures():
        sys.exit(f"Failed: {'; '.join(failures)}")


main()
