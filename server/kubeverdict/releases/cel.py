"""What a CEL expression may use."""

from typing import NamedTuple


class CelEnvironment(NamedTuple):
    multiple_allocations: bool
    """`device.allowMultipleAllocations` exists."""
    stored: bool
    """The wider environment that kube-apiserver keeps for expressions that it has accepted."""
