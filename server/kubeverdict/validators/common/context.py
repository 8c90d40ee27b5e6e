"""What a rule knows besides the object."""

from dataclasses import dataclass

from kubeverdict.budget import Budget
from kubeverdict.releases import Release


@dataclass(slots=True)
class Context:
    release: Release
    budget: Budget
