"""Evaluates a compiled selector on a device, as kube-scheduler does. Private."""

from kubeverdict.cel.runtime.device import Device
from kubeverdict.cel.runtime.errors import EvaluationError, Reference, TooComplexError
from kubeverdict.cel.runtime.selector import Selector, prepare

__all__ = ["Device", "EvaluationError", "Reference", "Selector", "TooComplexError", "prepare"]
