"""A selector that is ready to run."""

from dataclasses import dataclass

from kubeverdict.budget import Budget
from kubeverdict.cel.compiler import Program
from kubeverdict.cel.limits import with_deep_stack
from kubeverdict.cel.runtime.device import Device
from kubeverdict.cel.runtime.errors import EvaluationError, Reference, TooComplexError
from kubeverdict.cel.runtime.frame import Evaluator, Frame
from kubeverdict.cel.runtime.planner import Planner
from kubeverdict.cel.runtime.values import Value, type_name


@dataclass(frozen=True, slots=True, eq=False)
class Selector:
    references: tuple[Reference, ...]
    """The attributes and capacities that it names with literal keys, once each."""
    _evaluator: Evaluator
    _steps: int

    def __call__(self, device: Device, budget: Budget) -> bool:
        """Whether the device matches. Raises EvaluationError."""
        result = self.evaluate(device, budget)
        if type(result) is not bool:
            raise EvaluationError(f"the result must be a bool, not {type_name(result)}")
        return result

    def evaluate(self, device: Device, budget: Budget) -> Value:
        """The expression's value, of whatever type."""
        budget.spend(self._steps)
        try:
            return self._evaluator(Frame(device, budget))
        except RecursionError:
            pass
        try:
            return with_deep_stack(lambda: self._evaluator(Frame(device, budget)))
        except RecursionError:
            raise TooComplexError from None


def prepare(program: Program) -> Selector:
    """Takes up to a third as long as compiling did. Prepare once, and call for each device."""
    return with_deep_stack(_prepare, program)


def _prepare(program: Program) -> Selector:
    planner = Planner(program.environment.features)
    evaluator = planner.plan(program.tree)
    return Selector(tuple(planner.references), evaluator, planner.steps)
