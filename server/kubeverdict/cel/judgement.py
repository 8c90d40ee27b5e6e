"""Takes an expression through kube-apiserver's steps, up to the first that refuses it."""

import sys
from typing import NamedTuple

from kubeverdict.cel import advice
from kubeverdict.cel.budget import Budget, too_complex
from kubeverdict.cel.checker import check
from kubeverdict.cel.cost import estimate
from kubeverdict.cel.literals import check_literals
from kubeverdict.cel.mentions import Literal, find_literals
from kubeverdict.cel.parser import parse
from kubeverdict.cel.planner import plan
from kubeverdict.cel.problems import Fault, Problem, Refusal
from kubeverdict.cel.types import ANY, BOOL

MAX_LENGTH = 10 * 1024  # In bytes of UTF-8.

# CEL nests 250 levels deep, and a level can take two dozen frames once its macros are expanded.
# These are calls from Python to Python, which take nothing from a thread's own stack.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 8000))


class Judgement(NamedTuple):
    """`cost` is 0 if an earlier step failed, and `literals` is empty if any did."""

    problem: Problem | None
    cost: int = 0
    literals: tuple[Literal, ...] = ()


def judge(expression: str, *, multiple_allocations: bool, stored: bool = False) -> Judgement:
    """Judges a device selector, which the caller has held to MAX_LENGTH. Never raises.

    `multiple_allocations` is the gate DRAConsumableCapacity. `stored` picks the wider environment
    that kube-apiserver keeps for expressions that it has already accepted.
    """
    try:
        return _judge(expression, multiple_allocations, stored)
    except Refusal as refusal:
        return Judgement(refusal.problem(expression))
    except RecursionError:  # A chain of type variables can be longer than any tree is deep.
        return Judgement(too_complex().problem(expression))


def _judge(source: str, multiple_allocations: bool, stored: bool) -> Judgement:
    if len(source) > MAX_LENGTH:
        raise too_complex()
    budget = Budget()
    root, nodes = check(
        parse(source), budget, multiple_allocations=multiple_allocations, stored=stored
    )
    check_literals(nodes, budget)
    if root.type is not BOOL and root.type is not ANY:
        raise Refusal(Fault.RESULT, advice.not_a_condition(root.type), root.at)
    plan(nodes, budget)
    cost, refusal = estimate(root)
    if refusal:
        return Judgement(refusal.problem(source), cost)
    return Judgement(None, cost, find_literals(nodes, source))
