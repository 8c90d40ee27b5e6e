"""Compiles CEL device selectors as kube-apiserver does. Private."""

from kubeverdict.cel.compiler import Program, Rejection, compile
from kubeverdict.cel.errors import ErrorKind
from kubeverdict.cel.unchecked_literals import UncheckedLiteral

__all__ = ["ErrorKind", "Program", "Rejection", "UncheckedLiteral", "compile"]
