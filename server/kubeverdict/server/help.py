"""A short --help for every command: examples first, and only the names of the rarer flags."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn

_WIDTH = 78  # That of argparse's own text, on a terminal of 80 columns.


class Parser(argparse.ArgumentParser):
    def __init__(self, *, summary: str, **options: Any) -> None:
        super().__init__(**options)
        self.summary = f"{summary[0].upper()}{summary[1:]}."
        self.examples: Sequence[str] = ()
        self._rare: dict[argparse.Action, str] = {}

    def add_rare_argument(self, flag: str, *, help: str, **options: Any) -> None:
        """--help names it, and --help-all explains it."""
        if not self._rare:
            self._rare_group = self.add_argument_group("other options")
            self._add_rare("--help-all", "explain every option", action=_HelpAll, nargs=0)
        self._add_rare(flag, help, **options)

    def _add_rare(self, flag: str, text: str, **options: Any) -> None:
        self._rare[self._rare_group.add_argument(flag, help=argparse.SUPPRESS, **options)] = text

    def explain_rare_arguments(self) -> None:
        for action, text in self._rare.items():
            action.help = text
        self._rare.clear()

    def format_help(self) -> str:
        examples = "".join(f"  {example}\n" for example in self.examples)
        parts = [f"{self.summary}\n", f"examples:\n{examples}", super().format_help()]
        if names := ", ".join(flag for action in self._rare for flag in action.option_strings):
            rows = textwrap.fill(names, _WIDTH - 2, break_on_hyphens=False)
            parts.append(
                f"other options, which --help-all explains:\n{textwrap.indent(rows, '  ')}\n"
            )
        return "\n".join(parts)


class _HelpAll(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        assert isinstance(parser, Parser)
        parser.explain_rare_arguments()
        parser.print_help()
        parser.exit()
