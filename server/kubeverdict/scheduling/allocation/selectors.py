"""Runs the selectors of a class and a request on devices, once for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from kubeverdict.scheduling.allocation.devices import Device
from kubeverdict.scheduling.allocation.limits import LimitError
from kubeverdict.scheduling.allocation.setting import Setting

if TYPE_CHECKING:
    from kubeverdict.cel.runtime import Reference, Selector

_STEPS_FOR_A_DEVICE = 3


class Failure(NamedTuple):
    """Why a selector has no result on a device."""

    selector: int
    message: str
    missing: Reference | None = None


class Selection:
    """Selectors, which are run in order up to the first that is not true."""

    def __init__(self, expressions: Sequence[str], setting: Setting) -> None:
        # Loaded here, since that would add a fifth to the time of `kubeverdict check`.
        from kubeverdict import cel
        from kubeverdict.cel import runtime

        self._runtime, self._budget = runtime, setting.budget
        self._passed: dict[Device, int] = {}
        self.failures: dict[Device, Failure] = {}
        self.expressions = expressions
        self._selectors: list[Selector | Failure] = []
        environment = setting.release.cel_environment(stored=True)
        for index, expression in enumerate(expressions):
            program = cel.compile(expression, environment, self._budget.whole)
            self._budget.whole.spend(program.steps // 3)  # For preparing it.
            self._selectors.append(
                runtime.prepare(program) if program.accepted else Failure(index, program.message)
            )

    def passed(self, device: Device) -> int:
        """How many selectors are true. The next may be among `failures`."""
        if device not in self._passed:
            self._budget.spend(_STEPS_FOR_A_DEVICE)
            self._passed[device] = self._run(device)
        return self._passed[device]

    def accepts(self, device: Device) -> bool:
        return self.passed(device) == len(self._selectors)

    def references(self, index: int) -> Sequence[Reference]:
        """What that selector reads by name."""
        selector = self._selectors[index]
        return () if isinstance(selector, Failure) else selector.references

    def _run(self, device: Device) -> int:
        value = device.cel_value = device.cel_value or self._runtime.Device(
            device.driver, device.mirror
        )
        for index, selector in enumerate(self._selectors):
            if isinstance(selector, Failure):
                self.failures[device] = selector
                return index
            try:
                if not selector(value, self._budget):
                    return index
            except self._runtime.TooComplexError:
                raise LimitError from None
            except self._runtime.EvaluationError as error:
                self.failures[device] = Failure(index, str(error), error.missing)
                return index
        return len(self._selectors)
