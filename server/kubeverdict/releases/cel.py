"""What a CEL expression may use."""

from typing import NamedTuple


class CelEnvironment(NamedTuple):
    allow_multiple_allocations: bool
    """The field `device.allowMultipleAllocations`."""
    list_extensions: bool
    """The library of `slice`, `flatten`, `distinct`, `reverse`, `sort`, `sortBy` and `range`."""
