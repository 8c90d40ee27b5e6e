"""The state of one evaluation."""

from collections.abc import Callable

from kubeverdict.budget import Budget
from kubeverdict.cel.runtime.device import Device
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Value


class Frame(Meter):
    def __init__(self, device: Device, budget: Budget) -> None:
        self.device, self.budget = device, budget
        self.variables: dict[int, Value] = {}
        """By the number that the planner gave each."""


Evaluator = Callable[[Frame], Value]
"""What a node of the tree becomes."""
