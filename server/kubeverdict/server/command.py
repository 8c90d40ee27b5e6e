"""The `serve` command. Imports little, since every command loads it to parse the flags."""

import argparse
import os
import sys
from collections.abc import Sequence

from kubeverdict.server.errors import StartError, UsageError
from kubeverdict.server.settings import FLAGS, Settings, flag_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "server options", "Each is also a variable: --max-nodes is KUBEVERDICT_MAX_NODES."
    )
    for name, flag in FLAGS.items():
        default = f" (default: {flag.default})" if flag.default else ""
        group.add_argument(flag_name(name), metavar=flag.metavar, help=flag.help + default)


def run(arguments: argparse.Namespace) -> int:
    """Serves until a signal. Returns 0 then, 1 if it could not start, 2 for a wrong setting."""
    try:
        settings = Settings.read(arguments, os.environ)
        # gRPC's core writes its own lines to stderr, which would break the JSON log.
        os.environ.setdefault("GRPC_VERBOSITY", "INFO" if settings.log_level == "debug" else "NONE")
        from kubeverdict.server.process import serve

        serve(settings)
    except StartError as error:
        print(f"kubeverdict serve: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:  # Before the server took over the signal.
        pass
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="kubeverdict serve", description="Serves the gRPC API.")
    add_arguments(parser)
    return run(parser.parse_args(argv))
