"""The `serve` command. Imports little, since every command loads it to parse the flags."""

import argparse
import os
import sys
from collections.abc import Sequence

from kubeverdict.server import flag_values
from kubeverdict.server.errors import StartError, UsageError
from kubeverdict.server.help import Parser
from kubeverdict.server.settings import FLAGS, Settings, flag_name

SUMMARY = "serve the gRPC API"


def add_arguments(parser: Parser) -> None:
    parser.examples = (
        "kubeverdict serve                   # on 127.0.0.1:50051",
        "kubeverdict serve --cluster crds/   # and judge these custom resources",
        "kubeverdict serve --watch           # answer about the kubeconfig's cluster",
    )
    parser.epilog = "Each option is also a variable: --log-level is KUBEVERDICT_LOG_LEVEL."
    for name, flag in FLAGS.items():
        add = parser.add_rare_argument if flag.rare else parser.add_argument
        if flag.read is flag_values.switch:
            add(flag_name(name), action="store_const", const="true", help=flag.help)
        else:
            text = f"{flag.help} (default: {flag.default})" if flag.default else flag.help
            action = "append" if flag.repeats else "store"
            add(flag_name(name), action=action, metavar=flag.metavar, help=text)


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
    parser = Parser(prog="kubeverdict serve", usage="%(prog)s [options]", summary=SUMMARY)
    add_arguments(parser)
    return run(parser.parse_args(argv))
