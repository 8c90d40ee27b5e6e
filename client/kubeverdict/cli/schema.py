"""`kubeverdict schema placement`."""

from argparse import Namespace

import yaml

from kubeverdict.cli import exits
from kubeverdict.engine import placement_schema

_NEVER_FOLDED = 10_000
"""A rule on one line survives being pasted at any indentation."""


def run(arguments: Namespace) -> int:
    print(yaml.safe_dump(placement_schema(), sort_keys=False, width=_NEVER_FOLDED), end="")
    return exits.OK
