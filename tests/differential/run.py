"""Runs rounds of cases under each set of gates, and prints the disagreements."""

import json
from collections.abc import Iterable
from random import Random

from kubeverdict.findings.wording import shorten
from tests.differential.cases import round_of_cases
from tests.differential.cluster import GATE_SETS, cluster_with, writer
from tests.differential.comparison import Comparison, compare
from tests.differential.figures import Figures
from tests.differential.known import known_difference
from tests.differential.shrinking import shrink

# With every gate open, the most rules are in reach.
TURNS = (*GATE_SETS, *["open"] * 6, *["default"] * 2)
_MOST_SHOWN = 50


def run(seed: int, rounds: Iterable[int]) -> Figures:
    """A round depends on nothing but the seed and its own number."""
    figures, shown = Figures(), set()
    by_gates = {}
    for number in rounds:
        by_gates.setdefault(TURNS[number % len(TURNS)], []).append(number)
    with writer() as first:
        for gates, numbers in by_gates.items():
            with cluster_with(GATE_SETS[gates], first) as cluster:
                for number in numbers:
                    for found in _disagreements(Random(f"{seed}/{number}"), cluster, figures):
                        if len(shown) < _MOST_SHOWN and found.signature not in shown:
                            shown.add(found.signature)
                            print(f"--seed {seed} --round {number}, with the gates {gates}")
                            print(_describe(shrink(found, cluster)), end="\n\n", flush=True)
    return figures


def _disagreements(rng, cluster, figures):
    """A list, since shrinking one replaces the old object that the round shares."""
    unexplained = []
    for case in round_of_cases(rng, cluster):
        found = compare(case, cluster)
        known = known_difference(found, cluster) if found.differences else None
        figures.add(found, known)
        if found.differences and not known:
            unexplained.append(found)
    return unexplained


def _describe(found: Comparison) -> str:
    case = found.case
    lines = [f"{case.operation} of {case.subject.fragment or case.new['kind']}, as {case.form}"]
    if case.old:
        lines.append(f"old: {json.dumps(case.old.manifest, ensure_ascii=False)}")
    lines.append(f"new: {json.dumps(case.new, ensure_ascii=False)}")
    lines += [f"only {who}: {field} {reason}" for who, field, reason in sorted(found.differences)]
    lines.append(f"kubeverdict says: {found.ours.condition.message or found.ours.violations}")
    lines.append(f"kube-apiserver says: {found.theirs.get('message', 'valid')}")
    if found.pod:
        lines.append(f"and of the Pod: {found.pod.get('message', 'valid')}")
    return "\n".join(f"  {shorten(line, 1500)}" for line in lines)
