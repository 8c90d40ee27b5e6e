"""`kubeverdict rules`: all of them, some of them, or one in full."""

from argparse import Namespace

from kubeverdict.cli import exits
from kubeverdict.cli.reports import reference
from kubeverdict.cli.skipped import NOT_SERVED, SKIPPED
from kubeverdict.engine import all_rules
from kubeverdict.findings import Rule
from kubeverdict.findings.wording import nearest, quote


def run(arguments: Namespace) -> int:
    rules = known_rules()
    if (wanted := arguments.rule) is not None:
        family = [rule for rule in rules if rule.id.startswith(f"{wanted.removesuffix('.')}.")]
        exact = [rule for rule in rules if rule.id == wanted]
        rules = exact or family or find_rules([wanted])
    if arguments.output == "json":
        print(reference.as_json(rules))
    elif arguments.output == "markdown":
        print(reference.as_markdown(rules))
    else:
        print(reference.explain(rules[0]) if len(rules) == 1 else reference.as_text(rules))
    return exits.OK


def known_rules() -> list[Rule]:
    """The engine's and the command's own, in the order of their ids."""
    return sorted([*all_rules(), NOT_SERVED, SKIPPED], key=lambda rule: rule.id)


def find_rules(ids: list[str]) -> list[Rule]:
    """Raises UsageError."""
    rules = {rule.id: rule for rule in known_rules()}
    for wanted in ids:
        if wanted not in rules:
            meant = nearest(wanted, rules)
            advice = f"did you mean {meant}?" if meant else "'kubeverdict rules' lists them"
            raise exits.UsageError(f"there is no rule {quote(wanted)}; {advice}")
    return [rules[wanted] for wanted in ids]
