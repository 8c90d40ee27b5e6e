"""What a rule knows besides the object."""

from collections.abc import Collection
from dataclasses import dataclass, field

from kubeverdict.budget import Budget
from kubeverdict.findings.paths import Place
from kubeverdict.releases import Release


@dataclass(slots=True)
class Context:
    release: Release
    budget: Budget
    whole: bool = False
    """Every field of a Pod or workload is judged, and not only its scheduling fields."""
    empty_lists: Collection[Place] = ()
    """Those that were sent as `[]`, by their last two keys. A few rules count them as set."""
    rearranged: dict[Place, list[Place]] = field(default_factory=dict)
    """The lists from which `prepare` removed items, with the place of each that is left."""
