"""`kubeverdict rules`."""

from kubeverdict.cli.exits import UsageError
from kubeverdict.findings import Rule
from kubeverdict.findings.wording import nearest, quote


def find_rule(wanted: str) -> Rule:
    from kubeverdict.engine.catalogue import all_rules

    rules = {rule.id: rule for rule in all_rules()}
    if wanted not in rules:
        meant = nearest(wanted, rules)
        advice = f"did you mean {meant}?" if meant else "'kubeverdict rules' lists them"
        raise UsageError(f"there is no rule {quote(wanted)}; {advice}")
    return rules[wanted]
