"""The structural schema of a Placement, for a CRD, made from the validator's own constants."""

from typing import Any

from kubeverdict.validators.common.names import QUALIFIED_NAME, SUBDOMAIN
from kubeverdict.validators.placement.keys import KEY_PATTERN
from kubeverdict.validators.placement.rules import (
    CHOICES,
    HARD,
    LEAST_DOMAINS,
    LEAST_SKEW,
    MAX_RULES,
    SOFT,
)

_IS_HARD = f"(has(X.whenUnsatisfiable) && X.whenUnsatisfiable == '{HARD}')"
_DESCRIPTIONS = {
    "whenUnsatisfiable": f"Whether the rule is hard ({HARD}) or soft ({SOFT}, the default).",
    "scope": "Which Pods are counted together.",
    "nodeAffinityPolicy": "Whether only the nodes that the Pod's affinity allows are counted.",
    "nodeTaintsPolicy": "Whether only the nodes whose taints the Pod tolerates are counted.",
}


def placement_schema() -> dict[str, Any]:
    a_is_hard, b_is_hard = (_IS_HARD.replace("X", name) for name in "ab")
    return {
        "type": "object",
        "description": "How Pods are spread over the cluster's topology.",
        "properties": {
            "spread": {
                "type": "array",
                "maxItems": MAX_RULES,
                "items": _rule_schema(),
                "x-kubernetes-validations": [
                    {
                        "rule": "self.all(a, self.exists_one(b, a.topologyKey == b.topologyKey"
                        f" && {a_is_hard} == {b_is_hard}))",
                        "message": "two rules have the same topologyKey and whenUnsatisfiable",
                    }
                ],
            }
        },
    }


def _rule_schema() -> dict[str, Any]:
    return {
        "type": "object",
        "required": ["topologyKey"],
        "properties": {
            "topologyKey": {
                "description": "The node label whose values are the domains.",
                "type": "string",
                "maxLength": QUALIFIED_NAME.longest,
                "pattern": KEY_PATTERN,
                "x-kubernetes-validations": [
                    {
                        "rule": f"self.indexOf('/') <= {SUBDOMAIN.longest}",
                        "message": f"the prefix has at most {SUBDOMAIN.longest} characters",
                    }
                ],
            },
            "maxSkew": _count("How unevenly Pods may be spread; 1 if omitted.", LEAST_SKEW),
            "minDomains": _count("The least number of domains to spread over.", LEAST_DOMAINS),
            **{
                name: {"description": _DESCRIPTIONS[name], "type": "string", "enum": list(choices)}
                for name, choices in CHOICES.items()
            },
        },
        "x-kubernetes-validations": [
            {
                "rule": f"!has(self.minDomains) || {_IS_HARD.replace('X', 'self')}",
                "message": f"minDomains needs whenUnsatisfiable: {HARD}",
                "fieldPath": ".minDomains",
            }
        ],
    }


def _count(description: str, least: int) -> dict[str, Any]:
    return {
        "description": description,
        "type": "integer",
        "format": "int32",
        "minimum": least,
        "maximum": 2**31 - 1,
    }
