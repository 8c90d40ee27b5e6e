"""The CEL front end: what kube-apiserver 1.34 makes of a device selector.

An expression is parsed, type-checked, planned and priced, and never run. This package is
internal to kubeverdict and has no public API.
"""

from kubeverdict.cel.cost import MAX_COST
from kubeverdict.cel.judgement import MAX_LENGTH, Judgement, judge
from kubeverdict.cel.mentions import Literal
from kubeverdict.cel.problems import Fault, Problem

__all__ = ["MAX_COST", "MAX_LENGTH", "Fault", "Judgement", "Literal", "Problem", "judge"]
