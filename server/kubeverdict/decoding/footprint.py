"""Charges for the memory of many binary objects that are kept, as those of a cluster are."""

import math
from collections import defaultdict

from google.protobuf.message import DecodeError, Message

from kubeverdict.budget import Budget
from kubeverdict.decoding.parsed_size import MOST_GROWTH, parsed_size

_BYTES_IN_A_STEP = 20
_MEASURED_TOGETHER = 64 * 1024
"""Bytes. Measuring each small object alone would cost more than reading it."""


class Footprint:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._unmeasured: dict[type[Message], bytearray] = defaultdict(bytearray)

    def add(self, mirror: type[Message], data: bytes) -> None:
        self._unmeasured[mirror] += data
        if len(self._unmeasured[mirror]) < _MEASURED_TOGETHER:
            return
        joined, spend = bytes(self._unmeasured.pop(mirror)), self._budget.spend
        try:
            size = parsed_size(mirror.DESCRIPTOR, joined, math.inf, len(joined), spend).bytes
        except DecodeError:  # In a field that nothing reads.
            size = len(joined) * MOST_GROWTH
        spend(size // _BYTES_IN_A_STEP)
