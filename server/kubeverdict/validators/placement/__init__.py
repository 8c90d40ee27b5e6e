"""Placement: the topology spread rules of a custom resource. Private."""

from kubeverdict.validators.placement.rules import PLACEMENT, check_placement

__all__ = ["PLACEMENT", "check_placement"]
