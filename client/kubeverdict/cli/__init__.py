"""The `kubeverdict` command. Its flags and exit codes are public; this package is private."""

import argparse

from kubeverdict.server import command


def main() -> int:
    parser = argparse.ArgumentParser(prog="kubeverdict")
    command.add_arguments(parser.add_subparsers(required=True).add_parser("serve"))
    return command.run(parser.parse_args())
