"""Rules and their violations.

Public: the names in `__all__`, to read what `kubeverdict.validators` returns. A `Violation` has
`rule`, `field` and `message`; a `Rule` has `id`, `reason` and `summary`. The rest is private.
"""

from kubeverdict.findings.rule import Rule, Violation

__all__ = ["Rule", "Violation"]
