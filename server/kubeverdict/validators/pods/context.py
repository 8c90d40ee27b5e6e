"""What the rules of a pod spec know beyond the spec."""

from collections.abc import Mapping
from typing import NamedTuple

from kubeverdict.validators.common.release import Release


class Context(NamedTuple):
    release: Release
    merged_labels: Mapping[str, str] = {}
    """A new Pod's labels, which `matchLabelKeys` and `mismatchLabelKeys` merge into selectors."""
    mirror: bool = False
    """The Pod stands for one of a kubelet's static pods."""

    # Checks that are younger than some stored objects. `leniency` turns them off for an update.
    node_values: bool = True
    selector_values: bool = True
    spread_selectors: bool = True
    deletion_cost: bool = True
