"""The engine's limits, as the command's flags set them."""

import sys
from argparse import Namespace
from dataclasses import replace

from kubeverdict.cli.arguments import LIMIT_FLAGS
from kubeverdict.cli.exits import UsageError
from kubeverdict.engine import MAX_DEPTH, Limits
from kubeverdict.server.settings import flag_name, with_followers


def limits_of(arguments: Namespace) -> Limits:
    """Raises UsageError."""
    given = {name: value for name in LIMIT_FLAGS if (value := getattr(arguments, name, None))}
    # The command parses its files itself, even where a server judges them.
    if arguments.server is not None and (needless := given.keys() - {"max_depth"}):
        flag = flag_name(min(needless))
        raise UsageError(f"{flag} does not go with --server; start the server with it")
    if (depth := given.get("max_depth", 0)) > MAX_DEPTH:
        raise UsageError(f"--max-depth must be at most {MAX_DEPTH}, not {depth}")
    limits = {name.removeprefix("max_"): value for name, value in with_followers(given).items()}
    # The user's own snapshot may have any size.
    return replace(Limits(snapshot_objects=sys.maxsize), **limits)
