"""Takes an expression through kube-apiserver's steps, up to the first that refuses it."""

from operator import attrgetter
from threading import Lock
from typing import Literal, NamedTuple

from cachetools import LRUCache, cached

from kubeverdict.budget import Budget
from kubeverdict.cel.checker import check
from kubeverdict.cel.constant_folding import check_constants
from kubeverdict.cel.cost.estimator import estimate
from kubeverdict.cel.errors import CompileError, ErrorKind
from kubeverdict.cel.limits import MAX_LENGTH, WorkLimit, too_complex, with_deep_stack
from kubeverdict.cel.literal_checks import check_literals
from kubeverdict.cel.parser import parse
from kubeverdict.cel.result_types import check_result
from kubeverdict.cel.tree import Node
from kubeverdict.cel.types import Type
from kubeverdict.cel.unchecked_literals import UncheckedLiteral, find_unchecked_literals
from kubeverdict.releases.cel import CelEnvironment

_STEPS_FOR_A_MESSAGE = 200
# A tree's memory grows with its steps. This holds some 1,500 ordinary selectors, in under 10 MB.
_CACHED_STEPS = 300_000


class Program(NamedTuple):
    environment: CelEnvironment
    tree: Node
    type: Type
    cost: int
    literals: tuple[UncheckedLiteral, ...]
    steps: int
    """The work of compiling it, in the unit of a request's budget."""
    accepted: Literal[True] = True


class Rejection(NamedTuple):
    kind: ErrorKind
    message: str
    cost: int
    """0 unless the cost is what is wrong."""
    steps: int
    accepted: Literal[False] = False


def compile(
    expression: str, environment: CelEnvironment, budget: Budget | None = None
) -> Program | Rejection:
    """Charges alike whether or not the result was cached. It is shared, and must not be changed."""
    budget = budget or Budget()
    work = WorkLimit(budget)
    compiled = compile_once(expression, environment, work)
    budget.spend(compiled.steps - work.charged)
    return compiled


@cached(
    LRUCache(_CACHED_STEPS, getsizeof=attrgetter("steps")),
    key=lambda source, environment, _: (source, environment),
    lock=Lock(),
    info=True,
)
def compile_once(source: str, environment: CelEnvironment, work: WorkLimit) -> Program | Rejection:
    try:
        return with_deep_stack(_compile, source, environment, work)
    except RecursionError:  # A chain of type variables can be longer than any tree is deep.
        error = too_complex()
        return Rejection(error.kind, error.describe(source), 0, WorkLimit.MAX_STEPS)


def _compile(source: str, environment: CelEnvironment, work: WorkLimit) -> Program | Rejection:
    work.steps = cost = 0  # A second try, with a deeper stack, counts anew.
    try:
        if len(source) > MAX_LENGTH:
            raise too_complex()
        root, nodes = check(parse(source, environment), environment, work)
        check_literals(nodes, environment, work)
        check_result(root, environment)
        check_constants(nodes, environment, work)
        cost, over_limit = estimate(root, environment.features)
        if over_limit:
            raise over_limit
    except CompileError as error:
        # A node's steps pay for parsing it too, but here some were parsed and never checked.
        steps = 2 * min(len(source), MAX_LENGTH) + work.steps + _STEPS_FOR_A_MESSAGE
        return Rejection(error.kind, error.describe(source), cost, steps)
    literals = find_unchecked_literals(nodes, source)
    return Program(environment, root, root.type, cost, literals, len(source) + work.steps)
