"""Does a server stay right, and stay small? Starts one on loopback, and exits 1 if it does not.

python -m bench.soak [--calls N]    mixed calls whose answers are known
python -m bench.soak --overload     ten times the calls that it can serve
"""

import argparse
import sys

from bench.soak.endurance import soak
from bench.soak.overload import overload
from bench.soak.server import running_server


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--overload", action="store_true")
    arguments = parser.parse_args()
    with running_server() as server:
        checks = overload(server) if arguments.overload else soak(server, arguments.calls)
    for claim, holds in checks.items():
        print("ok    " if holds else "FAILED", claim)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
