"""Every rule and warning, gathered from the modules that declare them."""

import importlib
import pkgutil

from kubeverdict import decoding, scheduling, validators
from kubeverdict.findings import Rule


def all_rules() -> list[Rule]:
    """In the order of their ids."""
    rules = {
        value
        for package in (decoding, scheduling, validators)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, Rule)
    }
    return sorted(rules, key=lambda rule: rule.id)
