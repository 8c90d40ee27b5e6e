"""What the rules of a pod spec know besides the spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from kubeverdict.validators.common.context import Context


@dataclass(slots=True)
class PodContext(Context):
    merged_labels: Mapping[str, str] = field(default_factory=dict)
    """A new Pod's labels, which `matchLabelKeys` and `mismatchLabelKeys` merge into selectors."""
    mirror: bool = False
    """The Pod stands for one of a kubelet's static pods."""

    # Checks that are younger than some stored objects. `ratcheting` turns them off for an update.
    node_values: bool = True
    selector_values: bool = True
    spread_selectors: bool = True
    deletion_cost: bool = True

    @classmethod
    def of(cls, context: Context, **settings: Any) -> Self:
        return cls(context.release, context.budget, **settings)
